"""Search cases, incidents and notes, by meaning if there is a model and by words if not."""

import logging
import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from time import monotonic
from typing import TYPE_CHECKING

from sqlalchemy import Connection, select

from agent.encoding.embeddings import Embedder, ModelUnavailableError
from agent.errors import SituateError
from agent.progress import Progress, no_progress
from agent.search.index import Mask, SearchIndex
from agent.search.query import HIT_TYPES, HitType, Method, Query, Results, Searchable
from agent.search.words import WordIndex, WordMatcher
from agent.values import Fields
from store.db.database import Store
from store.db.head import Head
from store.db.packing import from_json
from store.db.schema import decisions, incidents, ledger
from store.journal.withdrawn import COUNTS
from store.ledger.cases import STANDING
from store.ledger.erasures import latest_erasure
from store.ledger.notes import telling_notes
from store.models.embeddings import StoredEmbeddings

if TYPE_CHECKING:  # Its compiled scan is slow to import.
    from agent.search.meaning import MeaningMatcher

RETRY_SECONDS = 300  # How long a service searches by words before it tries for the model again.
EMBEDDED_AT_ONCE = 300  # This many new wordings take about a second.
NEWEST_DECISIONS = 50_000  # The incidents of at least this many decisions are searched.

_COLUMNS = [ledger.c[name] for name in ("id", "time", "asset", "mode", "label", "text", "details")]


class Searcher:
    """Holds what it searches in memory, and catches up with the store before each search."""

    _meaning: "MeaningMatcher | None"

    def __init__(self, store: Store, load: Callable[[], Embedder], floor: float) -> None:
        self.store, self._load, self._floor = store, load, floor
        self._lock = threading.Lock()
        self._why_no_model, self._retry_at = "", 0.0
        self._erasure = -1, 0
        self._indexer: threading.Thread | None = None
        self._start_afresh()

    def search(
        self, query: Query, progress: Progress = no_progress, *, wait: bool = True
    ) -> Results:
        """A search by meaning first embeds and stores any text that is new.

        Without `wait`, much of that is done in the background, and words are matched meanwhile.
        """
        with self._lock:
            self._catch_up(query.types)
            results = self._search(query, progress, wait)
            if self._passed_over and "incident" in query.types:
                newest = self._read["incident"] - self._passed_over
                return _noted(
                    results, f"Only the incidents of the newest {newest:,} decisions were searched."
                )
            return results

    def _search(self, query: Query, progress: Progress, wait: bool) -> Results:
        asked: Method = "words" if query.by_words else "meaning"
        if not self._index.of_types(query.types).any():
            wanted = " or ".join(f"{type}s" for type in HIT_TYPES if type in query.types)
            return Results(asked, (), f"There are no {wanted} to search.")
        passing = self._index.passing(query)
        if not passing.any():
            return Results(asked, (), "Nothing passes the filters.")
        if query.by_words:
            return self._by_words(query, passing)
        if not wait and self._is_indexing():
            why = "Searched by words, while the store is being indexed by meaning."
            return _noted(self._by_words(query, passing), why)
        self._meaning = self._meaning or self.matcher(self._words)
        if self._meaning:
            self._meaning.catch_up(self._index.wordings, progress)
            return self._by_meaning(query, passing, self._meaning)
        why = f"Searched by words, not by meaning: {self._why_no_model}."
        return _noted(self._by_words(query, passing), why)

    def _is_indexing(self) -> bool:
        behind = len(self._index.wordings) - (self._meaning.held if self._meaning else 0)
        if behind <= EMBEDDED_AT_ONCE or monotonic() < self._retry_at:
            return False
        if not (self._indexer and self._indexer.is_alive()):
            own = self._words, list(self._index.wordings)
            self._indexer = threading.Thread(target=self._index_aside, args=own, daemon=True)
            self._indexer.start()
        return True

    def _index_aside(self, words: WordIndex, wordings: list[str]) -> None:
        try:
            if matcher := self.matcher(words):
                matcher.catch_up(wordings)
        except SituateError as error:  # The next search tries again.
            logging.getLogger("situate").warning("The store could not be indexed: %s", error)
            return
        with self._lock:
            if words is self._words:  # Otherwise a redaction has outdated it.
                self._meaning = matcher

    def _by_meaning(self, query: Query, passing: Mask, matcher: "MeaningMatcher") -> Results:
        if (found := self._index.rank(query, passing, matcher)).hits:
            best = max(found.hits, key=lambda hit: hit.score)
            wanted = [fact.contribution for fact in best.facts if fact.contribution > 0]
            loose = min(wanted) < matcher.close_cosine
            return replace(found, note="These are only loosely related." if loose else None)
        # A long text's embedding can lose a rare word, so look for the words themselves.
        literal = self._by_words(query, passing, every_word=True)
        if literal.hits:
            return replace(literal, note="Nothing is close in meaning, but these have the words.")
        return Results("meaning", (), literal.note)

    def _by_words(self, query: Query, passing: Mask, every_word: bool = False) -> Results:
        found = self._index.rank(query, passing, WordMatcher(self._words, every_word))
        return found if found.hits else replace(found, note="Nothing relevant was found.")

    def matcher(self, words: WordIndex) -> "MeaningMatcher | None":
        """Return a new matcher for some wordings, or None while there is no model."""
        if monotonic() < self._retry_at:
            return None
        try:
            embedder = self._load()
        except ModelUnavailableError as error:
            self._why_no_model, self._retry_at = str(error), monotonic() + RETRY_SECONDS
            return None
        from agent.search.meaning import MeaningMatcher

        stored = StoredEmbeddings(self.store, embedder.spec, lambda _: embedder)
        return MeaningMatcher(embedder, stored, words, self._floor)

    def _start_afresh(self) -> None:
        self._index = SearchIndex()
        self._words = WordIndex(self._index.wordings)
        self._meaning = None
        self._read: dict[HitType, int] = dict.fromkeys(HIT_TYPES, 0)  # How far each has been read.
        self._passed_over = 0  # How many of the oldest decisions have been left out.

    def _catch_up(self, types: Collection[HitType]) -> None:
        with self.store.read() as connection:
            head = Head.load(connection)
            if (erasure := (latest_erasure(connection), head.recounts)) != self._erasure:
                self._start_afresh()
                self._erasure = erasure
            if "incident" in types and head.decisions - self._passed_over > 2 * NEWEST_DECISIONS:
                self._start_afresh()  # The index only grows, and a service may run for years.
                self._passed_over = self._read["incident"] = head.decisions - NEWEST_DECISIONS
            for type in types:
                start, end = self._read[type], head.decisions if type == "incident" else head.size
                if start == end:
                    continue
                for id in _replaced_cases(connection, start) if type == "case" else ():
                    self._index.remove(id)
                for one in _READERS[type](connection, start):
                    self._index.add(one)
                self._read[type] = end


