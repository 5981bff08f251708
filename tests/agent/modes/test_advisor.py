from datetime import timedelta

import pytest

from agent.modes.advisor import Declared, Sighting, find_disagreements
from agent.modes.resemblance import MIN_CASES
from agent.plain import plain
from benchmarks.advisor import resemblance_of
from situate.demo.plant import EPOCH, Plant

UNIT = "plant1/unit2"
SHUTDOWN = Declared("shutdown", UNIT, "m-4", EPOCH)
DEFAULT = Declared("routine")
HOUR = timedelta(hours=1)


CASES = Plant(1).cases(2000)
RESEMBLANCE = resemblance_of(CASES)


def reports(actual, declared, count=60, unit=UNIT, first=0, gap=HOUR, now=None):
    plant = Plant(first)
    made = (plant.report(unit, actual, EPOCH + gap * (first + n)) for n in range(count))
    return [Sighting(each.time, each.asset, each.text, declared, now or declared) for each in made]


def advice_on(sightings, resemblance=RESEMBLANCE):
    ordered = sorted(sightings, key=lambda sighting: sighting.time)
    return find_disagreements(resemblance, ordered, EPOCH + timedelta(days=9), 4 * HOUR)


def test_a_forgotten_shutdown_is_named_with_its_age():
    [advice] = advice_on(reports("shutdown", SHUTDOWN) + reports("routine", SHUTDOWN, first=140))
    assert (advice.scope, advice.declared, advice.likely) == (UNIT, "shutdown", "routine")
    assert advice.message.startswith("plant1/unit2 has looked like routine for ")
    assert advice.message.endswith("; shutdown was set 9 days ago.")
    assert advice.since > EPOCH + 40 * HOUR
    assert "started" in advice.words
    assert plain(advice)["declared_at"] == "2026-01-01T00:00:00Z"


@pytest.mark.parametrize("mode", ["routine", "shutdown", "startup"])
def test_a_scope_in_its_declared_mode_gets_no_advice(mode):
    assert advice_on(reports(mode, Declared(mode, UNIT, "m-1", EPOCH), count=300)) == []


def test_an_undeclared_shutdown_is_pinned_on_its_unit_and_not_on_the_plant():
    running = reports("routine", DEFAULT, count=10, unit="plant1/unit1")
    [advice] = advice_on(running + reports("shutdown", DEFAULT))
    assert (advice.scope, advice.likely, advice.change) == (UNIT, "shutdown", None)
    assert "no mode is set" in advice.message


def test_one_unit_that_restarts_inside_a_plant_wide_shutdown_is_found():
    whole = Declared("shutdown", "plant1", "m-1", EPOCH)
    stopped = reports("shutdown", whole, count=200, unit="plant1/unit1")
    assert [advice.scope for advice in advice_on(stopped + reports("routine", whole))] == [UNIT]


def test_a_burst_shorter_than_the_patience_gets_no_advice():
    assert advice_on(reports("routine", SHUTDOWN, gap=timedelta(minutes=1))) == []


def test_an_alarm_that_chatters_counts_once():
    chatter = [
        Sighting(EPOCH + HOUR * n, f"{UNIT}/pump1", f"backwash cycle took {n} s", *[SHUTDOWN] * 2)
        for n in range(200)
    ]
    assert advice_on(chatter) == []


def test_advice_ends_soon_after_even_a_long_disagreement_does():
    late = reports("routine", SHUTDOWN, count=150)
    assert advice_on(late)
    assert advice_on(late + reports("shutdown", SHUTDOWN, count=30, first=150)) == []


def test_evidence_from_before_a_window_does_not_come_back_after_it():
    before = reports("shutdown", DEFAULT)
    during = reports("shutdown", SHUTDOWN, count=5, first=60, now=DEFAULT)
    assert advice_on(before)
    assert advice_on(before + during) == []


def test_a_mode_with_few_cases_is_neither_suggested_nor_doubted():
    few = [case for case in CASES if case["mode"] == "shutdown"][: MIN_CASES - 1]
    resemblance = resemblance_of([case for case in CASES if case["mode"] == "routine"] + few)
    assert advice_on(reports("routine", SHUTDOWN), resemblance) == []
    assert advice_on(reports("shutdown", DEFAULT), resemblance) == []
    assert advice_on(reports("shutdown", DEFAULT), resemblance_of([])) == []


def test_words_that_no_case_has_are_no_evidence():
    assert set(RESEMBLANCE.of_text("zebra 42 ☃").values()) == {0}
