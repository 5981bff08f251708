"""A worker's rate, delay and memory on a real broker and a real PostgreSQL, for each engine.

Everything runs on this machine: the broker, the database (with fsync), the worker and the load.
"""

import argparse
import asyncio
import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import sqlalchemy
from kafka import TopicPartition

from benchmarks.commands import ROOT, last_release
from benchmarks.kafka_load import Rate, fill, idle_rate, pace
from benchmarks.measure import hardware
from scripts.services import Kafka, Postgres
from situate.demo.plant import Plant
from streams.sources.kafka.cluster import Cluster, Topics
from streams.sources.kafka.topics import create_missing, open_admin, open_reader

PARTITIONS = 6
CASES = 2_000
SITUATE = [sys.executable, "-m", "situate"]


class Decisions:
    """The decision topic, whose timestamps are the moments that the broker took each record."""

    def __init__(self, cluster: Cluster) -> None:
        topic = cluster.topics.decisions
        with contextlib.closing(open_admin(cluster)) as admin:
            configs = {"message.timestamp.type": "LogAppendTime"}
            layout = {"num_partitions": PARTITIONS, "configs": configs}
            admin.create_topics({topic: layout}, wait_for_metadata=True)
        self.reader = open_reader(cluster)
        self._partitions = [TopicPartition(topic, number) for number in range(PARTITIONS)]

    def ends(self) -> dict[Any, int]:
        return dict(self.reader.end_offsets(self._partitions))

    def since(self, starts: dict[Any, int]) -> Iterator[tuple[float, dict[str, Any]]]:
        ends = self.ends()
        self.reader.assign(self._partitions)
        for partition, offset in starts.items():
            self.reader.seek(partition, offset)
        while any(self.reader.position(partition) < end for partition, end in ends.items()):
            for messages in self.reader.poll(200, 10_000).values():
                yield from ((m.timestamp / 1000, orjson.loads(m.value)) for m in messages)


@contextlib.contextmanager
def running_worker(
    engine: str, cluster: Cluster, postgres: Postgres, folder: Path, source: Path
) -> Iterator[Any]:
    admin = sqlalchemy.create_engine(postgres.url(), isolation_level="AUTOCOMMIT")
    with admin.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {engine}")
    admin.dispose()
    settings = {name: value for name, value in os.environ.items() if "SITUATE_" not in name}
    settings |= {"SITUATE_DB": postgres.url(engine), "SITUATE_TOPIC_PREFIX": engine}
    settings["PYTHONPATH"] = str(source)
    (folder / "cases.jsonl").write_bytes(b"\n".join(map(orjson.dumps, Plant().cases(CASES))))
    where: dict[str, Any] = {"cwd": folder, "env": settings}
    subprocess.run([*SITUATE, "learn", "cases.jsonl"], check=True, capture_output=True, **where)
    command = [*SITUATE, "worker", "--broker", cluster.brokers, "--engine", engine]
    with subprocess.Popen(command, **where) as worker:
        try:
            yield worker
        finally:
            worker.terminate()


def usage(pid: int) -> tuple[float, int]:
    """A process's CPU seconds and resident MiB, as Linux gives them."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    seconds = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return seconds, int(fields[21]) * os.sysconf("SC_PAGE_SIZE") >> 20


def work_off(worker: Any, decisions: Decisions, count: int) -> tuple[Rate, list[int]]:
    """The rate after the first tenth, and the worker's resident MiB after each fifth."""
    warm: tuple[float, ...] = ()
    memory: list[int] = []
    while len(memory) < 5:
        if worker.poll() is not None:
            sys.exit("the worker ended")
        time.sleep(0.1)
        done, (cpu, resident) = sum(decisions.ends().values()), usage(worker.pid)
        reading = done, time.perf_counter(), cpu
        if not warm and done >= count / 10:
            warm = reading
        if fifths := min(5, done * 5 // count) - len(memory):
            memory += [resident] * fifths
            print(f"{done:,} decided, {cpu:.0f} CPU seconds, {resident} MiB", file=sys.stderr)
    if warm == reading:
        sys.exit("too few incidents to time")
    return Rate.between(warm, reading), memory


def delays(cluster: Cluster, plant: Plant, decisions: Decisions, rate: float, seconds: int) -> str:
    starts = decisions.ends()
    changes = asyncio.run(pace(cluster, plant, rate, seconds))
    seen = None
    while seen != (seen := decisions.ends()):
        time.sleep(3)
    waits, uses = [], {}
    for published, decision in decisions.since(starts):
        if decision["cause"] == "arrival":
            waits.append(published - datetime.fromisoformat(decision["time"]).timestamp())
        if (change := decision["change"]) in changes:
            uses[change] = min(uses.get(change, np.inf), published - changes[change])
    p50, p99 = np.percentile(waits, [50, 99]) * 1000
    usual, worst = np.percentile(list(uses.values()), [50, 100]) * 1000
    return (
        f"  delay at {rate:,.0f}/s    p50 {p50:.0f} ms, p99 {p99:.0f} ms "
        f"({len(waits):,} incidents)\n"
        f"  mode change to use  median {usual:.0f} ms, worst {worst:.0f} ms "
        f"({len(uses)} of {len(changes)} changes)"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--incidents", type=int, default=60_000, help="the backlog to work off")
    parser.add_argument("--seconds", type=int, default=10, help="how long to measure the delay")
    parser.add_argument("--engine", choices=["faust", "direct"], help="default: both")
    parser.add_argument("--last-release", action="store_true", help="time release 1.1.0 instead")
    asked = parser.parse_args()
    print(f"{hardware()}; load average {os.getloadavg()[0]:.1f} at the start")
    print(f"{asked.incidents:,} simulated incidents, {CASES:,} cases, one worker", flush=True)
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        source = stack.enter_context(last_release()) if asked.last_release else ROOT
        folder.chmod(0o755)  # as root, PostgreSQL runs as another user
        kafka, postgres = Kafka(folder / "kafka"), Postgres(folder / "postgres")
        for service in (kafka, postgres):
            stack.callback(service.kill)
            service.start()
        bare_faust: Rate | None = None
        for engine in [asked.engine] if asked.engine else ["faust", "direct"]:
            cluster, plant = Cluster(kafka.address, Topics.under(engine), engine), Plant()
            decisions = Decisions(cluster)
            stack.callback(decisions.reader.close)
            create_missing(cluster, cluster.topics, PARTITIONS)
            asyncio.run(fill(cluster, plant, asked.incidents))
            bare_faust = bare_faust or idle_rate("faust", cluster, min(asked.incidents, 40_000))
            bare = bare_faust if engine == "faust" else idle_rate(engine, cluster, asked.incidents)
            with running_worker(engine, cluster, postgres, folder, source) as worker:
                rate, memory = work_off(worker, decisions, asked.incidents)
                ratios = np.divide(rate, bare_faust)
                print(
                    f"{engine}\n  doing nothing       {bare}\n  sustained           {rate}\n"
                    f"  beside bare Faust   {ratios[0]:.2f} times ({ratios[1]:.2f} by CPU); "
                    f"it reads {bare_faust}\n"
                    f"  MiB at each fifth   {', '.join(map(str, memory))}",
                    flush=True,
                )
                half = rate.per_second / 2
                print(delays(cluster, plant, decisions, half, asked.seconds), flush=True)


if __name__ == "__main__":
    main()
