"""Erase words from the store, in one transaction, and record that it was done."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256

from sqlalchemy import Connection, delete, select, update

from agent.errors import SituateError
from agent.redaction import erased_value, stand_in
from store.audit.checks.journal import row_problems
from store.audit.checks.part import place_problems
from store.audit.checks.untrusted_rows import stored_rows
from store.db.database import Store
from store.db.head import Head
from store.db.packing import from_json
from store.db.schema import blocks, embeddings, episodes, incidents, kinds, ledger
from store.db.sql import among
from store.db.triggers import unguarded
from store.intake import forgotten, names, signals
from store.journal.kinds import SHOWN_CHARACTERS
from store.journal.seals import row_fingerprint
from store.ledger.cases import histories
from store.ledger.entries import Entry, append_entries, entry_fingerprint, stored_row
from store.ledger.erasures import ErasedEntry, Redaction, Redactions
from store.models import blocks as stored_blocks
from store.retention.copies import Remainder, Sweep, erase_copies, remainders
from store.retention.phrases import Phrases
from store.retention.redactable import (
    Named,
    Redactable,
    Sharing,
    Type,
    find_redactable,
    named_by_id,
    named_by_words,
)

_SHORTEST = 3


@dataclass(frozen=True)
class Request:
    """Either an `id`, or the words that all that is to be redacted is `containing`."""

    id: str | None = None
    type: Type | None = None
    containing: str | None = None
    by: str | None = None
    reason: str | None = None

    def named(self, connection: Connection) -> Named:
        if self.containing is None:
            return named_by_id(connection, str(self.id), self.type)
        if len(self.containing.strip()) < _SHORTEST and self.containing.isascii():
            raise SituateError(f"--containing needs at least {_SHORTEST} characters")
        return named_by_words(connection, Phrases([self.containing]))

    def phrases(self, found: Redactable) -> set[str]:
        return found.texts() if self.containing is None else {self.containing}


@dataclass(frozen=True)
class Redacted:
    ids: dict[str, list[str]]  # By type.
    retracted: list[str]  # The cases that stood, and have left the model.
    entry: int | None  # The place of the record, unless nothing was changed.
    remaining: list[Remainder]


def preview(store: Store, request: Request) -> Redacted:
    with store.read() as connection:
        found = find_redactable(connection, request.named(connection))
        return Redacted(found.ids(), sorted(_standing(connection, found)), None, [])


def redact(store: Store, request: Request) -> Redacted:
    """The old bytes stay in the database's files until those are scrubbed."""
    while True:
        # The slow reading is done before the lock is taken.
        with store.read() as connection:
            found = find_redactable(connection, named := request.named(connection))
            phrases = request.phrases(found)
            if Phrases(phrases).found_in(request.reason):
                raise SituateError("the reason is kept for ever, so it must not hold the words")
            sharing = Sharing(found, () if request.containing else phrases)
            sharing.catch_up(connection)
        with store.write() as connection:
            if find_redactable(connection, named) != found:
                continue  # An answer or a note has copied the words meanwhile.
            sharing.catch_up(connection)
            retracted, entry = _redact(connection, request, found, sharing)
        with store.read() as connection:
            remaining = remainders(connection, Phrases(phrases))
        return Redacted(found.ids(), retracted, entry, remaining)


