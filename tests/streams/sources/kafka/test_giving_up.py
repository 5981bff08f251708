"""A worker that cannot work says why and exits, so that its supervisor and its people know."""

import pytest

from scripts.services import free_port
from streams.sources.kafka.lag import PartitionLag
from streams.sources.kafka.watchdog import Watchdog
from tests.streams.sources.kafka.conftest import only
from tests.support.kafka import faults
from tests.support.kafka.rig import incidents, metric


def last_line(process):
    assert "Traceback" not in process.log
    return process.log.splitlines()[-1]


@only("faust")
def test_an_unreachable_broker_is_named_with_the_reason(rig):
    address = f"127.0.0.1:{free_port()}"
    worker = rig.spawn("worker", "--broker", address, fault=faults.be_impatient)
    assert worker.wait() == 2
    assert f"cannot reach Kafka at {address}: connection refused" in last_line(worker)


@only("faust")
def test_an_unreachable_database_is_named_with_the_reason_and_without_its_password(rig):
    address = f"127.0.0.1:{free_port()}"
    worker = rig.spawn("worker", db=f"postgresql://situate:hunter2@{address}/plant")
    assert worker.wait() == 2
    assert f"{address}/plant" in last_line(worker)
    assert "refused" in last_line(worker)
    assert "hunter2" not in worker.log


def test_a_consumer_that_stops_while_the_process_lives(rig):
    rig.send(incidents("a", 10))
    port = free_port()
    worker = rig.worker(faults.fetch_nothing, stall_seconds=8, metrics_port=port)
    rig.wait(lambda: metric(port, "situate_consumer_lag_records") == 10, "the lag to show")
    assert worker.wait() == 1
    assert "has been stuck at offset 0 for 8 s" in last_line(worker)


@only("faust")
def test_a_crash_inside_faust(rig):
    worker = rig.worker(faults.crash_faust)
    assert worker.wait() == 1
    assert "the consumer broke" in worker.log.splitlines()[-1]


@only("direct")
def test_a_database_that_stays_away(rig, postgres):
    worker = rig.spawn("worker", stall_seconds=10)
    rig.wait(lambda: rig.members() == 1, "the worker")
    postgres.kill()
    try:
        rig.send(incidents("a", 10))
        assert worker.wait() == 1
    finally:
        postgres.start()
    assert f"127.0.0.1:{postgres.port}" in last_line(worker)
    assert rig.backlog() == 10


class TestWatchdog:
    @pytest.fixture
    def dog(self):
        self.now = 0
        return Watchdog(60, lambda: self.now)

    def after(self, dog, seconds, offset=5, records=1, ours=True, problems=None):
        self.now += seconds
        dog.saw([PartitionLag(("in", 0), offset, records, ours)])
        return dog.verdict(problems or {})

    def test_an_idle_partition_is_no_stall(self, dog):
        assert not any(self.after(dog, 50, records=0) for _ in range(5))

    def test_a_backlog_that_moves_is_no_stall(self, dog):
        assert not any(self.after(dog, 50, offset=n) for n in range(5))

    def test_another_workers_partition_is_its_own_to_watch(self, dog):
        assert not any(self.after(dog, 50, ours=False) for _ in range(5))

    def test_time_counts_from_the_first_waiting_record(self, dog):
        self.after(dog, 0, records=0)
        assert not self.after(dog, 1000)
        assert self.after(dog, 61) == "in/0 has been stuck at offset 5 for 60 s"

    def test_a_broker_outage_is_not_held_against_a_partition(self, dog):
        self.after(dog, 0)
        dog.lost_sight()
        assert not self.after(dog, 55)
        assert not self.after(dog, 55)

    def test_a_silent_broker_is_a_stall_and_the_cause_is_given(self, dog):
        self.now = 61
        assert dog.verdict({"Kafka": "refused"}) == "Kafka has not answered for 60 s; refused"

    def test_timers_that_keep_failing_are_a_stall_even_with_no_traffic(self, dog):
        verdict = self.after(dog, 61, records=0, problems={"timers": "no database"})
        assert verdict == "timers fail for 60 s; no database"
