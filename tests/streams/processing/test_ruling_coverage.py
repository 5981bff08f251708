"""A quiet ruling or a shelving covers its alarm as it then was, and nothing clearly worse."""

import random
from datetime import timedelta

import pytest

from agent.kinds import kind_of
from situate.app.handover import overdue
from situate.app.held_quiet import HeldQuiet
from situate.app.ruling_trial import try_rulings
from store.audit.bundles.checking import verify_bundle
from store.audit.bundles.writing import write_bundle
from store.audit.verify import verify
from store.db.database import Store
from store.queries.review_queue import worth_labelling
from streams.records import read_record
from tests.streams.processing import test_rulings
from tests.streams.processing.test_rulings import (
    FIRE,
    QUIET,
    UNKNOWN,
    alarm,
    outcomes,
    ruling,
    shelve,
)
from tests.support.retention import prune
from tests.support.site import PUMP, Site, at, clear, incident, mode, records, tick

WORSE, SHELVED = ("review", "novel"), ("quiet", "shelved")
SECOND, LOW, HIGH, URGENT = 1 / 3600, *({"priority": one} for one in ("low", "high", "emergency"))
site = test_rulings.site


def passing(days=3, seconds=3, **more):
    """The alarm comes once a day before hour 0, and soon clears."""
    for day in range(-days, 0):
        yield alarm(f"past{day}", 24 * day, ongoing=True, **more)
        yield clear(24 * day + seconds * SECOND, key="V1")


def trial(site, event):
    [tried], _ = try_rulings(site.processor, [read_record(event, "test", 1).event])
    return tried


@pytest.mark.parametrize("key", ["V1", None])
@pytest.mark.parametrize(
    ("then", "now", "said"),
    [
        (("level high", {"value": 4.6}), ("level high", {"value": 4600}), "value of 4600 is well"),
        (("level high", LOW), ("level high", URGENT), "its priority is urgent"),
        (("pressure < 5 bar", {}), ("pressure > 5 bar", {}), "its comparison is >"),
        (("freezer -18C", {}), ("freezer +18C", {}), "a sign has changed"),
    ],
)
def test_what_is_worse_is_loud_and_explained(site, key, then, now, said):
    def one(id, hour, report):
        return incident(id, hour, report[0], fields=report[1], key=key)

    site.run(one("past", -1, then), ruling(kind=kind_of(PUMP, key, then[0])))
    assert outcomes(site, one("same", 1, then), one("worse", 2, now)) == [QUIET, WORSE]
    explained = site.explain("worse").to_dict()
    assert said in explained["why"][0]
    assert said in explained["rulings"][0]["worse"]


def test_a_glitch_is_accepted_only_by_ruling_again_and_stretches_nothing(site):
    def reading(hour, value):
        return alarm(f"{value} at {hour}", hour, f"vibration {value} high")

    site.run(*(reading(-9 + n, v) for n, v in enumerate((70, 74, 72, 9999))), ruling())
    assert outcomes(site, reading(1, 75), reading(2, 400), reading(3, 9999)) == [
        QUIET,
        WORSE,
        WORSE,
    ]
    site.run(ruling("again", hour=4))
    assert outcomes(site, reading(5, 9999), reading(6, 400)) == [QUIET, WORSE]


def test_another_modes_history_does_not_widen_a_ruling(site):
    stopped = [alarm(f"s{n}", -9 + n, "vibration 0 high", mode="shutdown") for n in range(5)]
    site.run(*stopped, alarm("running", -1), ruling())
    assert outcomes(site, alarm("a", 1), alarm("b", 2, "vibration 0 high")) == [QUIET, WORSE]


def test_stated_ranges_win_over_the_history_but_not_over_a_priority(site):
    site.run(alarm("past", -1, fields=LOW), ruling(ranges=[[10, 500]]))
    given = [(500, LOW), (501, LOW), (4.6, LOW), (400, HIGH)]
    events = (alarm(str(v), 1, f"vibration {v} high", fields=own) for v, own in given)
    assert outcomes(site, *events) == [QUIET, WORSE, WORSE, WORSE]


