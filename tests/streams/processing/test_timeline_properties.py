"""The timeline and the processor against a naive reading of the time rules."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.events import parse_event
from agent.modes.timeline import Timeline
from agent.scopes import covers
from store.audit.verify import verify
from store.db.database import Store
from tests.support.site import Site, amend, at, clear, incident, mode, retract, tick

pytestmark = pytest.mark.slow

SCOPES = ["", "a", "a/b", "a/bb", "a/b/c"]
HOURS = st.integers(0, 12)
MODES = st.sampled_from(["routine", "shutdown", "startup"])


@st.composite
def edits(draw):
    events = []
    for number in range(draw(st.integers(1, 7))):
        start, length = draw(HOURS), draw(st.none() | st.integers(1, 6))
        scope = draw(st.sampled_from(SCOPES))
        events.append(mode(f"m{number}", start, draw(MODES), length and start + length, scope))
    ids = st.sampled_from([event["id"] for event in events])
    events += draw(st.lists(st.builds(amend, ids, HOURS, HOURS), max_size=3))
    return events + draw(st.lists(st.builds(retract, change=ids), max_size=2))


def is_alive(events, change, time):
    gone = {e["change"] for e in events if e["type"] == "retract"}
    amendments = [e for e in events if e["type"] == "amend" and e["change"] == change["id"]]
    until = change["until"]
    if amendments:
        last = max(e["time"] for e in amendments)
        until = min(e["until"] for e in amendments if e["time"] == last)
    if change["id"] in gone or time < change["time"] or (until and time >= until):
        return False
    for other in events:
        if other["type"] != "mode" or other["id"] in gone or other["scope"] != change["scope"]:
            continue
        if (other["time"], other["id"]) > (change["time"], change["id"]) and other["time"] <= time:
            ends_at_the_next = change["until"] is None and change["mode"] != "routine"
            if other["until"] is None or (ends_at_the_next and "@" not in other["id"]):
                return False
    return True


def alive(events, asset, time):
    changes = [e for e in events if e["type"] == "mode" and covers(e["scope"], asset)]
    return [change for change in changes if is_alive(events, change, time)]


def naive_mode(events, asset, time):
    found = alive(events, asset, time)
    found.sort(key=lambda change: (len(change["scope"]), change["time"], change["id"]))
    return found[-1]["mode"] if found else "routine"


def naive_latest_mode(events, report, hour):
    asset, began = report["asset"], report["time"]
    hours = [h for h in range(hour + 1) if at(h) >= began] if report["ongoing"] else []
    undisturbed = all(alive(events, asset, at(h)) == alive(events, asset, began) for h in hours)
    if report["mode"] and undisturbed:
        return report["mode"]
    return naive_mode(events, asset, at(hour) if report["ongoing"] else began)


@settings(max_examples=300)
@given(edits(), st.randoms())
def test_the_timeline_agrees_with_a_naive_reference(events, random):
    timeline = Timeline("routine")
    for event in random.sample(events, len(events)):
        before, timeline = timeline, timeline.after([parse_event(event)])
        stretches = list(timeline.differences(before))
        for asset in SCOPES:
            for time in map(at, range(20)):
                if timeline.mode(asset, time) != before.mode(asset, time):
                    assert any(covers(s, asset) and a <= time < b for s, a, b in stretches)
    for asset in SCOPES:
        for time in map(at, range(20)):
            assert timeline.mode(asset, time) == naive_mode(events, asset, time)


REPORTS = st.lists(
    st.fixed_dictionaries(
        {
            "hour": HOURS,
            "asset": st.sampled_from(SCOPES[1:]),
            "ongoing": st.booleans(),
            "mode": st.none() | st.none() | MODES,
        }
    ),
    min_size=2,
    max_size=6,
)


@settings(max_examples=30)
@given(edits(), REPORTS, st.integers(12, 19), st.randoms())
def test_order_and_batching_do_not_change_the_latest_mode(events, reports, last, random):
    reports = [incident(f"i{number}", **given) for number, given in enumerate(reports)]
    other = [incident("x", 1, asset="a/b", ongoing=True), clear(5, incident="x"), tick(last)]
    pending = events + reports + other
    pending += random.sample(pending, 2)
    random.shuffle(pending)
    with tempfile.TemporaryDirectory() as folder, Store.open(Path(folder, "s.db")) as store:
        workers = [Site(store), Site(store)]
        while pending:
            size = random.randint(1, 5)
            assert not random.choice(workers).run(*pending[:size]).rejects
            pending = pending[size:]
        for report in reports:
            assert workers[0].latest(report["id"]).mode == naive_latest_mode(events, report, last)
        assert verify(store).problems == []
