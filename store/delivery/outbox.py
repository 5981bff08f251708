"""Read the outbox, and keep each destination's place in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Connection, Executable, bindparam, delete, func, select, update

from agent.decisions import Decision
from store.db.database import Store
from store.db.head import Head
from store.db.schema import cursors, decisions, head, incidents, outbox, rejects, seals, stamp
from store.db.schema import pages as page_table
from store.db.sql import among, insert_new_rows, insert_rows
from store.delivery import pages
from store.journal.decisions import DECISIONS, read_decision

# One read stops at the batch that reaches either of these limits.
_MOST_BATCHES = 200
MOST_ITEMS = 2_000
# Encoded as JSON, this much of a rejected record still fits in one Kafka message.
_RAW_BYTES = 100_000

_c, _o, _r = cursors.c, outbox.c, rejects.c
_END = select(head.c.outbox)
_POSITION = select(_c.position).where(_c.destination == bindparam("name"))
_PENDING = (
    select(outbox)
    .where(_o.number > _POSITION.scalar_subquery())
    .order_by(_o.number)
    .limit(_MOST_BATCHES)
)
_DECISIONS = DECISIONS.where(among(decisions.c.number, "numbers"))
_REVISIONS = _DECISIONS.where(decisions.c.revision > 0)
_REJECTS = select(
    _r.number, _r.source, _r.position, _r.cause, _r.message, func.substr(_r.raw, 1, _RAW_BYTES)
).where(among(_r.number, "numbers"))


@dataclass(frozen=True)
class OutboxEntry:
    number: int
    created_at: datetime
    live: bool
    decisions: list[Decision]  # For an import, only revisions: they may concern live incidents.
    repeated: list[Decision]  # Earlier decisions, sent again because their incidents came again.
    rejects: list[dict[str, Any]]
    cleared: list[str]
    defects: Sequence[int] = ()  # The places in the ledger of changes to defects.


class _OutboxRow(NamedTuple):
    number: int
    created_at: datetime
    live: bool
    made: list[int]
    repeated: list[int]
    rejected: list[int]
    cleared: list[str]
    defects: list[int]


class DeliveryBacklog(NamedTuple):
    destination: str
    waiting: int  # The number of batches and pages that wait.
    since: float | None  # When the oldest of them was made, in epoch seconds.


def add_batch(
    connection: Connection, head: Head, now: datetime, live: bool, lists: Sequence[Sequence[object]]
) -> None:
    """Queue a batch. `lists` has the last columns of its row."""
    if any(lists):
        head.outbox += 1
        columns = (orjson.dumps(values).decode() for values in lists)
        insert_rows(connection, outbox, [(head.outbox, stamp(now), live, *columns)])


def register(store: Store, destination: str) -> None:
    with store.transaction() as connection:
        add_cursor(connection, destination)


def add_cursor(connection: Connection, destination: str) -> bool:
    """Start a new destination at the end of the outbox. Return False if it already exists."""
    if connection.scalar(_POSITION, {"name": destination}) is not None:
        return False
    insert_new_rows(connection, cursors, [(destination, connection.scalar(_END), None)])
    return True


def end(store: Store) -> int:
    with store.read() as connection:
        return connection.scalar(_END) or 0


def position(store: Store, destination: str) -> int | None:
    with store.read() as connection:
        found: int | None = connection.scalar(_POSITION, {"name": destination})
    return found


def pending(store: Store, destination: str, most_items: int = MOST_ITEMS) -> list[OutboxEntry]:
    with store.read() as connection:
        batches: list[_OutboxRow] = []
        items = 0
        for number, at, live, *columns in connection.execute(_PENDING, {"name": destination}).all():
            lists = [orjson.loads(column) for column in columns]
            batches.append(_OutboxRow(number, at, live, *lists))
            if (items := items + sum(map(len, lists))) >= most_items:
                break
        current = [n for batch in batches if batch.live for n in batch.made + batch.repeated]
        past = [n for batch in batches if not batch.live for n in batch.made]
        decided = _decisions(connection, _DECISIONS, current)
        decided |= _decisions(connection, _REVISIONS, past)
        refused = _rejects(connection, [n for batch in batches for n in batch.rejected])
    return [
        OutboxEntry(
            *(batch.number, batch.created_at, batch.live),
            decisions=[decided[n] for n in batch.made if batch.live or n in decided],
            repeated=[decided[n] for n in batch.repeated if batch.live],
            rejects=[refused[n] for n in batch.rejected if n in refused],
            cleared=batch.cleared,
            defects=batch.defects,
        )
        for batch in batches
    ]


def _decisions(
    connection: Connection, query: Executable, numbers: list[int]
) -> dict[int, Decision]:
    rows = connection.execute(query, {"numbers": numbers}).all() if numbers else []
    return {decision.number: decision for decision in map(read_decision, rows)}


def _rejects(connection: Connection, numbers: list[int]) -> dict[int, dict[str, Any]]:
    rows = connection.execute(_REJECTS, {"numbers": numbers}).all() if numbers else []
    return {
        number: {
            "source": source,
            "position": place,
            "cause": cause,
            "message": message,
            "raw": None if raw is None else bytes(raw).decode(errors="replace"),
        }
        for number, source, place, cause, message, raw in rows
    }


def advance(store: Store, destination: str, number: int) -> None:
    """Move the cursor forwards only, so that a process that lost its lease cannot rewind it."""
    with store.transaction() as connection:
        behind = update(cursors).where(_c.destination == destination, _c.position < number)
        connection.execute(behind.values(position=number))


def go_back(store: Store, destination: str, since: datetime) -> None:
    """Put the cursor before every batch that was made since then."""
    first = select(func.min(_o.number)).where(_o.created_at >= since).scalar_subquery()
    with store.transaction() as connection:
        ahead = update(cursors).where(_c.destination == destination, _c.position >= first)
        connection.execute(ahead.values(position=first - 1))


def take(
    connection: Connection, destination: str, entries: Sequence[OutboxEntry]
) -> list[OutboxEntry]:
    """Lock the cursor, move it past these entries, and return those it had not yet passed."""
    own = update(cursors).where(_c.destination == destination)
    passed = connection.scalar(own.values(position=_c.position).returning(_c.position))
    new = [entry for entry in entries if passed is not None and entry.number > passed]
    if new:
        connection.execute(own.values(position=new[-1].number))
    return new


def backlogs(connection: Connection) -> list[DeliveryBacklog]:
    waiting, found = pages.waiting(connection), []
    rows = connection.execute(
        select(_c.destination, _END.scalar_subquery() - _c.position, _o.created_at)
        .outerjoin_from(cursors, outbox, _o.number == _c.position + 1)
        .order_by(_c.destination)
    )
    for destination, batches, oldest in rows:
        count, since = waiting.get(destination, (0, None))
        times = filter(None, (since, oldest and oldest.timestamp()))
        found.append(DeliveryBacklog(destination, batches + count, min(times, default=None)))
    return found


def forget(store: Store, destination: str) -> bool:
    """Drop a destination and all that waits for it. Return whether it existed."""
    with store.transaction() as connection:
        gone = connection.execute(delete(cursors).where(_c.destination == destination))
        connection.execute(delete(page_table).where(page_table.c.destination == destination))
        return gone.rowcount == 1


def prune(store: Store, before: datetime, most: int = 5_000) -> int:
    """Drop the oldest batches that every destination has had, and return how many."""
    slowest = func.coalesce(select(func.min(_c.position)).scalar_subquery(), _END.scalar_subquery())
    first = select(func.min(_o.number)).scalar_subquery()
    old = (_o.number <= slowest) & (_o.number < first + most) & (_o.created_at < before)
    with store.transaction() as connection:
        return connection.execute(delete(outbox).where(old)).rowcount


def decided_live(store: Store, ids: Sequence[str]) -> set[str]:
    query = (
        select(incidents.c.id)
        .join_from(incidents, decisions, decisions.c.incident == incidents.c.number)
        .join(seals, seals.c.number == decisions.c.seal)
        .where(among(incidents.c.id, ids), seals.c.live)
    )
    with store.read() as connection:
        return set(connection.scalars(query))
