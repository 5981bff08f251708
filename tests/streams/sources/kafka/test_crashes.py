import signal
from collections import Counter

from tests.streams.sources.kafka.conftest import only
from tests.support.kafka import faults
from tests.support.kafka.faults import FATEFUL
from tests.support.kafka.rig import incident, incidents


def send_around_the_fateful_one(rig):
    rig.learn()
    rig.send([*incidents("before", 300), incident(FATEFUL), *incidents("after", 300)])


def fateful(decisions):
    return [each for each in decisions if each["incident"] == FATEFUL]


@only("faust")
def test_kill_9_before_the_commit(rig):
    send_around_the_fateful_one(rig)
    assert rig.worker(faults.die_before_the_commit).wait() == -signal.SIGKILL
    assert not fateful(rig.decisions())
    assert not fateful(rig.published())
    rig.worker()
    rig.assert_whole()


def test_kill_9_after_the_commit(rig):
    send_around_the_fateful_one(rig)
    assert rig.worker(faults.die_after_the_commit).wait() == -signal.SIGKILL
    [stored] = fateful(rig.decisions())
    assert not fateful(rig.published())
    rig.worker()
    assert fateful(rig.assert_whole()) == [stored]


@only("direct")
def test_kill_9_after_publishing(rig):
    send_around_the_fateful_one(rig)
    assert rig.worker(faults.die_after_publishing).wait() == -signal.SIGKILL
    [published] = fateful(rig.published())
    assert rig.backlog() > 0
    rig.worker()
    assert fateful(rig.assert_whole()) == [published]


def test_an_exception_in_a_batch_ends_the_worker_and_skips_nothing(rig):
    send_around_the_fateful_one(rig)
    broken = rig.worker(faults.raise_in_the_batch)
    assert broken.wait() == 1
    assert "ZeroDivisionError" in broken.log
    rig.worker()
    rig.assert_whole()


def test_sigterm_finishes_the_batch_and_exits(rig):
    rig.learn()
    rig.send([incident(FATEFUL)])
    worker, holding = rig.worker(faults.hold_the_batch), rig.folder / "holding"
    rig.wait(holding.exists, "the batch to begin")
    worker.process.terminate()
    rig.wait(lambda: "stopping" in worker.log, "the signal to be noticed")
    holding.unlink()
    assert worker.wait() == 0
    assert rig.backlog() == 0
    assert "Traceback" not in worker.log
    rig.assert_whole()


@only("faust")
def test_a_full_replay_from_offset_0(rig):
    rig.learn()
    rig.send(incidents("a", 300))
    first = rig.worker()
    before = rig.assert_whole()
    first.stop()
    assert set(rig.admin.delete_groups([rig.cluster.group]).values()) == {"OK"}
    assert rig.backlog() == 300
    rig.worker()
    assert rig.assert_whole() == before
    assert min(Counter(each["id"] for each in rig.published()).values()) >= 2
