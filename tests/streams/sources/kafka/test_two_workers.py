import random

from scripts.services import free_port
from tests.streams.sources.kafka.conftest import only
from tests.support.kafka import faults
from tests.support.kafka.rig import at, incidents, latest, metric


def judges(rig, port):
    rig.wait(lambda: metric(port, "situate_consumed_records_total"), "a worker to take its share")


@only("direct")
def test_a_rebalance_as_a_second_worker_joins_and_leaves(rig):
    rig.learn()
    first, port = rig.worker(faults.take_time_over_each_batch), free_port()
    with rig.traffic("flow"):
        rig.wait(lambda: rig.members() == 1, "the first worker")
        second = rig.worker(metrics_port=port)
        judges(rig, port)
        second.stop()
        rig.wait(lambda: rig.members() == 1, "the second worker to leave")
    rig.assert_whole()
    first.stop()


@only("faust")
def test_a_rebalance_in_the_middle_of_a_backlog(rig):
    rig.learn()
    rig.send(incidents("old", 4000))
    ports = [free_port(), free_port()]
    for port in ports:
        last = rig.worker(faults.work_slowly_through_a_backlog, metrics_port=port)
        judges(rig, port)
    assert rig.backlog()
    last.stop()
    rig.assert_whole()


@only("faust")
def test_the_other_engine_takes_over_partitions_and_outbox_from_a_dead_worker(rig):
    rig.learn()
    first, port = rig.worker(faults.take_time_over_each_batch), free_port()
    with rig.traffic("flow"):
        rig.wait(rig.published, "the first worker to hold the outbox")
        rig.worker(engine="direct", metrics_port=port)
        judges(rig, port)
        first.process.kill()
        first.wait()
    rig.assert_whole()


def test_offsets_from_before_a_partition_left_and_came_back_are_not_committed(rig):
    rig.send(incidents("a", 50))
    rig.worker(faults.hold_the_first_offsets)
    rig.wait((rig.folder / "holding").exists, "the first worker to be about to commit")
    second = rig.worker(engine="direct", metrics_port=(port := free_port()))
    judges(rig, port)
    rig.send(incidents("b", 50))
    rig.wait(lambda: len({one["id"] for one in rig.published()}) == 100, "all the decisions")
    second.stop()
    rig.wait(lambda: rig.members() == 1, "the second worker to leave")
    (rig.folder / "holding").unlink()
    rig.assert_whole()


def test_a_mode_change_racing_with_incidents_on_two_workers(rig):
    rig.learn()
    ports = [free_port(), free_port()]
    for port in ports:
        rig.worker(metrics_port=port)
    rig.wait(lambda: rig.members() == 2, "both workers")
    # Incident n is at second n, and each window covers the first half of a hundred seconds.
    windows = [
        {"type": "mode", "mode": "shutdown", "time": at(start), "until": at(start + 50)}
        for start in range(0, 2000, 100)
    ]
    reports = incidents("n", 2000)
    random.Random(1).shuffle(reports)
    for number, window in enumerate(windows):
        rig.send(reports[number * 100 : number * 100 + 100])
        rig.send([window])
    right = {f"n-{n}": "shutdown" if n % 100 < 50 else "routine" for n in range(2000)}
    rig.wait_for_modes()
    stored = rig.assert_whole()
    assert {name: d["mode"] for name, d in latest(stored).items()} == right
    assert any(each["cause"] == "late_mode" for each in stored), "there was no race"
    assert all(metric(port, "situate_consumed_records_total") > len(windows) for port in ports)


@only("direct")
def test_a_worker_reads_the_modes_to_their_end_before_it_judges(rig):
    rig.learn()
    rig.send(incidents("a", 50))
    rig.send([{"type": "mode", "mode": "shutdown", "time": at(0)}])
    rig.worker(faults.read_modes_late)
    assert {(d["mode"], d["revision"]) for d in rig.assert_whole()} == {("shutdown", 0)}
