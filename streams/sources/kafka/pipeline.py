"""Store, publish and commit in an order that loses nothing, the same for both engines.

1. Store a batch's incidents, decisions, rejects and outbox row in one SQL transaction.
2. Wait until the outbox has been published that far, by whichever worker holds the lease.
3. Commit the offsets.

A death before 1 leaves nothing behind, and one after it has the batch read again, which gives
the stored decisions again. Steps 2 and 3 run beside the next batches' step 1.
"""

import asyncio
import contextlib
import threading
from collections.abc import Callable, Sequence

from streams.sources.kafka.engine import BATCH_RECORDS, IDLE_SECONDS, Engine
from streams.sources.kafka.topics import Partition, TopicRecord

COMMIT_SECONDS = 0.5
TOP_UP_SECONDS = 0.015
# This bounds both the outbox and what is read again after a crash.
MOST_UNCOMMITTED = 50_000


class Pipeline:
    def __init__(
        self,
        engine: Engine,
        store: Callable[[Sequence[TopicRecord]], None],
        published: Callable[[], bool],
        stopping: threading.Event,
    ) -> None:
        """`store` returns once a batch is committed; `published` waits a while for the outbox."""
        self._engine = engine
        self._store = store
        self._published = published
        self._stopping = stopping
        self._offsets: dict[Partition, int] = {}
        self._uncommitted = 0
        self._finished = asyncio.Event()

    async def run(self) -> None:
        """Consume until told to stop, then finish the batch, publish, commit and leave."""
        await self._engine.start()
        await asyncio.gather(self._consume(), self._settle())
        await self._engine.stop()

    async def _consume(self) -> None:
        batch: Sequence[TopicRecord] = []
        while not self._stopping.is_set():
            if self._uncommitted >= MOST_UNCOMMITTED:
                await asyncio.sleep(0.02)
            elif batch := await self._fetch(busy=bool(batch)):
                await asyncio.to_thread(self._store, batch)
                self._offsets.update({(m.topic, m.partition): m.offset + 1 for m in batch})
                self._uncommitted += len(batch)
        self._finished.set()

    async def _fetch(self, *, busy: bool) -> Sequence[TopicRecord]:
        batch = await self._engine.fetch(BATCH_RECORDS, IDLE_SECONDS)
        if busy and 0 < len(batch) < BATCH_RECORDS // 2:
            # These were fetched as the last batch began. Top up, or newer ones wait a batch more.
            return [*batch, *await self._engine.fetch(BATCH_RECORDS - len(batch), TOP_UP_SECONDS)]
        return batch

    async def _settle(self) -> None:
        while self._offsets or not self._finished.is_set():
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._finished.wait(), COMMIT_SECONDS)
            offsets, count, self._offsets = self._offsets, self._uncommitted, {}
            if offsets:
                while not await asyncio.to_thread(self._published):
                    pass
                await self._engine.commit(offsets)
                self._uncommitted -= count