def test_with_no_history_a_ruling_covers_no_urgent_alarm(site):
    events = alarm("a", 1, fields=HIGH), alarm("b", 1, fields=URGENT)
    assert outcomes(site, ruling(), *events) == [QUIET, WORSE]


def test_a_sites_own_codes_are_priorities_too(store):
    own = Site(store, priority_values={"1": "urgent", "3": "low"})
    own.run(alarm("past", -1, fields={"priority": 3}), ruling())
    events = (alarm(str(code), 1, fields={"priority": code}) for code in (3, 1))
    assert outcomes(own, *events) == [QUIET, WORSE]
    assert verify(store, decisions=True).problems == []


@pytest.mark.parametrize("share", [False, True])
def test_a_passing_alarm_that_sticks_turns_loud_by_time_alone(store, share):
    now = [at(0)]
    live = Site(store, "wall", lambda: now[0])
    live.run(*passing(seconds=30), ruling())
    assert outcomes(live, alarm("stuck", 0, ongoing=True)) == [QUIET]
    [held], _ = HeldQuiet(live.processor).held()
    assert held.until == at(0) + timedelta(minutes=5)

    now[0] = held.until - timedelta(seconds=1)
    assert outcomes(live) == []
    now[0] = at(20)
    assert [one.decision.incident for one in overdue(live.processor)] == ["stuck"]
    live.processor.process(records([tick(20)] if share else []), share=share)
    latest = live.latest("stuck")
    assert (latest.action, latest.reason, latest.time) == (*WORSE, held.until)
    assert "it has stood for 5 minutes" in live.explain("stuck").why()[0]
    assert verify(store, decisions=True).problems == []


def test_a_worse_alarm_waits_for_review_until_someone_rules_again(site):
    def waiting():
        with site.store.read() as connection:
            found = worth_labelling(connection, site.processor.policy, at(21), 10)
        return [one.incident for one in found if one.asset == PUMP]

    site.run(*passing(), ruling(), alarm("stuck", 1, ongoing=True), tick(21))
    assert waiting() == ["stuck"]
    assert outcomes(site, ruling("again", hour=21)) == [QUIET]
    assert waiting() == []


def test_other_modes_are_exempt_from_how_long_and_how_often(site):
    site.run(*passing(), ruling(in_mode="*"), mode("m", 0, until=100))
    burst = [alarm(f"b{n}", 1 + n * SECOND) for n in range(30)]
    assert set(outcomes(site, *burst, alarm("stands", 2, ongoing=True))) == {QUIET}
    site.run(tick(101))
    assert site.story("stands")[1:] == [("mode_change", "routine", "review")]


def test_an_alarm_that_has_never_cleared_may_stand(site):
    site.run(alarm("open", -1, ongoing=True), tick(0), ruling())
    site.run(tick(5000))
    assert site.latest("open").action == "quiet"


@pytest.mark.parametrize("size", [1, 7, 40])
def test_an_alarm_that_comes_ten_times_as_often_is_loud_until_it_calms_down(site, size):
    site.run(*passing(), ruling())
    burst = [alarm(f"b{n}", 1 + n * SECOND) for n in range(40)]
    made = [one for n in range(0, 40, size) for one in outcomes(site, *burst[n : n + size])]
    assert made == [QUIET] * 10 + [WORSE] * 30
    assert "it came 11 times in ten minutes" in site.explain("b39").why()[0]
    assert outcomes(site, alarm("later", 26)) == [QUIET]


def test_an_alarm_that_comes_steadily_all_day_is_loud_too(site):
    site.run(*passing(), ruling())
    assert outcomes(site, *(alarm(str(n), n) for n in range(12))) == [QUIET] * 10 + [WORSE] * 2
    assert "11 times in a day" in site.explain("11").why()[0]


