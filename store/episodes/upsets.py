"""Upsets as they are stored. They follow from the episodes, and are found again as those change."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Connection, bindparam, delete, func, select, tuple_, update

from agent.upsets.facts import Trace, closeness, facts_of
from agent.upsets.finding import LONGEST, read_id, unit_mark, upset_id
from store.db.schema import stamp, upset_alarms, upsets
from store.db.sql import AnyRow, insert_new_rows, insert_rows, within

_u, _a = upsets.c, upset_alarms.c
_NAMES_ASKED, _FOR_EACH_NAME, _COMPARED = 30, 50, 12
_SIMILAR, _FEWEST_SHARED = 0.55, 3
_HAVING = (
    select(_a.since, _a.unit)
    .where(_a.name == bindparam("name"), _a.since < bindparam("before"))
    .order_by(_a.since.desc())
    .limit(_FOR_EACH_NAME)
)
_ONE = select(upsets).where(_u.since == bindparam("since"), _u.unit == bindparam("unit"))


class StoredUpset(NamedTuple):
    since: datetime
    unit: str
    until: datetime
    """When its last episode began."""
    closes: datetime
    mode: str
    kinds: int
    alarms: int
    told: bool
    """Whether it has been news."""
    first: list[str]
    episodes: list[int]
    traces: list[Trace]

    @property
    def id(self) -> str:
        return upset_id(self.unit, self.since)

    @property
    def raised(self) -> list[str]:
        return [one.name for one in self.traces if one.raises]

    def contains(self, unit: str, time: datetime) -> bool:
        return unit == self.unit and self.since <= time <= self.closes


def read_traces(rows: Iterable[Any]) -> list[Trace]:
    return [Trace(name, kind, n, tuple(map(tuple, spans))) for name, kind, n, spans in rows]


def _read(row: AnyRow) -> StoredUpset:
    first, episodes, traces = orjson.loads(row[-1])
    return StoredUpset._make([*row[:-1], first, episodes, read_traces(traces)])


def upsets_between(
    connection: Connection,
    since: datetime | None = None,
    until: datetime | None = None,
    scope: str = "",
    limit: int | None = None,
) -> list[StoredUpset]:
    """Return those that began from `since` up to `until`, newest first."""
    query = select(upsets).where(within(_u.unit, scope))
    query = query.where(_u.since >= since) if since else query
    query = query.where(_u.since < until) if until else query
    rows = connection.execute(query.order_by(_u.since.desc(), _u.unit).limit(limit))
    return list(map(_read, rows))


def find_upset(connection: Connection, id: str) -> StoredUpset | None:
    """Late events may move an upset's edges, so an id means whichever now contains its instant."""
    if not (named := read_id(id)) or named[0].year < 2:
        return None
    time, mark = named
    near = select(upsets).where(_u.since <= time, _u.since >= time - LONGEST, _u.closes >= time)
    return next(
        (_read(row) for row in connection.execute(near) if unit_mark(row.unit) == mark), None
    )


def count_upsets(connection: Connection, since: datetime) -> int:
    return connection.scalar(select(func.count()).where(_u.since >= since)) or 0


def replace_upsets(
    connection: Connection, old: Sequence[StoredUpset], new: Sequence[StoredUpset]
) -> None:
    kept = {one[:2]: one for one in old}
    same = {one[:2] for one in new if kept.get(one[:2]) == one}
    if gone := [one for one in old if one[:2] not in same]:
        keys = [{"at": one.since, "of": one.unit} for one in gone]
        connection.execute(_deleting(upsets), keys)
        named = [
            key | {"by": name} for key, one in zip(keys, gone, strict=True) for name in one.raised
        ]
        if named:
            connection.execute(_deleting(upset_alarms).where(_a.name == bindparam("by")), named)
    added = [one for one in new if one[:2] not in same]
    rows = [
        (stamp(one.since), one.unit, stamp(one.until), stamp(one.closes), *one[4:8], _packed(one))
        for one in added
    ]
    insert_rows(connection, upsets, rows)
    names = ((name, stamp(one.since), one.unit) for one in added for name in one.raised)
    insert_new_rows(connection, upset_alarms, names)


def _deleting(table: Any) -> Any:
    return delete(table).where(table.c.since == bindparam("at"), table.c.unit == bindparam("of"))


def _packed(one: StoredUpset) -> str:
    return orjson.dumps([one.first, one.episodes, [trace[:] for trace in one.traces]]).decode()


def mark_told(connection: Connection, one: StoredUpset) -> bool:
    """Return False if it has been news already, or is no longer there."""
    own = update(upsets).where(tuple_(_u.since, _u.unit) == one[:2], ~_u.told)
    return connection.execute(own.values(told=True)).rowcount == 1


class Likeness:
    """Finds earlier upsets like a given one, at a cost that does not grow with the store."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._known: dict[tuple[datetime, str], tuple[StoredUpset, frozenset[str]]] = {}

    def similar(
        self, upset: StoredUpset, before: datetime | None = None
    ) -> list[tuple[StoredUpset, float]]:
        """Return the really similar ones, the closest first, and of equals the latest."""
        own, shared = facts_of(upset.traces), Counter[tuple[datetime, str]]()
        for name in upset.raised[:_NAMES_ASKED]:
            asked = {"name": name, "before": before or upset.since}
            shared.update(row[:] for row in self._connection.execute(_HAVING, asked))
        del shared[upset[:2]]
        keys = [key for key, count in shared.most_common(_COMPARED) if count >= _FEWEST_SHARED]
        scored = [(other, closeness(own, facts)) for other, facts in self._loaded(keys)]
        close = (pair for pair in scored if pair[1] >= _SIMILAR)
        return sorted(close, key=lambda pair: (pair[1], pair[0].since), reverse=True)

    def _loaded(
        self, keys: Iterable[tuple[datetime, str]]
    ) -> Iterator[tuple[StoredUpset, frozenset[str]]]:
        for key in keys:
            if key not in self._known:
                row = self._connection.execute(_ONE, {"since": key[0], "unit": key[1]}).one()
                self._known[key] = (one := _read(row)), facts_of(one.traces)
            yield self._known[key]
