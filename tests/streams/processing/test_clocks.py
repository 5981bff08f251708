"""A wrong clock, whether a source's or the server's, keeps no alarm from people."""

import pytest

from agent.modes.signal_rules import ModeRule
from store.audit.verify import verify
from store.journal import ongoing
from store.journal.decisions import revisions_of
from streams.processing.processor import Processor
from tests.streams.processing.test_episodes import CLEAR, Live, alarm, shelve
from tests.support.site import PUMP, UNIT, at, mode

DAY = 24 * 60
LONG_AGO = at(-24 * 365 * 25)


@pytest.fixture
def live(store):
    live = Live(store)
    live.site.taught()
    yield live
    assert verify(store, decisions=True).problems == []


def actions(outcome):
    return [decision.action for decision in outcome.made]


def is_open(live, id):
    [first, *_] = live.ask(revisions_of, [id])[id]
    return bool(live.ask(ongoing.still_open, [first.number], live.now))


def test_a_moment_with_the_servers_clock_ahead_silences_nothing_afterwards(live):
    live.send(0, mode("tomorrow", 24, until=240), alarm("standing"))
    assert actions(live.send(2 * DAY, alarm("meanwhile", "suction valve shut"))) == ["quiet"] * 2
    assert actions(live.send(1)) == ["alert"] * 2
    assert actions(live.send(2, alarm("new", "discharge pressure zero"))) == ["alert"]
    assert len(live.reminded(300)) == 3
    assert actions(live.send(DAY))[:2] == ["quiet"] * 2


def test_an_incident_dated_tomorrow_is_judged_as_of_its_arrival(live):
    early = alarm("a", time=at(25)), alarm("b", "suction valve shut", time=at(25), ongoing=False)
    live.send(0, mode("tomorrow", 24, until=48))
    assert actions(live.send(1, *early)) == ["alert"] * 2
    again = live.send(2, *early)
    assert (again.made, again.rejects) == ([], [])
    assert actions(live.send(3, mode("longer", 20, until=50))) == []
    live.send(4, CLEAR | {"time": at(25.1)})
    assert not is_open(live, "a")


def test_an_incident_of_long_ago_is_under_no_shelving_that_has_ended_and_is_listed(live):
    live.send(0, shelve(until=60))
    assert actions(live.send(120, alarm("a", time=LONG_AGO, ongoing=False))) == ["alert"]
    live.send(180)
    assert [shown.episode.incident for shown in live.open()] == ["a"]


@pytest.mark.parametrize("together", [False, True])
def test_a_raise_after_the_clock_went_back_is_ended_only_by_its_own_clear(live, together):
    live.send(0, alarm("a"))
    events = CLEAR | {"time": at(5 / 60)}, alarm("b", time=at(4 / 60))
    for batch in [events] if together else zip(events):
        live.send(6, *batch)
    assert (is_open(live, "a"), is_open(live, "b")) == (False, True)
    own_clear = CLEAR | {"time": at(4.5 / 60)}
    live.send(7, own_clear)
    assert not is_open(live, "b")
    live.send(8, alarm("c"))
    live.send(9, *events, own_clear)
    assert is_open(live, "c")


def test_a_clear_that_came_before_its_raise_still_ends_it(live):
    live.send(6, CLEAR | {"time": at(5 / 60)})
    live.send(7, alarm("a", time=at(4 / 60)))
    assert not is_open(live, "a")


def test_each_one_off_of_a_frozen_clock_is_news(live):
    for minute, id in enumerate("ab"):
        live.send(120 * minute, alarm(id, time=at(0), ongoing=False))
    assert live.news() == ["start", "start"]


def test_a_signal_whose_clock_went_back_ends_its_shutdown_and_a_repeat_does_not(live):
    rule = ModeRule(signal="state", scope=UNIT, modes={"stopped": "shutdown"})
    live.site.processor = Processor(
        live.store, clock="wall", now=lambda: live.now, mode_rules=[rule]
    )

    def mode_after(minute, dated, value):
        live.send(
            minute, {"type": "signal", "name": "state", "value": value, "time": at(dated / 60)}
        )
        return live.site.processor.timeline().mode(PUMP, live.now)

    assert [mode_after(0, 0, "running"), mode_after(10, 10, "stopped")] == ["routine", "shutdown"]
    assert mode_after(10.2, 0, "running") == "shutdown"
    assert mode_after(10.5, 9.5, "running") == "routine"
    assert "dated before its last" in live.open()[0].episode.text
    assert mode_after(20, 19, "stopped") == "shutdown"
