"""Diagnoses are ledger entries. Each has its upset's traces, and so outlives a pruning."""

import threading
from collections.abc import Iterator, Sequence
from datetime import datetime

from sqlalchemy import Connection, select

from agent.canonical import digest
from agent.events import Retraction
from agent.model.prototypes import CacheObserver
from agent.redaction import REDACTED
from agent.upsets.recognising import Recogniser, RecordedDiagnosis
from agent.values import as_time
from store.db.packing import as_json, from_json
from store.db.schema import ledger, stamp
from store.episodes.upsets import StoredUpset, read_traces
from store.ledger.changes import signature
from store.ledger.entries import ENTRY_COLUMNS, Entry

_l = ledger.c
DIAGNOSIS_ENTRIES = ("diagnosis", "retract_diagnosis")
_ALL = select(_l.entry, *ENTRY_COLUMNS).where(_l.kind.in_(DIAGNOSIS_ENTRIES)).order_by(_l.entry)
_LATEST = [
    select(_l.fingerprint)
    .where(_l.kind == kind)
    .order_by(_l.entry.desc())
    .limit(1)
    .scalar_subquery()
    for kind in (*DIAGNOSIS_ENTRIES, "redaction")
]
_VERSION = select(*_LATEST)


def diagnosis_entry(one: RecordedDiagnosis, replaces: list[str]) -> Entry:
    """All words are in `text` and `details`, which can be redacted."""
    traces = [trace[:] for trace in one.traces]
    body = {"upset": one.upset, "since": stamp(one.since), "traces": traces, "replaces": replaces}
    details = {name: getattr(one, name) for name in ("by", "note", "said") if getattr(one, name)}
    return Entry(
        *("diagnosis", one.id, one.time, one.unit, one.mode),
        body=as_json(body),
        text=one.name,
        details=as_json(details),
    )


def retraction_entry(retraction: Retraction) -> Entry:
    id = str(retraction.diagnosis)
    return Entry("retract_diagnosis", id, retraction.time, details=signature(retraction))


def recorded_diagnoses(
    connection: Connection, as_of: datetime | None = None
) -> Iterator[tuple[RecordedDiagnosis, bool]]:
    """Yield each, oldest first, with whether it stands or, with `as_of`, whether it then stood."""
    found, gone = [], set[str]()
    for place, *columns in connection.execute(_ALL).all():
        entry = Entry(*columns)
        if as_of and entry.time and entry.time > as_of:
            continue
        if entry.kind == "retract_diagnosis":
            gone.add(entry.id)
            continue
        body = from_json(entry.body)
        gone.update(body["replaces"])
        own = (body["upset"], str(entry.text), as_time(entry.time), as_time(body["since"]))
        about = (entry.asset or "", str(entry.mode), tuple(read_traces(body["traces"])))
        found.append(RecordedDiagnosis(place, entry.id, *own, *about, **from_json(entry.details)))
    yield from ((one, one.id not in gone and one.name != REDACTED) for one in found)


def diagnoses_of(upset: StoredUpset, among: Sequence[RecordedDiagnosis]) -> list[RecordedDiagnosis]:
    """Return its diagnoses, the latest last. Two upsets that merged may have had one each."""
    own = (one for one in among if upset.contains(one.unit, one.since))
    return sorted(own, key=lambda one: (one.time, one.entry))


def diagnosis_state(own: Sequence[RecordedDiagnosis]) -> str:
    return digest([one.id for one in own])[:16]


def recogniser_as_of(
    connection: Connection, as_of: datetime | None, observer: CacheObserver | None = None
) -> Recogniser:
    standing = [one for one, stands in recorded_diagnoses(connection, as_of) if stands]
    return Recogniser(standing, observer)


class Diagnoses:
    """Keeps the fit of the standing diagnoses until they change. Any thread may use it."""

    def __init__(self, observer: CacheObserver | None = None) -> None:
        self._observer, self._lock = observer, threading.Lock()
        self._held: tuple[object, Recogniser] | None = None

    def recogniser(self, connection: Connection) -> Recogniser:
        version = connection.execute(_VERSION).one()[:]
        with self._lock:
            if self._held is None or self._held[0] != version:
                self._held = version, recogniser_as_of(connection, None, self._observer)
            return self._held[1]
