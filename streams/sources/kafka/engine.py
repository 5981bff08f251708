from collections.abc import Mapping, Sequence
from typing import Protocol

from streams.sources.kafka.topics import Partition, TopicRecord

BATCH_RECORDS = 2_000
IDLE_SECONDS = 0.2
FETCH_WAIT_MS = 50
"""A fetch that waits on idle partitions holds up the busy ones for this long."""


class Engine(Protocol):
    async def start(self) -> None:
        """Join the consumer group."""

    async def fetch(self, most: int, seconds: float) -> Sequence[TopicRecord]:
        """Wait `seconds` for up to `most` records: some may repeat, none is lost. Raise if dead."""

    async def commit(self, offsets: Mapping[Partition, int]) -> None:
        """Commit only partitions read since the last rebalance. The others are read again.

        A partition may have left and come back, and an old offset would undo its other owner's.
        """

    async def stop(self) -> None:
        """Leave the group, and commit nothing."""
