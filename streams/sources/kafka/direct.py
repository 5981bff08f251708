import contextlib
from collections.abc import Mapping, Sequence

from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, TopicPartition
from aiokafka.errors import CommitFailedError, IllegalStateError

from streams.sources.kafka.cluster import Cluster
from streams.sources.kafka.engine import FETCH_WAIT_MS
from streams.sources.kafka.topics import Partition, TopicRecord


class _Rebalances(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(self) -> None:
        self.read_since: set[Partition] = set()

    def on_partitions_revoked(self, revoked: object) -> None:
        self.read_since.clear()

    def on_partitions_assigned(self, assigned: object) -> None:
        return


class DirectEngine:
    def __init__(self, cluster: Cluster) -> None:
        session_ms = int(cluster.session_seconds * 1000)
        self._consumer = AIOKafkaConsumer(
            **cluster.options(),
            group_id=cluster.group,
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            isolation_level="read_committed",
            session_timeout_ms=session_ms,
            heartbeat_interval_ms=session_ms // 10,
            request_timeout_ms=session_ms + 10_000,
            fetch_max_wait_ms=FETCH_WAIT_MS,
            metadata_max_age_ms=30_000,
        )
        self._rebalances = _Rebalances()
        self._consumer.subscribe(cluster.topics.shared, listener=self._rebalances)

    async def start(self) -> None:
        await self._consumer.start()

    async def fetch(self, most: int, seconds: float) -> Sequence[TopicRecord]:
        found = await self._consumer.getmany(timeout_ms=seconds * 1000, max_records=most)
        self._rebalances.read_since.update(found)
        return [message for messages in found.values() for message in messages]

    async def commit(self, offsets: Mapping[Partition, int]) -> None:
        read = self._rebalances.read_since
        if ours := {TopicPartition(*key): at for key, at in offsets.items() if key in read}:
            with contextlib.suppress(CommitFailedError, IllegalStateError):  # The group rebalanced.
                await self._consumer.commit(ours)

    async def stop(self) -> None:
        await self._consumer.stop()