def _redact(
    connection: Connection, request: Request, found: Redactable, sharing: Sharing
) -> tuple[list[str], int | None]:
    _require_intact(connection, found)
    head, standing = Head.load(connection), _standing(connection, found)
    forgotten.forget(connection, _marks(found))
    with unguarded(connection, ledger, incidents, embeddings):
        erased = {at: _erase_entry(connection, at, *pair) for at, pair in found.entries.items()}
        blanked = {number: _erase_incident(connection, found, number) for number in found.incidents}
        for wording in sharing.own_wordings:
            own = embeddings.c.digest == sha256(wording.encode()).digest()
            connection.execute(delete(embeddings).where(own))
    spans = {place // stored_blocks.SPAN for place in found.wordless_cases()}
    connection.execute(delete(blocks).where(among(blocks.c.number, spans)))
    _reword_kinds(connection, found, sharing)
    sweep = _sweep(request, found, sharing)
    _erase_values(connection, found, sweep.erased)
    if not (erase_copies(connection, sweep) or erased or blanked or found.signals):
        return [], None
    now = datetime.now(UTC)
    retractions = [Entry("retract_case", id, now, replaces=at) for id, at in standing.items()]
    record = Redaction(
        entry=head.size + len(retractions),
        time=now,
        by=request.by,
        reason=request.reason,
        named=found.ids(),
        entries=erased,
        incidents=blanked,
        cases=found.wordless_cases(),
    )
    append_entries(connection, head, [*retractions, record.as_entry("redaction")])
    head.save(connection)
    cases = [found.entries[place][0] for place in standing.values()]
    names.forget_unused(connection, "label", {str(case.label) for case in cases})
    names.forget_unused(connection, "mode", {str(case.mode) for case in cases})
    return sorted(standing), record.entry


def _require_intact(connection: Connection, found: Redactable) -> None:
    """The record vouches for a row as it is left, so it would cover up an earlier edit."""
    problems, redactions = list(place_problems(connection, found.entries)), Redactions(connection)
    for row in stored_rows(connection, incidents, among(incidents.c.number, found.incidents)):
        problems += row_problems(connection, redactions, incidents, row)
    if problems:
        raise SituateError(f"nothing was redacted: {problems[0]}; run `situate verify`")


def _standing(connection: Connection, found: Redactable) -> dict[str, int]:
    """Return the place of each case that stands, and is to lose its words."""
    ids = {found.entries[place][0].id for place in found.wordless_cases()}
    known = histories(connection, ids).items()
    return {id: own.place for id, own in known if not own.retraction and own.place in found.entries}


def _marks(found: Redactable) -> Iterator[str]:
    for stored in found.incidents.values():
        yield forgotten.incident_mark(stored.incident, renamed=stored.conflict)
    for entry, _ in found.entries.values():
        details, text = from_json(entry.details), str(entry.text)
        if entry.kind == "case":
            yield forgotten.case_mark(entry.id, text, details.get("fields", {}), details.get("by"))
        elif entry.kind == "note":
            yield forgotten.note_mark(entry.id, text, details.get("by"))


def _erase_entry(connection: Connection, place: int, old: Entry, new: Entry) -> ErasedEntry:
    own = update(ledger).where(ledger.c.entry == place)
    connection.execute(own.values(text=new.text, details=new.details))
    changed = (name for name in ("text", "details") if getattr(old, name) != getattr(new, name))
    was = {name: sha256(getattr(old, name).encode()).hexdigest() for name in changed}
    return ErasedEntry(was=was, now=entry_fingerprint(stored_row(place, new)).hex())


def _erase_incident(connection: Connection, found: Redactable, number: int) -> str:
    own, decision = incidents.c.number == number, found.incidents[number].decision
    blank = update(incidents).where(own).values(text=stand_in(decision.kind), fields=None)
    connection.execute(blank)
    [row] = stored_rows(connection, incidents, own)
    return row_fingerprint(incidents, row[:-1]).hex()


def _erase_values(connection: Connection, found: Redactable, words: Phrases) -> None:
    """A signal may have had a new value since it was named, and that one stays."""
    watches = signals.watches(connection, found.signals)
    for watch in watches:
        if watch.value and words.found_in(watch.value):
            watch.value = erased_value(watch.value)
    signals.save(connection, watches)


def _reword_kinds(connection: Connection, found: Redactable, sharing: Sharing) -> None:
    """A kind and an episode each show the text of one incident."""
    erased = [one.decision for one in found.incidents.values()]
    shown = {(one.kind, one.text[:SHOWN_CHARACTERS]) for one in erased}
    for kind, text in shown:
        other = sharing.examples.get(kind, stand_in(kind))[:SHOWN_CHARACTERS]
        own = update(kinds).where(kinds.c.kind == kind, kinds.c.text == text)
        connection.execute(own.values(text=other))
    ids, e = [one.incident for one in erased], episodes.c
    query = select(e.number, e.kind).where(among(e.kind, {kind for kind, _ in shown}))
    for number, kind in connection.execute(query.where(among(e.incident, ids))).all():
        connection.execute(update(episodes).where(e.number == number).values(text=stand_in(kind)))


def _sweep(request: Request, found: Redactable, sharing: Sharing) -> Sweep:
    if request.containing:
        words = Phrases([request.containing])
        return Sweep(words, Phrases(()), Phrases(()), words)
    ids = Phrases(id for own in found.ids().values() for id in own)
    everything = Phrases(found.texts() | found.values())
    return Sweep(Phrases(sharing.own_texts), Phrases(found.texts()), ids, everything)
