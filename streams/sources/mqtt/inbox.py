"""Turn one connection's messages into readings: news, history, and the state that stands."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from agent.events import Clear, Incident, Signal
from streams.records import Record, read_record
from streams.runtime.source import Reading
from streams.sources.files.drafts import StateRecord
from streams.sources.files.growing.pairing import LivePairing
from streams.sources.files.growing.reader import standing_rows
from streams.sources.mqtt.losses import Numbering
from streams.sources.mqtt.payloads import Payloads
from streams.sources.mqtt.repeats import Message, Repeats, short_hash
from streams.sources.mqtt.topics import covers
from streams.sources.mqtt.trust import Trust

PROBE = "$SYS/broker/version"
"""Mosquitto retains this, so a subscription to it brings one message, and that has a number."""
_INSTANT = timedelta(microseconds=1)
_OLD = timedelta(days=1)
_HELD = "held "
_DROPPED = "The broker dropped messages, most likely because its queue for Situate was full"


@dataclass
class _Sorted:
    news: list[Record] = field(default_factory=list)
    history: list[Record] = field(default_factory=list)
    standing: list[Record] = field(default_factory=list)
    doubted: list[Record] = field(default_factory=list)
    held: dict[str, Any] = field(default_factory=dict)
    heard: bool = False


class Inbox:
    def __init__(
        self,
        payloads: Payloads,
        trust: Trust,
        numbering: Numbering,
        memory: Mapping[str, Any],
        *,
        resumed: bool,
    ) -> None:
        self._payloads, self._trust, self._numbering = payloads, trust, numbering
        self._pairing = LivePairing(memory)
        self._repeats = Repeats(memory, time.monotonic(), resumed=resumed)
        self._held = {key: events for key, events in memory.items() if key.startswith(_HELD)}
        self._earlier_filters = [one.split("/") for one in memory.get("filters", ())]
        self._count: int = memory.get("count", 0)
        self._latest = datetime.now(UTC)

    def take(self, messages: Sequence[Message]) -> Iterator[Reading]:
        """Only the last reading holds the memory. The one before it is safe to repeat."""
        found, gap = _Sorted(), None
        for message in messages:
            self._count += 1
            skips = self._numbering.skips(message)
            if self._repeats.is_redelivered(message):
                continue
            if skips:
                gap, self._repeats.has_missed = _DROPPED, True
            if message.topic != PROBE or self._payloads.wants(PROBE):
                self._sort(message, found)
        if found.history:
            yield Reading(self._pairing.records(found.history), history=True)
        records = self._pairing.records(found.news)
        remember = self._repeats.changes(self._count, time.monotonic()) | found.held
        remember |= self._pairing.changes() | self._trust.changes()
        if messages:
            remember |= {"count": self._count} | self._numbering.changes()
        standing = found.standing + standing_rows(found.news)
        yield Reading(
            records, remember, found.heard, standing=standing, doubted=found.doubted, gap=gap
        )

    def _sort(self, message: Message, found: _Sorted) -> None:
        # No two messages share an instant, so they keep their order and are never one event.
        self._latest = now = max(datetime.now(UTC), self._latest + _INSTANT)
        repeats, key = self._repeats, _HELD + short_hash(message.topic.encode())
        if message.payload:
            grant, read = self._payloads.read(message.topic, message.payload, self._count, now)
            read = list(self._trust.checked(grant, read)) if grant else read
        else:  # This is how a publisher deletes the topic's retained message.
            source = self._payloads.name_of(message.topic)
            read = [_withdrawal(one, now, source, self._count) for one in self._held.get(key, ())]
        if message.retained and repeats.is_outdated(message):
            found.doubted += _states_dated(now, read)
            return
        if all(record.event for record in read):
            held = [ending for record in read if (ending := _ending_of(record))]
            if held != (self._held.get(key) or []):
                self._held[key], found.held[key] = held, held or None
        if message.retained and repeats.is_latest(message):
            found.standing += _states_dated(now, read)
            return
        if message.retained or not read or not all(_is_same_if_repeated(r, now) for r in read):
            repeats.note_payload(message)
        found.heard = True
        is_first_sight = message.retained and not any(
            covers(one, message.topic.split("/")) for one in self._earlier_filters
        )
        for record in read:
            event = record.event
            is_old = isinstance(event, Incident | Clear) and now - event.time > _OLD
            (found.history if is_first_sight and is_old else found.news).append(record)


def _ending_of(record: Record) -> dict[str, Any] | None:
    """Return the event that takes back what this record says of the present."""
    event = record.event
    if isinstance(event, Signal):
        return {"type": "signal", "name": event.name, "good": False} if event.good else None
    if not (isinstance(event, Incident) and event.ongoing):
        return None
    named = {"key": event.key, "asset": event.asset} if event.key else {"incident": event.id}
    return {"type": "clear", **named}


def _withdrawal(ending: dict[str, Any], now: datetime, source: str, position: int) -> Record:
    record = read_record(ending | {"time": now}, source, position)
    if "key" not in ending:
        return record
    return StateRecord(source, position, record.raw, record.event, state="clear")


def _is_same_if_repeated(record: Record, arrival: datetime) -> bool:
    event = record.event
    if event is None or isinstance(event, Signal) or isinstance(record, StateRecord):
        return False
    return event.time != arrival


def _states_dated(now: datetime, records: Sequence[Record]) -> list[Record]:
    """Return the signals and the active contacts, which say how things are now."""
    states = []
    for record in records:
        event = record.event
        if isinstance(event, Signal) and event.time <= now:
            states.append(replace(record, event=event.model_copy(update={"time": now})))
        elif isinstance(record, StateRecord) and isinstance(event, Incident):
            states += [record] if record.state == "standing" or event.time == now else []
    return states
