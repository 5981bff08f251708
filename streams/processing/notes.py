"""Record notes, both those that are events and those that other events carry."""

from collections.abc import Iterable, Sequence

from agent.events import Acknowledgement, Clear, Label, WorkNote
from agent.kinds import kind_of
from store.episodes.tracking import raised_under
from store.intake.waiting import keep_waiting, take_waiting
from store.journal.decisions import revisions_of
from store.journal.kinds import examples_of
from store.ledger.notes import BY_HAND, StoredNote, list_notes, note_entry, recorded_notes
from streams.processing.batch import Batch
from streams.processing.erased import unredacted_notes
from streams.records import Record


def take_notes(batch: Batch, given: Sequence[tuple[Record, WorkNote]]) -> None:
    given = unredacted_notes(batch, given)
    recorded = recorded_notes(batch.connection, [note.id for _, note in given]) if given else {}
    said = {id: (note.text, note.by) for id, note in recorded.items()}
    new: dict[str, tuple[Record, WorkNote]] = {}
    for record, note in given:
        if note.id not in said:
            said[note.id], new[note.id] = (note.text, note.by or None), (record, note)
        elif said[note.id] != (note.text, note.by or None):
            batch.reject(record, "conflict", f"id: {note.id!r} already has other content")
    for note in _record(batch, [note for _, note in new.values()]):
        waits = f"there is no incident {note.incident!r} yet; the note waits for it"
        batch.notice(new[note.id][0], waits)


def carried_note_id(event: Acknowledgement | Clear | Label) -> str:
    return f"n-{event.digest()[:20]}"


def take_carried_notes(
    batch: Batch, given: Iterable[tuple[Record, Acknowledgement | Clear | Label]]
) -> None:
    """Record the notes on these events. A clear that says who made it always leaves one."""
    notes = []
    for record, event in given:
        by_hand = BY_HAND if isinstance(event, Clear) and event.by else None
        if not (text := (event.note or "").strip() or by_hand):
            continue
        kind = event.kind if isinstance(event, Acknowledgement) else None
        incident, asset = event.incident, None
        if isinstance(event, Clear) and incident is None:
            incident = raised_under(batch.connection, str(event.key), event.asset, event.time)
            asset = None if incident else event.asset
        note = WorkNote.model_construct(
            id=carried_note_id(event),
            time=event.time or batch.now,
            text=text,
            kind=kind,
            incident=incident,
            asset=asset,
            by=event.by,
        )
        notes.append((record, note))
    take_notes(batch, notes)


def take_waiting_notes(batch: Batch, ids: Sequence[str]) -> None:
    """Record the notes that were waiting for these incidents, which have just been decided."""
    waiting = take_waiting(batch.connection, "noted", ids, WorkNote)
    _record(batch, list({note.id: note for note in waiting}.values()))


def _record(batch: Batch, notes: Sequence[WorkNote]) -> list[WorkNote]:
    """Record the notes, and return those that must wait for their incidents."""
    if not notes:
        return []
    incidents = revisions_of(batch.connection, {note.incident for note in notes if note.incident})
    examples = examples_of(batch.connection, {note.kind for note in notes if note.kind})
    stored, early = [], []
    for note in notes:
        kind, asset, about = note.kind, note.asset, note.about
        if note.incident in incidents:
            decision = incidents[note.incident][0].decision
            kind, asset, about = decision.kind, decision.asset, about or decision.text
        elif note.incident:
            early.append(note)
            continue
        elif kind in examples:
            asset, about = examples[kind][0], about or examples[kind][1]
        elif asset and about:
            kind = kind_of(asset, None, about)
        own = (asset, kind, note.incident, about, note.by, note.guidance)
        stored.append(StoredNote(note.id, note.time, note.text, *own))
    list_notes(batch.connection, stored, batch.head.size)
    batch.append([note_entry(note) for note in stored])
    keep_waiting(batch.connection, "noted", [(str(note.incident), note) for note in early])
    return early
