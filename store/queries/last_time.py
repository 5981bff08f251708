"""What a message says was done last time."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from agent.episodes.episode import Episode
from agent.messages.writing import LastTime, Recall
from store.ledger.notes import StoredNote, telling_notes

if TYPE_CHECKING:
    from store.queries.similar_notes import SimilarNotes


def suggesting(notes: "SimilarNotes") -> Recall:
    """Recall each kind's last note, or that of a similar alarm if it can be found at once."""

    def recall(episodes: Sequence[Episode], _: datetime) -> dict[str, LastTime]:
        found = notes.suggested_notes(episodes, wait=False)
        return {
            kind: LastTime(note.text, note.time, note.by, (note.about or "") if similar else None)
            for kind, (note, similar) in found.items()
        }

    return recall


def looking_back(connections: Iterable[Connection]) -> Recall:
    """Recall each kind's own last note as it stood at the time, for a replay of history."""
    notes: defaultdict[str | None, list[StoredNote]] = defaultdict(list)
    written = (note for connection in connections for note in telling_notes(connection, 0))
    for note in sorted(written, key=lambda note: note.time):
        notes[note.kind].append(note)

    def recall(episodes: Sequence[Episode], now: datetime) -> dict[str, LastTime]:
        return {  # A kind's later notes take the place of its earlier ones.
            one.kind: LastTime(note.text, note.time, note.by)
            for one in episodes
            for note in notes.get(one.kind, ())
            if note.time < now
        }

    return recall
