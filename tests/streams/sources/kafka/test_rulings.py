from tests.streams.sources.kafka.conftest import only
from tests.support.tags import ruling_story


@only("direct")
def test_a_worker_rules_shelves_and_retracts(rig):
    events, expected = zip(*ruling_story(), strict=True)
    rig.worker()
    for event in events:
        rig.send([event])
        rig.drain()
    assert tuple((one["action"], one["ruling"]) for one in rig.published()) == expected
