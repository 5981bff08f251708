"""Rulings and shelvings, on a site with no cases unless a test teaches it."""

from datetime import timedelta

import pytest

from agent.kinds import kind_of
from situate.app.held_quiet import HeldQuiet
from store.audit.verify import verify
from store.queries.kinds import daily_counts, kind_counts
from tests.support.site import PUMP, Site, amend, at, clear, incident, label, mode, retract, tick

TEXT = "vibration 4.6 high"
KIND, FIRE = kind_of(PUMP, "V1", TEXT), kind_of(PUMP, "V1", "fire alarm")
QUIET, RAISED, UNKNOWN = ("quiet", "ruling"), ("alert", "ruling"), ("review", "no_cases")


def alarm(id, hour, text=TEXT, **more):
    return incident(id, hour, text, key="V1", **more)


def ruling(id="r", answer="expected", in_mode="routine", hour=0, **more):
    given = {"type": "ruling", "id": id, "time": at(hour), "kind": KIND, "label": answer}
    return given | {"mode": in_mode, "by": "ana"} | more


def shelve(until, id="s", **more):
    given = {"type": "shelve", "id": id, "time": at(0), "kind": KIND, "until": at(until)}
    return given | {"reason": "sensor loose"} | more


@pytest.fixture
def site(store):
    """Whatever a test decides must also recompute, and explain."""
    made = Site(store)
    yield made
    assert verify(store, decisions=True).problems == []
    for decision in made.decisions():
        assert made.explain(decision.incident, decision.revision).reproduced


def outcomes(site, *events):
    return [(one.action, one.reason) for one in site.run(*events).made]


def test_a_ruling_silences_its_own_kind_in_its_own_mode_and_nothing_else(site):
    others = [
        alarm("words", 1, "vibration 4.6 high high"),
        incident("key", 1, TEXT, key="V2"),
        alarm("asset", 1, asset="works/east/pump2"),
        alarm("mode", 1, mode="shutdown"),
    ]
    same = [alarm("a", 1), alarm("b", 1, "Vibration 4.9 HIGH")]
    assert outcomes(site, ruling(), *same, *others) == [QUIET] * 2 + [UNKNOWN] * 4
    assert (site.latest("a").kind, site.latest("a").ruling) == (KIND, "r")
    assert site.explain("a").why() == ['ana ruled this alarm "expected" in routine (r).']


def test_a_ruling_outranks_the_model_both_ways_and_makes_no_case(site):
    site.taught()
    offline, lamp = (kind_of(PUMP, None, text) for text in ("pump offline", "lamp test done"))
    rulings = ruling(kind=offline), ruling("loud", "attention", kind=lamp)
    outcome = site.run(*rulings, incident("a", 1), incident("b", 1, "lamp test done"))
    assert [(one.action, one.reason) for one in outcome.made] == [QUIET, RAISED]
    assert outcome.cases_added == 0


def test_a_shelving_outranks_a_named_mode_which_outranks_every_mode(site):
    assert outcomes(site, ruling("all", "expected", "*", hour=5), alarm("a", 6)) == [QUIET]
    assert outcomes(site, ruling("named", "attention", hour=1), alarm("b", 7)) == [RAISED]
    assert outcomes(site, shelve(9), alarm("c", 8)) == [("quiet", "shelved")]
    assert outcomes(site, alarm("d", 9), alarm("e", 9, mode="startup")) == [RAISED, QUIET]


def test_of_two_equals_the_later_stands_whichever_arrives_first(site):
    later, earlier = ruling("later", "attention", hour=2), ruling("earlier", hour=1)
    assert outcomes(site, later, earlier, alarm("a", 3)) == [RAISED]
    assert outcomes(site, retract(ruling="later"), alarm("b", 4)) == [QUIET]


