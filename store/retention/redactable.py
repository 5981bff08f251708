"""What a redaction changes: what was named, and the other sealed rows that copied its words."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, select

from agent.encoding.embeddings import NUMBER, UNRELATED, wordings
from agent.errors import SituateError
from agent.modes.signals import BY_RULE
from agent.redaction import REDACTED, redacted_kind
from agent.reports import PlainReport
from store.audit.auditor import NotFound
from store.db.head import Head
from store.db.packing import as_json, from_json
from store.db.schema import decisions, incidents, ledger, notes
from store.db.sql import among
from store.intake import signals
from store.journal.decisions import StoredDecision, revisions_of
from store.journal.kinds import SHOWN_CHARACTERS
from store.ledger.entries import ENTRY_COLUMNS, Entry
from store.ledger.erasures import REDACTABLE
from store.retention.phrases import Phrases, strings_in

Type = Literal["case", "incident", "note", "diagnosis"]

_d, _i, _l = decisions.c, incidents.c, ledger.c
_STREAMED = {"yield_per": 2000}
_REPORT = ("text", "fields")
_ALL = (*_REPORT, "about", "by", "reason", "note", "said")


@dataclass
class Named:
    """The ids of what is to lose its report, and the parts of single entries that are to go."""

    incidents: set[str] = field(default_factory=set)
    cases: set[str] = field(default_factory=set)
    parts: dict[int, set[str]] = field(default_factory=dict)
    signals: set[str] = field(default_factory=set)  # These are to lose their latest values.


@dataclass(frozen=True)
class Redactable:
    incidents: dict[int, StoredDecision]
    entries: dict[int, tuple[Entry, Entry]]  # Each as it is, and as it is to be.
    signals: set[str]

    def ids(self) -> dict[str, list[str]]:
        found = {"incident": {one.incident.id for one in self.incidents.values()}}
        found["signal"] = self.signals
        for entry, _ in self.entries.values():
            found.setdefault(entry.kind.removeprefix("retract_"), set()).add(entry.id)
        return {type: sorted(ids) for type, ids in found.items() if ids}

    def wordless_cases(self) -> list[int]:
        changes = self.entries.items()
        return sorted(at for at, (a, b) in changes if a.kind == "case" and a.text != b.text)

    def reports(self) -> Iterator[PlainReport]:
        """Yield what is erased, as texts with fields. A text that stays is given as empty."""
        for stored in self.incidents.values():
            yield PlainReport(stored.incident.text, stored.incident.fields)
        for old, new in self.entries.values():
            kept = from_json(new.details)
            gone = {name: v for name, v in from_json(old.details).items() if v != kept.get(name)}
            yield PlainReport(str(old.text) if old.text != new.text else "", gone.pop("fields", {}))
            yield PlainReport(gone.pop("about", ""), gone)

    def texts(self) -> set[str]:
        return {report.text for report in self.reports() if report.text}

    def values(self) -> set[str]:
        return {value for report in self.reports() for value in strings_in(report.fields)}

    def wordings(self) -> set[str]:
        """Return the texts whose embeddings go, unless another report has them too."""
        found = {one for one in wordings(list(self.reports())) if not NUMBER.fullmatch(one)}
        return found - {"", *UNRELATED}


def named_by_id(connection: Connection, id: str, type: Type | None) -> Named:
    """An answer has its incident's id. Two other things with one id have to be told apart."""
    found: dict[str, Named] = {}
    if revisions_of(connection, [id]):
        found["incident"] = Named(incidents={id})
    entries = _entries(connection, _l.id == id)
    for place, entry in entries.items():
        if entry.kind in ("case", "retract_case", "note", "diagnosis"):
            own = found.setdefault(entry.kind.removeprefix("retract_"), Named())
            own.cases |= {id} if entry.kind == "case" else set()
            own.parts[place] = set(_ALL)
    if type is None and id in _answered(entries.values()):
        found.pop("incident", None)  # The case takes its incident with it.
    chosen = [named for own, named in found.items() if type in (None, own)]
    if not chosen:
        raise NotFound(f"there is no {type or 'case, incident or note'} {id!r}")
    if len(chosen) > 1:
        raise SituateError(
            f"{id!r} is the id of more than one thing ({', '.join(found)}); add --type"
        )
    return chosen[0]


def named_by_words(connection: Connection, words: Phrases) -> Named:
    """Name all that has these words. A case that has them only as its author's name stays."""
    named = Named()
    query = select(_i.id, _i.text, _i.fields)
    for id, text, fields in connection.execute(query, execution_options=_STREAMED):
        if words.found_in(text) or words.found_in(fields):
            named.incidents.add(id)
    parts = select(_l.entry, _l.kind, _l.id, _l.text, _l.details).where(_l.kind.in_(REDACTABLE))
    for place, kind, id, text, details in connection.execute(parts, execution_options=_STREAMED):
        if words.found_in(text) or words.found_in(details):
            given = from_json(details) | {"text": text}
            found = {name for name, value in given.items() if words.found_in(as_json(value))}
            if kind in ("mode", "amend"):
                # A rule's reason quotes the signal's value. The author affects what rules do next.
                found &= {"reason"} if given.get("by") == BY_RULE else set()
            named.parts[place] = found
            if kind == "case" and not found.isdisjoint(_REPORT):
                named.cases.add(id)
    named.signals = {one.signal for one in signals.watches(connection) if words.found_in(one.value)}
    return named


