"""Pages: what each alert destination has been told, and has yet to be told."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Executable,
    bindparam,
    case,
    delete,
    exists,
    func,
    or_,
    select,
    update,
)

from agent.messages.page_queue import Lane
from agent.messages.pages import IncidentState, Page
from store.db.packing import from_json
from store.db.schema import cursors, decisions, incidents, ongoing, pages, seals
from store.db.sql import AnyRow, among, insert_new_rows
from store.episodes.untold import IS_TOLD
from store.journal.decisions import DECISIONS, IS_LATEST, read_decision
from store.journal.ongoing import IS_OPEN

_INHERITED_SECONDS = 86_400

_p, _i, _d = pages.c, incidents.c, decisions.c
_PAGES = DECISIONS.join(pages, _p.decision == _d.number).add_columns(
    _p.ongoing, _p.queued_at, _p.ended, _p.sent_at, _p.lane, _p.failures, _i.fields
)
_UNTRIED = {"failures": 0, "problem": None}
_IS_STUCK = _p.problem.is_not(None)
_IS_PAUSED = exists().where(
    cursors.c.destination == bindparam("name"), cursors.c.paused_until > bindparam("now")
)


def _is_due(lane: Lane) -> ColumnElement[bool]:
    """Select a lane's due pages. They are one range of an index, however long the queue is."""
    if lane is Lane.HELD:
        in_time = _p.due_at <= bindparam("sent_before")
    else:
        # A new page is due even if the process that queued it has a clock that runs ahead.
        in_time = _p.due_at <= bindparam("now") if lane.is_retry else _p.due_at.is_not(None)
    return (_p.destination == bindparam("name")) & (_p.lane == lane.value) & in_time


_ANY_DUE = select(*(exists().where(_is_due(lane)) for lane in Lane)).where(~_IS_PAUSED)
_DUE = {
    lane: _PAGES.where(_is_due(lane), ~_IS_PAUSED)
    .order_by(_p.due_at, _p.decision)
    .limit(bindparam("most"))
    for lane in Lane
}


class StuckPage(NamedTuple):
    decision: str
    failures: int
    retry_at: float
    problem: str


class StuckPages(NamedTuple):
    total: int
    oldest: list[StuckPage]


def incident_states(connection: Connection, ids: Iterable[str]) -> dict[str, IncidentState]:
    rows = connection.execute(
        select(_i.id, seals.c.live, seals.c.sealed_at, IS_OPEN, _i.fields, _d.action)
        .join_from(incidents, seals, seals.c.number == _i.seal)
        .join(decisions, _d.incident == _i.number)
        .outerjoin(ongoing, ongoing.c.incident == _i.number)
        .where(among(_i.id, ids))
        .order_by(_d.incident, _d.revision)
    )
    return {
        id: IncidentState(live, stored, is_open, [row.action for row in each], from_json(fields))
        for (id, live, stored, is_open, fields), each in groupby(rows, lambda row: row[:5])
    }


def stuck(connection: Connection, listed: int = 10) -> dict[str, StuckPages]:
    """Return, for each destination, the pages whose last attempt failed."""
    totals = select(_p.destination, func.count()).where(_IS_STUCK).group_by(_p.destination)
    oldest = (
        select(_p.incident, _d.revision, _p.failures, _p.due_at, _p.problem)
        .join_from(pages, decisions, _d.number == _p.decision)
        .where(_IS_STUCK, _p.destination == bindparam("name"))
        .order_by(_p.queued_at, _p.decision)
        .limit(listed)
    )
    found = {}
    for name, total in connection.execute(totals.order_by(_p.destination)).all():
        if rows := connection.execute(oldest, {"name": name}).all():
            shown = [StuckPage(f"{id}@{revision}", *rest) for id, revision, *rest in rows]
            found[name] = StuckPages(total, shown)
    return found


def waiting(connection: Connection) -> dict[str, tuple[int, float]]:
    """Return, for each destination, how many pages wait to be sent and since when."""
    rows = connection.execute(
        select(_p.destination, func.count(), func.min(_p.queued_at))
        .where(or_(_p.sent_at.is_(None), _p.ended))
        .group_by(_p.destination)
    )
    return {destination: (count, since) for destination, count, since in rows}


