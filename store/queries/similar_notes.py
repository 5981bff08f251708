"""What was done last time: a kind's last note or, failing that, the note of a similar alarm."""

import logging
import threading
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from agent.plain import Flat
from agent.scopes import covering
from agent.search.index import Closeness
from agent.search.query import MAX_PHRASE_CHARACTERS, Method
from agent.search.words import WordIndex, WordMatcher
from store.episodes.reading import last_notes
from store.ledger.erasures import latest_erasure
from store.ledger.notes import StoredNote, telling_notes
from store.queries.search import Searcher

if TYPE_CHECKING:  # Its compiled scan is slow to import.
    from agent.search.meaning import MeaningMatcher

FLOORS: dict[Method, float] = {"meaning": 0.55, "words": 0.5}
"""How similar two alarms must be. Nobody asked for a suggestion, so these are above a search's."""
PATIENCE_SECONDS = 1.0
_AT_ONCE = 64
_REMEMBERED = 20_000


class Alarm(Protocol):
    """An episode or a decision."""

    @property
    def kind(self) -> str: ...
    @property
    def asset(self) -> str: ...
    @property
    def text(self) -> str: ...


class SuggestedNote(NamedTuple):
    note: Flat[StoredNote]
    similar: bool
    """True if it was written about another alarm. Show its `about` and `asset` with it then."""


class SimilarNotes:
    """Keep one and share it between threads: it remembers its answers until there is a new note.

    A first look may have to load the model and embed every note. With `wait=False` that goes on
    in the background, and until it is done a kind gets only its own notes.
    """

    def __init__(self, searcher: Searcher, floors: dict[Method, float] = FLOORS) -> None:
        self._searcher, self._floors = searcher, floors
        self._lock = threading.Lock()
        self._start_afresh(-1)

    def _start_afresh(self, erasure: int) -> None:
        self._erasure, self._next_entry = erasure, 0
        self._wordings: list[str] = []
        self._notes: dict[str, list[StoredNote]] = {}  # By the wording of their alarm.
        self._words = WordIndex(self._wordings)
        self._meaning: MeaningMatcher | None = None
        self._closest: dict[str, str | None] = {}

    def suggested_note(self, alarm: Alarm, *, wait: bool = True) -> SuggestedNote | None:
        return self.suggested_notes([alarm], wait=wait).get(alarm.kind)

    def suggested_notes(
        self, alarms: Iterable[Alarm], *, wait: bool = True
    ) -> dict[str, SuggestedNote]:
        """Return a note for each kind that has one to suggest."""
        by_kind = {alarm.kind: alarm for alarm in alarms}
        with self._searcher.store.read() as connection:
            own = last_notes(connection, by_kind)
        found = {kind: SuggestedNote(note, similar=False) for kind, note in own.items()}
        if others := [alarm for kind, alarm in by_kind.items() if kind not in own]:
            found |= self._similar(others) if wait else self._similar_if_quick(others)
        return found

    def _similar_if_quick(self, alarms: Sequence[Alarm]) -> dict[str, SuggestedNote]:
        """A suggestion is a courtesy, which must never hold up or fail the news that it is for."""
        answers = []

        def look() -> None:
            try:
                answers.append(self._similar(alarms, PATIENCE_SECONDS))
            except Exception as error:
                logging.getLogger("situate").warning("Similar notes were not found: %s", error)

        thread = threading.Thread(target=look, name="similar notes", daemon=True)
        thread.start()
        thread.join(PATIENCE_SECONDS)
        return answers[0] if answers else {}

    def _similar(self, alarms: Sequence[Alarm], timeout: float = -1) -> dict[str, SuggestedNote]:
        if not self._lock.acquire(timeout=timeout):
            return {}
        try:
            self._catch_up()
            if not self._wordings:
                return {}
            self._compare({alarm.text for alarm in alarms})
            return {
                alarm.kind: SuggestedNote(_nearest(self._notes[wording], alarm.asset), similar=True)
                for alarm in alarms
                if (wording := self._closest[alarm.text])
            }
        finally:
            self._lock.release()

    def _catch_up(self) -> None:
        with self._searcher.store.read() as connection:
            if (erasure := latest_erasure(connection)) != self._erasure:
                self._start_afresh(erasure)
            new = telling_notes(connection, self._next_entry)
        for note in new:
            # A work order may have one text, for both the fault and the cure.
            if (wording := note.about or note.text) not in self._notes:
                self._wordings.append(wording)
            self._notes.setdefault(wording, []).append(note)
            self._next_entry = note.entry + 1
        if new or len(self._closest) > _REMEMBERED:
            self._closest.clear()

    def _compare(self, texts: set[str]) -> None:
        """Remember the closest wording to each text, or None if none is close enough."""
        if self._meaning is None and (meaning := self._searcher.matcher(self._words)):
            self._meaning, self._closest = meaning, {}
        if self._meaning:
            self._meaning.catch_up(self._wordings)
        matcher = self._meaning or WordMatcher(self._words)
        new = sorted(texts - self._closest.keys())
        for start in range(0, len(new), _AT_ONCE):
            some = new[start : start + _AT_ONCE]
            phrases = some if self._meaning else map(_without_tags, some)
            found = matcher.compare([phrase[:MAX_PHRASE_CHARACTERS] for phrase in phrases])
            for text, closeness in zip(some, found, strict=True):
                self._closest[text] = self._best(closeness, self._floors[matcher.method])

    def _best(self, closeness: Closeness, floor: float) -> str | None:
        similarity = closeness.similarity * closeness.relevant
        best = int(np.argmax(similarity))
        return self._wordings[best] if similarity[best] >= floor else None


def _without_tags(text: str) -> str:
    """Tags and values are an alarm's rarest words, so by words they would outweigh its fault.

    >>> _without_tags("AHU13 supply temp 31.5 high"), _without_tags("P-1203")
    ('supply temp high', 'P-1203')
    """
    return " ".join(word for word in text.split() if not any(map(str.isdigit, word))) or text


def _nearest(notes: list[StoredNote], asset: str) -> StoredNote:
    """Of the notes on one wording, take the newest from the nearest part of the plant."""
    scopes = set(covering(asset))
    return max(
        notes, key=lambda n: (len(scopes.intersection(covering(n.asset or ""))), n.time, n.entry)
    )
