from scripts.services import free_port
from tests.streams.sources.kafka.conftest import only
from tests.support.databases import Standby
from tests.support.kafka import faults
from tests.support.kafka.faults import FATEFUL
from tests.support.kafka.rig import at, incident, incidents, metric


def hold_a_batch(rig):
    """A worker that is in the middle of a batch, with more waiting behind it."""
    rig.learn()
    worker = rig.worker(faults.hold_the_batch)
    rig.send(incidents("before", 200))
    rig.drain()
    rig.send([incident(FATEFUL), *incidents("during", 200)])
    rig.wait((rig.folder / "holding").exists, "the batch to begin")
    return worker


def test_a_broker_restart(rig, kafka):
    worker = hold_a_batch(rig)
    kafka.kill()
    try:
        (rig.folder / "holding").unlink()
        rig.wait(lambda: f"Kafka at {kafka.address}" in worker.log, "the worker to say so")
    finally:
        kafka.start()
    shutdown = {"type": "mode", "time": "2026-04-01T00:00:00Z", "mode": "shutdown"}
    rig.send([shutdown, incident("later", time="2026-04-02T00:00:00Z"), *incidents("after", 200)])
    rig.wait(lambda: any(d["mode"] == "shutdown" for d in rig.published()), "the mode change")
    rig.assert_whole()
    worker.stop()


@only("faust")
def test_a_database_restart(rig, postgres):
    worker = hold_a_batch(rig)
    postgres.kill()
    try:
        (rig.folder / "holding").unlink()
        rig.wait(lambda: f"127.0.0.1:{postgres.port}" in worker.log, "the worker to say so")
        assert rig.backlog() > 0
    finally:
        postgres.start()
    with rig.traffic("after"):
        postgres.kill()  # this time wherever the worker happens to be
        postgres.start()
    rig.assert_whole()
    worker.stop()


def test_offsets_that_go_back_without_a_rebalance_are_read(rig):
    rig.learn()
    port = free_port()
    rig.worker(faults.reset_offsets_after_the_fateful_batch, metrics_port=port)
    rig.send([incident(f"before-{number}") for number in range(2500)])
    rig.drain()
    rig.send([incident(FATEFUL)])
    rig.wait(lambda: metric(port, "situate_consumed_records_total") == 5002, "all to come again")
    rig.assert_whole()


@only("direct")
def test_a_mode_change_that_a_failover_lost_is_read_again(rig, postgres, postgres_url):
    rig.learn()
    standby = Standby(postgres, postgres_url)
    rig.send([{"type": "mode", "time": at(0), "mode": "shutdown"}])
    worker = rig.worker()
    rig.wait(lambda: "modes are up to date" in worker.log, "the worker to take the change")
    standby.take_over()
    rig.send([incident("after", 5)])
    rig.wait(lambda: any(d["mode"] == "shutdown" for d in rig.published()), "the mode change")
    assert "lost its latest commits" in worker.log