class Pages:
    def __init__(self, connection: Connection, destination: str) -> None:
        self._connection = connection
        self._destination = destination
        self._own = _p.destination == destination

    def inherited(self, kind: str, now: float) -> list[Page]:
        """Return a new destination's pages: open incidents, and what a mistyped address missed."""
        arrival = seals.alias("arrival")
        loud = self._connection.execute(
            DECISIONS.join(ongoing, ongoing.c.incident == _i.number)
            .join(arrival, arrival.c.number == _i.seal)
            .where(IS_OPEN, arrival.c.live | IS_TOLD, IS_LATEST, _d.action != "quiet")
            .add_columns(_i.fields)
        )
        found = [Page(read_decision(row), True, now, fields=from_json(row[-1])) for row in loud]
        stranded = self._read(
            _PAGES.where(_p.destination.startswith(f"{kind}@"), _p.sent_at.is_(None)).where(
                _p.queued_at > now - _INHERITED_SECONDS
            )
        )
        return found + [Page(page.decision, False, now, fields=page.fields) for page in stranded]

    def add(self, new: Sequence[Page]) -> None:
        """Add pages. Where an incident has a page with the same action, that one stands."""
        rows = (
            (
                *(self._destination, page.decision.incident, page.decision.action),
                *(page.decision.number, page.ongoing, False, page.queued_at, None),
                *(page.lane.value, page.lane.value, 0, page.queued_at, None),
            )
            for page in new
        )
        insert_new_rows(self._connection, pages, rows)

    def put(self, new: Sequence[Page], resolve_replaced: bool) -> None:
        """Add pages, each of which replaces its incident's ended ones and other actions."""
        for action in {page.decision.action for page in new}:
            group = [page for page in new if page.decision.action == action]
            ids, other = [page.decision.incident for page in group], _p.action != action
            replaced = other & _p.sent_at.is_(None) if resolve_replaced else other
            gone = or_(replaced, ~other & _p.ended)
            self._connection.execute(delete(pages).where(self._own, among(_p.incident, ids), gone))
            self.end(ids, group[0].queued_at, other)
            self.add(group)

    def end(self, ids: Sequence[str], now: float, *only: ColumnElement[bool]) -> None:
        """Queue resolutions. A page that has yet to fire keeps its place, and is resolved after."""
        current = update(pages).where(self._own, among(_p.incident, ids), ~_p.ended, *only)
        resolving = {"queued_at": now, "due_at": now, "lane": Lane.RESOLVE.value, **_UNTRIED}
        sent = current.where(_p.sent_at.is_not(None))
        self._connection.execute(sent.values(ended=True, **resolving))
        self._connection.execute(current.values(ended=True))

    def lanes_due(self, now: float, hold: float) -> list[Lane]:
        row = self._connection.execute(_ANY_DUE, self._at(now, hold)).first()
        return [lane for lane in Lane if row and row[lane]]

    def due(self, lane: Lane, now: float, hold: float, most: int) -> list[Page]:
        """Return a lane's pages to fire or to resolve, longest waiting first."""
        return self._read(_DUE[lane], self._at(now, hold) | {"most": most})

    def firing(self, after: str = "", most: int | None = None) -> list[Page]:
        """Return the pages that fire, in the order of their incidents' ids."""
        sent = _PAGES.where(self._own, _p.incident > after, _p.sent_at.is_not(None), ~_p.ended)
        return self._read(sent.order_by(_p.incident).limit(most))

    def any_stuck(self) -> bool:
        return bool(self._connection.scalar(select(exists().where(self._own, _IS_STUCK))))

    def pause(self, until: float) -> None:
        own = update(cursors).where(cursors.c.destination == self._destination)
        self._connection.execute(own.values(paused_until=until))

    def is_paused(self, now: float) -> bool:
        return bool(self._connection.scalar(select(_IS_PAUSED), self._at(now, 0)))

    def defer(self, page: Page, until: float, problem: str) -> None:
        """Record a failed attempt, unless the page has moved on meanwhile."""
        same = update(pages).where(
            *(self._own, _p.incident == page.decision.incident),
            *(_p.decision == page.decision.number, _p.lane == page.lane.value),
        )
        failed = {"failures": page.failures + 1, "problem": problem, "due_at": until}
        self._connection.execute(same.values(lane=page.lane.after_failure().value, **failed))

    def unsend(self, sent_since: float, now: float, ids: Sequence[str] | None = None) -> None:
        recent = update(pages).where(self._own, _p.sent_at > sent_since)
        if ids is not None:
            recent = recent.where(among(_p.incident, ids))
        waiting = {"queued_at": now, "due_at": now, "lane": _p.first_lane, **_UNTRIED}
        self._connection.execute(recent.values(sent_at=None, **waiting))

    def settle(self, sent: Sequence[Page], now: float, hold_ended: bool) -> None:
        """Record that these were sent. A page that has changed meanwhile stays due."""
        same = (self._own, _p.incident == bindparam("id"), _p.decision == bindparam("was"))
        fired = update(pages).where(*same).values(sent_at=now, **_UNTRIED)
        as_it_stands = fired.values(
            lane=case((_p.ended, Lane.RESOLVE.value), else_=Lane.HELD.value),
            due_at=case((_p.ended | ~_p.ongoing, now)),
        )
        held = fired.values(ongoing=False, ended=False, lane=Lane.HELD.value, due_at=now)
        firings = [page for page in sent if not page.sent_at]
        for statement, group in (
            (as_it_stands, [page for page in firings if not page.ended]),
            (held if hold_ended else as_it_stands, [page for page in firings if page.ended]),
            (delete(pages).where(*same), [page for page in sent if page.sent_at]),
        ):
            if keys := [{"id": p.decision.incident, "was": p.decision.number} for p in group]:
                self._connection.execute(statement, keys)

    def _at(self, now: float, hold: float) -> dict[str, Any]:
        return {"name": self._destination, "now": now, "sent_before": now - hold}

    def _read(self, query: Executable, values: dict[str, Any] | None = None) -> list[Page]:
        return [_read_page(row) for row in self._connection.execute(query, values)]


def _read_page(row: AnyRow) -> Page:
    is_ongoing, queued_at, ended, sent_at, lane, failures, fields = row[-7:]
    return Page(
        *(read_decision(row), is_ongoing, queued_at, ended, sent_at),
        *(Lane(lane), failures, from_json(fields)),
    )
