"""Recurring windows against the same windows listed one by one, and read naively."""

import tempfile
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.events import parse_event
from agent.kinds import kind_of
from agent.modes.stretches import Stretches
from agent.modes.timeline import Stretch, Timeline
from agent.scopes import covers
from store.audit.history import change_then
from store.audit.verify import verify
from store.db.database import Store
from tests.streams.processing.test_timeline_properties import HOURS, MODES, alive
from tests.support.site import Site, amend, at, incident, mode, retract, tick

pytestmark = pytest.mark.slow

SCOPES = ["", "a", "a/b"]
KIND = kind_of("a/b", None, "fire alarm")
LAST = 24


def occurrence(id, hour):
    return f"{id}@{at(hour):%Y-%m-%dT%H:%M}"


@st.composite
def plans(draw):
    """Return events, and the same with each recurring window listed as plain ones."""
    events, listed, ids = [], [], []
    for number in range(draw(st.integers(1, 5))):
        id, start, gap = f"m{number}", draw(HOURS), draw(st.integers(3, 6))
        name, scope = draw(MODES), draw(st.sampled_from(SCOPES))
        recurs = number == 0 or draw(st.integers(0, 3)) == 0
        length = draw(st.integers(1, gap) | (st.nothing() if recurs else st.none()))
        only = {"kinds": [KIND]} if length and draw(st.integers(0, 2)) == 0 else {}
        event = mode(id, start, name, length and start + length, scope) | only
        hours = range(start, LAST + 1, gap)
        own = [mode(occurrence(id, h), h, name, h + length, scope) for h in hours if recurs]
        events.append(event | {"every": f"FREQ=HOURLY;INTERVAL={gap}"} if recurs else event)
        listed += [one | only for one in own] or [event]
        ids += [id, *(one["id"] for one in own[:3])]
    names = st.sampled_from(ids)
    edits = draw(st.lists(st.builds(amend, names, HOURS, st.integers(0, 20)), max_size=4))
    edits += draw(st.lists(st.builds(retract, change=names), max_size=2))
    return events + edits, list(with_edits(listed, edits))


def with_edits(listed, edits):
    def end(id, otherwise):
        own = [e for e in edits if e["type"] == "amend" and e["change"] == id]
        last = [e["until"] for e in own if e["time"] == max(e["time"] for e in own)]
        return min(last, default=otherwise)

    gone = {edit["change"] for edit in edits if edit["type"] == "retract"}
    for change in listed:
        id, whole = change["id"], change["id"].partition("@")[0]
        stop = end(whole, at(99)) if id != whole else at(99)
        if gone.isdisjoint({id, whole}) and change["time"] < stop:
            yield change
            if until := end(id, change["until"]):
                yield amend(id, 0, 0) | {"until": min(until, stop)}


def expected_mode(listed, asset, time, kind):
    """A window for other kinds is as good as absent, and one for this kind ends nothing."""
    for scope in sorted((one for one in SCOPES if covers(one, asset)), key=len, reverse=True):
        own = [e for e in listed if e.get("scope", scope) == scope]
        candidates = []
        for limited in [None, *(e for e in own if kind and e.get("kinds"))]:
            rivals = [e for e in own if not e.get("kinds") or e is limited]
            candidates += [e for e in alive(rivals, asset, time) if e is limited or not limited]
        if candidates:
            return max(candidates, key=lambda change: (change["time"], change["id"]))["mode"]
    return "routine"


@settings(max_examples=100)
@given(plans(), st.randoms())
def test_a_recurring_window_is_its_occurrences_listed_one_by_one(plan, random):
    events, listed = plan
    timeline, hours = Timeline("routine"), list(map(at, range(LAST)))

    def modes(timeline):
        return {(t, kind): timeline.mode("a/b", t, kind) for t in hours for kind in (None, KIND)}

    random.shuffle(pending := list(events))
    old = modes(timeline)
    while pending:
        size = random.randint(1, 3)
        before, timeline = timeline, timeline.after(map(parse_event, pending[:size]))
        edited, new, pending = (
            Stretches(timeline.differences(before)),
            modes(timeline),
            pending[size:],
        )
        assert all(edited.hold("a/b", key[0]) for key in new if new[key] != old[key])
        for since, upto in pairwise(hours):
            if any(new[since, kind] != new[upto, kind] for kind in (None, KIND)):
                assert timeline.scopes_changing(since, upto)
        old = new
    assert old == {key: expected_mode(listed, "a/b", *key) for key in old}
    plain = Timeline("routine").after(map(parse_event, listed))
    for kind in (None, KIND):
        assert timeline.edges("a/b", at(-1), at(LAST), kind) == plain.edges(
            "a/b", at(-1), at(LAST), kind
        )


@settings(max_examples=20)
@given(
    plans(),
    st.lists(st.tuples(HOURS, st.booleans(), st.booleans()), min_size=3, max_size=5),
    st.randoms(),
)
def test_order_and_batching_do_not_change_the_latest_mode(plan, raised, random):
    events, listed = plan
    reports = [
        incident(f"i{n}", hour, "fire alarm" if named else "pump offline", "a/b", ongoing=ongoing)
        for n, (hour, named, ongoing) in enumerate(raised)
    ]
    last = random.randint(13, 20)
    random.shuffle(pending := [*events, *reports, tick(last), events[0]])
    with tempfile.TemporaryDirectory() as folder, Store.open(Path(folder, "s.db")) as store:
        workers = [Site(store), Site(store)]
        while pending:
            size = random.randint(1, 5)
            worker = random.choice(workers)
            outcome, pending = worker.run(*pending[:size]), pending[size:]
            assert not outcome.rejects
            with store.read() as connection:
                for made in (made for made in outcome.made if made.change):
                    span = worker.processor.timeline().span(made.change)
                    assert change_then(connection, made, "routine") == span
        for report, (_, named, ongoing) in zip(reports, raised, strict=True):
            time = at(last) if ongoing else report["time"]
            right = expected_mode(listed, "a/b", time, named)
            assert workers[0].latest(report["id"]).mode == right
        assert verify(store).problems == []


@given(st.lists(st.tuples(HOURS, st.integers(0, 3)), min_size=1, max_size=8), st.integers(1, 4))
def test_a_few_periods_hold_any_number_of_stretches(times, most):
    stretches = [Stretch(str(n), at(h), at(h + length)) for n, (h, length) in enumerate(times)]
    periods = Stretches(stretches).periods(most)
    assert len(periods) <= most
    assert all(any(a <= start and end <= b for a, b in periods) for _, start, end in stretches)
