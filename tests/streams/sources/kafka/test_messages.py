from tests.streams.delivery.test_services import address
from tests.streams.sources.kafka.conftest import only
from tests.support.live import incident
from tests.support.services import wait_until


@only("direct")
def test_a_worker_sends_messages(rig, receiver):
    rig.worker(notify_urls=address(receiver))
    rig.send([incident("i", "gas leak")])
    wait_until(lambda: receiver.taken, "the message")
    assert receiver.taken[0]["title"] == "ALERT plant1/unit2/pump7: gas leak"
