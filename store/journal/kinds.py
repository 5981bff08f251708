"""Count the incidents of each kind as they arrive, so that listing kinds reads no incident."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce

from sqlalchemy import Connection, delete, select

from agent.decisions import Decision, likeliest
from agent.modes.revisions import trigger_at
from agent.modes.timeline import Timeline
from agent.priorities import higher
from store.db.schema import kind_days, kinds, stamp
from store.db.sql import add_to_rows, among
from store.journal.decisions import StoredDecision

SHOWN_CHARACTERS = 500
_k = kinds.c


def count_arrivals(connection: Connection, arrivals: Sequence[Decision], sign: int = 1) -> None:
    """Count incidents, or with a sign of -1 uncount them. Each has its own time and mode."""
    _count_by_mode(connection, arrivals, sign)
    days = Counter([(one.time.date(), one.kind) for one in arrivals])
    rows = [(day.isoformat(), kind, sign * count) for (day, kind), count in days.items()]
    add_to_rows(connection, kind_days, rows, count="sum")


def move_arrivals(connection: Connection, moves: Sequence[tuple[Decision, Decision]]) -> None:
    """Each incident comes in the mode that it was counted in, and in the one it was really in."""
    if moves:
        _count_by_mode(connection, [old for old, _ in moves], -1)
        _count_by_mode(connection, [new for _, new in moves], 1)
        moved = among(_k.kind, {old.kind for old, _ in moves})
        connection.execute(delete(kinds).where(moved, _k["count"] <= 0))


def as_raised(stored: StoredDecision, timeline: Timeline) -> Decision:
    """Return a decision with its incident's own time, and the mode that the timeline gives then."""
    time = stored.incident.time
    mode = trigger_at(timeline, stored.incident, "arrival", time).mode
    return replace(stored.decision, time=time, mode=likeliest(mode))


def seen_kinds(connection: Connection, wanted: Iterable[str]) -> set[str]:
    return set(connection.scalars(select(_k.kind).where(among(_k.kind, wanted))))


def examples_of(connection: Connection, wanted: Iterable[str]) -> dict[str, tuple[str, str]]:
    """Return the asset and a text of each of these kinds that has been seen."""
    rows = connection.execute(select(_k.kind, _k.asset, _k.text).where(among(_k.kind, wanted)))
    return {kind: (asset, text) for kind, asset, text in rows}


def _count_by_mode(connection: Connection, arrivals: Iterable[Decision], sign: int) -> None:
    alike: defaultdict[tuple[str, str], list[Decision]] = defaultdict(list)
    for one in arrivals:
        alike[one.kind, one.mode].append(one)
    rows = []
    for key, own in alike.items():
        first, times = own[0], sorted([one.time for one in own])
        shown = first.asset, first.key, first.text[:SHOWN_CHARACTERS]
        priority = reduce(higher, [one.priority for one in own])
        rows.append((*key, *shown, sign * len(own), stamp(times[0]), stamp(times[-1]), priority))
    add_to_rows(
        connection, kinds, rows, count="sum", first="least", last="greatest", priority="most urgent"
    )
