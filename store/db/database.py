"""Open a store, and run transactions on it."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self, TypeVar

from sqlalchemy import URL, Connection, inspect
from sqlalchemy.exc import DatabaseError, DBAPIError, InterfaceError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from agent.errors import SituateError
from store.db import locks
from store.db.engines import display_name, make_engine, not_waiting, read_location
from store.db.head import Head
from store.db.schema import FORMAT, metadata

__all__ = ["Connection", "NeedsLock", "NoStore", "Store", "StoreUnavailable"]
"""Other packages pass connections on to the store's functions, and never use SQLAlchemy."""

_T = TypeVar("_T")
# These are PostgreSQL's codes for a read-only transaction, a missing privilege and an idle timeout.
_REFUSALS = ("25006", "42501", "25P03")
# These are its codes for a lock timeout, a deadlock and a key that another writer has just taken.
_COLLISIONS = (locks.LOCK_TIMEOUT, "40P01", "23505")


class StoreUnavailable(SituateError):
    """The database failed, not the input. What was committed is intact, and a retry is safe."""


class NoStore(SituateError):
    """There is no store to open, and none was to be made."""


class NeedsLock(Exception):
    """Work that began beside other writers must be rolled back, and done under the lock."""


class _Open(threading.local):
    reading: Connection | None = None
    writing: Connection | None = None
    lock: str = locks.NO_LOCK


