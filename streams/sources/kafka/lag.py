"""How far behind the workers are, as the brokers see it."""

import logging
import time
from collections.abc import Mapping
from typing import NamedTuple

from kafka import TopicPartition

from streams.sources.kafka.cluster import TIMEOUT_MS, Cluster
from streams.sources.kafka.topics import Partition, open_admin, open_reader

log = logging.getLogger(__name__)


class PartitionLag(NamedTuple):
    partition: Partition
    offset: int
    records: int
    ours: bool
    """Whether this worker answers for the partition, as it does unless another holds it."""


class Lag:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._admin = open_admin(cluster)
        self._reader = open_reader(cluster)
        self._before: dict[Partition, int] = {}
        self._only_markers: dict[Partition, tuple[int, int]] = {}

    def measure(self, mode_offsets: Mapping[Partition, int]) -> list[PartitionLag]:
        topics, group = self._cluster.topics, self._cluster.group
        with self._cluster.asking("reach"):
            partitions = [
                TopicPartition(topic["name"], partition["partition_index"])
                for topic in self._admin.describe_topics([*topics.shared, topics.modes])
                for partition in topic["partitions"]
            ]
            committed = self._admin.list_group_offsets(group)[group]
            offsets = {key: at.offset for key, at in committed.items() if key.topic != topics.modes}
            offsets |= mode_offsets
            starts = self._reader.beginning_offsets(partitions, TIMEOUT_MS)
            ends = self._reader.end_offsets(partitions, TIMEOUT_MS)
            others = self._held_by_others()
            backlogs = []
            for key in partitions:
                self._note_expired(key, offsets.get(key, -1), starts[key])
                offset = max(offsets.get(key, 0), starts[key])
                waiting = self._waiting(key, offset, ends[key])
                backlogs.append(PartitionLag(key, offset, waiting, key not in others))
        self._before = {backlog.partition: backlog.offset for backlog in backlogs}
        return backlogs

    def close(self) -> None:
        self._reader.close()
        self._admin.close()

    def _held_by_others(self) -> set[Partition]:
        group = self._cluster.group
        return {
            (topic["topic"], number)
            for member in self._admin.describe_groups([group])[group]["members"]
            if member["client_id"] != self._cluster.client_id and member["member_assignment"]
            for topic in member["member_assignment"]["assigned_partitions"]
            for number in topic["partitions"]
        }

    def _note_expired(self, key: Partition, offset: int, start: int) -> None:
        if 0 <= offset < start and self._before.get(key) != start:
            log.error("Kafka deleted offsets %d to %d of %s/%d unread", offset, start - 1, *key)

    def _waiting(self, key: Partition, offset: int, end: int) -> int:
        if end <= offset or self._only_markers.get(key) == (offset, end):
            return 0
        # A transaction's marker has an offset but is no record, so it is never committed.
        if self._before.get(key) == offset and not self._holds_record(key, offset, end):
            self._only_markers[key] = (offset, end)
            return 0
        return end - offset

    def _holds_record(self, key: Partition, offset: int, end: int) -> bool:
        self._reader.assign([key])
        self._reader.seek(key, offset)
        deadline = time.monotonic() + TIMEOUT_MS / 1000
        try:
            while time.monotonic() < deadline and not self._reader.poll(100, 1):
                if (self._reader.position(key, TIMEOUT_MS) or 0) >= end:
                    return False
            return True
        finally:
            self._reader.unsubscribe()
