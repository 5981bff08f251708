"""Kinds and their rulings. Listing them scans no incidents, so it stays quick as those grow."""

from collections.abc import Iterable
from datetime import date, datetime
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from agent.priorities import Priority, higher
from agent.reports import PlainReport
from store.db.packing import from_json
from store.db.schema import decisions, incidents, kind_days, kinds, ledger, stamp
from store.db.sql import among, within
from store.journal.decisions import STORED_DECISIONS, StoredDecision, of_kinds, read_stored
from store.journal.withdrawn import COUNTS
from store.ledger.rulings import RULING_ENTRIES

_k, _i = kinds.c, incidents.c


class KindCount(NamedTuple):
    kind: str
    asset: str
    key: str | None
    text: str  # The start of the text of one of its incidents.
    modes: dict[str, int]  # How many were raised in each mode.
    first: datetime
    last: datetime
    priority: Priority | None  # The highest that it has had.

    @property
    def total(self) -> int:
        return sum(self.modes.values())


def kind_counts(
    connection: Connection, scope: str = "", ids: Iterable[str] | None = None
) -> list[KindCount]:
    """Return the kinds under a scope, or only those with these ids, the commonest first."""
    chosen = [] if ids is None else [among(_k.kind, ids)]
    query = select(kinds).where(within(_k.asset, scope), *chosen).order_by(_k.first)
    found: dict[str, KindCount] = {}
    for kind, mode, asset, key, text, count, first, last, priority in connection.execute(query):
        own = found.setdefault(kind, KindCount(kind, asset, key, text, {}, first, last, priority))
        own.modes[mode] = count
        found[kind] = own._replace(
            last=max(own.last, last), priority=higher(own.priority, priority)
        )
    return sorted(found.values(), key=lambda one: (-one.total, one.kind))


def kinds_by_id(connection: Connection, ids: Iterable[str]) -> dict[str, KindCount]:
    """Return those of these kinds that have been seen."""
    return {one.kind: one for one in kind_counts(connection, ids=ids)}


def alarms_by_mode(connection: Connection) -> dict[str, int]:
    query = select(_k.mode, func.sum(_k["count"])).group_by(_k.mode)
    return {mode: int(count) for mode, count in connection.execute(query)}


def daily_counts(connection: Connection, ids: Iterable[str]) -> dict[str, dict[date, int]]:
    """Return how many incidents each of these kinds had on each day, in UTC."""
    query = select(kind_days).where(among(kind_days.c.kind, ids)).order_by(kind_days.c.day)
    found: dict[str, dict[date, int]] = {}
    for day, kind, count in connection.execute(query):
        found.setdefault(kind, {})[date.fromisoformat(day)] = count
    return found


def whole_period(connection: Connection) -> tuple[datetime, datetime] | None:
    """Return the times of the store's first and last incidents."""
    first, last = connection.execute(select(func.min(_k.first), func.max(_k.last))).one()
    return (first, last) if first else None


def latest_reports(connection: Connection, wanted: Iterable[KindCount]) -> dict[str, PlainReport]:
    """Return the whole text and the fields of each kind's latest incident."""
    listed = list(wanted)
    found = {one.kind: PlainReport(one.text, {}) for one in listed}
    times = among(_i.time, {stamp(one.last) for one in listed})
    query = select(_i.kind, _i.text, _i.fields).where(times, COUNTS)
    for kind, text, fields in connection.execute(query.order_by(_i.time, _i.number)):
        if kind in found:
            found[kind] = PlainReport(text, from_json(fields))
    return found


def first_decisions(
    connection: Connection, wanted: Iterable[KindCount], most: int
) -> list[StoredDecision]:
    """Return the first decision on each of these kinds' newest incidents."""
    own = select(_i.number).where(of_kinds(one.kind for one in wanted), COUNTS)
    numbers = connection.scalars(own.order_by(_i.number.desc()).limit(most))
    first = STORED_DECISIONS.where(among(_i.number, numbers), decisions.c.revision == 0)
    return list(map(read_stored, connection.execute(first)))


class Ending(NamedTuple):
    """Who withdrew a ruling, when and why."""

    entry: int
    time: datetime | None
    by: str | None
    reason: str | None


def ruling_endings(connection: Connection) -> dict[str, Ending | None]:
    """Map the id of every ruling and shelving, newest first, to its withdrawal if it has one."""
    own = ledger.c
    query = select(own.kind, own.id, own.entry, own.time, own.details)
    rows = connection.execute(query.where(own.kind.in_(RULING_ENTRIES)).order_by(own.entry)).all()
    found: dict[str, Ending | None] = {row.id: None for row in rows[::-1] if row.kind == "ruling"}
    for kind, id, entry, time, details in rows:
        if kind != "ruling" and id in found:
            signed = from_json(details)
            found[id] = Ending(entry, time, signed.get("by"), signed.get("reason"))
    return found
