"""Count the incidents of each kind as they arrive, so that listing kinds reads no incident."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, delete, select

from agent.events import Incident
from agent.kinds import kind_of
from agent.priorities import Priority, higher
from store.db.schema import kind_days, kinds, stamp
from store.db.sql import add_to_rows, among

SHOWN_CHARACTERS = 500
_k = kinds.c

PriorityOf = Callable[[Incident], Priority | None]


def count_arrivals(
    connection: Connection, arrivals: Sequence[tuple[Incident, str]], priority: PriorityOf
) -> None:
    """Each incident comes with its mode at its own time."""
    named = [(kind_id(one), one, mode) for one, mode in arrivals]
    _count_by_mode(connection, named, 1, priority)
    days = Counter([(kind, one.time.date().isoformat()) for kind, one, _ in named])
    rows = [(*key, count) for key, count in days.items()]
    add_to_rows(connection, kind_days, rows, count="sum")


def move_arrivals(
    connection: Connection, moves: Sequence[tuple[Incident, str, str]], priority: PriorityOf
) -> None:
    """Each incident comes with the mode that it was counted in, and the one it was really in."""
    if moves:
        _count_by_mode(
            connection, [(kind_id(one), one, old) for one, old, _ in moves], -1, priority
        )
        _count_by_mode(connection, [(kind_id(one), one, new) for one, _, new in moves], 1, priority)
        moved = among(_k.kind, {kind_id(one) for one, _, _ in moves})
        connection.execute(delete(kinds).where(moved, _k["count"] <= 0))


def kind_id(incident: Incident) -> str:
    return kind_of(incident.asset, incident.key, incident.text)


def seen_kinds(connection: Connection, wanted: Iterable[str]) -> set[str]:
    return set(connection.scalars(select(_k.kind).where(among(_k.kind, wanted))))


def examples_of(connection: Connection, wanted: Iterable[str]) -> dict[str, tuple[str, str]]:
    """Return the asset and a text of each of these kinds that has been seen."""
    rows = connection.execute(select(_k.kind, _k.asset, _k.text).where(among(_k.kind, wanted)))
    return {kind: (asset, text) for kind, asset, text in rows}


def _count_by_mode(
    connection: Connection,
    arrivals: Iterable[tuple[str, Incident, str]],
    sign: int,
    priority: PriorityOf,
) -> None:
    rows: dict[tuple[str, str], tuple[Any, ...]] = {}
    for kind, incident, mode in arrivals:
        key, time = (kind, mode), stamp(incident.time)
        own = priority(incident)
        if key in rows:
            *shown, count, first, last, highest = rows[key]
            rows[key] = (
                *shown,
                count + sign,
                min(first, time),
                max(last, time),
                higher(highest, own),
            )
        else:
            text = incident.text[:SHOWN_CHARACTERS]
            rows[key] = (*key, incident.asset, incident.key, text, sign, time, time, own)
    add_to_rows(
        connection,
        kinds,
        rows.values(),
        count="sum",
        first="least",
        last="greatest",
        priority="most urgent",
    )
