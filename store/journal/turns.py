"""Let batches write their rows side by side on PostgreSQL, and still commit in one order.

A batch reserves the numbers that follow those of the batches in progress, and writes its rows.
It then waits until those batches have ended, chains its seals to theirs, and commits. So the
journal has no gaps and one chain of seals, just as if the batches had come one at a time.

Each batch holds a lock on a random token. The lock is what later batches wait for, and a row of
`turns` whose token is free belongs to a batch that has ended, whether it committed or not.
"""

import secrets
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import orjson
from sqlalchemy import Connection, func, select, text

from store.db import locks, schema
from store.db.database import NeedsLock
from store.db.head import Head
from store.db.schema import stamp
from store.db.sql import psycopg_connection

# This is sent as one message and commits by itself, so its lock never waits for the network.
# It need not reach the disk, since no batch outlives a crash of the database.
_RESERVE = """
SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
SET LOCAL synchronous_commit = off;
SELECT set_config('search_path', coalesce(%(path)s, current_setting('search_path')), true);
SELECT pg_advisory_xact_lock('turns'::regclass::oid::int, 0);
DELETE FROM turns WHERE pg_try_advisory_xact_lock_shared(token);
INSERT INTO turns (token, place, began, assets, seals, incidents, decisions, clears)
SELECT %(token)s, place + 1, %(now)s, %(assets)s,
    seals + %(seals)s, incidents + %(incidents)s, decisions + %(decisions)s, clears + %(clears)s
FROM (
    SELECT place, seals, incidents, decisions, clears FROM turns
    UNION ALL SELECT 0, seals, incidents, decisions, clears FROM head
    ORDER BY place DESC LIMIT 1
) AS latest
WHERE NOT EXISTS (
    SELECT json_array_elements_text(assets::json) FROM turns
    INTERSECT SELECT json_array_elements_text(%(assets)s)
)
RETURNING seals, incidents, decisions, clears, ARRAY(SELECT token FROM turns)
"""
_h = schema.head.c
_AFTER_EARLIER_TURNS = (
    select(_h.seals, _h.incidents, _h.decisions, _h.clears)
    .add_columns(_h.clock, _h.seal, _h.rejects, _h.outbox, _h.news)
    .where(
        text(
            "(SELECT count(pg_advisory_xact_lock_shared(token)) "
            "FROM unnest(CAST(:tokens AS bigint[])) AS token) >= 0"
        )
    )
    .with_for_update()
)


class Counts(NamedTuple):
    """Numbers of the journal's rows."""

    seals: int
    incidents: int
    decisions: int
    clears: int

    @classmethod
    def of(cls, head: Head) -> "Counts":
        return cls(head.seals, head.incidents, head.decisions, head.clears)


@dataclass(frozen=True)
class Turn:
    start: Counts
    end: Counts
    earlier: list[int]
    """The tokens of the batches that commit first."""

    def check(self, head: Head) -> None:
        """Stop a batch that is about to use a number that the next one has reserved."""
        if any(used > last for used, last in zip(Counts.of(head), self.end, strict=True)):
            raise NeedsLock

    def wait(self, connection: Connection, head: Head) -> None:
        """Lock the head row once the earlier batches have ended, and take in what they did."""
        if Counts.of(head) != self.end:
            raise NeedsLock
        found = connection.execute(_AFTER_EARLIER_TURNS, {"tokens": self.earlier}).one()
        if found[:4] != self.start:
            raise NeedsLock  # An earlier batch was rolled back, and its numbers would be a gap.
        clock, head.seal, head.rejects, head.outbox, head.news = found[4:]
        head.clock = max(filter(None, (head.clock, clock)), default=None)


def take_turn(
    connection: Connection, head: Head, wanted: Counts, assets: Collection[str], now: datetime
) -> Turn:
    """Reserve numbers, and move `head` to their start. No other batch may have these assets."""
    from psycopg import ClientCursor  # SQLite's users need not wait for this import.

    token = secrets.randbits(63)
    connection.execute(select(func.pg_advisory_xact_lock(token)))
    given = {"token": token, "now": stamp(now), "assets": orjson.dumps(list(assets)).decode()}
    given["path"] = connection.get_execution_options().get("search_path")
    # The others must see the row at once, which takes a connection outside the transaction.
    with (
        connection.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as second,
        psycopg_connection(second) as driver,
        ClientCursor(driver) as cursor,
    ):
        cursor.execute(locks.with_timeouts(_RESERVE), given | wanted._asdict())
        row = cursor.set_result(-1).fetchone()
    if row is None:
        raise NeedsLock
    end = Counts(*row[:4])
    start = Counts(*(last - count for last, count in zip(end, wanted, strict=True)))
    head.seals, head.incidents, head.decisions, head.clears = start
    return Turn(start, end, row[4])


@contextmanager
def committing_at_once(connection: Connection) -> Iterator[None]:
    """Send the block's writes and then the commit, without waiting for an answer in between."""
    with psycopg_connection(connection) as driver, driver.pipeline():
        yield
        connection.commit()


def began_since(connection: Connection, time: datetime) -> bool:
    """Return whether any batch has taken a turn since then."""
    latest = connection.scalar(select(func.max(schema.turns.c.began)))
    return latest is not None and latest > time