def _noted(results: Results, note: str) -> Results:
    return replace(results, note=f"{results.note or ''} {note}".strip())


def _replaced_cases(connection: Connection, start: int) -> Iterable[str]:
    """A case keeps its id when it is superseded, and a retraction bears that id too."""
    replacing = ledger.c.entry >= start, ledger.c.replaces.is_not(None)
    return connection.scalars(select(ledger.c.id).where(*replacing))


def _cases(connection: Connection, start: int) -> Iterator[Searchable]:
    query = select(*_COLUMNS).where(ledger.c.entry >= start, STANDING).order_by(ledger.c.entry)
    for id, time, asset, mode, label, text, details in connection.execute(query):
        given = from_json(details)
        yield Searchable(
            id, time, asset, mode, label, text, given.get("fields", {}), by=given.get("by")
        )


def _incidents(connection: Connection, after: int) -> Iterator[Searchable]:
    """An incident has the mode and label of its latest decision."""
    i, d = incidents.c, decisions.c
    query = select(
        i.id, i.time, i.asset, d.mode, d.label, i.text, i.fields, i.kind, i.key, d.priority
    )
    query = query.join_from(decisions, incidents, i.number == d.incident).where(
        d.number > after, COUNTS
    )
    for id, time, asset, mode, label, text, fields, kind, key, priority in connection.execute(
        query.order_by(d.number)
    ):
        own = (id, time, asset, mode, label or "", text, from_json(fields))
        yield Searchable(*own, "incident", kind, key=key, priority=priority)


def _notes(connection: Connection, start: int) -> Iterator[Searchable]:
    for note in telling_notes(connection, start):
        about: Fields = {"about": note.about} if note.about else {}
        own = (note.id, note.time, note.asset or "", "", "", note.text)
        yield Searchable(*own, about, "note", note.kind, note.by, note.key)


_READERS = {"case": _cases, "incident": _incidents, "note": _notes}
