"""Notes and acknowledgements are ledger entries, so `verify` covers them."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, exists, func, select

from agent.events import Acknowledgement
from agent.plain import Hidden
from agent.redaction import REDACTED
from store.db.packing import as_json, from_json
from store.db.schema import kinds, ledger, notes, stamp
from store.db.sql import AnyRow, among, insert_rows
from store.ledger.entries import Entry

_l = ledger.c
_KEY = select(kinds.c.key).where(kinds.c.kind == notes.c.kind).limit(1).correlate(notes)

_undo = ledger.alias("undo")
_RECORDED = select(
    _l.id, _l.time, _l.text, _l.asset, _l.body, _l.details, _l.entry, _KEY.scalar_subquery()
).join_from(notes, ledger, _l.entry == notes.c.entry)
NOTES = _RECORDED.where(~exists().where(_undo.c.id == _l.id, _undo.c.kind + "" == "retract_note"))
"""The base query for the notes that stand. Give each row to `read_note`."""

BY_HAND = "Cleared by hand."
"""The note that a clear leaves when it says who made it, but not why."""
IS_GUIDANCE = func.coalesce(_l.body, "").contains('"guidance":true')
IS_TELLING = _l.text.not_in((BY_HAND, REDACTED)) & ~IS_GUIDANCE
"""Selects the notes that say what was done, which are those worth showing the next time."""


class StoredNote(NamedTuple):
    id: str
    time: datetime
    text: str
    asset: str | None = None  # None only for a kind that had not been seen.
    kind: str | None = None
    incident: str | None = None
    about: str | None = None  # The words of the alarm or the fault.
    by: str | None = None
    guidance: bool = False
    entry: Hidden[int] = 0
    key: str | None = None  # That of its kind. The ledger does not hold it.


def note_entry(note: StoredNote) -> Entry:
    body, details = (
        _given(kind=note.kind, incident=note.incident, guidance=note.guidance),
        _given(by=note.by, about=note.about),
    )
    return Entry("note", note.id, note.time, note.asset, body=body, text=note.text, details=details)


def ack_entry(ack: Acknowledgement, kind: str, episode: int) -> Entry:
    body = _given(kind=kind, episode=episode, undo=ack.undo)
    return Entry("ack", f"a-{ack.digest()[:20]}", ack.time, body=body, details=_given(by=ack.by))


def list_notes(connection: Connection, new: Sequence[StoredNote], first: int) -> None:
    """List notes by kind and asset. Their entries start at `first`."""
    rows = [(at, note.kind, note.asset, stamp(note.time)) for at, note in enumerate(new, first)]
    insert_rows(connection, notes, rows)


def read_note(row: AnyRow) -> StoredNote:
    id, time, text, asset, body, details, entry, key = row
    given = from_json(body) | from_json(details)
    return StoredNote(id, time, text, asset, **given, entry=entry, key=key)


def recorded_notes(connection: Connection, ids: Iterable[str]) -> dict[str, StoredNote]:
    return {
        row.id: read_note(row) for row in connection.execute(_RECORDED.where(among(_l.id, ids)))
    }


def telling_notes(connection: Connection, start: int) -> list[StoredNote]:
    """Return the notes from this place in the ledger on that say what was done."""
    query = NOTES.where(notes.c.entry >= start, IS_TELLING).order_by(notes.c.entry)
    return list(map(read_note, connection.execute(query)))


def _given(**values: object) -> str | None:
    return as_json({name: value for name, value in values.items() if value})
