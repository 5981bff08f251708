"""A real Mosquitto, and a publisher that returns once the broker has accepted."""

import json
import time

import pytest

from scripts.mosquitto import Mosquitto
from scripts.services import NotInstalledError
from tests.support.sources import UNREAD, step_until, texts


@pytest.fixture
def broker(tmp_path):
    """It is not yet started."""
    pytest.importorskip("paho.mqtt")
    (folder := tmp_path / "broker").mkdir()
    try:
        server = Mosquitto(folder)
    except NotInstalledError as missing:
        pytest.skip(str(missing))
    yield server
    server.kill()


def publish(broker, topic, *payloads, retain=False, qos=1, **options):
    from paho.mqtt.publish import multiple

    sent = [json.dumps(one) if isinstance(one, dict | list) else one for one in payloads]
    multiple([(topic, one, qos, retain) for one in sent], "127.0.0.1", broker.port, **options)


def drained(reader, broker, store, **options):
    """Return the alarms stored, once a last message has come through behind all the others."""
    last = f"last {time.monotonic()}"
    publish(broker, "plant1/last", last, **options)
    step_until(reader, lambda: last in texts(store))
    return [text for text in texts(store) if not text.startswith(("last ", UNREAD))]
