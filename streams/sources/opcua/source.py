"""An OPC UA server as a `Source`.

A server reports states, so an event is compared with what the journal holds for its condition.
The journal alone says what is open. The source's memory adds each condition's last event, and is
committed with the journal, so no crash can leave two records that disagree.
"""

import logging
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from agent.events import Clear, Incident, Signal
from agent.judging.never_quiet import rules_of
from agent.policy import Policy
from store.db.database import Store
from store.intake import standing
from streams.records import BATCH_RECORDS, Record, event_record
from streams.runtime.source import WAIT_SECONDS, Reading
from streams.sources.opcua.access import Access
from streams.sources.opcua.background import Background
from streams.sources.opcua.conditions import Condition, Seen, Standing, keys_under, severity_of
from streams.sources.opcua.refreshes import (
    Named,
    Notice,
    RefreshEnd,
    RefreshStart,
    kept_as,
    read_notices,
)
from streams.sources.opcua.selection import SEVERE, Selection
from streams.sources.opcua.subscription import Arrival, arrivals
from streams.sources.opcua.variables import Variables

log = logging.getLogger(__name__)

_HELD_MESSAGES = 1000


class OpcUaSource:
    kind = "opcua"

    def __init__(
        self,
        name: str,
        access: Access,
        selection: Selection,
        store: Store,
        policy: Policy,
        *,
        expects_news: bool,
    ) -> None:
        """If it `expects_news`, only an alarm or a changed value counts as a sign of life."""
        self.address = access.url
        self._name, self._access, self._selection = name, access, selection
        self._store, self._policy, self._expects_news = store, policy, expects_news

    def read(self, memory: dict[str, Any]) -> Generator[Reading, None, None]:
        sent = arrivals(self._name, self._access, self._selection, called=self._name)
        translator = Translator(
            self._name,
            self._store,
            memory,
            self._expects_news,
            self._policy,
            self._selection.event_severity,
        )
        with closing(Background(sent, _HELD_MESSAGES, f"opcua {self._name}")) as background:
            # Any reading would say that the source is connected, so the first wait has no limit.
            taken = background.take(None)
            while not isinstance(taken, Exception):
                batch, size = [], 0
                while taken is not None and not isinstance(taken, Exception):
                    batch.append(taken)
                    size += len(taken.notices) + len(taken.samples)
                    taken = background.take(0) if size < BATCH_RECORDS else None
                yield translator.reading(batch)
                taken = taken or background.take(WAIT_SECONDS)
            raise taken


class Translator:
    """Turns one connection's messages into readings."""

    def __init__(
        self,
        name: str,
        store: Store,
        memory: dict[str, Any],
        expects_news: bool,
        policy: Policy | None = None,
        event_severity: int = SEVERE,
    ) -> None:
        self._name, self._store, self._expects_news = name, store, expects_news
        self._rules, self._event_severity = rules_of(policy or Policy()), event_severity
        # A signal's value is never a list.
        self._seen = {key: Seen(*held) for key, held in memory.items() if isinstance(held, list)}
        self._values = dict(memory)
        self._variables = Variables(memory)
        self._named: Named | None = None
        self._warning: str | None = None
        self._position = 0

    def reading(self, batch: Sequence[Arrival]) -> Reading:
        if not batch:
            return Reading(warning=self._warning)
        signals = [
            signal
            for arrival in batch
            for sample in arrival.samples
            for signal in self._variables.take(sample, arrival.received)
        ]
        notices = [one for arrival in batch for one in map(self._weigh, arrival.notices) if one]
        # An answer to a refresh shows nothing about the plant behind the server.
        is_refresh = self._named is not None or RefreshStart() in notices
        events, seen = self._follow(notices)
        has_news = bool(signals or events or (notices and not is_refresh))
        if heard := has_news or not self._expects_news:
            signals += self._variables.confirm(batch[-1].received)
        latest = {signal.name: signal.value for signal in signals}
        changed = {name: v for name, v in latest.items() if self._values.get(name) != v}
        self._values |= changed
        self._warn(batch)
        records = list(map(self._record, [*signals, *events]))
        return Reading(records, remember=changed | seen, heard=heard, warning=self._warning)

    def _weigh(self, notice: Notice) -> Notice | None:
        """Pass over a routine event, such as a login. What may never be quiet is always taken."""
        if not isinstance(notice, Condition | Incident):
            return notice
        rule = self._rules.broken_by(notice, notice.asset)
        if isinstance(notice, Condition):
            return replace(notice, never_quiet=True) if rule else notice
        return notice if rule or severity_of(notice) >= self._event_severity else None

    def _follow(
        self, notices: Sequence[Notice]
    ) -> tuple[list[Incident | Clear], dict[str, Seen | None]]:
        """Return the events, and the changes to the source's memory."""
        if not notices:
            return [], {}
        conditions = [notice for notice in notices if isinstance(notice, Condition)]
        keys = {key for one in conditions for key in (one.key, kept_as(one))}
        with self._store.read() as connection:
            if any(isinstance(notice, RefreshEnd) for notice in notices):
                keys.update(self._seen, standing.uncleared_keys(connection, keys_under(self._name)))
            opened = standing.uncleared(connection, keys)
            ended = standing.latest_clears(connection, keys)
        known = {k: Standing(opened.get(k), ended.get(k), self._seen.get(k)) for k in keys}
        events, self._named, after = read_notices(notices, known, self._named, datetime.now(UTC))
        changed = {key: one.seen for key, one in after.items() if one.seen != known[key].seen}
        for key, seen in changed.items():
            if seen:
                self._seen[key] = seen
            else:
                del self._seen[key]
        return events, changed

    def _warn(self, batch: Sequence[Arrival]) -> None:
        for arrival in batch:
            if arrival.warning and arrival.warning != self._warning:
                log.warning("source %s: %s", self._name, arrival.warning)
            self._warning = arrival.warning

    def _record(self, event: Incident | Clear | Signal) -> Record:
        self._position += 1
        record = event_record(event, self._name, self._position)
        record.first_stands = True
        return record
