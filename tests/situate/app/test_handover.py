"""What the next shift is told."""

import json

import pytest

from agent.errors import SituateError
from agent.kinds import kind_of
from agent.plain import plain
from situate.app.handover import handover, overdue
from tests.support.site import PUMP, Site, at, incident, mode


def kind(text, asset=PUMP):
    return kind_of(asset, None, text)


def shelve(text, hour, until):
    given = {"kind": kind(text), "time": at(hour), "until": at(until), "reason": "loose wire"}
    return {"type": "shelve"} | given


def ruling(text, hour, **more):
    given = {"kind": kind(text), "time": at(hour), "label": "expected", "mode": "*"}
    return {"type": "ruling"} | given | more


def note(text, hour):
    return {"type": "note", "kind": kind("taken"), "time": at(hour), "text": text}


@pytest.fixture
def shift(store):
    site = Site(store, "wall", lambda: at(0))
    texts = ("untaken", "taken", "back soon", "back later", "old rule", "new rule", "short rule")
    site.run(*(incident(text, -40, text=text, ongoing=True) for text in texts))
    site.run(
        incident("other", -1, text="other", asset="yard/gate", ongoing=True),
        {"type": "ack", "kind": kind("taken"), "time": at(0), "by": "ana"},
        *(shelve("back soon", -30, 2), shelve("back later", -3, 1), shelve("back later", -2, 50)),
        *(ruling("old rule", -30), ruling("new rule", -2), ruling("short rule", -30, until=at(5))),
        *(note("yesterday", -30), note("first", -5), note("second", -1)),
        mode("over", -9, "test", until=-8, scope="works"),
        mode("stop", -2, until=3, scope="yard"),
        mode("soon", 6, "test", until=7, scope="works"),
        mode("later", 200, "test", until=201, scope="works"),
    )
    return lambda since=-12, scope="": plain(handover(site.processor, at(since), scope))


def test_a_handover_has_all_that_is_open_and_only_the_shifts_news(shift):
    told = json.loads(json.dumps(shift()))
    texts = {
        "unacknowledged": ["other", "untaken"],
        "acknowledged": ["taken"],
        "held_quiet": ["back soon", "short rule", "back later"],
        "coming_back": ["back soon", "short rule"],
        "shelved": ["back later"],
        "new_rulings": ["new rule"],
        "notes": ["first", "second"],
    }
    assert {name: [one["text"] for one in told[name]] for name in texts} == texts
    assert told["acknowledged"][0]["suggested_note"]["text"] == "second"
    assert [(one["scope"], one["mode"]) for one in told["modes"]] == [("yard", "shutdown")]
    assert [(one["scope"], one["mode"]) for one in told["planned_modes"]] == [("works", "test")]


def test_a_handover_for_an_area_has_that_area_and_the_modes_above_it(shift):
    told = shift(scope="yard/gate")
    filled = {name: len(one) for name, one in told.items() if isinstance(one, list) and one}
    assert filled == {"unacknowledged": 1, "modes": 1}


def test_a_shift_cannot_begin_in_the_future(shift):
    with pytest.raises(SituateError, match="future"):
        shift(since=12)


@pytest.mark.parametrize("quieting", [shelve("pump offline", 1, 2), mode("stop", 1, until=2)])
def test_what_came_back_while_no_service_ran_is_in_the_handover(store, quieting):
    Site(store, "wall", lambda: at(1)).taught().run(incident("a", 0, ongoing=True), quieting)
    later = Site(store, "wall", lambda: at(3))
    (held,) = handover(later.processor, at(0)).held_quiet
    assert (held.decision.incident, held.until, held.verdict.action) == ("a", at(2), "alert")
    later.processor.process([])
    told = handover(later.processor, at(0))
    assert (len(told.unacknowledged), told.held_quiet) == (1, [])


def test_what_would_stay_quiet_is_not_overdue(store):
    harmless = incident("a", 0, "lamp test done", ongoing=True)
    Site(store, "wall", lambda: at(1)).taught().run(harmless, mode("stop", 1, until=2))
    assert overdue(Site(store, "wall", lambda: at(3)).processor) == []


def test_recurring_windows_and_those_for_some_kinds_are_in_the_handover(store):
    daily = mode("daily", -49, until=-47) | {"every": "FREQ=DAILY", "timezone": "UTC"}
    drill = mode("drill", -1, "test", until=1, scope="yard") | {"kinds": [kind("fire alarm")]}
    site = Site(store, "wall", lambda: at(0))
    site.run(daily, drill)
    told = handover(site.processor, at(-12))
    assert [span.change.mode for span in told.modes] == ["shutdown", "test"]
    assert [span.change.time for span in told.planned_modes] == [at(23)]
