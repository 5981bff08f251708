"""Topics that someone else made, with settings of their own."""

import contextlib

from streams.sources.kafka.topics import cautions, open_admin
from tests.streams.sources.kafka.conftest import only
from tests.support.kafka.rig import incident, incidents


def make(rig, topic, **configs):
    layout = {"num_partitions": 1, "configs": {k.replace("_", "."): v for k, v in configs.items()}}
    with contextlib.closing(open_admin(rig.cluster)) as admin:
        admin.create_topics({topic: layout}, wait_for_metadata=True)


@only("direct")
def test_a_small_limit_on_messages_blocks_nothing(rig):
    for topic in (rig.topics.decisions, rig.topics.rejects):
        make(rig, topic, max_message_bytes=str(128 * 1024))
    rig.send([*incidents("a", 1500), incident("long", text="泵 " * 49_000)])
    rig.producer().send(rig.topics.incidents, b"\x01" * 90_000, b"bad").get()
    rig.worker()
    rig.drain()
    published = {decision["incident"]: decision for decision in rig.published_of_sent()}
    assert published.keys() == rig.sent
    assert [id for id, one in published.items() if one.get("truncated")] == ["long"]
    assert published["long"]["text"].startswith("泵 泵")
    assert {(one["cause"], one["truncated"]) for one in rig.rejects()} == {("bad_json", True)}


@only("direct")
def test_a_mode_topic_that_can_lose_changes_gets_a_warning(rig):
    make(rig, rig.topics.modes, cleanup_policy="compact", retention_ms="3600000")
    worker = rig.worker()
    rig.wait(lambda: "modes are up to date" in worker.log, "the worker to start")
    assert f"{rig.topics.modes} is compacted" in worker.log
    assert f"{rig.topics.modes} has retention.ms=3600000" in worker.log


@only("direct")
def test_the_topics_that_situate_makes_get_no_warning(rig):
    assert rig.admin
    assert cautions(rig.cluster) == []
