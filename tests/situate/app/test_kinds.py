"""The listing of kinds, and the labels that it suggests."""

import pytest

from agent.kinds import kind_of
from agent.plain import plain
from situate.app.kinds import list_kinds
from tests.support.site import PUMP, Site, at, clear, incident, mode, retract

FLOW, FLOW_TOO, DOOR = "AHU13 supply flow fail", "AHU14 supply flow fail", "door left open"


def kind(text):
    return kind_of(PUMP, None, text)


def raised(text, *hours, **more):
    return [incident(f"{text}{hour}", hour, text, **more) for hour in hours]


def ruling(text, label="expected", in_mode="routine", id="r", **more):
    given = {"type": "ruling", "id": id, "time": at(0), "kind": kind(text)}
    return given | {"label": label, "mode": in_mode} | more


def listed(site, **filters):
    return {one.counts.text: one for one in list_kinds(site.processor, **filters).kinds}


def places(site, **filters):
    return [(text, one.covers, one.running) for text, one in listed(site, **filters).items()]


@pytest.fixture
def site(store):
    """A hundred hours, of which ten are a shutdown."""
    made = Site(store)
    made.run(
        mode("stop", 50, until=60),
        *raised(FLOW, *range(0, 45, 5), *range(50, 56)),
        *raised(DOOR, *range(61, 70), 100),
        *raised(FLOW_TOO, 1, 2, 51),
    )
    return made


def test_kinds_go_by_what_an_answer_would_cover_with_a_total_that_runs_across_pages(site):
    assert places(site) == [(FLOW, 15, 15), (DOOR, 10, 25), (FLOW_TOO, 3, 28)]
    assert places(site, mode="routine", offset=1, limit=1) == [(FLOW, 9, 19)]
    assert places(site, containing="ahu14 FLOW") == [(FLOW_TOO, 3, 3)]
    assert places(site, scope="elsewhere") == []


def test_a_kind_is_unanswered_only_in_the_modes_that_have_no_ruling(site):
    site.run(ruling(FLOW))
    assert places(site, unanswered=True) == [(DOOR, 10, 10), (FLOW, 6, 16), (FLOW_TOO, 3, 19)]
    assert FLOW not in listed(site, unanswered=True, mode="routine")
    assert listed(site)[FLOW].mode == "shutdown"
    assert list_kinds(site.processor)[1:4] == (3, 28, 9)


def test_only_rulings_that_still_apply_are_listed(site):
    site.run(ruling(FLOW, id="old"), ruling(FLOW, "attention"), ruling(DOOR, id="d", until=at(1)))
    assert [[one.id for one in listed(site)[t].rulings] for t in (FLOW, DOOR)] == [["r"], []]
    site.run(retract(ruling="r"))
    assert [one.id for one in listed(site)[FLOW].rulings] == ["old"]


def test_modes_are_compared_by_rate_and_not_by_count(site):
    flow = listed(site)[FLOW]
    assert flow.contrast == ("shutdown", "routine", pytest.approx((6 / 10) / (9 / 90)))
    assert listed(site)[FLOW_TOO].contrast is None


def test_a_suggestion_comes_from_a_similar_kinds_ruling_in_the_same_mode(site):
    site.run(ruling(FLOW))
    found = listed(site)
    assert (found[FLOW_TOO].suggestion.label, found[DOOR].suggestion) == ("expected", None)
    assert [one.id for one in found[FLOW_TOO].suggestion.basis] == ["r"]
    assert listed(site, mode="shutdown")[FLOW_TOO].suggestion is None


def test_rulings_that_disagree_about_equally_similar_kinds_suggest_nothing(site):
    other = "AHU15 supply flow fail"
    site.run(*raised(other, 3), ruling(FLOW), ruling(other, "attention", id="loud"))
    assert listed(site)[FLOW_TOO].suggestion is None


def test_nothing_quiet_is_suggested_for_a_kind_that_meets_a_never_quiet_rule(store):
    site = Site(store, never_quiet_fields=("priority=high",))
    site.run(*raised(FLOW, 1), *raised(FLOW_TOO, 2, fields={"priority": "High"}), ruling(FLOW))
    found = listed(site)[FLOW_TOO]
    assert (found.never_quiet, found.suggestion) == (["priority=high"], None)
    site.run(ruling(FLOW, "attention", id="loud"))
    assert listed(site)[FLOW_TOO].suggestion.label == "attention"


def test_without_rulings_the_cases_suggest(store):
    site = Site(store).taught()
    site.run(*raised("seal spraying oil", 1), *raised(DOOR, 2))
    found = listed(site)
    shown = plain(found["seal spraying oil"])["suggestion"]
    assert (shown["label"], shown["source"], found[DOOR].suggestion) == ("attention", "cases", None)
    assert shown["basis"][0]["text"] == "seal spraying oil"


def test_a_ruling_that_a_hazard_outranks_is_no_answer(site):
    site.run(incident("smoke", 30, "smoke seen"))
    site.run(ruling("smoke seen"))
    assert listed(site)["smoke seen"].unanswered == ["routine"]


def test_a_ruling_that_has_been_ended_is_not_suggested_again(site):
    site.run(ruling(FLOW), ruling(FLOW_TOO, id="too"))
    site.run({"type": "retract", "ruling": "too"})
    assert listed(site)[FLOW_TOO].suggestion is None


@pytest.mark.parametrize(("text", "hours"), [("flow sensor fault", 0.1), ("fan is off", 200)])
def test_expected_is_never_suggested_for_what_looks_broken(store, text, hours):
    site, other = Site(store), f"{text} again"
    site.run(
        incident("a", 0, other), incident("b", 0, text, ongoing=True), clear(hours, incident="b")
    )
    site.run(incident("c", 300, other), ruling(other))
    found = listed(site)[text]
    assert (found.suggestion, bool(found.broken)) == (None, True)


def test_a_high_alarm_that_is_expected_says_nothing_of_the_low_one(store):
    site = Site(store)
    texts = [f"feed tank {end}" for end in ("east level high", "west level high", "east level low")]
    site.run(*(incident(text, 0, text) for text in texts), ruling(texts[0]))
    assert [bool(listed(site)[text].suggestion) for text in texts[1:]] == [True, False]
