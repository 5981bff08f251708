"""Carry the outbox to one destination, in order and at least once."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Protocol

from store.db.database import Store
from store.delivery import outbox
from store.delivery.outbox import OutboxEntry
from streams.runtime.duties import Duty


class Destination(Protocol):
    """Somewhere that decisions go. Each has a cursor, a lease and a thread of its own."""

    name: str
    most_items: int = outbox.MOST_ITEMS
    """About how many decisions it takes in one delivery."""

    def deliver(self, entries: Sequence[OutboxEntry]) -> None:
        """Return once all is safely there. Raise to be given the same entries again."""

    def prepare(self) -> None:
        """Set up as the process starts. A new destination has no cursor yet."""
        return

    def upkeep(self) -> bool:
        """Do any work between deliveries. Return True to be called again at once."""
        return False

    def has_new_work(self) -> bool:
        """Return whether something waits that the last failure says nothing about."""
        return False

    def close(self) -> None:
        return


class Delivery(Duty):
    follows_outbox = True
    interval = 0.1

    def __init__(self, store: Store, destination: Destination) -> None:
        self.name = destination.name
        self._store = store
        self._destination = destination
        self._had_cursor_at = datetime.now(UTC)

    def prepare(self) -> None:
        self._destination.prepare()
        outbox.register(self._store, self.name)

    def step(self) -> bool:
        began = datetime.now(UTC)
        entries = outbox.pending(self._store, self.name, self._destination.most_items)
        if not entries and outbox.position(self._store, self.name) is None:
            # A failover lost the cursor, or someone dropped it while this process waited to retry.
            self.prepare()
            outbox.go_back(self._store, self.name, self._had_cursor_at)
        self._had_cursor_at = began
        if entries:
            self._destination.deliver(entries)
            outbox.advance(self._store, self.name, entries[-1].number)
        return self._destination.upkeep() or bool(entries)

    def has_new_work(self) -> bool:
        return self._destination.has_new_work()

    def close(self) -> None:
        self._destination.close()
