"""Erase words from the tables that no fingerprint covers, and say where they still are.

Nothing here lists tables. A new table is swept if it names its free text as these columns do,
and is searched whatever it names it.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Column, Connection, Table, Text, select, update

from agent.redaction import REDACTED
from store.db import schema
from store.retention.phrases import Phrases

_WORDS = {"text", "message", "problem", "warning", "acknowledged_by", "taken_by"}
_JSON = {"event", "value", "files"}
_RECORD = "raw"  # This holds a record as it came, which someone may yet correct and resend.
_FREE_TEXT = {*_WORDS, *_JSON, _RECORD}
# An event that waits must still find what it names.
_NAMING = {"type", "id", "time", "incident", "case", "import", "kind", "key", "asset", "label"}
_STREAMED = {"yield_per": 200}
_MOST_NAMED = 10


class Sweep(NamedTuple):
    """Which rows are copies, and what to erase from them."""

    own: Phrases  # No other report has these, so any row with them is a copy.
    shared: Phrases  # A row with these is a copy only if it also has one of the `ids`.
    ids: Phrases
    erased: Phrases

    def is_copy(self, values: list[Any]) -> bool:
        own, shared, ids = (any(map(one.found_in, values)) for one in self[:3])
        return own or (shared and ids)


class Remainder(NamedTuple):
    """The rows of one table that still have the words."""

    table: str
    rows: int
    ids: list[str]  # The first few, where the table's rows have ids.


def erase_copies(connection: Connection, sweep: Sweep) -> bool:
    """Return whether there were any."""
    changed = False
    for table in schema.metadata.sorted_tables:
        free = [column for column in table.c if column.name in _FREE_TEXT]
        if table in schema.APPEND_ONLY or not free:
            continue
        keys = list(table.primary_key)
        rows = connection.execute(select(*free, *keys), execution_options=_STREAMED)
        for row in [row for row in rows if sweep.is_copy(list(row[: len(free)]))]:
            new = {c.name: _erased(c, v, sweep.erased) for c, v in zip(free, row, strict=False)}
            if _RECORD in new and "message" in new:
                new["message"] = REDACTED  # It may quote a part too short to be recognised.
            own = (key == value for key, value in zip(keys, row[len(free) :], strict=True))
            connection.execute(update(table).where(*own).values(new))
            changed |= list(new.values()) != list(row[: len(free)])
    return changed


def remainders(connection: Connection, words: Phrases) -> list[Remainder]:
    """Search all the text in the store."""
    found = []
    for table in schema.metadata.sorted_tables if words else ():
        if holders := list(_holders(connection, table, words)):
            ids = list(dict.fromkeys(filter(None, holders)))[:_MOST_NAMED]
            found.append(Remainder(table.name, len(holders), ids))
    return found


def _holders(connection: Connection, table: Table, words: Phrases) -> Iterator[str | None]:
    # These hold only hashes, numbers, and the names of modes and labels, and are the largest.
    if table in (schema.decisions, schema.seals, schema.stubs, schema.forgotten, schema.receipts):
        return
    columns = [c for c in table.c if isinstance(c.type, Text) or c.name == _RECORD]
    if columns:
        for row in connection.execute(select(*columns), execution_options=_STREAMED):
            if any(map(words.found_in, row)):
                yield getattr(row, "id", None)


def _erased(column: Column[Any], value: Any, words: Phrases) -> Any:
    if not words.found_in(value):
        return value
    if column.name == _RECORD:
        return words.erased_from(value)
    if column.name in _JSON:
        return orjson.dumps(_erased_json(orjson.loads(value), words)).decode()
    return REDACTED


def _erased_json(value: Any, words: Phrases) -> Any:
    if isinstance(value, dict):
        return {k: v if k in _NAMING else _erased_json(v, words) for k, v in value.items()}
    if isinstance(value, list):
        return [_erased_json(item, words) for item in value]
    return REDACTED if words.found_in(value) else value
