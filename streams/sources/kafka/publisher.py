import asyncio
import functools
import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import inf
from typing import Any

import orjson
from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError, MessageSizeTooLargeError, RecordListTooLargeError
from aiokafka.partitioner import murmur2

from agent.decisions import Decision
from agent.plain import to_json
from store.db.database import Store
from store.delivery.outbox import OutboxEntry, decided_live
from streams.runtime.destination import Destination
from streams.sources.kafka.cluster import BrokerError, Cluster

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 15
BATCH_BYTES = 256 * 1024
_LEAST_CUT = 2_000
"""A topic that refuses a message of this many bytes cannot hold a decision at all."""

Keyed = tuple[bytes, bytes]


@functools.lru_cache(maxsize=65_536)
def key_hash(key: bytes) -> int:
    """Hash a key as Java's and kafka-python's producers do, so that topics can be joined."""
    return int(murmur2(key) & 0x7FFFFFFF)


class _TooLarge(Exception):
    """A topic has refused a batch for its size, and the next attempt will send less at once."""


class _Room:
    """What a topic has turned out to take. Its `max.message.bytes` limits each whole batch."""

    def __init__(self) -> None:
        self._batch_bytes, self._message_bytes = BATCH_BYTES, inf

    def batches(self, messages: list[Keyed]) -> Iterator[list[Keyed]]:
        batch: list[Keyed] = []
        size = 0
        for key, whole in messages:
            value = _cut(whole, self._message_bytes)
            if batch and size + len(key) + len(value) > self._batch_bytes:
                yield batch
                batch, size = [], 0
            batch.append((key, value))
            size += len(key) + len(value)
        yield batch

    def shrink_below(self, refused: list[Keyed]) -> bool:
        """Return False if nothing smaller can be sent."""
        size = sum(len(key) + len(value) for key, value in refused)
        if len(refused) > 1:
            self._batch_bytes = min(self._batch_bytes, size // 2)
            return True
        was = self._message_bytes
        self._message_bytes = max(min(was, size) * 3 // 4, _LEAST_CUT)
        return self._message_bytes < min(was, size)


def _cut(value: bytes, most: float) -> bytes:
    """Shorten a decision's text or a reject's record until it fits. The store has all of it."""
    if len(value) <= most:
        return value
    item = orjson.loads(value) | {"truncated": True}
    name = "text" if "text" in item else "raw"
    while len(value) > most and item[name]:
        item[name] = item[name][: len(item[name]) * 3 // 4]
        value = orjson.dumps(item)
    return value


class Publisher(Destination):
    """Publishes the outbox with aiokafka, whose record batches are far cheaper than `send`."""

    name = "kafka"
    # One worker publishes for all, so it must take several of their batches at a time.
    most_items = 10_000

    def __init__(self, cluster: Cluster, store: Store) -> None:
        self._cluster = cluster
        self._store = store
        self._loop = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._producer: Any = None
        self._rooms: dict[str, _Room] = defaultdict(_Room)

    def deliver(self, entries: Sequence[OutboxEntry]) -> None:
        decisions = [(one.asset.encode(), to_json(one)) for one in self._to_publish(entries)]
        unusable = (reject for entry in entries if entry.live for reject in entry.rejects)
        rejects = [(reject["source"].encode(), to_json(reject)) for reject in unusable]
        while (decisions or rejects) and not self._try(decisions, rejects):
            pass

    def _try(self, decisions: list[Keyed], rejects: list[Keyed]) -> bool:
        try:
            self._loop.run(asyncio.wait_for(self._publish(decisions, rejects), PATIENCE_SECONDS))
        except _TooLarge as error:
            log.warning("%s refuses batches of that size, so smaller ones are sent", error)
            self.close()
            return False
        except (KafkaError, OSError) as error:
            self.close()  # Nothing half sent may follow the next attempt.
            why = str(error) or f"no acknowledgement in {PATIENCE_SECONDS} s"
            raise BrokerError(
                f"cannot publish to Kafka at {self._cluster.brokers}: {why}"
            ) from None
        return True

    def close(self) -> None:
        producer, self._producer = self._producer, None
        if producer:
            self._loop.run(_abandon(producer))
        self._loop.close()
        self._loop = asyncio.Runner(loop_factory=asyncio.new_event_loop)

    def _to_publish(self, entries: Sequence[OutboxEntry]) -> Iterator[Decision]:
        """Yield live decisions, and back-filled ones only if they revise what was published."""
        revised = [d.incident for e in entries if not e.live for d in e.decisions if d.revision]
        known = decided_live(self._store, revised) if revised else set()
        for entry in entries:
            if entry.live:
                yield from (*entry.repeated, *entry.decisions)
            else:
                yield from (d for d in entry.decisions if d.incident in known)

    async def _publish(self, decisions: list[Keyed], rejects: list[Keyed]) -> None:
        if self._producer is None:
            self._producer = AIOKafkaProducer(
                **self._cluster.options(), enable_idempotence=True, max_batch_size=4 * BATCH_BYTES
            )
            await self._producer.start()
        shares: dict[tuple[str, int], list[Keyed]] = defaultdict(list)
        topics = self._cluster.topics
        for topic, messages in ((topics.decisions, decisions), (topics.rejects, rejects)):
            count = len(await self._producer.partitions_for(topic))
            for message in messages:
                shares[topic, key_hash(message[0]) % count].append(message)
        await asyncio.gather(*(self._send(*where, share) for where, share in shares.items()))

    async def _send(self, topic: str, partition: int, messages: list[Keyed]) -> None:
        room = self._rooms[topic]
        for some in room.batches(messages):
            batch = self._producer.create_batch()
            for key, value in some:
                # The producer's batches have room to spare, and an empty one takes any record.
                added = batch.append(key=key, value=value, timestamp=None)
                assert added
            try:
                await (await self._producer.send_batch(batch, topic, partition=partition))
            except (MessageSizeTooLargeError, RecordListTooLargeError):
                if room.shrink_below(some):
                    raise _TooLarge(topic) from None
                raise


async def _abandon(producer: Any) -> None:
    # `stop` would wait for ever for unacknowledged batches. The outbox still has them.
    try:
        await asyncio.wait_for(producer.stop(), 1)
    except (KafkaError, TimeoutError):
        await producer.client.close()