def test_never_quiet_and_a_conflict_outrank_a_ruling(site):
    site.run(ruling(), ruling("fire", kind=FIRE), alarm("a", 1))
    events = alarm("b", 2, "fire alarm"), alarm("c", 2, fields={"smoke": True}), alarm("a", 3)
    assert outcomes(site, *events) == [("review", "rule")] * 2 + [("review", "conflict")]
    assert 'a never_quiet rule covers the term "fire"' in site.explain("b").why()[0]


def test_despite_holds_only_for_what_it_names_and_near_a_stated_end(site):
    site.run(ruling(in_mode="test", kind=FIRE, despite=["Fire"], reason="weekly test"))
    window = mode("w", 1, "test", until=2), mode("endless", 3, "test")
    events = [
        alarm("inside", 1.5, "fire alarm"),
        alarm("smoke", 1.5, "fire alarm", fields={"note": "smoke"}),
        alarm("after", 2.5, "fire alarm"),
        alarm("no end", 4, "fire alarm"),
    ]
    assert outcomes(site, *window, *events) == [
        QUIET,
        ("review", "rule"),
        UNKNOWN,
        ("review", "rule"),
    ]


def test_putting_off_a_windows_end_raises_what_was_quiet_despite_a_rule(site):
    site.run(ruling(in_mode="test", kind=FIRE, despite=["fire"], reason="weekly test"))
    site.run(mode("w", 1, "test", until=2), alarm("a", 1.5, "fire alarm", ongoing=True))
    site.run(amend("w", 1.6, until=1000))
    assert site.story("a") == [("arrival", "test", "quiet"), ("ruling", "test", "review")]


def test_despite_lapses_with_its_window_even_if_the_mode_stays_the_same(site):
    site.run(ruling(in_mode="test", kind=FIRE, despite=["fire"], reason="weekly test"))
    site.run(mode("endless", 0, "test", scope="works"), mode("w", 1, "test", until=2))
    site.run(alarm("a", 1.5, "fire alarm", ongoing=True))
    site.run(tick(3))
    assert site.story("a") == [("arrival", "test", "quiet"), ("ruling", "test", "review")]
    assert site.latest("a").time == at(2)


def test_a_value_well_outside_those_shown_is_reviewed(site):
    site.run(alarm("a", 1, "vibration 4.2 high"), alarm("b", 2), ruling(hour=3))
    texts = ["vibration 5.1 high", "vibration 46 high", "vibration -4 high", "vibration 4 9 high"]
    later = [alarm(text, 4, text) for text in texts]
    assert outcomes(site, *later) == [QUIET] + [("review", "novel")] * 3
    assert "46 is well outside the 4.2 to 4.6" in site.explain(texts[1]).why()[0]


def test_a_ruling_may_state_its_range_for_a_kind_not_seen_yet(site):
    events = ruling(ranges=[[4, 5]]), alarm("a", 1), alarm("b", 1, "vibration 46 high")
    assert outcomes(site, *events) == [QUIET, ("review", "novel")]


def test_every_plausible_mode_must_come_out_quiet(site):
    site.run(ruling())
    doubts = [{"routine": share, "shutdown": 1 - share} for share in (0.9, 0.99)]
    assert outcomes(site, *(alarm(str(n), 1, mode=m) for n, m in enumerate(doubts))) == [
        UNKNOWN,
        QUIET,
    ]
    assert outcomes(site, ruling("too", in_mode="shutdown"), alarm("b", 2, mode=doubts[0])) == [
        QUIET
    ]


def test_an_open_incident_is_judged_again_when_a_ruling_begins_and_is_retracted(site):
    site.run(alarm("open", 1, ongoing=True), alarm("over", 1), ruling("other", in_mode="startup"))
    site.run(ruling())
    site.run(retract(ruling="r"))
    actions = [(cause, action) for cause, _, action in site.story("open")]
    assert actions == [("arrival", "review"), ("ruling", "quiet"), ("ruling", "review")]
    assert len(site.story("over")) == 1


