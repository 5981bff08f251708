"""Every worker reads the whole mode topic itself, outside the consumer group.

In the group, a mode change could wait behind a backlog of incidents, or for a dead worker's
session to end, while the others went on silencing under a shutdown that was over. Applying a
change twice does nothing, so the ledger still has each one once.
"""

import threading
from collections.abc import Callable, Sequence

from kafka import TopicPartition

from streams.sources.kafka.cluster import TIMEOUT_MS, Cluster
from streams.sources.kafka.engine import BATCH_RECORDS, IDLE_SECONDS
from streams.sources.kafka.topics import Partition, TopicRecord, open_reader


class ModeReader:
    def __init__(
        self,
        cluster: Cluster,
        store: Callable[[Sequence[TopicRecord]], None],
        rewinds: Callable[[], int],
    ) -> None:
        """`rewinds` rises when the store has lost entries, and the topic is then read again."""
        self._rewinds = rewinds
        self._cluster = cluster
        self._store = store
        self.offsets: dict[Partition, int] = {}
        """How far each partition has been stored."""
        self.caught_up = threading.Event()
        """Set once everything that was on the topic at the start is in the ledger."""

    def run(self, stopping: threading.Event) -> None:
        topic = self._cluster.topics.modes
        reader = open_reader(self._cluster)
        try:
            with self._cluster.asking(f"read {topic} from"):
                partitions = [TopicPartition(topic, n) for n in reader.partitions_for_topic(topic)]
                reader.assign(partitions)
                ends = reader.end_offsets(partitions, TIMEOUT_MS)
                rewinds = self._rewinds()
                while not stopping.is_set():
                    if rewinds != (rewinds := self._rewinds()):
                        reader.seek_to_beginning(*partitions)
                    if all(self.offsets.get(key, 0) >= end for key, end in ends.items()):
                        self.caught_up.set()
                    found = reader.poll(IDLE_SECONDS * 1000, BATCH_RECORDS)
                    if batch := [message for messages in found.values() for message in messages]:
                        self._store(batch)
                    for partition in partitions:
                        # Unlike a record's offset, the position passes transaction markers.
                        if (position := reader.position(partition, timeout_ms=100)) is not None:
                            self.offsets[partition] = position
        finally:
            reader.close()
