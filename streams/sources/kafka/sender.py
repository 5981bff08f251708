from collections import Counter
from collections.abc import Iterable
from typing import Self

from kafka import KafkaProducer

from agent.events import Amendment, Clear, Event, Incident, ModeChange, Retraction, Signal
from streams.records import Record
from streams.sources.kafka.cluster import Cluster, Topics

# This is under a broker's default `message.max.bytes`, with room for the batch's own bytes.
LARGEST_MESSAGE = 1_000_000
DELIVERY_MS = 30_000


def route(event: Event, topics: Topics) -> tuple[str, str]:
    """Return the topic and key. Events whose order matters share a key, and so a partition."""
    match event:
        case Incident():
            return topics.incidents, event.asset
        case Clear():
            return topics.incidents, event.asset or event.key or event.incident or ""
        case Signal():  # Each worker reads the whole mode topic, so that must stay small.
            return topics.incidents, event.name
        case ModeChange() | Amendment() | Retraction(change=str()):
            return topics.modes, "modes"
        case _:
            return topics.labels, "labels"


def serialise(event: Event) -> bytes:
    """Return the parsed event as JSON, so that a worker need not know a file's mapping."""
    return event.model_dump_json(by_alias=True, exclude_none=True).encode()


class Sender:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self.sent: Counter[str] = Counter()
        """Events that the brokers have acknowledged, by topic."""
        with cluster.asking("reach"):
            self._producer = KafkaProducer(
                **cluster.blocking_options(),
                enable_idempotence=True,
                allow_auto_create_topics=False,
                delivery_timeout_ms=DELIVERY_MS,
                max_block_ms=DELIVERY_MS,
                linger_ms=20,
                batch_size=256 * 1024,
                metrics_enabled=False,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._producer.close(timeout=0)  # `send` has already waited for every delivery.

    def send(self, records: Iterable[Record]) -> list[tuple[Record, str]]:
        """Wait until every good record is acknowledged. Return the others with their problems."""
        topics, messages, refused = self._cluster.topics, [], []
        for record in records:
            if record.problem:
                refused.append((record, record.problem.message))
            elif record.event and len(value := serialise(record.event)) <= LARGEST_MESSAGE:
                messages.append((*route(record.event, topics), value))
            else:
                refused.append((record, f"over the limit of {LARGEST_MESSAGE:,} bytes for Kafka"))
        # Mode changes go first, as in any batch, so that few incidents need a revision.
        with self._cluster.asking("publish to"):
            self._publish([message for message in messages if message[0] == topics.modes])
            self._publish([message for message in messages if message[0] != topics.modes])
        return refused

    def _publish(self, messages: list[tuple[str, str, bytes]]) -> None:
        send = self._producer.send
        deliveries = [(topic, send(topic, value, key.encode())) for topic, key, value in messages]
        self._producer.flush()
        for topic, delivery in deliveries:
            delivery.get()  # Raise if the delivery failed, which `flush` does not.
            self.sent[topic] += 1
