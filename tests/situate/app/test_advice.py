"""The advisor on a real store."""

from datetime import timedelta

import pytest

from situate.app.advice import advise
from situate.demo.feed import as_records, feed
from situate.demo.plant import EPOCH, Plant, mode_change
from store.db.database import Store
from streams.processing.learning import learn
from streams.processing.processor import Processor

UNIT = "plant1/unit2"
NOW = EPOCH + timedelta(days=9)


@pytest.fixture
def processor(tmp_path):
    with Store.open(tmp_path / "situate.db") as store:
        yield Processor(store, now=lambda: NOW)


def forget_a_shutdown(processor, **stated):
    plant = Plant()
    learn(processor, as_records(plant.cases(2000)))
    running = [plant.report(UNIT, "routine", NOW - timedelta(hours=n)) for n in range(1, 50)]
    shutdown = mode_change(UNIT, "shutdown", EPOCH) | {"id": "m-4"}
    feed(processor, shutdown, *(report.incident() | stated for report in running))


def test_the_advisor_speaks_and_changes_nothing(processor):
    forget_a_shutdown(processor)
    with processor.view() as before:
        pass
    [advice] = advise(processor, hours=4)
    assert (advice.scope, advice.likely, advice.change) == (UNIT, "routine", "m-4")
    with processor.view() as after:
        assert after.head == before.head
    assert advise(processor, hours=72) == []
    assert advise(processor, hours=4, at=EPOCH + timedelta(days=1)) == []


def test_ending_the_mode_ends_the_advice(processor):
    forget_a_shutdown(processor)
    feed(processor, {"type": "amend", "change": "m-4", "time": NOW, "until": NOW})
    assert advise(processor, hours=4) == []


def test_incidents_that_state_their_own_mode_say_nothing_of_the_declared_one(processor):
    forget_a_shutdown(processor, mode="routine")
    assert advise(processor, hours=4) == []


def test_an_empty_store_gets_no_advice(processor):
    assert advise(processor, hours=0) == []