class Store:
    """An open database. Transactions nest within a thread: the inner one is part of the outer."""

    def __init__(self, url: URL) -> None:
        self.url, self.name = url, display_name(url)
        self.engine = make_engine(url)
        self.is_sqlite = self.engine.dialect.name == "sqlite"
        self._open = _Open()
        self._writer = threading.Lock()
        self._in_wal = False
        self._scratch = ExitStack()

    @classmethod
    def open(cls, location: str | Path, *, create: bool = True, only_read: bool = False) -> Self:
        """Open a store, migrating an older format. `only_read` migrates a copy of a SQLite file."""
        store = cls(read_location(location))
        try:
            store._prepare(create, only_read)
        except BaseException:
            store.close()
            raise
        return store

    @classmethod
    def for_reading(cls, location: str | Path) -> AbstractContextManager["Store | None"]:
        """Open a store if there is one, and leave a SQLite file as it is."""
        try:
            return cls.open(location, create=False, only_read=True)
        except NoStore:
            return nullcontext()

    def close(self) -> None:
        self.engine.dispose()
        self._scratch.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Open one consistent view, which neither waits for a writer nor holds one up."""
        if current := self._open.writing or self._open.reading:
            yield current
            return
        with self.read_anew() as connection:
            self._open.reading = connection
            try:
                yield connection
            finally:
                self._open.reading = None

    @contextmanager
    def read_anew(self) -> Iterator[Connection]:
        """Open a view of what is committed now, even if this thread is in an older transaction."""
        with self._connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    def write(self) -> AbstractContextManager[Connection]:
        """Begin a write under the store's lock, which one writer in all processes has at a time."""
        return self._write(locks.EXCLUSIVE)

    @contextmanager
    def write_beside_others(self) -> Iterator[Connection]:
        """Begin a write that shares the lock. Raise `NeedsLock` if it cannot, or if it collides."""
        if self.is_sqlite or self._open.writing:
            raise NeedsLock
        with self._write(locks.SHARED) as connection:
            try:
                yield connection
            except DBAPIError as error:
                if locks.code_of(error) in _COLLISIONS:
                    raise NeedsLock from error
                raise

    def transaction(self) -> AbstractContextManager[Connection]:
        """Begin a write of working state, such as leases. On PostgreSQL it needs no lock."""
        return self._write(locks.NO_LOCK)

    def check_writable(self, seconds: float) -> None:
        """Raise `StoreUnavailable` unless a write can begin within that time. Nothing changes."""
        with self._write(locks.SHARED, seconds) as connection:
            connection.exec_driver_sql("UPDATE head SET id = id WHERE id IS NULL")
            Head.load(connection)

    @contextmanager
    def _write(self, lock: str, patience: float | None = None) -> Iterator[Connection]:
        if current := self._open.writing:
            if lock and lock != self._open.lock and not self.is_sqlite:
                if self._open.lock == locks.SHARED:
                    raise NeedsLock
                current.exec_driver_sql(lock)
            yield current
            return
        begin = self._begin_sqlite(patience) if self.is_sqlite else self._begin(lock, patience)
        with begin as connection:
            self._open.writing, self._open.lock = connection, lock
            try:
                yield connection
                connection.commit()
            finally:
                self._open.writing = None

    @contextmanager
    def _begin(self, lock: str, patience: float | None) -> Iterator[Connection]:
        """Wait for a writer that works for as long as it takes, but not for one that has frozen."""
        with self._connect() as connection:
            while True:
                try:
                    connection.exec_driver_sql(locks.with_timeouts(lock, patience))
                    break
                except OperationalError as error:
                    if patience or locks.code_of(error) != locks.LOCK_TIMEOUT:
                        raise
                    connection.rollback()
                    locks.evict_frozen(self.engine)
            with locks.heartbeat(connection):
                yield connection

    @contextmanager
    def _begin_sqlite(self, patience: float | None) -> Iterator[Connection]:
        deadline = time.monotonic() + (patience or inf)
        # Threads queue here, which is fairer than SQLite's polling.
        if not self._writer.acquire(timeout=patience or -1):
            raise StoreUnavailable(f"cannot use the store {self.name}: another write holds it")
        try:
            with self._connect() as connection:
                run = connection.exec_driver_sql
                # Switch only now: opening must not alter a backup or a foreign file.
                if not self._in_wal:
                    _when_free(lambda: run("PRAGMA journal_mode = WAL").all(), deadline)
                    self._in_wal = True
                with not_waiting(connection):
                    _when_free(lambda: run("BEGIN IMMEDIATE"), deadline)
                yield connection
        finally:
            self._writer.release()

    @contextmanager
    def _connect(self) -> Iterator[Connection]:
        try:
            with _when_free(self.engine.connect) as connection:
                yield connection
        except PoolTimeout:
            raise StoreUnavailable(f"the store {self.name} has no free connection") from None
        except DBAPIError as error:
            outside = type(error) in (OperationalError, InterfaceError, DatabaseError)
            if not (outside or locks.code_of(error) in _REFUSALS or error.connection_invalidated):
                raise
            if locks.code_of(error) == locks.LOCK_TIMEOUT:
                locks.evict_frozen(self.engine)
            cause = " ".join(str(error.orig).partition("\n")[0].split())
            raise StoreUnavailable(f"cannot use the store {self.name}: {cause}") from error

    def _prepare(self, create: bool, only_read: bool) -> None:
        missing = f"there is no store at {self.name}; `situate learn` makes one"
        if self.is_sqlite and not (path := Path(self.name)).exists():
            if not create:
                raise NoStore(missing)
            if not path.parent.is_dir():
                raise SituateError(
                    f"cannot make the store {path}: there is no folder {path.parent}"
                )
        with self.read() as connection:
            found = _when_free(lambda: self._format(connection))
        if found == FORMAT:
            return
        if not found and not create:
            raise NoStore(missing)
        from store.db.migrations import upgrade  # Alembic is slow to import, and seldom needed.

        if found and self.is_sqlite and (only_read or not _can_write(path)):
            self._migrate_a_copy(upgrade)
        else:
            with self._write(locks.MIGRATION) as connection:
                upgrade(connection)

    def _migrate_a_copy(self, upgrade: Callable[[Connection], None]) -> None:
        """Migrate a temporary copy and open it read-only, since writes to it would be lost."""
        copy = Path(self._scratch.enter_context(TemporaryDirectory(prefix="situate-")), "copy.db")
        with self._connect() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(copy),))
        with Store(read_location(copy)) as scratch, scratch.write() as connection:
            upgrade(connection)
        self.engine.dispose()
        options = {"mode": "ro", "uri": "true"}
        self.engine = make_engine(URL.create("sqlite", database=copy.as_uri(), query=options))

    def _format(self, connection: Connection) -> int:
        """Return the store's format, or 0 if the database has room for a new store."""
        tables = set(inspect(connection).get_table_names())
        if not self.is_sqlite:  # Extensions such as PostGIS have tables in every database.
            tables &= {"alembic_version", *metadata.tables}
        if not tables:
            return 0
        if not {"alembic_version", "head", "ledger"} <= tables:
            others = ", ".join(sorted(tables)[:3])
            raise SituateError(
                f"{self.name} is not a Situate store: it has other tables ({others})"
            )
        found = str(connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar())
        if not found.isdecimal() or int(found) > FORMAT:
            raise SituateError(
                f"the store {self.name} has format {found}, which is newer than this version of "
                f"Situate reads ({FORMAT}); upgrade Situate"
            )
        return int(found)


def _can_write(path: Path) -> bool:
    return os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK)


def _when_free(attempt: Callable[[], _T], deadline: float = inf) -> _T:
    while True:
        try:
            return attempt()
        except OperationalError as error:
            busy = getattr(error.orig, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY
            if not busy or time.monotonic() > deadline:
                raise
            time.sleep(0.005)
