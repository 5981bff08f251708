"""Redactions and prunings as ledger entries, which vouch for the rows that they alter or drop."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, TypeVar

import orjson
from pydantic import BaseModel, ConfigDict, ValidationError
from sqlalchemy import Connection, Text, bindparam, func, select, type_coerce

from agent.canonical import canonical
from agent.redaction import REDACTED, redacted_kind
from store.db.packing import as_json, from_json
from store.db.schema import ledger
from store.ledger.entries import Entry, EntryKind, entry_fingerprint, leaf_bytes

REDACTABLE = (
    "case",
    "retract_case",
    "note",
    "ack",
    "mode",
    "amend",
    "diagnosis",
    "defect",
    "repair",
)

_l = ledger.c
_OF_KIND = (
    select(_l.entry, type_coerce(_l.time, Text), _l.body, _l.details)
    .where(_l.kind == bindparam("kind"), _l.entry >= bindparam("start"))
    .order_by(_l.entry)
)
_LATEST = select(func.max(_l.entry)).where(_l.kind == bindparam("kind"))


class Erasure(BaseModel):
    """Who erased something, when and why. The entry's columns give these, and its body the rest."""

    model_config = ConfigDict(frozen=True)

    entry: int
    time: datetime
    by: str | None = None
    reason: str | None = None

    def as_entry(self, kind: EntryKind) -> Entry:
        body = self.model_dump(mode="json", exclude=set(Erasure.model_fields), exclude_none=True)
        signed = self.model_dump(include={"by", "reason"}, exclude_none=True)
        id = f"{kind}-{self.entry}"
        return Entry(kind, id, self.time, body=as_json(body), details=as_json(signed))


class ErasedEntry(BaseModel):
    was: dict[str, str]  # The SHA-256 of each column that was changed, as the leaf has it.
    now: str  # The fingerprint of the row as the redaction left it.


class Redaction(Erasure):
    named: dict[str, list[str]]  # The ids of what it changed, by type.
    entries: dict[int, ErasedEntry]
    incidents: dict[int, str]  # The fingerprint of each row as the redaction left it.
    cases: list[int]  # The places of the cases that lost their words, and so left every model.


class Pruning(Erasure):
    """One transaction of a prune. All those of one prune name the same archive."""

    before: datetime
    archive: str
    sha256: str
    dropped: dict[str, int]  # How many rows of each table.
    stubs: str  # The digest of the stubs that they left.


_E = TypeVar("_E", bound=Erasure)


def redactions_from(connection: Connection, start: int = 0) -> list[Redaction]:
    return list(_read(connection, "redaction", Redaction, start))


def prunings(connection: Connection) -> list[Pruning]:
    return list(_read(connection, "pruning", Pruning, 0))


def redacted_cases(connection: Connection, start: int = 0) -> set[int]:
    """Return the places of the cases whose words were erased at or after this place."""
    return {place for one in redactions_from(connection, start) for place in one.cases}


def latest_erasure(connection: Connection) -> int:
    """Return a number that rises with each redaction and pruning.

    Whatever keeps stored words in memory must start afresh when it does.
    """
    places = (connection.scalar(_LATEST, {"kind": kind}) for kind in ("redaction", "pruning"))
    return max(-1 if place is None else int(place) for place in places)


def _read(connection: Connection, kind: EntryKind, of: type[_E], start: int) -> Iterator[_E]:
    rows = connection.execute(_OF_KIND, {"kind": kind, "start": start}).all()
    for place, time, body, details in rows:
        try:
            given = from_json(body) | from_json(details)
            yield of.model_validate(given | {"entry": place, "time": time})
        except (ValidationError, orjson.JSONDecodeError, TypeError):
            continue  # A damaged record vouches for nothing, and `verify` names it.


class Redactions:
    """Every redaction in a store, for checking the rows that they changed."""

    def __init__(self, connection: Connection) -> None:
        self.records = redactions_from(connection)
        self._entries: dict[int, ErasedEntry] = {}
        self._incidents: dict[int, str] = {}
        for record in self.records:
            self._incidents |= record.incidents
            for place, erased in record.entries.items():
                # Only the first redaction of a column saw what the fingerprint covers.
                first = self._entries.get(place, erased)
                self._entries[place] = ErasedEntry(was=erased.was | first.was, now=erased.now)

    def leaf(self, row: Sequence[Any]) -> bytes:
        """Return a ledger row's leaf as it was written, if only redactions have changed it."""
        leaf, erased = leaf_bytes(row), self._entries.get(row[0])
        if erased is None or entry_fingerprint(row).hex() != erased.now:
            return leaf
        entry = Entry(*row[1:])
        only_erases = "text" not in erased.was or entry.text == REDACTED
        if entry.kind in REDACTABLE and only_erases and erased.was.keys() <= {"text", "details"}:
            return canonical(orjson.loads(leaf) | erased.was)
        return leaf

    def vouch_for(self, incident: Sequence[Any], fingerprint: bytes) -> bool:
        """Return whether a redaction left an incident's row as it is, with this fingerprint."""
        number, _, _, _, _, text, fields, *_ = incident
        is_blank = fields is None and redacted_kind(text) is not None
        return is_blank and self._incidents.get(number) == fingerprint.hex()
