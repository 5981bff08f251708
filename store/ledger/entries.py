"""The ledger: one append-only sequence of cases, retractions, mode changes and fits."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from hashlib import sha256
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, bindparam, select

from agent.canonical import canonical
from store.db.head import Head
from store.db.schema import ledger, stamp, tiles
from store.db.sql import among, insert_rows
from store.ledger import merkle

EntryKind = Literal[
    "case",
    "retract_case",
    "mode",
    "amend",
    "retract_change",
    "retract_import",
    "fit",
    "weights",
    "ruling",
    "retract_ruling",
    "bounds",
    "surge",
    "defect",
    "repair",
    "diagnosis",
    "retract_diagnosis",
    "note",
    "retract_note",
    "ack",
    "redaction",
    "pruning",
]

TILE = 256  # The root of each run of this many entries is kept, so that a proof reads few rows.

# A leaf holds only digests of these, so a name can be redacted without breaking a proof.
_DIGESTED = ("text", "details", "payload")
_COLUMNS = ["".join(name) for name in ledger.columns.keys()[:-1]]  # orjson needs plain str keys.


class Entry(NamedTuple):
    """A ledger row, without its place and its fingerprint."""

    kind: EntryKind
    id: str
    time: datetime | None = None
    asset: str | None = None  # For a mode change, this is its scope.
    mode: str | None = None
    label: str | None = None
    from_timeline: datetime | None = None  # The instant looked up, if the timeline gave the mode.
    replaces: int | None = None  # The place of the case that this supersedes or retracts.
    import_id: str | None = None
    decision: int | None = None  # The number of the decision answered, if a label made this case.
    body: str | None = None
    text: str | None = None
    details: str | None = None  # JSON of the other free text: `fields`, `by` and `reason`.
    payload: bytes | None = None


ENTRY_COLUMNS = [ledger.c[name] for name in Entry._fields]
_SELECT = select(ledger.c.entry, *ENTRY_COLUMNS).where(among(ledger.c.entry, "entries"))
_LEAVES = (
    select(ledger.c.fingerprint)
    .where(ledger.c.entry >= bindparam("start"), ledger.c.entry < bindparam("end"))
    .order_by(ledger.c.entry)
)


def leaf_bytes(row: Sequence[Any]) -> bytes:
    """Return the canonical bytes of a stored row without its fingerprint, leaving out NULLs."""
    content = {name: v for name, v in zip(_COLUMNS, row, strict=True) if v is not None}
    for name in _DIGESTED:
        if (value := content.get(name)) is not None:
            content[name] = sha256(value.encode() if isinstance(value, str) else value).hexdigest()
    return canonical(content)


def entry_fingerprint(row: Sequence[Any]) -> bytes:
    return merkle.leaf_hash(leaf_bytes(row))


def stored_row(place: int, entry: Entry) -> tuple[Any, ...]:
    kind, id, time, asset, mode, label, taken, *rest = entry
    return (
        place,
        kind,
        id,
        time and stamp(time),
        asset,
        mode,
        label,
        taken and stamp(taken),
        *rest,
    )


def append_entries(connection: Connection, head: Head, entries: Iterable[Entry]) -> None:
    """Append entries and advance `head`. The caller must hold the write lock and save `head`."""
    starts = range(0, len(head.frontier), merkle.HASH_BYTES)
    peaks = [head.frontier[at : at + merkle.HASH_BYTES] for at in starts]
    frontier, rows = merkle.Frontier(head.size, peaks), []
    for entry in entries:
        row = stored_row(frontier.size, entry)
        fingerprint = entry_fingerprint(row)
        frontier.append(fingerprint)
        rows.append((*row, fingerprint))
    insert_rows(connection, ledger, rows)
    completed = range(head.size // TILE, frontier.size // TILE)
    roots = [(n, merkle.root_of(_leaves(connection, n * TILE, (n + 1) * TILE))) for n in completed]
    insert_rows(connection, tiles, roots)
    head.size, head.root = frontier.size, frontier.root().hex()
    head.frontier = b"".join(frontier.peaks)


def read_entries(connection: Connection, places: Iterable[int]) -> dict[int, Entry]:
    rows = connection.execute(_SELECT, {"entries": places})
    return {place: Entry(*columns) for place, *columns in rows}


def root_at(connection: Connection, size: int) -> bytes:
    return _subtree(connection, 0, size)


def begins_with(connection: Connection, head: Head, size: int, root: str) -> bool:
    """Return whether the ledger still has the entries that once had this size and root."""
    if size == 0 or size > head.size:
        return size == 0
    return root == (head.root if size == head.size else root_at(connection, size).hex())


def prove_inclusion(connection: Connection, entry: int, size: int) -> list[bytes]:
    """Return the inclusion proof. Requires 0 <= entry < size <= the ledger's size."""
    return merkle.inclusion_proof(lambda a, b: _subtree(connection, a, b), entry, size)


def prove_consistency(connection: Connection, old_size: int, size: int) -> list[bytes]:
    """Return the consistency proof. Requires 0 < old_size <= size <= the ledger's size."""
    return merkle.consistency_proof(lambda a, b: _subtree(connection, a, b), old_size, size)


def _subtree(connection: Connection, start: int, end: int) -> bytes:
    """Return the root of a range of entries. One of a tile or more must start on a tile."""
    whole = range(start // TILE, end // TILE) if end - start >= TILE else range(0)
    query = select(tiles.c.hash).where(tiles.c.number >= whole.start, tiles.c.number < whole.stop)
    hashes = list(connection.scalars(query.order_by(tiles.c.number))) if whole else []
    if len(hashes) != len(whole):  # Tiles are derived, and may have been dropped.
        hashes = []
    if rest := _leaves(connection, start + len(hashes) * TILE, end):
        hashes.append(merkle.root_of(rest))
    return merkle.root_of(hashes)


def _leaves(connection: Connection, start: int, end: int) -> Sequence[bytes]:
    return connection.scalars(_LEAVES, {"start": start, "end": end}).all()