def test_too_often_and_too_long_recompute_after_pruning_and_in_a_bundle(site, tmp_path):
    site.run(*passing(), ruling(), *(alarm(f"b{n}", 1 + n * SECOND) for n in range(10)))
    site.run(alarm("often", 1.1, ongoing=True), alarm("long", 30, ongoing=True), tick(80))
    prune(site.store, at(50))
    assert {one.incident for one in site.decisions()} >= {"often", "long"}
    assert site.decisions("b9") == []
    for id, said in (("often", "far more often"), ("long", "far longer")):
        write_bundle(site.store, id, None, path := tmp_path / f"{id}.zip")
        checked = verify_bundle(path)
        assert checked.problems == []
        assert said in checked.explanation.why()[0]


def test_a_shelving_is_lifted_only_by_a_higher_priority(site):
    site.run(*passing(fields=LOW), shelve(100))
    odd = [alarm(f"b{n}", 1, "vibration 460 high", fields=LOW, ongoing=True) for n in range(20)]
    assert set(outcomes(site, *odd)) == {SHELVED}
    assert outcomes(site, alarm("higher", 50, fields=HIGH)) == [WORSE]


def test_a_shelving_covers_no_earlier_alarm_that_arrives_after_its_end(store):
    now = [at(1)]
    live = Site(store, "wall", lambda: now[0])
    assert outcomes(live, shelve(5), alarm("in time", -1)) == [SHELVED]
    now[0] = at(6)
    assert outcomes(live, alarm("late", -1), alarm("delayed", 4)) == [UNKNOWN, SHELVED]
    assert verify(store, decisions=True).problems == []


@pytest.mark.parametrize(("until", "outcome"), [(168, QUIET), (169, ("review", "rule"))])
def test_despite_rests_on_its_own_end_only_if_that_was_near_when_it_was_made(site, until, outcome):
    site.run(ruling(kind=FIRE, until=at(until), despite=["fire"], reason="drill"))
    assert outcomes(site, alarm("a", until - 1, "fire alarm")) == [outcome]


def test_a_trial_shows_the_limits_and_an_event_can_hold_to_them(site):
    site.run(*passing(days=9, fields=LOW), alarm("odd", -30, "vibration 99 high", fields=LOW))
    tried = trial(site, ruling())
    assert tried.effects == {"silenced": 9, "novel": 1}
    assert tried.limits == [
        "a priority up to low",
        "a reading of 4.14 to 5.06",
        "standing for up to 60 seconds in routine",
        "raises up to 10 in ten minutes and 20 in a day in routine",
    ]
    site.run(alarm("since the trial", -1, fields=URGENT), ruling(covers=tried.covers))
    assert site.processor.rulebook().get("r").limits() == tried.limits
    assert outcomes(site, alarm("a", 1, fields=URGENT)) == [WORSE]


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"ranges": [[5, 4]]}, "5 is above 4"),
        ({"covers": {"priority": "any"}}, "covers.priority"),
        ({"covers": {"stands_seconds": 10**20}}, "covers.stands_seconds"),
    ],
)
def test_impossible_limits_are_refused(site, wrong, message):
    [reject] = site.run(ruling(**wrong)).rejects
    assert message in reject.message


@pytest.mark.parametrize("seed", range(5))
def test_however_it_is_batched_the_same_alarms_end_loud(tmp_path, seed):
    draw, events, hour = random.Random(seed), [], 0.0
    for number in range(60):
        hour += draw.choice([5 * SECOND] * 6 + [0.02, 3])
        fields = draw.choice([LOW] * 9 + [HIGH])
        events.append(alarm(str(number), hour, ongoing=True, fields=fields))
        if draw.random() < 0.7:
            events.append(clear(hour := hour + draw.choice([SECOND] * 5 + [0.5]), key="V1"))
    stories = []
    for size in (len(events), draw.randint(1, 9)):
        with Store.open(tmp_path / f"{size}.db") as store:
            own = Site(store)
            own.run(*passing(fields=LOW), ruling(in_mode="*"))
            own.processor.process(records([mode("m", 4, until=8)]))  # It leaves the clock alone.
            for start in range(0, len(events), size):
                own.run(*events[start : start + size])
            stories.append(sorted((d.id, d.time, d.action, d.reason) for d in own.decisions()))
            assert verify(store, decisions=True).problems == []
    assert stories[0] == stories[1]
    assert {QUIET, WORSE} <= {one[2:] for one in stories[0]}
