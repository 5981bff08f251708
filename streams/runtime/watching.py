"""Raise an incident for each source that is down or silent, and clear it on recovery.

This works from the store alone, so it also notices a source whose only server has died.
"""

import time
from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from agent.errors import SituateError
from agent.events import Clear, Event, Signal
from agent.faults import SourceState, source_key, unread_key
from store.db.database import Connection
from store.delivery import source_states as sources
from streams.processing.batch import Batch
from streams.processing.processor import Processor
from streams.records import event_record
from streams.runtime.duties import Duty
from streams.runtime.reading import beat_seconds


class _Change(NamedTuple):
    """How the store lags behind a source's health."""

    source: SourceState
    raises: bool
    loses_signals: bool
    clears: dict[str, datetime]


class SourceWatch(Duty):
    interval = 0.5

    def __init__(self, processor: Processor, only: Collection[str] | None = None) -> None:
        """`only` names the sources to watch, for a process that answers for no others."""
        self.name = "source watch" if only is None else f"source watch for {', '.join(only)}"
        self._processor, self._store, self._only = processor, processor.store, only
        self._started = time.monotonic()
        self._suspected: dict[str, float] = {}

    def step(self) -> bool:
        with self._store.read() as connection:
            if not self._changes(connection, self._processor.now()):
                self._suspected.clear()
                return False
        with self._processor.transaction() as batch:
            changes, now = self._changes(batch.connection, batch.now), time.monotonic()
            names = (change.source.name for change in changes if not change.clears)
            self._suspected = {name: self._suspected.get(name, now) for name in names}
            for change in changes:
                # The reader may have just connected, or been held up by a long write, so give it
                # time for a beat.
                since = self._suspected.get(change.source.name)
                if since is None or now - since >= beat_seconds(change.source.down_seconds) + 1:
                    _apply(self._processor, batch, change)
        return False

    def _changes(self, connection: Connection, now: datetime) -> list[_Change]:
        states = [s for s in sources.states(self._store) if not self._only or s.name in self._only]
        with_signals = sources.with_signals(connection) if states else set()
        changes = []
        for source in states:
            health = source.health(now)
            faults = sources.open_faults(connection, source_key(source.name))
            # After a restart, a source has its usual time to connect and catch up.
            has_had_time = time.monotonic() - self._started >= source.down_seconds
            raises = has_had_time and health in ("down", "silent")
            is_lost = raises or (health == "stopped" and source.is_lost(now))
            change = _Change(
                source,
                raises=raises and not faults,
                loses_signals=is_lost and source.name in with_signals,
                clears=faults if health in ("up", "stopped") else {},
            )
            if change.raises or change.loses_signals or change.clears:
                changes.append(change)
        return changes


def forget_source(processor: Processor, name: str) -> None:
    """Stop watching a source that is gone for good, and clear its incidents."""
    with processor.transaction() as batch:
        known = {source.name: source for source in sources.states(processor.store)}
        if name not in known:
            raise SituateError(f"there is no source {name!r}; `situate sources` lists them")
        if known[name].holder:
            raise SituateError(f"{name} is still being read; take it out of the settings first")
        faults = sources.open_faults(batch.connection, source_key(name))
        faults |= sources.open_faults(batch.connection, unread_key(name))
        _apply(processor, batch, _Change(known[name], False, True, faults))
        sources.forget(batch.connection, name)


def _apply(processor: Processor, batch: Batch, change: _Change) -> None:
    source, now = change.source, batch.now
    events: list[Event] = [
        Clear(time=max(now, at), incident=id) for id, at in change.clears.items()
    ]
    if change.loses_signals:
        lost = sources.take_signals(batch.connection, source.name)
        events += [Signal(time=now, name=name, value="", good=False) for name in lost]
    if change.raises:
        events.append(source.fault(now))
    processor.take(batch, [event_record(event, source.name) for event in events])
