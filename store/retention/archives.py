"""An archive: the rows that a prune drops, and all that is needed to check and explain them.

archive.json  the format, the store's head row, and where the run of seals starts
TABLE.jsonl   that table's rows as they are stored, with bytes in hexadecimal
stubs.jsonl   only the fingerprints of the other rows under the same seals, and under later ones
"""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from hashlib import file_digest
from pathlib import Path
from typing import Annotated, Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import orjson
from pydantic import BaseModel
from sqlalchemy import Connection, Table, func, select

from agent.encoding.embeddings import ModelSpec
from agent.encoding.hypervectors import Ints
from agent.errors import SituateError
from agent.plain import Hidden, Spread
from agent.progress import Progress, no_progress
from store.audit.bundles.rows import MOST_LINE_BYTES, UNREADABLE, load_rows, write_rows
from store.audit.checkpoints import Checkpoint
from store.audit.checks.journal import journal_problems
from store.audit.checks.ledger import ledger_problems
from store.audit.checks.sealed_rows import under_seals, whole_journal
from store.audit.copying import rows_of
from store.audit.verify import Verification, decision_problems
from store.db import schema
from store.db.database import Store
from store.db.head import Head
from store.db.scratch import scratch_folder
from store.db.sql import among
from store.journal.seals import SEALED
from store.ledger.fits import fits_between
from store.retention.prunable import Prunable, decisions_of, holds, in_pages

FORMAT = 1
_MANIFEST = "archive.json"
_TABLES = (schema.ledger, schema.embeddings, schema.policies, schema.seals, *SEALED, schema.stubs)
_STAYED = -1  # A row that stayed in the store has no pruning to vouch for its stub.


class Manifest(BaseModel):
    format: int
    before: datetime
    checkpoint: str  # The store's, when the archive was written.
    frontier: str
    numbers: dict[str, tuple[int, int]]  # The first and last number that it covers, by table.
    rows: dict[str, int]  # How many rows it holds whole, by table.

    def head(self) -> Head:
        size, root, seals, seal = Checkpoint.parse(self.checkpoint)
        incidents, decisions, clears = (self.numbers[table.name][1] for table in SEALED)
        frontier, digest = bytes.fromhex(self.frontier), bytes.fromhex(seal or "")
        return Head(
            size, root, frontier, None, digest, seals, incidents, decisions, clears, 0, 0, 0
        )


_OF_ITS_ROWS = Spread(
    *("ok", "size", "root", "incidents", "decisions"),
    *("checkpoint", "problems", "redacted_decisions"),
)


@dataclass(frozen=True)
class Archive:
    """An archive that has been unpacked into a temporary store."""

    manifest: Annotated[Manifest, Spread("before")]
    sha256: str
    last_seal: Hidden[int]  # The last under which it holds a whole row.
    store: Hidden[Store]
    found: Annotated[Verification, _OF_ITS_ROWS]


def write_archive(
    connection: Connection, found: Prunable, path: Path, progress: Progress = no_progress
) -> None:
    """`connection` must still have the view in which the rows were found."""
    made = sorted(n for page in in_pages(found.incidents) for n in decisions_of(connection, page))
    leaving = dict(
        zip(SEALED, (found.incidents, np.array(made, np.int64), found.clears), strict=True)
    )
    head = found.head
    first = min(
        connection.execute(select(table.c.seal).where(table.c.number == int(own[0]))).scalar_one()
        for table, own in leaving.items()
        if len(own)
    )
    part = under_seals(connection, head, range(first, head.seals + 1))
    manifest = Manifest(
        format=FORMAT,
        before=found.before,
        checkpoint=str(Checkpoint.of(head)),
        frontier=head.frontier.hex(),
        numbers={
            t.name: (part[t].start, whole.stop - 1) for t, whole in whole_journal(head).items()
        },
        rows={table.name: len(own) for table, own in leaving.items()},
    )
    fits = fits_between(connection, 0, head.size)
    specs = (fit.recipe.encoder.get("model") for fit in fits)
    models = {ModelSpec(**spec).identity for spec in specs if spec}
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_MANIFEST, manifest.model_dump_json(indent=1))
        for table, *conditions in (
            (schema.ledger,),
            (schema.embeddings, among(schema.embeddings.c.model, models)),
            (schema.policies,),
            (schema.seals, schema.seals.c.number >= first - 1),
        ):
            write_rows(archive, table, rows_of(connection, table, *conditions))
        for table, own in leaving.items():
            write_rows(archive, table, _whole_rows(connection, table, own, progress))
        write_rows(archive, schema.stubs, _stubs(connection, leaving, first))


