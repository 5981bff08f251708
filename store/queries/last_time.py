"""What a message adds to an alarm: its reading, its guidance and what was done last time."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from agent.coverage import reading_in
from agent.episodes.episode import Episode
from agent.messages.writing import Advice, LastTime, Recall
from store.db.database import Store
from store.episodes.reading import guidance_for
from store.journal.decisions import revisions_of
from store.ledger.notes import StoredNote, telling_notes

if TYPE_CHECKING:
    from store.queries.similar_notes import SimilarNotes


def suggesting(store: Store, notes: "SimilarNotes") -> Recall:
    """Recall each kind's last note, or that of a similar alarm if it can be found at once."""

    def recall(episodes: Sequence[Episode], _: datetime) -> dict[str, Advice]:
        with store.read() as connection:
            guidance = guidance_for(connection, {one.kind for one in episodes})
            stored = revisions_of(connection, {one.incident for one in episodes}).values()
        values = {own[0].decision.kind: reading_in(own[0].incident.fields) for own in stored}
        readings = {kind: " ".join(pair).strip() for kind, pair in values.items() if pair[0]}
        last = {
            kind: LastTime(note.text, note.time, note.by, (note.about or "") if similar else None)
            for kind, (note, similar) in notes.suggested_notes(episodes, wait=False).items()
        }
        return {
            kind: Advice(guidance.get(kind), last.get(kind), readings.get(kind, ""))
            for kind in {*guidance, *last, *readings}
        }

    return recall


def looking_back(connections: Sequence[Connection]) -> Recall:
    """Recall each kind's own last note as it stood at the time, for a replay of history."""
    notes: defaultdict[str | None, list[StoredNote]] = defaultdict(list)
    written = (note for connection in connections for note in telling_notes(connection, 0))
    for note in sorted(written, key=lambda note: note.time):
        notes[note.kind].append(note)

    def recall(episodes: Sequence[Episode], now: datetime) -> dict[str, Advice]:
        kinds, found = {one.kind for one in episodes}, {}
        guidance = {k: v for one in connections for k, v in guidance_for(one, kinds).items()}
        for kind in kinds:
            past = [LastTime(n.text, n.time, n.by) for n in notes.get(kind, ()) if n.time < now]
            found[kind] = Advice(guidance.get(kind), past[-1] if past else None)
        return found

    return recall
