"""Copy one store into another, row for row, whichever database each is in."""

from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Table,
    TypeDecorator,
    delete,
    select,
    type_coerce,
)

from agent.errors import SituateError
from agent.progress import Progress, no_progress
from store.audit.verify import Verification, verify
from store.db import schema
from store.db.database import Store
from store.db.head import Head
from store.db.sql import insert_rows

# A lease belongs to a process of the old store. The new store's processes take their own.
_TABLES = [table for table in schema.metadata.sorted_tables if table is not schema.leases]
# One row of these tables can take megabytes, so read few at a time.
_ROWS_AT_ONCE = {schema.blocks: 1, schema.outbox: 20, schema.ledger: 500}


def back_up(store: Store, path: Path, progress: Progress = no_progress) -> Verification:
    """Copy the store, as of one instant, to a new SQLite file. A damaged store is copied too."""
    with Store.open(path) as backup:
        _copy(store, backup, progress)
        found = verify(backup, progress=progress)
        backup.engine.dispose()  # SQLite changes `journal_mode` only for a sole connection.
        with backup.engine.connect() as connection:
            # Without a write-ahead log the backup is one file, which opens on read-only media.
            connection.exec_driver_sql("PRAGMA journal_mode = DELETE")
    return found


def restore(source: Store, target: Store, progress: Progress = no_progress) -> Verification:
    """Fill an empty store. Nothing is committed unless the copy verifies."""
    with target.write():
        _copy(source, target, progress)
        # A decision that was wrong when it was made must not keep a store from being restored.
        found = verify(target, timeline=False, progress=progress)
        if not found.ok:
            raise SituateError(f"nothing was restored: in {source.name}, {found.problems[0]}")
    return found


def pages_of(
    connection: Connection, table: Table, *conditions: ColumnElement[bool]
) -> Iterator[list[tuple[Any, ...]]]:
    """Yield pages of rows in key order, in the form that `insert_rows` takes."""
    columns = [
        type_coerce(c, c.type.impl_instance) if isinstance(c.type, TypeDecorator) else c
        for c in table.c
    ]
    query = select(*columns).where(*conditions).order_by(*table.primary_key)
    page = _ROWS_AT_ONCE.get(table, 5000)
    with connection.execute(query, execution_options={"yield_per": page}) as result:
        for rows in result.partitions(page):
            yield [tuple(row) for row in rows]


def rows_of(
    connection: Connection, table: Table, *conditions: ColumnElement[bool]
) -> Generator[tuple[Any, ...], None, None]:
    for page in pages_of(connection, table, *conditions):
        yield from page


def _copy(source: Store, target: Store, progress: Progress) -> None:
    with target.write() as writing, source.read() as reading:
        held = Head.load(writing)
        if held.size or held.seals or held.rejects or writing.scalar(select(schema.waiting)):
            raise SituateError(f"the store {target.name} is not empty; name a new one with --db")
        head, done = Head.load(reading), 0
        totals = {
            schema.ledger: head.size,
            schema.incidents: head.incidents,
            schema.decisions: head.decisions,
        }
        for table in _TABLES:
            if table not in schema.APPEND_ONLY:
                writing.execute(delete(table))
            for rows in pages_of(reading, table):
                insert_rows(writing, table, rows)
                done += len(rows) if table in totals else 0
                progress("Copying", done, sum(totals.values()))
