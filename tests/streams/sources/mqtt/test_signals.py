"""A unit's mode follows a topic, and does not outlast the broker."""

import time

import pytest

from situate.service import Service
from situate.settings import load_settings
from store.db.head import Head
from tests.support.live import ASSET, at, send
from tests.support.mqtt import publish
from tests.support.services import wait_until
from tests.support.sources import state_of, still_open, texts


@pytest.fixture
def serving(broker, db):
    broker.start("persistence true")
    topics = [{"topic": "site/{unit}/state", "signal": "plant1/{unit}/state"}, "site/#"]
    rule = {"signal": "plant1/{unit}/state", "scope": "plant1/{unit}"}
    settings = load_settings(
        db=db,
        mqtt=[{"name": "plant", "url": broker.url, "topics": topics, "down_seconds": 1}],
        mode_rules=[rule | {"modes": {"Stopped": "shutdown"}}],
    )
    publish(broker, "site/unit2/state", "Stopped", retain=True)
    with Service(settings) as service:
        wait_until(lambda: in_force(service), "the retained state")
        yield service


def in_force(service):
    return service.processor.timeline().in_force(ASSET, service.processor.now())


def catch_up(service, broker):
    publish(broker, "site/last", last := f"last {time.monotonic()}")
    wait_until(lambda: last in texts(service.store), "the last message")


def ledger_size(service):
    with service.store.read() as connection:
        return Head.load(connection).size


def test_a_lost_broker_ends_the_window_and_its_retained_value_starts_another(serving, broker):
    size = ledger_size(serving)
    publish(broker, "site/unit2/state", *["Stopped"] * 20, {"value": "Stopped"}, retain=True)
    catch_up(serving, broker)
    assert ledger_size(serving) == size

    broker.stop()
    wait_until(lambda: not in_force(serving), "the window to end")
    assert len(still_open(serving.store)) == 2  # One is for the source, and one for the signal.
    broker.start()
    wait_until(lambda: in_force(serving) and not still_open(serving.store), "the window to start")


def test_a_retained_value_does_not_undo_a_persons_override(serving, broker):
    end = {"type": "amend", "time": at(), "until": at(), "change": in_force(serving).change.id}
    send(serving.processor, end | {"by": "ana"})
    broker.stop()
    wait_until(lambda: still_open(serving.store), "the source's incident")
    broker.start()
    wait_until(lambda: state_of(serving.store) == "up", "the source")
    catch_up(serving, broker)
    catch_up(serving, broker)
    assert not in_force(serving)
