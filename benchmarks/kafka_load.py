"""The two ends of the Kafka benchmark: a producer, and consumers that do nothing."""

import asyncio
import itertools
import os
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from multiprocessing import get_context
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import orjson
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer

from situate.demo.plant import EPOCH, Plant, mode_change
from streams.sources.kafka.cluster import Cluster

TICK = 0.01
PROBE = "probe"
MODES = ["routine", "routine", "shutdown", "startup"]


class Rate(NamedTuple):
    per_second: float
    per_cpu_second: float
    """Of the consuming process alone. Other load on the machine moves this far less."""

    @classmethod
    def between(cls, first: tuple[float, ...], last: tuple[float, ...]) -> "Rate":
        """From two readings of records, seconds and CPU seconds."""
        records, seconds, cpu = (b - a for a, b in zip(first, last, strict=True))
        return cls(records / seconds, records / cpu)

    def __str__(self) -> str:
        return f"{self.per_second:,.0f}/s ({self.per_cpu_second:,.0f} a CPU second)"


def reports(plant: Plant) -> Iterator[dict[str, Any]]:
    """Simulated one-off incidents without end, from units that stay in their modes."""
    for unit, mode in itertools.cycle(zip(plant.units, MODES, strict=True)):
        yield plant.report(unit, mode, datetime.now(UTC)).incident() | {"ongoing": False}


async def _send(producer: Any, topic: str, event: dict[str, Any]) -> None:
    await producer.send(topic, orjson.dumps(event), event.get("asset", "modes").encode())


async def fill(cluster: Cluster, plant: Plant, count: int) -> None:
    async with AIOKafkaProducer(**cluster.options(), max_batch_size=256 * 1024) as producer:
        for unit, mode in zip(plant.units, MODES, strict=True):
            await _send(producer, cluster.topics.modes, mode_change(unit, mode, EPOCH))
        for report in itertools.islice(reports(plant), count):
            await _send(producer, cluster.topics.incidents, report)


async def pace(cluster: Cluster, plant: Plant, rate: float, seconds: float) -> dict[str, float]:
    """Send at a steady rate, and change one small scope's mode each second.

    Returns when each mode change was sent. An incident's `time` is when it was due to be sent,
    so a producer that falls behind counts against the delay and cannot flatter it.
    """
    topics, changes, sent = cluster.topics, {}, 0
    ready = iter(list(itertools.islice(reports(plant), int(rate * seconds) + 1)))
    async with AIOKafkaProducer(**cluster.options(), max_batch_size=256 * 1024) as producer:
        start = time.time()
        for tick in range(int(seconds / TICK)):
            await asyncio.sleep(start + tick * TICK - time.time())
            due = datetime.fromtimestamp(start + tick * TICK, UTC)
            if tick % 100 == 50:
                change = mode_change(PROBE, ("shutdown", "routine")[len(changes) % 2], due)
                changes[f"m-{tick}"] = due.timestamp()
                await _send(producer, topics.modes, change | {"id": f"m-{tick}"})
            batch = list(itertools.islice(ready, int((tick + 1) * TICK * rate) - sent))
            sent += len(batch)
            for report in [*batch, {"asset": PROBE, "text": "pump offline"}]:
                await _send(producer, topics.incidents, report | {"time": due})
    return changes


def idle_rate(engine: str, cluster: Cluster, count: int) -> Rate:
    """Records a second that the bare library reads, in a process of its own."""
    context = get_context("spawn")
    receiving, sending = context.Pipe(duplex=False)
    with tempfile.TemporaryDirectory() as folder:
        child = context.Process(target=_idle, args=(engine, cluster, count, folder, sending))
        child.start()
        sending.close()
        rate: Rate = receiving.recv()
        child.join()
    return rate


def _idle(engine: str, cluster: Cluster, count: int, folder: str, result: Connection) -> None:
    group, topic = f"{cluster.group}-idle-{engine}", cluster.topics.incidents
    first: list[float] = []

    def reached(seen: int) -> None:
        if not first:
            first.extend([seen, time.perf_counter(), time.process_time()])
        elif seen >= count:
            result.send(Rate.between((*first,), (seen, time.perf_counter(), time.process_time())))
            os._exit(0)

    async def with_faust() -> None:
        import faust

        async def nothing(stream: Any) -> None:
            async for seen, _ in stream.enumerate(start=1):
                reached(seen)

        app = faust.App(
            group,
            broker=f"kafka://{cluster.brokers}",
            value_serializer="raw",
            web_enabled=False,
            topic_disable_leader=True,
            datadir=folder,
        )
        app.agent(app.topic(topic))(nothing)
        await app.start()
        await app.wait_until_stopped()

    async def with_aiokafka() -> None:
        options = cluster.options() | {"group_id": group, "auto_offset_reset": "earliest"}
        async with AIOKafkaConsumer(topic, **options) as consumer:
            seen = 0
            while True:
                found = await consumer.getmany(timeout_ms=1000, max_records=2000)
                if seen := seen + sum(map(len, found.values())):
                    reached(seen)

    asyncio.run(with_faust() if engine == "faust" else with_aiokafka())
