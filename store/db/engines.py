"""How Situate connects to SQLite and to PostgreSQL."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, ExceptionContext, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from agent.errors import SituateError

# Notice a dead peer in under a minute, not in the two hours of the kernel's default.
_KEEPALIVES = {"keepalives_idle": "20", "keepalives_interval": "5", "keepalives_count": "4"}
_BUSY_SECONDS = 1
_READ_ONLY, _NO_SCHEMA = "25006", "3F000"
_SEARCH_PATH = re.compile(r"(?:-c\s*|--)search[_-]path=((?:\\.|\S)*)")
_POSTGRESQL_OPTIONS = _KEEPALIVES | {
    "connect_timeout": "10",
    "client_encoding": "utf8",
    "application_name": "situate",
}


def read_location(location: str | Path) -> URL:
    if isinstance(location, Path) or "://" not in location:
        url = URL.create("sqlite", database=str(Path(location).expanduser()))
    else:
        try:
            url = make_url(location)
        except (ArgumentError, ValueError):
            raise SituateError("the store's URL is not like postgresql://user@host/name") from None
    if url.get_backend_name() in ("postgresql", "postgres"):
        return url.set(drivername="postgresql+psycopg", query=_POSTGRESQL_OPTIONS | dict(url.query))
    if url.get_backend_name() != "sqlite":
        raise SituateError(f"a store is in SQLite or PostgreSQL, not {url.get_backend_name()}")
    if url.database in (None, "", ":memory:"):
        raise SituateError("a store needs a file; it cannot be kept in memory")
    return url.set(drivername="sqlite")


def display_name(url: URL) -> str:
    """Name the store for messages, without its password or the query, which may hold one."""
    if url.drivername == "sqlite":
        return str(url.database)
    return url.set(drivername="postgresql", query={}).render_as_string(hide_password=True)


def make_engine(url: URL) -> Engine:
    return _sqlite(url) if url.drivername == "sqlite" else _postgresql(url)


def _postgresql(url: URL) -> Engine:
    # PgBouncer refuses or drops a connection's options, so each transaction sets the schema.
    options = " ".join(url.normalized_query.get("options", ()))
    given = _SEARCH_PATH.findall(options)
    path = re.sub(r"\\(.)", r"\1", given[-1]) if given else None
    url = url.difference_update_query(["options"])
    if others := _SEARCH_PATH.sub("", options).strip():
        url = url.update_query_dict({"options": others})
    engine = create_engine(
        url,
        # Whatever the server's default, a writer must see what was committed while it waited.
        isolation_level="READ COMMITTED",
        execution_options={"search_path": path},
        pool_pre_ping=True,
        max_overflow=20,
        hide_parameters=True,
        # Behind PgBouncer, the next transaction may be on a connection that never prepared it.
        connect_args={"prepare_threshold": None},
    )

    @event.listens_for(engine, "handle_error")
    def handle_error(context: ExceptionContext) -> None:
        code = getattr(context.original_exception, "sqlstate", None)
        # After a failover the same address leads to the new primary, but only if we connect again.
        if code == _READ_ONLY:
            context.is_disconnect = True
        elif code == _NO_SCHEMA:
            raise SituateError(
                f"cannot make the store {display_name(url)}: its schema ({path or 'the default'}) "
                "does not exist, or this user may not use it"
            )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        # A client whose host dies while it holds the lock would stop every other one.
        connection.execute("; ".join(f"SET tcp_{name} = {n}" for name, n in _KEEPALIVES.items()))
        connection.commit()

    def choose_schema(connection: Connection) -> None:
        connection.exec_driver_sql("SELECT set_config('search_path', %s, true)", (path,))

    if path:
        event.listen(engine, "begin", choose_schema)
    return engine


def _sqlite(url: URL) -> Engine:
    # The short timeout keeps Ctrl-C working. The store tries again for as long as it takes.
    engine = create_engine(
        url, connect_args={"timeout": _BUSY_SECONDS}, max_overflow=-1, hide_parameters=True
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.isolation_level = None  # The store issues BEGIN itself.
        # SQLite's own knows only the letters A to Z.
        connection.create_function("lower", 1, lambda s: s and s.casefold(), deterministic=True)
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA cache_size = -32000")
        # A batch dirties pages all over the indexes, so a short log would be copied back each time.
        connection.execute("PRAGMA wal_autocheckpoint = 8000")
        # Without this, INSERT OR REPLACE would slip past the triggers on DELETE.
        connection.execute("PRAGMA recursive_triggers = ON")

    return engine


@contextmanager
def not_waiting(connection: Connection) -> Iterator[None]:
    """Fail at once if SQLite is busy. It looks so seldom that it misses a long job's pauses."""
    driver: Any = connection.connection.driver_connection
    driver.execute("PRAGMA busy_timeout = 0")
    try:
        yield
    finally:
        driver.execute(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")