@pytest.mark.parametrize("together", [True, False])
def test_what_is_still_open_at_a_shelvings_end_is_raised(site, together):
    events = [shelve(5), alarm("stays", 1, ongoing=True), alarm("goes", 2, ongoing=True)]
    events += [clear(3, incident="goes"), tick(6)]
    for batch in [events] if together else [[event] for event in events]:
        site.run(*batch)
    assert site.story("stays") == [("arrival", "routine", "quiet"), ("ruling", "routine", "review")]
    assert site.latest("stays").time == at(5)
    assert site.story("goes") == [("arrival", "routine", "quiet")]


def test_a_shelving_that_ends_as_a_mode_is_corrected_still_raises(store):
    now = [at(1)]
    live = Site(store, "wall", lambda: now[0])
    live.run(shelve(5), alarm("a", 1, ongoing=True))
    now[0] = at(6)
    live.run(mode("m", 0.5))
    assert (live.latest("a").mode, live.latest("a").action) == ("shutdown", "review")


def test_a_shelved_incident_is_listed_as_held_quiet(store):
    live = Site(store, "wall", lambda: at(1))
    live.run(shelve(5), alarm("a", 1, ongoing=True))
    [held], _ = HeldQuiet(live.processor).held()
    assert (held.decision.incident, held.until, held.verdict.action) == ("a", at(5), "review")


def test_a_ruling_dated_in_the_future_waits_for_its_time(store):
    now = [at(1)]
    live = Site(store, "wall", lambda: now[0])
    assert outcomes(live, ruling(hour=2), alarm("a", 1, ongoing=True)) == [UNKNOWN]
    now[0] += timedelta(hours=1)
    assert outcomes(live) == [QUIET]
    assert verify(store, decisions=True).problems == []


def test_an_engineers_loud_answer_outranks_every_ruling_on_that_incident(site):
    site.run(ruling(in_mode="*"), alarm("a", 1, ongoing=True))
    site.run(label("a", "attention", 2))
    site.run(shelve(9), mode("m", 3), tick(10))
    assert {action for _, _, action in site.story("a")[1:]} == {"alert"}
    assert outcomes(site, alarm("b", 11)) == [QUIET]


def test_a_repeat_changes_nothing_and_revives_nothing(site):
    site.run(retract(ruling="early"), ruling(), retract(ruling="r"))
    size = verify(site.store).size
    assert not site.run(ruling(), retract(ruling="r")).rejects
    assert verify(site.store).size == size
    assert outcomes(site, ruling("early"), alarm("a", 1)) == [UNKNOWN]


@pytest.mark.parametrize(
    ("event", "message"),
    [
        (shelve(1) | {"until": None}, "until: is missing"),
        (shelve(1) | {"reason": " "}, "reason: is empty"),
        (shelve(169), "at most 168 hours"),
        (ruling(kind="pump"), "is not the id of a kind"),
        (ruling(until=at(-1)), "until must be later"),
        (ruling(despite=["fire"]), "despite needs a reason"),
        (ruling(despite=["fier"], reason="test"), "nearest are fire"),
    ],
)
def test_a_wrong_event_is_refused_and_changes_nothing(site, event, message):
    [reject] = site.run(event).rejects
    assert message in reject.message
    assert verify(site.store).size == 0


def test_a_ruling_on_an_outdated_view_is_refused(site):
    seen = site.processor.rulebook().state(KIND)
    assert not site.run(ruling("first", "attention", seen=seen)).rejects
    [reject] = site.run(ruling("second", seen=seen)).rejects
    assert "ana has ruled it 'attention' in routine" in reject.message


def test_kinds_are_counted_once_under_the_mode_that_they_were_really_raised_in(site):
    alarms = [alarm(f"a{hour}", hour) for hour in (1, 2, 30)]
    site.run(*alarms, alarms[0], tick(31))
    site.run(mode("m", 1.5, until=40))
    with site.store.read() as connection:
        own, other = kind_counts(connection)
        days = daily_counts(connection, [KIND])[KIND]
    assert (own.kind, own.modes, other.total) == (KIND, {"routine": 1, "shutdown": 2}, 1)
    assert (own.first, own.last, list(days.values())) == (at(1), at(30), [2, 1])
