"""The `faust` engine: a faust-streaming app with one agent.

Faust's own acknowledgements are off. `take()` acknowledges a batch even if handling it raised,
so offsets are committed only when the pipeline says so. The agent does nothing that can fail.
"""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from typing import Any

import faust
from faust.transport.drivers import aiokafka as driver
from faust.types import TP

from streams.kafka.cluster import BrokerError, Cluster
from streams.kafka.engine import BATCH_RECORDS, IDLE_SECONDS
from streams.kafka.topics import Message, Partition

# Faust hands over one record at a time, and a transaction for each would be slow.
GATHER_SECONDS = 0.05


class _Consumer(driver.Consumer):  # type: ignore[misc]
    logger = logging.getLogger("faust.consumer")

    async def seek_to_committed(self) -> Mapping[TP, int]:
        # Faust drops what it fetched during a rebalance and counts on this to go back for it,
        # but aiokafka leaves a partition where it is if nothing has been committed there yet.
        committed: Mapping[TP, int] = await super().seek_to_committed()
        if untouched := [partition for partition, at in committed.items() if (at or 0) <= 0]:
            await self._thread.seek_to_beginning(*map(driver.ensure_aiokafka_TP, untouched))
        return committed

    async def commit_offsets(self, offsets: Mapping[Partition, int]) -> None:
        assigned = self.assignment()
        if ours := {TP(*key): at for key, at in offsets.items() if key in assigned}:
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
        self._arrived: asyncio.Queue[Message] = asyncio.Queue(BATCH_RECORDS)
        app = self._app = _App(
            cluster.group,
            broker=[f"kafka://{address}" for address in cluster.brokers.split(",")],
            broker_client_id=cluster.client_id,
            broker_credentials=_credentials(cluster),
            broker_session_timeout=cluster.session_seconds,
            broker_rebalance_timeout=cluster.session_seconds,
            broker_heartbeat_interval=cluster.session_seconds / 10,
            broker_request_timeout=cluster.session_seconds + 10,
            broker_max_poll_records=BATCH_RECORDS // 4,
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
            async for event in stream.events():
                await self._arrived.put(event.message)

        app.agent(app.topic(*cluster.topics.shared, acks=False), concurrency=1)(incidents)

    async def start(self) -> None:
        await self._app.start()

    async def fetch(self) -> Sequence[Message]:
        if self._app.crashed or self._app.should_stop:
            raise BrokerError(f"Faust stopped reading Kafka: {self._app.crash_reason!r}")
        try:
            async with asyncio.timeout(IDLE_SECONDS):
                first = await self._arrived.get()
        except TimeoutError:
            return []
        await asyncio.sleep(GATHER_SECONDS)
        waiting = min(self._arrived.qsize(), BATCH_RECORDS - 1)
        return [first, *(self._arrived.get_nowait() for _ in range(waiting))]

    async def commit(self, offsets: Mapping[Partition, int]) -> None:
        await self._app.consumer.commit_offsets(offsets)

    async def stop(self) -> None:
        await self._app.stop()
