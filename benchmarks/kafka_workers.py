"""The rate of one, two and four workers, with a delay between them and PostgreSQL.

A small machine cannot give each worker its own cores. With a delay, a worker spends most of its
time waiting for the database, so the rate shows whether the workers wait side by side.
"""

import argparse
import asyncio
import contextlib
import itertools
import os
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import httpx
import orjson
import sqlalchemy
from aiokafka import AIOKafkaProducer
from kafka import TopicPartition
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.kafka_load import reports
from benchmarks.kafka_rate import CASES, SITUATE
from benchmarks.measure import hardware
from benchmarks.slow_network import delayed
from scripts.services import Kafka, Postgres, free_port
from situate.demo.plant import Plant
from streams.sources.kafka.cluster import Cluster, Topics
from streams.sources.kafka.topics import create_missing, open_admin, open_reader

PARTITIONS = 4


async def fill(cluster: Cluster, count: int) -> None:
    """Send simulated incidents. Each partition gets as many, from assets that only it has."""
    async with AIOKafkaProducer(**cluster.options(), max_batch_size=256 * 1024) as producer:
        for number, report in enumerate(itertools.islice(reports(Plant()), count)):
            partition = number // 4 % PARTITIONS
            value = orjson.dumps(report | {"asset": f"site{partition}/{report['asset']}"})
            await producer.send(cluster.topics.incidents, value, partition=partition)


def totals(ports: list[int]) -> Counter[str]:
    found: Counter[str] = Counter()
    for port in ports:
        page = httpx.get(f"http://127.0.0.1:{port}/metrics", trust_env=False, timeout=60).text
        for family in text_string_to_metric_families(page):
            found[family.name] += sum(sample.value for sample in family.samples)
    return found


def members(admin, group: str) -> int:
    with contextlib.suppress(Exception):  # A new broker has no coordinator at first.
        found = admin.describe_groups([group])[group]
        return len(found["members"]) if found["group_state"] == "Stable" else 0
    return 0


def measure(workers: int, each: int, kafka: Kafka, postgres: Postgres, port: int, folder: Path):
    """Return the rate of published decisions, and the share of batches' time that is exclusive."""
    name, count = f"workers{workers}", workers * each
    cluster = Cluster(kafka.address, Topics.under(name), name)
    create_missing(cluster, cluster.topics, PARTITIONS)
    engine = sqlalchemy.create_engine(postgres.url(), isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
    engine.dispose()
    settings = {key: value for key, value in os.environ.items() if "SITUATE_" not in key}
    settings |= {"SITUATE_TOPIC_PREFIX": name, "SITUATE_BROKER": kafka.address}
    where = {"cwd": folder, "env": settings | {"PYTHONPATH": str(Path(__file__).parents[1])}}
    learn = [*SITUATE, "learn", "cases.jsonl", "--db", postgres.url(name)]
    subprocess.run(learn, check=True, capture_output=True, **where)
    far = postgres.url(name).replace(str(postgres.port), str(port))
    ports = [free_port() for _ in range(workers)]
    with contextlib.ExitStack() as stack:
        processes = []
        for own in ports:
            command = [*SITUATE, "worker", "--engine", "direct", "--db", far, "--metrics-port"]
            process = subprocess.Popen([*command, str(own)], stderr=subprocess.DEVNULL, **where)
            processes.append(stack.enter_context(process))
            stack.callback(process.kill)
        admin = stack.enter_context(contextlib.closing(open_admin(cluster)))
        while members(admin, name) < workers:
            time.sleep(0.5)
        asyncio.run(fill(cluster, count))
        reader = stack.enter_context(contextlib.closing(open_reader(cluster)))
        published = [TopicPartition(cluster.topics.decisions, n) for n in range(PARTITIONS)]

        def reach(wanted: float) -> tuple[int, float]:
            """Wait for a rise past that many decisions, and return their number and the time."""
            was = sum(reader.end_offsets(published).values())
            while (done := sum(reader.end_offsets(published).values())) < max(wanted, was + 1):
                if any(process.poll() is not None for process in processes):
                    raise SystemExit("a worker ended")
                time.sleep(0.05)
            return done, time.perf_counter()

        before = totals(ports)
        (first, start), (last, end) = reach(count / 5), reach(count * 9 / 10)
        spent = totals(ports) - before
    share = spent["situate_exclusive_seconds"] / spent["situate_batch_seconds"]
    return (last - first) / (end - start), share


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--round-trip-ms", type=float, default=100, help="default: %(default)s")
    parser.add_argument("--incidents", type=int, default=24_000, help="for each worker")
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 2, 4])
    asked = parser.parse_args()
    print(f"{hardware()}; load average {os.getloadavg()[0]:.1f} at the start")
    print(f"{asked.round_trip_ms:g} ms for each round trip to PostgreSQL", flush=True)
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.chmod(0o755)  # As root, PostgreSQL runs as another user.
        (folder / "cases.jsonl").write_bytes(b"\n".join(map(orjson.dumps, Plant().cases(CASES))))
        kafka, postgres = Kafka(folder / "kafka"), Postgres(folder / "postgres")
        for service in (kafka, postgres):
            stack.callback(service.kill)
            service.start()
        port = stack.enter_context(delayed(postgres.port, asked.round_trip_ms / 1000))
        one = None
        for workers in asked.workers:
            rate, share = measure(workers, asked.incidents, kafka, postgres, port, folder)
            one = one or rate
            print(
                f"{workers} workers: {rate:,.0f}/s, {rate / one:.2f} times the first; "
                f"{share:.1%} of the time in transactions is exclusive, "
                f"which allows {1 / share:.0f} workers",
                flush=True,
            )


if __name__ == "__main__":
    main()