def _whole_rows(
    connection: Connection, table: Table, numbers: Ints, progress: Progress
) -> Generator[tuple[Any, ...], None, None]:
    done = 0
    for some in in_pages(numbers):
        yield from rows_of(connection, table, among(table.c.number, some))
        progress(f"Archiving {table.name}", done := done + len(some), len(numbers))


def _stubs(
    connection: Connection, leaving: dict[Table, Ints], first: int
) -> Generator[tuple[Any, ...], None, None]:
    yield from rows_of(connection, schema.stubs, schema.stubs.c.seal >= first)
    for table, own in leaving.items():
        query = select(table.c.number, table.c.seal, table.c.fingerprint)
        query = query.where(table.c.seal >= first).execution_options(yield_per=5000)
        for rows in connection.execute(query).partitions():
            archived = holds(own, [row.number for row in rows])
            for row, is_archived in zip(rows, archived, strict=True):
                if not is_archived:
                    yield table.name, *row, _STAYED


@contextmanager
def open_archive(
    path: Path,
    checkpoint: Checkpoint | None = None,
    *,
    decisions: bool = False,
    progress: Progress = no_progress,
) -> Iterator[Archive]:
    """Unpack an archive and check it, with no other store."""
    with (
        scratch_folder() as folder,
        Store.open(Path(folder, "archive.db")) as store,
    ):
        try:
            manifest, found = _load_and_check(path, store, checkpoint, progress)
        except (*UNREADABLE, OSError) as error:
            if isinstance(error, OSError) and error.filename:
                raise
            cause = str(error).partition("\n")[0][:200]
            raise SituateError(f"{path} is not a readable archive: {cause}") from None
        if found.ok and decisions:
            found.add(decision_problems(store, found, progress))
        with path.open("rb") as file:
            digest = file_digest(file, "sha256").hexdigest()
        with store.read() as connection:
            last = max(connection.scalar(select(func.max(t.c.seal))) or 0 for t in SEALED)
        yield Archive(manifest, digest, last, store, found)


def _load_and_check(
    path: Path, store: Store, checkpoint: Checkpoint | None, progress: Progress
) -> tuple[Manifest, Verification]:
    with ZipFile(path) as archive, store.write() as connection:
        with archive.open(_MANIFEST) as member:
            stated = orjson.loads(member.read(MOST_LINE_BYTES))
        if stated["format"] != FORMAT:
            raise ValueError(f"its format is {stated['format']}, not {FORMAT}; upgrade Situate")
        manifest = Manifest.model_validate(stated)
        head, held = manifest.head(), {}
        head.save(connection)
        for done, table in enumerate(_TABLES):
            progress("Unpacking the archive", done, len(_TABLES) - 1)
            held[table.name] = load_rows(archive, connection, table)
    found = Verification(
        head.size, head.root, held["incidents"], held["decisions"], manifest.checkpoint
    )
    found.add(
        f"it holds {held[name]:,} {name}, and was written with {count:,}"
        for name, count in manifest.rows.items()
        if held[name] != count
    )
    whole = whole_journal(head)
    part = {t: range(manifest.numbers[t.name][0], own.stop) for t, own in whole.items()}
    if checkpoint and (checkpoint.size > head.size or checkpoint.seals > head.seals):
        raise SituateError(
            "the checkpoint is later than the archive; give the one that `situate prune` printed, "
            "or an earlier one"
        )
    with store.read() as connection:
        found.add(ledger_problems(connection, head, checkpoint, progress))
        found.add(journal_problems(connection, head, progress, only=part, checkpoint=checkpoint))
    return manifest, found
