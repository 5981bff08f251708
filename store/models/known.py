"""The timeline and the rulebook, kept up with the ledger even when a failover has cut it short."""

import logging
from typing import NamedTuple

from agent.modes.timeline import Timeline
from agent.rulings.rulebook import Rulebook
from store.db.database import Connection, Store
from store.db.head import Head
from store.journal.seals import has_seal
from store.ledger.changes import timeline_events
from store.ledger.entries import begins_with
from store.ledger.erasures import redactions_from
from store.ledger.rulings import advanced

log = logging.getLogger(__name__)


class Known(NamedTuple):
    """What the ledger's first `size` entries say, besides the model."""

    size: int
    root: str
    timeline: Timeline
    rulebook: Rulebook


class LedgerReader:
    """What is known is replaced whole, so any thread may use this without a lock."""

    def __init__(self, store: Store, default_mode: str) -> None:
        self._store = store
        self.known = self._nothing = Known(0, "", Timeline(default_mode), Rulebook())
        self._earlier = (0, self._nothing.timeline)
        self._last_seal = (0, b"")
        self.rewinds = 0
        """How often the store has turned out to have lost ledger entries or journal rows."""

    def catch_up(self, connection: Connection, head: Head) -> Known:
        known, seal = self.known, self._last_seal
        # This transaction may only be older than what is known, so ask again outside it.
        if not _holds(connection, head, known, seal) and self._has_lost(known, seal):
            log.warning("the store has lost its latest commits, as in a failover; reading it anew")
            known = self.known = self._nothing
            self._earlier, self._last_seal = (0, known.timeline), (0, b"")
            self.rewinds += 1
        self._last_seal = max(self._last_seal, (head.seals, head.seal))
        seen, _, timeline, rulebook = known
        if head.size > seen:
            start = seen
            if seen and redactions_from(connection, seen):  # It may have erased someone's words.
                start, timeline = self._earlier = (0, self._nothing.timeline)
                rulebook = self._nothing.rulebook
            if events := timeline_events(connection, start, head.size):
                timeline = timeline.after(events)
            rulebook = advanced(connection, rulebook, start, head.size)
            known = self.known = Known(head.size, head.root, timeline, rulebook)
        return known

    def note_commit(self, head: Head, timeline: Timeline, rulebook: Rulebook) -> None:
        self.known = Known(head.size, head.root, timeline, rulebook)
        self._last_seal = (head.seals, head.seal)

    def timeline_at(self, connection: Connection, size: int) -> Timeline:
        """Return the timeline as it was when the ledger had that size."""
        known, (had, earlier) = self.known, self._earlier
        if had == size:
            return earlier
        earlier = known.timeline
        if timeline_events(connection, size, known.size):
            earlier = self._nothing.timeline.after(timeline_events(connection, 0, size))
        self._earlier = (size, earlier)
        return earlier

    def _has_lost(self, known: Known, seal: tuple[int, bytes]) -> bool:
        with self._store.read_anew() as connection:
            return not _holds(connection, Head.load(connection), known, seal)


def _holds(connection: Connection, head: Head, known: Known, seal: tuple[int, bytes]) -> bool:
    has_entries = begins_with(connection, head, known.size, known.root)
    return has_entries and has_seal(connection, head, *seal)
