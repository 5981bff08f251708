"""Tell a message that the broker sends again from a new one with the same words.

A message with its own time needs none of this, since its event is the same each time. One
without is dated on arrival, so its repeat would be a second incident. In doubt, a message is new.
"""

from collections import deque
from collections.abc import Mapping
from hashlib import blake2b
from typing import Any, NamedTuple

CONFIRMED_SECONDS = 120.0
"""A connection that lasts this long after an acknowledgement has surely delivered it."""
_MOST_DELIVERIES = 30_000  # This is under half of the packet ids, which then come round again.
_MOST_TOPICS = 100_000
_RECENT_PAYLOADS = 16
_BATCH, _TOPIC = "deliveries ", "topic "


class Message(NamedTuple):
    topic: str
    payload: bytes
    qos: int
    packet: int
    duplicate: bool
    """Whether the broker says that it may have sent this before."""
    retained: bool
    """Whether it is the topic's stored message, which comes with each subscription."""


class _Batch(NamedTuple):
    key: str
    marks: list[str]
    since: float


class Repeats:
    """One connection's view of what came before. Times are seconds on any steady clock."""

    def __init__(self, memory: Mapping[str, Any], now: float, *, resumed: bool) -> None:
        """`resumed` says that the broker has kept the session since the last connection."""
        self.has_missed = not resumed
        """Whether messages at QoS 1 are known to have been lost."""
        self._replaying = False
        self._topics = {key: list(seen) for key, seen in memory.items() if key.startswith(_TOPIC)}
        keys = sorted(key for key in memory if key.startswith(_BATCH))
        self._batches = deque(_Batch(key, memory[key], now) for key in keys if resumed)
        # A broker repeats deliveries only after a reconnect, so only those from before count.
        self._earlier = {mark for batch in self._batches for mark in batch.marks}
        self._held = len(self._earlier)
        self._changes: dict[str, Any] = {} if resumed else dict.fromkeys(keys)
        self._marks: list[str] = []

    def is_redelivered(self, message: Message) -> bool:
        """Return whether this very delivery has been committed before, and note it if not.

        A broker that restarts from an older copy of its queue flags only the first of them.
        """
        if not message.qos:
            return False
        mark = f"{message.packet}:{short_hash(message.topic.encode(), message.payload)}"
        self._replaying = (message.duplicate or self._replaying) and mark in self._earlier
        self._earlier.discard(mark)
        self._marks.append(mark)
        return self._replaying

    def is_latest(self, message: Message) -> bool:
        """Return whether a retained message has the payload that its topic had last."""
        return short_hash(message.payload) in self._topics.get(_topic_key(message), [])[-1:]

    def is_outdated(self, message: Message) -> bool:
        """Return whether a retained message seems to have been followed by ones not retained."""
        seen = self._topics.get(_topic_key(message), [])
        # Only a kept session at QoS 1 would have been told if an older payload had come back.
        return (
            bool(message.qos) and not self.has_missed and short_hash(message.payload) in seen[:-1]
        )

    def note_payload(self, message: Message) -> None:
        key, payload = _topic_key(message), short_hash(message.payload)
        seen = self._topics.pop(key, [])
        if seen[-1:] != [payload]:
            seen = [*(one for one in seen if one != payload), payload][-_RECENT_PAYLOADS:]
            self._changes[key] = seen
        self._topics[key] = seen
        if len(self._topics) > _MOST_TOPICS:
            del self._topics[oldest := next(iter(self._topics))]
            self._changes[oldest] = None

    def changes(self, count: int, now: float) -> dict[str, Any]:
        """Return what to remember with this batch. `count` must be higher for each batch."""
        if marks := self._marks:
            self._batches.append(_Batch(key := f"{_BATCH}{count:020}", marks, now))
            self._changes[key], self._held, self._marks = marks, self._held + len(marks), []
        while self._batches and (
            self._held > _MOST_DELIVERIES or now - self._batches[0].since > CONFIRMED_SECONDS
        ):
            oldest = self._batches.popleft()
            self._changes[oldest.key], self._held = None, self._held - len(oldest.marks)
        changes, self._changes = self._changes, {}
        return changes


def _topic_key(message: Message) -> str:
    return _TOPIC + short_hash(message.topic.encode())


def short_hash(*parts: bytes) -> str:
    return blake2b(b"\0".join(parts), digest_size=10).hexdigest()
