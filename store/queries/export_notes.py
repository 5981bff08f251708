"""Stream notes and acknowledgements as plain objects, oldest first."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Connection, select

from agent.canonical import show_time
from agent.kinds import kind_of
from agent.naming import name_parts
from agent.plain import plain
from store.db.packing import from_json
from store.db.schema import ledger, notes
from store.ledger.notes import NOTES, read_note
from store.queries.kinds import kinds_by_id

_l = ledger.c


def exported_notes(connection: Connection, *, as_events: bool) -> Iterator[dict[str, Any]]:
    """An event names one subject, and that is never an incident, which another store may lack."""
    for note in map(read_note, connection.execute(NOTES.order_by(notes.c.entry))):
        shown = plain(note)
        if as_events:
            own_words = note.asset and note.about and kind_of(note.asset, None, note.about)
            del (
                shown["key"],
                shown["incident"],
                shown["kind" if note.kind in (None, own_words) else "asset"],
            )
        yield {"type": "note"} | {name: value for name, value in shown.items() if value}


def exported_acknowledgements(connection: Connection) -> Iterator[dict[str, Any]]:
    query = select(_l.time, _l.body, _l.details).where(_l.kind == "ack").order_by(_l.entry)
    given = [
        {"time": show_time(time), "undo": False} | from_json(body) | from_json(details)
        for time, body, details in connection.execute(query)
    ]
    kinds = kinds_by_id(connection, {one["kind"] for one in given})
    for one in given:
        yield one | name_parts(kinds.get(one["kind"]))
