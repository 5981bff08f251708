"""Get erased words out of the database's own files, where old versions of rows linger."""

import sqlite3
import time

from store.db import schema
from store.db.database import Store

PATIENCE_SECONDS = 60.0

POSTGRESQL_SCRUB = (
    f"VACUUM (FULL, ANALYZE) {', '.join(sorted(schema.metadata.tables))}",
    "VACUUM FULL pg_statistic",
    "CHECKPOINT",
)
"""These lock each table in turn and need a superuser, so they are left to an administrator."""


def scrub_sqlite(store: Store) -> str | None:
    """Rewrite the file and empty its write-ahead log. Return what prevented that, if anything.

    Zeroing what this redaction frees would not do, since earlier updates left copies too.
    """
    deadline = time.monotonic() + PATIENCE_SECONDS
    with store.engine.connect() as connection:
        driver = connection.connection.driver_connection
        assert isinstance(driver, sqlite3.Connection)
        for statement in ("VACUUM", "PRAGMA wal_checkpoint(TRUNCATE)"):
            try:
                while _is_held_up(driver, statement):
                    if time.monotonic() > deadline:
                        return "another program kept the store busy"
                    time.sleep(0.2)  # Writers wait during each try, so give them a turn.
            except sqlite3.Error as error:
                return str(error)
            deadline = time.monotonic() + PATIENCE_SECONDS
    return None


def _is_held_up(driver: sqlite3.Connection, statement: str) -> bool:
    try:
        return any(busy for busy, *_ in driver.execute(statement).fetchall())
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
            raise
        return True
