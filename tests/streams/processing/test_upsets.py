"""Upsets are found, named and recognised, and an alarm can set a mode."""

import random
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest

from agent.kinds import kind_of
from agent.modes.signal_rules import ModeRule
from situate.app.upsets import explain_upset, list_upsets, show_upset
from store.audit.verify import verify
from store.db.database import Store
from store.episodes.finding_upsets import draft_upsets
from store.retention import redacting
from streams.processing.processor import Processor
from tests.streams.delivery.test_messenger import Plant
from tests.support.live import on_both
from tests.support.retention import prune
from tests.support.site import Site, at, clear, incident, records, retract
from tests.support.trips import FUEL, OIL, ONE, TWO, named, tripped


@pytest.fixture
def site(store):
    yield Site(store)
    assert verify(store, decisions=True).problems == []


def trip(site, day, *which):
    id, events = tripped(at(24 * day), *which)
    site.run(*events)
    return id


def found(processor):
    return [(u.upset, u.kinds, u.alarms, u.first) for u in list_upsets(processor)]


@pytest.mark.parametrize("seed", range(4))
def test_a_log_gives_the_same_upsets_in_any_batches_and_with_late_days(site, tmp_path, seed):
    draw = random.Random(seed)
    days = [
        tripped(at(24 * n), draw.choice([OIL, FUEL]), draw.choice([ONE, TWO]))[1] for n in range(5)
    ]
    site.run(*(event for day in days for event in day))
    with Store.open(tmp_path / "parts.db") as other:
        for day in draw.sample(days, len(days)):
            cut = draw.randrange(1, len(day))
            for part in (day[:cut], day[cut:]):
                (restarted := Processor(other)).process(records(part))
                restarted.find_upsets()
        assert found(restarted) == found(site.processor)
    assert len(found(site.processor)) == 5


def test_an_id_still_means_its_upset_once_a_late_alarm_has_moved_its_start(site):
    id = trip(site, 1)
    site.run(named(id, OIL, at(25)), incident("late", 23.9, "tank low", f"{ONE}/lube"))
    upset = show_upset(site.processor, id)
    assert (upset.upset != id, upset.first[0].text, upset.diagnosis) == (True, "tank low", OIL)


@on_both
def test_a_trip_on_one_turbine_is_recognised_on_the_next_and_a_new_sort_is_not(site):
    first = trip(site, 0)
    site.run(named(first, OIL, at(1), note="New filter."))
    again, other = (
        show_upset(site.processor, trip(site, *one)) for one in ((1, OIL, TWO), (2, FUEL))
    )
    assert (again.looks_like, again.nearest.upset, again.nearest.done) == (
        OIL,
        first,
        ["New filter."],
    )
    assert (other.looks_like, other.similar) == (None, [])


def test_a_lead_is_the_sum_of_its_diagnoses_and_of_its_alarms_and_can_be_had_as_of_then(site):
    site.run(named(trip(site, 0), OIL, at(1)), named(trip(site, 1, FUEL), FUEL, at(25), id="g"))
    id = trip(site, 2, FUEL)
    reasons = explain_upset(site.processor, id)
    assert (reasons.looks_like, reasons.problems) == (FUEL, [])
    assert sum(one.contribution for one in reasons.cases) == pytest.approx(reasons.margin)
    assert reasons.alarms[0].asset != f"{ONE}/generator"
    site.run(retract(diagnosis="g", time=at(60)))
    assert explain_upset(site.processor, id).looks_like is None
    assert explain_upset(site.processor, id, at(55)).looks_like == FUEL


def test_a_diagnosis_replaces_the_last_and_one_for_no_upset_changes_nothing(site):
    id = trip(site, 0)
    site.run(named(id, FUEL, at(1)), named(id, OIL, at(2)))
    [reject] = site.run(named("u-20200101T000000-000000", OIL, at(3))).rejects
    assert "there is none with the id" in reject.message
    assert show_upset(site.processor, id).names == [OIL]


def test_a_diagnosis_outlives_pruning_and_can_be_redacted(site):
    site.run(named(trip(site, 0), "Kim's mistake", at(1), id="g"))
    site.run(incident("later", 24 * 9))
    assert prune(site.store, at(24 * 5))[0].dropped["incidents"] == 7
    id = trip(site, 10)
    assert show_upset(site.processor, id).looks_like == "Kim's mistake"
    redacting.redact(site.store, redacting.Request("g", None, None, "ana", "a name"))
    assert show_upset(site.processor, id).candidates == []


def test_an_upset_interrupts_once_as_it_is_recognised_although_its_alarms_are_familiar(store):
    plant = Plant(store)
    phone = plant.phone(remind_after=timedelta(0))
    for day in (0, 2):
        id, events = tripped(at(24 * day))
        for event in events:
            plant.send(
                (datetime.fromisoformat(event["time"]) - at(0)) / timedelta(minutes=1), event
            )
            plant.site.processor.find_upsets()
            phone.catch_up()
        if not day:
            plant.at(120, named(id, OIL, at(2), note="New filter."))
            phone.letters.clear()
    [letter] = phone.letters
    assert OIL in letter.title + letter.body
    assert "Last time: New filter." in letter.body


def test_an_alarm_sets_a_mode_for_the_others_but_not_for_itself_nor_while_it_is_shelved(store):
    rule = ModeRule(alarm="p/{unit}/comp", key="XA", scope="p/{unit}", modes={"raised": "tripped"})
    processor = Processor(store, mode_rules=[rule])

    def modes(hour):
        trip = incident(f"t{hour}", hour, "trip", "p/u1/comp", key="XA", ongoing=True)
        during, after = (incident(f"{hour}+{n}", hour + n, "low flow", "p/u1/pump") for n in (1, 3))
        events = trip, during, clear(hour + 2, key="XA"), after
        return [d.mode for e in events for d in processor.process(records([e])).decisions]

    assert modes(0) == ["routine", "tripped", "routine"]
    shelving = {"type": "shelve", "kind": kind_of("p/u1/comp", "XA", "trip"), "reason": "faulty"}
    processor.process(records([shelving | {"time": at(5), "until": at(50)}]))
    assert modes(10) == ["routine"] * 3


def meanwhile(monkeypatch, interruption):
    """Run something once, after the upsets have been drafted and before they are stored."""

    def draft_then_interrupt(*given):
        monkeypatch.undo()
        draft = draft_upsets(*given)
        assert draft.found
        with ThreadPoolExecutor(1) as other:
            other.submit(interruption).result(timeout=20)
        return draft

    monkeypatch.setattr("streams.processing.processor.draft_upsets", draft_then_interrupt)


@on_both
def test_alarms_are_taken_while_upsets_are_found_and_their_own_are_found_next(site):
    trip(site, 1)
    with pytest.MonkeyPatch.context() as monkeypatch:
        meanwhile(monkeypatch, lambda: trip(site, 2))
        assert len(found(site.processor)) == 1
    assert len(found(site.processor)) == 2


@on_both
def test_upsets_that_another_process_has_found_since_are_not_overwritten(site):
    def find_more():
        trip(site, 2)
        Processor(site.store).find_upsets()

    trip(site, 1)
    with pytest.MonkeyPatch.context() as monkeypatch:
        meanwhile(monkeypatch, find_more)
        assert len(found(site.processor)) == 2
