"""Pages of decisions, cases and assets, each at a cost that does not grow with the store."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from agent.decisions import Decision
from agent.modes.series import series_id
from store.db.head import Head
from store.db.priorities import urgency_of
from store.db.schema import decisions, incidents, ledger, ongoing
from store.db.schema import names as names_table
from store.db.sql import among, within
from store.intake import names
from store.journal.decisions import (
    DECISIONS,
    DecisionFilter,
    StoredDecision,
    find_decisions,
    latest_in_pages,
    read_decision,
)
from store.journal.ongoing import IS_OPEN
from store.journal.withdrawn import COUNTS
from store.ledger.cases import STANDING
from store.ledger.entries import ENTRY_COLUMNS, Entry

_c, _d = incidents.c, decisions.c
_ADVISOR_SEES = 5000
SCANNED = 100_000  # The most decisions that a page scans, so that a rare filter is quick too.


class DecisionPage(NamedTuple):
    decisions: list[Decision]
    cursor: int | None  # Where the next page starts. Even an empty page may not be the last.
    latest: int  # The number of the store's newest decision.


def decision_page(
    connection: Connection,
    wanted: DecisionFilter,
    cursor: int | None,
    limit: int,
    newest_first: bool,
) -> DecisionPage:
    latest = Head.load(connection).decisions
    if wanted.asset and not names.covers_an_asset(connection, wanted.asset):
        return DecisionPage([], None, latest)
    reach = latest if wanted.incident else SCANNED
    if newest_first:
        last = latest if cursor is None else min(cursor - 1, latest)
        first = max(last - reach, 0) + 1
        onward = first if first > 1 else None
    else:
        first = (cursor or 0) + 1
        last = min(first + reach - 1, latest)
        onward = last if last < latest else None
    found = find_decisions(
        connection,
        wanted,
        after=first - 1,
        before=last + 1,
        newest_first=newest_first,
        limit=limit + 1,
    )
    if len(found) > limit:
        return DecisionPage(found[:limit], found[limit - 1].number, latest)
    return DecisionPage(found, onward, latest)


def page_by_priority(
    connection: Connection,
    wanted: DecisionFilter,
    cursor: int | None,
    limit: int,
    newest_first: bool,
) -> DecisionPage:
    """As `decision_page`, with the most urgent first. Only the newest `SCANNED` are sorted."""
    latest = Head.load(connection).decisions
    oldest = 0 if wanted.incident else latest - SCANNED
    query = DECISIONS.where(_d.number > oldest, *wanted.listed())
    rank, place = -urgency_of(_d.priority), -_d.number if newest_first else _d.number
    if cursor is not None:
        if not (last := connection.execute(select(rank, place).where(_d.number == cursor)).first()):
            return DecisionPage([], None, latest)
        query = query.where((rank > last[0]) | ((rank == last[0]) & (place > last[1])))
    rows = connection.execute(query.order_by(rank, place).limit(limit + 1))
    found = list(map(read_decision, rows))
    onward = found[limit - 1].number if len(found) > limit else None
    return DecisionPage(found[:limit], onward, latest)


def open_incidents(connection: Connection, limit: int, scope: str = "") -> list[StoredDecision]:
    """Return the latest decision of each of the newest open incidents under a scope."""
    query = select(ongoing.c.incident).where(IS_OPEN)
    if scope:
        # A join would let the planner start from every incident that the scope ever had.
        asset = select(_c.asset).where(_c.number == ongoing.c.incident).scalar_subquery()
        query = query.where(within(asset, scope))
    # Sort in Python, because ORDER BY would make SQLite walk every incident that was ever ongoing.
    numbers = sorted(connection.scalars(query))[-limit:]
    return [stored for page in latest_in_pages(connection, numbers) for stored in page]


class OngoingState(NamedTuple):
    id: str
    open: bool
    cleared_at: datetime | None  # An incident whose clear lies ahead is still open.


def ongoing_states(connection: Connection, ids: Iterable[str]) -> list[OngoingState]:
    query = select(_c.id, IS_OPEN, ongoing.c.cleared_at).join_from(
        incidents, ongoing, _c.number == ongoing.c.incident
    )
    rows = connection.execute(query.where(among(_c.id, ids)))
    return [OngoingState(id, bool(is_open), cleared) for id, is_open, cleared in rows]


def newest_cases(
    connection: Connection,
    limit: int,
    *,
    before: int | None,
    scope: str,
    mode: str | None,
    label: str | None,
    period: Sequence[datetime | None],
) -> dict[int, Entry]:
    since, until = period
    query = select(ledger.c.entry, *ENTRY_COLUMNS).where(STANDING, within(ledger.c.asset, scope))
    for column, value in ((ledger.c.mode, mode), (ledger.c.label, label)):
        query = query.where(column == value) if value else query
    query = query.where(ledger.c.time >= since) if since else query
    query = query.where(ledger.c.time < until) if until else query
    query = query if before is None else query.where(ledger.c.entry < before)
    rows = connection.execute(query.order_by(ledger.c.entry.desc()).limit(limit))
    return {place: Entry(*columns) for place, *columns in rows}


def count_assets(connection: Connection) -> int:
    return connection.execute(
        select(func.count()).where(names_table.c.kind == "asset")
    ).scalar_one()


def place_of_change(connection: Connection, change: str) -> int | None:
    named = select(ledger.c.entry, ledger.c.kind).where(
        ledger.c.id.in_([change, series_id(change)])
    )
    rows = connection.execute(named.order_by(ledger.c.id.desc()))
    return next((place for place, kind in rows.all() if kind == "mode"), None)


def recent_reports(connection: Connection, now: datetime) -> list[tuple[datetime, str, str]]:
    """Return time, asset and text, oldest first, leaving out incidents that state their mode."""
    query = select(_c.time, _c.asset, _c.text, _c.stated_mode).where(_c.time <= now, COUNTS)
    rows = connection.execute(query.order_by(_c.time.desc()).limit(_ADVISOR_SEES)).all()
    return [(time, asset, text) for time, asset, text, stated in reversed(rows) if stated is None]