def find_redactable(connection: Connection, named: Named) -> Redactable:
    """An answer copies its incident's report, and a note copies the text of its alarm."""
    ids = named.incidents | _answered(_entries(connection, among(_l.id, named.cases)).values())
    stored = [own[0] for own in revisions_of(connection, ids).values()]
    made = select(_d.number).where(among(_d.incident, [one.number for one in stored]))
    answers = _entries(connection, among(_l.decision, connection.scalars(made))).values()
    cases = _entries(connection, among(_l.id, named.cases | {one.id for one in answers}))
    parts = {place: set(own) for place, own in named.parts.items()}
    for place, entry in cases.items():
        if entry.kind == "case":
            parts.setdefault(place, set()).update(_REPORT)
    for place in _quoting_notes(connection, stored):
        parts.setdefault(place, set()).add("about")
    entries = _entries(connection, among(_l.entry, parts))
    changes = {place: (entry, _without(entry, parts[place])) for place, entry in entries.items()}
    return Redactable(
        {one.number: one for one in stored if not redacted_kind(one.incident.text)},
        {place: (old, new) for place, (old, new) in changes.items() if old != new},
        named.signals,
    )


class Sharing:
    """Which of a redaction's words other incidents, cases and notes have too, and so must keep."""

    def __init__(self, found: Redactable, texts: Collection[str]) -> None:
        """Only `texts` are looked for within other texts, because that is the slow part."""
        self._found = found
        self._unshared = {text: Phrases([text]) for text in texts}
        self._kinds = {one.decision.kind for one in found.incidents.values()}
        self._incidents_read = self._entries_read = 0
        self.own_wordings = found.wordings()
        self.examples: dict[str, str] = {}
        """A text that stays, for each of the incidents' kinds that has one."""

    @property
    def own_texts(self) -> list[str]:
        return list(self._unshared)

    def catch_up(self, connection: Connection) -> None:
        """The first call reads all the store. The next, under the lock, reads only what is new."""
        query = select(_i.number, _i.kind, _i.text, _i.fields)
        query = query.where(_i.number > self._incidents_read)
        for number, kind, text, fields in connection.execute(query, execution_options=_STREAMED):
            if number not in self._found.incidents:
                self._stays(text, from_json(fields))
                if kind in self._kinds and not redacted_kind(text):
                    self.examples[kind] = text
        entries = select(_l.entry, _l.text, _l.details)
        entries = entries.where(_l.entry >= self._entries_read, _l.text.is_not(None))
        for place, text, details in connection.execute(entries, execution_options=_STREAMED):
            _, new = self._found.entries.get(place, (None, None))
            given = from_json(new.details if new else details)
            self._stays(new.text if new else text, given.get("fields", {}))
        head = Head.load(connection)
        self._incidents_read, self._entries_read = head.incidents, head.size

    def _stays(self, text: Any, fields: Any) -> None:
        self.own_wordings.difference_update(
            wordings([PlainReport(text, fields)]) if fields else [text]
        )
        for shared in [own for own, phrase in self._unshared.items() if phrase.found_in(text)]:
            del self._unshared[shared]


def _entries(connection: Connection, condition: ColumnElement[bool]) -> dict[int, Entry]:
    rows = connection.execute(select(_l.entry, *ENTRY_COLUMNS).where(condition))
    return {place: Entry(*columns) for place, *columns in rows}


def _answered(entries: Iterable[Entry]) -> set[str]:
    return {from_json(one.body)["incident"] for one in entries if one.decision is not None}


def _quoting_notes(connection: Connection, stored: list[StoredDecision]) -> Iterator[int]:
    """A note on a kind quotes the text that the kind was listed with, which may be cut short."""
    texts = {one.incident.text for one in stored if not redacted_kind(one.incident.text)}
    texts |= {text[:SHOWN_CHARACTERS] for text in texts}
    ids = {None, *(one.incident.id for one in stored)}
    listed = select(notes.c.entry).where(among(notes.c.kind, {one.decision.kind for one in stored}))
    for place, note in _entries(connection, _l.entry.in_(listed)).items():
        about, incident = from_json(note.details).get("about"), from_json(note.body).get("incident")
        if about in texts and incident in ids:
            yield place


def _without(entry: Entry, parts: Collection[str]) -> Entry:
    details = from_json(entry.details)
    if not details.keys().isdisjoint(parts):
        kept = {name: value for name, value in details.items() if name not in parts}
        entry = entry._replace(details=as_json(kept))
    return entry._replace(text=REDACTED) if "text" in parts and entry.text else entry
