"""The `faust` engine: a faust-streaming app with one agent.

Faust's own acknowledgements are off. `take()` acknowledges a batch even if handling it raised,
so offsets are committed only when the pipeline says so. The agent does nothing that can fail.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import Any

import faust
from faust.transport.drivers import aiokafka as driver
from faust.transport.utils import DefaultSchedulingStrategy
from faust.types import TP

from streams.sources.kafka.cluster import BrokerError, Cluster
from streams.sources.kafka.engine import BATCH_RECORDS, FETCH_WAIT_MS
from streams.sources.kafka.topics import Partition, TopicRecord

GATHER_SECONDS = 0.002
"""Time for the rest of a poll's partitions to reach the agent, so that they share a transaction."""


class _Runs(DefaultSchedulingStrategy):  # type: ignore[misc]
    """Makes one event of all that a poll has from a partition, at the offset of the last.

    Faust starts four tasks for each event, which costs more than to judge and store an incident.
    """

    def iterate(self, records: Mapping[TP, list[Any]]) -> Iterator[tuple[TP, Any]]:
        return ((where, replace(run[-1], value=run)) for where, run in records.items() if run)


class _Thread(driver.AIOKafkaConsumerThread):  # type: ignore[misc]
    logger = logging.getLogger("faust.consumer")

    def _create_worker_consumer(self, transport: Any) -> Any:
        consumer = super()._create_worker_consumer(transport)
        consumer._fetch_max_wait_ms = FETCH_WAIT_MS  # Faust has 1,500, and no setting for it.
        # Faust asks for this only if it has transactions of its own.
        consumer._isolation_level = "read_committed"
        return consumer


class _Consumer(driver.Consumer):  # type: ignore[misc]
    logger = logging.getLogger("faust.consumer")

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.wanted = asyncio.Event()
        self._read_since_rebalance: set[Partition] = set()

    async def getmany(self, timeout: float) -> AsyncIterator[Any]:
        # Faust's own back-pressure counts events, and would hold thousands of polls in memory.
        await self.wanted.wait()
        async for partition, run in super().getmany(timeout):
            self.wanted.clear()
            # Faust drops offsets below its highest, but after a log truncation those are new.
            self._read_offset.pop(partition, None)
            self._read_since_rebalance.add(partition)
            yield partition, run

    async def on_partitions_revoked(self, revoked: set[TP]) -> None:
        self._read_since_rebalance.clear()
        await super().on_partitions_revoked(revoked)

    def _new_consumer_thread(self) -> _Thread:
        return _Thread(self, loop=self.loop, beacon=self.beacon)

    async def seek_to_committed(self) -> Mapping[TP, int]:
        # Faust drops what it fetched during a rebalance and counts on this to go back for it,
        # but aiokafka leaves a partition where it is if nothing has been committed there yet.
        committed: Mapping[TP, int] = await super().seek_to_committed()
        if untouched := [partition for partition, at in committed.items() if (at or 0) <= 0]:
            await self._thread.seek_to_beginning(*map(driver.ensure_aiokafka_TP, untouched))
        return committed

    async def commit_offsets(self, offsets: Mapping[Partition, int]) -> None:
        read = self._read_since_rebalance
        if ours := {TP(*key): at for key, at in offsets.items() if key in read}:
            await self._commit(ours)


class _Transport(driver.Transport):  # type: ignore[misc]
    Consumer = _Consumer


class _App(faust.App):  # type: ignore[misc]
    logger = logging.getLogger("faust.app")

    async def on_first_start(self) -> None:
        """Make no data folder: there are no tables, since all state is in SQL."""


def _credentials(cluster: Cluster) -> Any:
    if login := cluster.login:
        return faust.SASLCredentials(
            username=login.username,
            password=login.password,
            mechanism=login.mechanism,
            ssl_context=cluster.tls,
        )
    return faust.SSLCredentials(cluster.tls) if cluster.tls else None


class FaustEngine:
    def __init__(self, cluster: Cluster) -> None:
        self._waiting: list[TopicRecord] = []
        self._arrived = asyncio.Event()
        app = self._app = _App(
            cluster.group,
            broker=[f"kafka://{address}" for address in cluster.brokers.split(",")],
            broker_client_id=cluster.client_id,
            broker_credentials=_credentials(cluster),
            broker_session_timeout=cluster.session_seconds,
            broker_rebalance_timeout=cluster.session_seconds,
            broker_heartbeat_interval=cluster.session_seconds / 10,
            broker_request_timeout=cluster.session_seconds + 10,
            # The watchdog ends a stalled worker. Were aiokafka to leave the group first, Faust
            # would not fetch until it had rejoined, nor aiokafka rejoin until Faust fetched.
            broker_max_poll_interval=timedelta(days=24),
            broker_max_poll_records=BATCH_RECORDS,
            ConsumerScheduler=_Runs,
            consumer_auto_offset_reset="earliest",
            consumer_metadata_max_age_ms=30_000,
            key_serializer="raw",
            value_serializer="raw",
            web_enabled=False,
            topic_allow_declare=False,
            topic_disable_leader=True,
            # Without standbys Faust assigns round-robin, so both engines can share a group.
            table_standby_replicas=0,
        )
        app.boot_strategy.enable_kafka_producer = False
        app.transport = _Transport(app.conf.broker_consumer, app, loop=app.loop)

        async def incidents(stream: Any) -> None:
            async for run in stream:
                self._waiting += run
                self._arrived.set()

        app.agent(app.topic(*cluster.topics.shared, acks=False), concurrency=1)(incidents)

    async def start(self) -> None:
        await self._app.start()

    async def fetch(self, most: int, seconds: float) -> Sequence[TopicRecord]:
        if self._app.crashed or self._app.should_stop:
            raise BrokerError(f"Faust stopped reading Kafka: {self._app.crash_reason!r}")
        if not self._waiting:
            self._arrived.clear()
            self._app.consumer.wanted.set()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._arrived.wait(), seconds)
                await asyncio.sleep(GATHER_SECONDS)
        batch, self._waiting = self._waiting[:most], self._waiting[most:]
        return batch

    async def commit(self, offsets: Mapping[Partition, int]) -> None:
        await self._app.consumer.commit_offsets(offsets)

    async def stop(self) -> None:
        await self._app.stop()
