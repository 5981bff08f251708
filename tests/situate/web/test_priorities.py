"""Every list of the API names an alarm in full, and is filtered and sorted by priority."""

import random

import pytest

from agent.kinds import kind_of
from agent.priorities import PRIORITIES, urgency
from situate.app.alarms import AlarmPage
from situate.app.kinds import KindListing
from tests.situate.web.test_alarms import ack, note, read_as
from tests.support.priorities import (
    NEWEST_BY_PRIORITY,
    RAISED,
    TURBINE,
    WORDS,
    coded,
    codes,
    trip,
)
from tests.support.web import at, incident

pytestmark = pytest.mark.usefixtures("no_model")

LEVELS = {"10": "low", "20": "urgent", "30": "medium", "40": None, "50": "high", "60": "low"}


def shelve_all(api):
    shelving = {"type": "shelve", "time": at(), "until": at(hours=2), "reason": "repair"}
    for code in RAISED:
        api.submit(shelving | {"kind": kind_of(TURBINE, code, WORDS)})


def check_list(api, path, part="items", **asked):
    def read(**more):
        return [one.get("decision", one) for one in api.read(path, **asked, **more)[part]]

    usual = read()
    assert {one["key"]: one["priority"] for one in usual} == LEVELS, path
    assert codes(read(sort="priority")) == sorted(codes(usual), key=lambda c: -urgency(LEVELS[c]))
    assert sorted(codes(read(priority="low"))) == ["10", "60"], path
    assert codes(read(priority="medium")) == ["30"], path
    assert codes(read(priority=["none", "High, urgent"], sort="priority")) == ["20", "50", "40"]
    refused = api.get(path, params=asked | {"priority": "2"})
    assert refused.status_code == 400
    assert "'2' is not one of urgent, high, medium, low, none" in refused.json()["detail"]


def test_every_list_is_filtered_and_sorted(either_api):
    api = either_api
    api.submit(*trip())
    for path in ("/alarms", "/decisions", "/kinds", "/review"):
        check_list(api, path)
    check_list(api, "/history", "episodes")
    check_list(api, "/handover", "unacknowledged")
    check_list(api, "/search", "hits", q="withheld", type="incident")
    read_as(AlarmPage, api.read("/alarms"))
    read_as(KindListing, api.read("/kinds"))

    shelve_all(api)
    check_list(api, "/held")
    check_list(api, "/rulings")
    check_list(api, "/handover", "held_quiet")
    check_list(api, "/handover", "coming_back")
    assert api.read("/handover", priority="low,urgent")["priorities"] == ["urgent", "low"]
    assert api.read("/handover")["priorities"] == []


def test_a_short_page_has_the_most_urgent_of_the_whole_list(api):
    api.submit(*trip())
    for path, part in (("/alarms", "items"), ("/kinds", "items"), ("/review", "items")):
        assert codes(api.read(path, sort="priority", limit=2)[part]) == ["20", "50"]
    assert codes(api.read("/history", sort="priority", limit=2)["episodes"]) == ["20", "50"]
    found = api.read("/search", q="withheld", type="incident", sort="priority", limit=2)
    assert (codes(found["hits"]), found["total"]) == (["20", "50"], 6)


def test_alarms_go_by_action_then_by_who_has_them_then_by_priority(api):
    api.submit(*trip())
    assert codes(api.read("/alarms")["items"]) == NEWEST_BY_PRIORITY
    api.submit(ack("i20"), incident("leak", "oil leak under pump", key="L1", priority="low"))
    assert codes(api.read("/alarms")["items"]) == ["L1", "50", "40", "30", "60", "10", "20"]
    by_priority = api.read("/alarms", sort="priority")["items"]
    assert codes(by_priority) == ["20", "50", "40", "30", "L1", "60", "10"]
    counts = api.read("/alarms", priority="low")["counts"]
    assert counts == {"all": 3, "alerts": 1, "reviews": 2, "unacknowledged": 3}


@pytest.mark.parametrize("order", ["newest", "oldest"])
def test_pages_of_sorted_decisions_miss_and_repeat_nothing(either_api, order):
    api, chance = either_api, random.Random(3)
    api.submit(*(coded(str(n), chance.choice([*PRIORITIES, None])) for n in range(60)))
    usual = api.read("/decisions", order=order)["items"]
    found, onward = [], {}
    while onward is not None:
        page = api.read("/decisions", order=order, sort="priority", limit=7, **onward)
        found += page["items"]
        onward = page["next"] and {"cursor": page["next"]}
        api.submit(coded("late", "urgent", id=f"late{len(found)}"))
    expected = sorted(usual, key=lambda one: -urgency(one["priority"]))
    assert [one for one in found if one["key"] != "late"] == expected


def test_an_old_urgent_review_is_found_behind_a_full_queue_and_a_ruling(api):
    api.submit(coded("1", "urgent"), *(coded("2", "low", id=f"n{n}") for n in range(30)))
    ruling = {"type": "ruling", "time": at(), "mode": "routine", "label": "attention"}
    api.submit(coded("3", "urgent"), ruling | {"kind": kind_of(TURBINE, "3", WORDS)})
    assert codes(api.read("/review", priority="urgent", limit=5)["items"]) == ["1"]


def test_reviews_of_different_priorities_are_never_labelled_together(api):
    api.submit(*trip())
    groups = {one["decision"]["key"]: one["group"] for one in api.read("/review")["items"]}
    assert groups["10"] == groups["60"]
    assert len(set(groups.values())) == 5


def test_a_kind_has_the_highest_priority_that_it_has_had_in_any_mode(api):
    api.submit(coded("7", "low", id="a"), coded("7", "high", id="b", mode="shutdown"))
    api.submit(coded("7", "low", id="c"))
    assert [one["priority"] for one in api.read("/kinds")["items"]] == ["high"]


def test_an_alarm_and_its_notes_are_found_by_its_code(api):
    api.submit(*trip(), note("i50", "reset the pitch drive"))
    assert codes(api.read("/alarms", q="50")["items"]) == ["50"]
    assert codes(api.read("/search", q="50", type="incident")["hits"]) == ["50"]
    assert codes(api.read("/search", role="tag=50", type="note")["hits"]) == ["50"]
    assert codes(api.read("/history")["notes"]) == ["50"]
