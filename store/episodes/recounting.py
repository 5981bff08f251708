"""Mend the kinds and the episodes that were derived from incidents that have since changed."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, delete, exists, func, select, true, update

from agent.decisions import Decision
from agent.modes.timeline import FOREVER
from agent.priorities import urgency
from store.db import schema
from store.db.schema import decisions, episodes, incidents, kind_days, kinds, ledger, names
from store.db.sql import among
from store.journal.decisions import STORED_DECISIONS, StoredDecision, of_kinds, read_stored
from store.journal.kinds import SHOWN_CHARACTERS, count_arrivals
from store.journal.withdrawn import COUNTS

_d, _e, _i, _k = decisions.c, episodes.c, incidents.c, kinds.c
_Span = tuple[datetime, datetime]


def uncount_arrivals(connection: Connection, arrivals: Sequence[Decision]) -> None:
    """Take withdrawn incidents out of their kinds. Each has the mode that it was counted in."""
    count_arrivals(connection, arrivals, -1)
    times: dict[str, set[datetime]] = defaultdict(set)
    for one in arrivals:
        times[one.kind].add(one.time)
    for table in (kind_days, kinds):
        connection.execute(delete(table).where(among(table.c.kind, times), table.c["count"] <= 0))
    emptied = _k.kind.not_in(select(kind_days.c.kind).where(among(kind_days.c.kind, times)))
    connection.execute(delete(kinds).where(among(_k.kind, times), emptied))
    _describe_again(connection, times)
    assets = {one.asset for one in arrivals}
    for column in (_k.asset, ledger.c.asset):
        assets -= set(connection.scalars(select(column).where(among(column, assets)).distinct()))
    connection.execute(delete(names).where(names.c.kind == "asset", among(names.c.name, assets)))


def _describe_again(connection: Connection, gone: Mapping[str, set[datetime]]) -> None:
    """Give the kinds that remain the period, text and priority of the incidents that remain."""
    rows = connection.execute(select(kinds).where(among(_k.kind, gone))).all()
    alike = (_i.kind, _i.text, _d.priority)
    query = select(*alike, func.min(_i.time).label("first"), func.max(_i.time).label("last"))
    query = query.join_from(incidents, decisions, (_d.incident == _i.number) & (_d.revision == 0))
    query = query.where(of_kinds(gone), COUNTS).group_by(*alike)
    left = defaultdict(list)
    for one in connection.execute(query) if rows else ():
        left[one.kind].append(one)
    for row in rows:
        if not (own := left.get(row.kind)):
            continue  # The rest were pruned.
        first, last = min(one.first for one in own), max(one.last for one in own)
        texts = [one.text[:SHOWN_CHARACTERS] for one in own]
        new = {
            "first": min(max(row.first, first), last) if row.first in gone[row.kind] else row.first,
            "last": max(min(row.last, last), first) if row.last in gone[row.kind] else row.last,
            "text": row.text if row.text in texts else texts[0],
            "priority": max(filter(None, (one.priority for one in own)), key=urgency, default=None),
        }
        if any(getattr(row, name) != value for name, value in new.items()):
            own_row = _k.kind == row.kind, _k.mode == row.mode
            connection.execute(update(kinds).where(*own_row).values(new))


class UntoldEpisodes:
    """The episodes of history around some incidents. Nobody was told of them, so they may go."""

    def __init__(self, connection: Connection, numbers: Collection[int], window: timedelta) -> None:
        self._connection = connection
        self._spans: dict[str, _Span] = {}
        ends = schema.ongoing.c
        last = select(func.max(_d.time)).where(_d.incident == _i.number).scalar_subquery()
        query = select(_i.kind, _i.time, last, ends.cleared_at)
        query = query.outerjoin_from(incidents, schema.ongoing, ends.incident == _i.number)
        for kind, *times in connection.execute(query.where(among(_i.number, numbers))):
            end = min(max(filter(None, times)), FOREVER - window)
            self._widen(kind, times[0], end + window)
        self._told: dict[str, list[_Span]] = defaultdict(list)
        self._acknowledged: dict[int, dict[str, Any]] = {}

    def drop(self) -> None:
        connection, spans, numbers = self._connection, dict(self._spans), []
        is_told = (_e.told > 0) | exists().where(schema.news.c.episode == _e.number)
        query = select(episodes, is_told.label("is_told")).where(among(_e.kind, spans))
        start = min(start for start, _ in spans.values())
        for row in connection.execute(query.where(_e.ended.is_(None) | (_e.ended >= start))):
            (start, end), ended = spans[row.kind], row.ended or FOREVER
            if row.is_told:
                self._told[row.kind].append((row.since, FOREVER if row.open else row.last_loud))
            elif row.since <= end and ended >= start:
                numbers.append(row.number)
                self._widen(row.kind, row.since, row.last_loud)
                if row.acknowledged_at:
                    marks = ("acknowledged_at", "acknowledged_by")
                    self._acknowledged[row.number] = {name: getattr(row, name) for name in marks}
        members = schema.episode_members
        connection.execute(delete(members).where(among(members.c.episode, numbers)))
        connection.execute(delete(episodes).where(among(_e.number, numbers)))
        self._mark_the_latest()

    def decisions(self) -> Iterator[StoredDecision]:
        """Yield the decisions that count and that no episode holds any more, in order."""
        start, end = min(self._spans.values())[0], max(end for _, end in self._spans.values())
        query = select(_i.number, _i.kind, _i.time).where(of_kinds(self._spans), COUNTS)
        revised = _i.number.in_(select(schema.revisions.c.incident))
        wanted = {
            number
            for way in ((_i.time >= start) & (_i.time <= end), revised)
            for number, kind, time in self._connection.execute(query.where(way))
            if time <= self._spans[kind][1] and (time >= self._spans[kind][0] or way is revised)
        }
        held = exists().where(schema.episode_members.c.incident == _i.id)
        begins = exists().where(_e.number == _d.number)
        found = STORED_DECISIONS.where(among(_i.number, wanted), ~held, ~begins).order_by(_d.number)
        for stored in map(read_stored, self._connection.execute(found).all()):
            kind, time = stored.decision.kind, stored.decision.time
            is_told = any(since <= time <= until for since, until in self._told[kind])
            if self._spans[kind][0] <= time <= self._spans[kind][1] and not is_told:
                yield stored

    def finish(self) -> None:
        for number, marks in self._acknowledged.items():
            self._connection.execute(update(episodes).where(_e.number == number).values(marks))

    def _widen(self, kind: str, start: datetime, end: datetime) -> None:
        first, last = self._spans.get(kind, (start, end))
        self._spans[kind] = min(first, start), max(last, end)

    def _mark_the_latest(self) -> None:
        order = (_e.latest.desc(), _e.since.desc())
        place = func.row_number().over(partition_by=_e.kind, order_by=order).label("place")
        ranked = select(_e.number, place).where(among(_e.kind, self._spans)).subquery()
        newest = _e.number.in_(select(ranked.c.number).where(ranked.c.place == 1))
        self._connection.execute(update(episodes).where(newest, ~_e.latest).values(latest=true()))
