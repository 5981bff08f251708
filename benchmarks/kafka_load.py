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
from typing import Any

import orjson
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer

from situate.demo.plant import EPOCH, Plant, mode_change
from streams.kafka.cluster import Cluster

TICK = 0.01
PROBE = "probe"
MODES = ["routine", "routine", "shutdown", "startup"]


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


def idle_rate(engine: str, cluster: Cluster, count: int) -> float:
    """Records a second that the bare library reads, in a process of its own."""
    context = get_context("spawn")
    receiving, sending = context.Pipe(duplex=False)
    with tempfile.TemporaryDirectory() as folder:
        child = context.Process(target=_idle, args=(engine, cluster, count, folder, sending))
        child.start()
        sending.close()
        rate: float = receiving.recv()
        child.join()
    return rate


def _idle(engine: str, cluster: Cluster, count: int, folder: str, result: Connection) -> None:
    group, topic = f"{cluster.group}-idle-{engine}", cluster.topics.incidents
    first: list[float] = []

    def reached(seen: int) -> None:
        if not first:
            first.extend([time.perf_counter(), seen])
        elif seen >= count:
            result.send((seen - first[1]) / (time.perf_counter() - first[0]))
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
