"""The one definition of "open": ongoing, until the store's clock reaches the earliest clear."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    bindparam,
    delete,
    func,
    literal_column,
    or_,
    select,
    union,
)

from agent.events import Clear
from agent.modes.stretches import Stretches
from agent.scopes import covering
from store.db.schema import clears, head, incidents, ongoing, overdue, stamp
from store.db.sql import among, insert_rows, update_rows
from store.journal.withdrawn import counts, withdrawn_among
from store.ledger.stretches import maybe_under, numbers_within

_c, _i, _o = clears.c, incidents.c, ongoing.c
_OPEN = ongoing.join(incidents, _i.number == _o.incident)
_EARLIEST = select(func.min(_c.time)).where(counts(_c.number, "clears"))

EARLIEST_CLEARS = (
    _EARLIEST.where(_c.incident == _i.id).scalar_subquery(),
    _EARLIEST.where(
        _c.key == _i.key, _c.time > _i.time, or_(_c.asset.is_(None), _c.asset == _i.asset)
    ).scalar_subquery(),
)
"""Subqueries for an incident's earliest clear by id, and its earliest by key."""

_CLEARS_OF = (
    select(_o.incident, _i.id, _o.cleared_at, _o.assumed, *EARLIEST_CLEARS)
    .select_from(_OPEN)
    .where(among(_o.incident, "numbers"))
)
_CLOSED_BETWEEN = (
    select(_i.id)
    .select_from(_OPEN)
    .where(_o.cleared_at > bindparam("since"), _o.cleared_at <= bindparam("clock"))
)
_KEYED = select(_o.incident).where(among(_o.key, "keys"))
_NAMED = union(
    select(_i.number).where(among(_i.id, "ids")),
    _KEYED.where(_o.cleared_at.is_(None)),
    _KEYED.where(_o.cleared_at > bindparam("earliest")),
    _KEYED.where(literal_column("assumed")),  # Its index needs these very words.
)


def _open_at(clock: datetime | ColumnElement[Any]) -> ColumnElement[bool]:
    return or_(_o.cleared_at.is_(None), _o.cleared_at > clock)


# The clock is NULL until something has moved it, and every time sorts after the empty text.
IS_OPEN = _o.incident.is_not(None) & _open_at(
    func.coalesce(select(head.c.clock).scalar_subquery(), literal_column("''"))
)
"""This selects the rows of `ongoing` that are open, as of the last commit."""


def still_open(connection: Connection, numbers: Iterable[int], clock: datetime) -> set[int]:
    query = select(_o.incident).where(among(_o.incident, numbers), _open_at(clock))
    return set(connection.scalars(query))


def closed_between(connection: Connection, since: datetime, clock: datetime) -> Sequence[str]:
    """Return the ids of the incidents whose clears the clock has reached since that time."""
    return connection.scalars(_CLOSED_BETWEEN, {"since": since, "clock": clock}).all()


def open_incidents(connection: Connection, keys: dict[int, str | None]) -> None:
    insert_rows(connection, ongoing, [(number, key, None, False) for number, key in keys.items()])


def forget(connection: Connection, numbers: Collection[int]) -> None:
    """Make withdrawn incidents neither open nor due to be judged again."""
    for table in (ongoing, overdue):
        connection.execute(delete(table).where(among(table.c.incident, numbers)))


def named_by(connection: Connection, new: Sequence[Clear]) -> Sequence[int]:
    """Return the numbers of the incidents that these clears may end."""
    named = {
        "ids": {clear.incident for clear in new} - {None},
        "keys": {clear.key for clear in new} - {None},
        "earliest": min(clear.time for clear in new),
    }
    return connection.scalars(_NAMED, named).all()


def ended_by(connection: Connection, numbers: Collection[int]) -> Sequence[int]:
    """Return the incidents whose ends may rest on the clears with these numbers."""
    own = among(_c.number, numbers), _o.cleared_at == _c.time
    by_id = select(_o.incident).select_from(_OPEN).where(*own, _c.incident == _i.id)
    return connection.scalars(union(by_id, select(_o.incident).where(*own, _c.key == _o.key))).all()


class Moved(NamedTuple):
    """An incident whose end has changed."""

    number: int
    id: str
    was: datetime | None
    end: datetime | None


def apply_clears(
    connection: Connection, numbers: Iterable[int], otherwise: Mapping[int, datetime | None]
) -> list[Moved]:
    """Store each incident's earliest clear, even a future one, or else its assumed end."""
    moves, rows = [], []
    found = connection.execute(_CLEARS_OF, {"numbers": numbers}).all()
    for number, id, known, was_assumed, *times in found:
        earliest = min(filter(None, times), default=None)
        end = earliest or otherwise.get(number, known if was_assumed else None)
        if (end, assumed := end != earliest) != (known, was_assumed):
            moves.append(Moved(number, id, known, end))
            rows.append((end and stamp(end), assumed, number))
    update_rows(connection, ongoing, ("cleared_at", "assumed"), rows)
    return moves


def open_after(connection: Connection, times: Mapping[str, datetime]) -> set[int]:
    """Return the ongoing incidents under these scopes that were not cleared by the scope's time."""
    if not times:
        return set()
    query = select(_o.incident, _i.asset, _o.cleared_at).select_from(_OPEN)
    query = query.where(_open_at(min(times.values())), maybe_under(_i.asset, times))
    return {
        number
        for number, asset, cleared in connection.execute(query)
        for scope in covering(asset)
        if scope in times and (cleared is None or cleared > times[scope])
    }


def open_of_kinds(connection: Connection, kinds: Collection[str], time: datetime) -> set[int]:
    """Return the incidents of these kinds that were open at that time."""
    if not kinds:
        return set()
    query = select(_o.incident, _i.kind).select_from(_OPEN).where(_open_at(time))
    return {number for number, kind in connection.execute(query) if kind in kinds}


def reported_within(connection: Connection, stretches: Stretches) -> list[int]:
    found = numbers_within(connection, stretches, _i.number, _i.asset, _i.time)
    return sorted(set(found) - withdrawn_among(connection, "incidents", found))


def raised_since(
    connection: Connection, asset: str, key: str, time: datetime
) -> list[tuple[str, datetime | None]]:
    """Return the kind and the end of each of a tag's raises that had not ended before then."""
    query = (
        select(_i.kind, _o.cleared_at).select_from(_OPEN).where(_o.key == key, _i.asset == asset)
    )
    rows = connection.execute(query.where(_o.cleared_at.is_(None) | (_o.cleared_at >= time)))
    return [(kind, cleared) for kind, cleared in rows]
