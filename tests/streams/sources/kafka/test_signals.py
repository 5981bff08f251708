import json

from tests.streams.sources.kafka.conftest import only
from tests.support.signals import rule, signal
from tests.support.site import incident


@only("direct")
def test_a_worker_takes_its_modes_from_signals(rig):
    rig.worker(mode_rules=json.dumps([rule().model_dump()]))
    for event in (signal(1, "Stopped"), incident("a", 2), signal(3, "Running"), incident("b", 4)):
        rig.send([event | {"time": event["time"].isoformat()}])
        rig.drain()
    assert [one["mode"] for one in rig.published()] == ["shutdown", "routine"]
