"""Drop what an archive holds from the store, a few rows at a time."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path

import numpy as np
from sqlalchemy import Connection, Table, delete, select

from agent.errors import SituateError
from agent.progress import Progress, no_progress
from agent.redaction import redacted_kind
from store.audit.checks.stubs import stub_bytes
from store.audit.copying import pages_of
from store.db import schema
from store.db.database import Store
from store.db.head import Head
from store.db.sql import among, insert_rows
from store.db.triggers import unguarded
from store.delivery.owed import named_after
from store.intake.forgotten import forget, incident_mark
from store.journal.decisions import latest_in_pages
from store.journal.seals import row_fingerprint
from store.ledger.entries import append_entries
from store.ledger.erasures import Pruning
from store.retention import prunable
from store.retention.archives import open_archive, write_archive
from store.retention.prunable import Prunable

SLICE = 1000
"""How many incidents, clears or seals one transaction drops."""
_PAUSE_SECONDS = 0.02


@dataclass(frozen=True)
class Pruned:
    found: Prunable
    dropped: Mapping[str, int]  # How many rows of each table.
    sha256: str | None = None  # The archive's, unless there was nothing to prune.
    checkpoint: str | None = None  # The latest that the archive can be checked against.


def prune(
    store: Store,
    before: datetime,
    path: Path,
    draft: Callable[[], AbstractContextManager[Path]],
    *,
    by: str | None = None,
    reason: str | None = None,
    progress: Progress = no_progress,
) -> Pruned:
    """Nothing is dropped until the archive has been read back, checked, and is safe at `path`.

    `draft` gives a file to write, which takes that name when its block ends.
    """
    with store.write() as connection, unguarded(connection, schema.incidents):
        pass  # A role that may not drop rows is refused now, and not after the slow part.
    with ExitStack() as stack:
        with store.read() as connection:
            if not (found := prunable.find_prunable(connection, before, datetime.now(UTC))):
                return Pruned(found, {})
            write_archive(connection, found, file := stack.enter_context(draft()), progress)
        with open_archive(file, progress=progress) as archive:
            if not archive.found.ok:
                problem = archive.found.problems[0]
                raise SituateError(f"nothing was pruned: {problem}; run `situate verify`")
    _sync_folder(path.resolve().parent)
    record = Pruning(
        entry=0,
        time=datetime.now(UTC),
        by=by,
        reason=reason,
        before=before,
        archive=path.name,
        sha256=archive.sha256,
        dropped={},
        stubs="",
    )
    dropping = _Dropping(store, found, record, progress)
    dropping.drop_incidents()
    dropping.drop_clears()
    # The last seal stays, because the next one will be checked from it.
    dropping.drop_seals(range(max(archive.manifest.numbers["seals"][0] - 1, 1), found.head.seals))
    return Pruned(found, dropping.dropped, archive.sha256, archive.manifest.checkpoint)


class _Dropping:
    """Each transaction leaves a store that verifies, so a kill between two loses nothing."""

    def __init__(self, store: Store, found: Prunable, record: Pruning, progress: Progress) -> None:
        self._store, self._found, self._record, self._progress = store, found, record, progress
        self.dropped = Counter[str]()

    def drop_incidents(self) -> None:
        found, done = self._found, 0
        position, owed = found.head.outbox, set[int]()
        for some in prunable.in_pages(found.incidents, SLICE):
            with self._turn() as connection:
                # A replay since the archive was written has put old decisions in the outbox again.
                owed |= named_after(connection, position)
                position = Head.load(connection).outbox
                free = [number for number in some if number not in owed]
                numbers = prunable.still_prunable(connection, found, free, datetime.now(UTC))
                forget(connection, _marks(connection, numbers))
                for table in (schema.ongoing, schema.revisions):
                    connection.execute(delete(table).where(among(table.c.incident, numbers)))
                made = prunable.decisions_of(connection, numbers)
                self._drop(connection, {schema.incidents: numbers, schema.decisions: made})
            self._progress("Dropping incidents", done := done + len(some), len(found.incidents))

    def drop_clears(self) -> None:
        for some in prunable.in_pages(self._found.clears, SLICE):
            with self._turn() as connection:
                spare = prunable.spare_clears(connection, some, np.empty(0, np.int64))
                self._drop(connection, {schema.clears: spare})

    def drop_seals(self, archived: range) -> None:
        with self._store.read() as connection:
            bare = prunable.bare_seals(connection, archived)
        for some in prunable.in_pages(bare, SLICE):
            with self._turn() as connection:
                self._drop(connection, {schema.seals: some})

    @contextmanager
    def _turn(self) -> Iterator[Connection]:
        """Stand back before each transaction, so that live batches get in."""
        time.sleep(_PAUSE_SECONDS)
        with self._store.write() as connection:
            yield connection

    def _drop(self, connection: Connection, rows: Mapping[Table, Sequence[int]]) -> None:
        stubs = sorted(stub for table in rows for stub in _stubs(connection, table, rows[table]))
        if not stubs:
            return
        head, dropped = Head.load(connection), Counter(name for name, *_ in stubs)
        insert_rows(connection, schema.stubs, [(*stub, head.size) for stub in stubs])
        with unguarded(connection, *rows):
            for table, numbers in rows.items():
                connection.execute(delete(table).where(among(table.c.number, numbers)))
        digest = sha256(b"".join(stub_bytes(*stub) for stub in stubs)).hexdigest()
        own = {"entry": head.size, "dropped": dict(dropped), "stubs": digest}
        append_entries(connection, head, [self._record.model_copy(update=own).as_entry("pruning")])
        head.save(connection)
        self.dropped += dropped


def _stubs(
    connection: Connection, table: Table, numbers: Sequence[int]
) -> list[tuple[str, int, int, bytes]]:
    chosen = among(table.c.number, numbers)
    if table is schema.seals:
        rows = (row for page in pages_of(connection, table, chosen) for row in page)
        return [(table.name, row[0], row[0], row_fingerprint(table, row[:-1])) for row in rows]
    query = select(table.c.number, table.c.seal, table.c.fingerprint).where(chosen)
    return [(table.name, number, seal, own) for number, seal, own in connection.execute(query)]


def _marks(connection: Connection, numbers: Sequence[int]) -> Iterator[str]:
    for page in latest_in_pages(connection, numbers):
        for stored in page:
            if not redacted_kind(stored.incident.text):  # A redaction has left its own mark.
                yield incident_mark(stored.incident, renamed=stored.conflict)


def _sync_folder(folder: Path) -> None:
    """A file's new name survives a power cut only once its folder is on the disk too."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
