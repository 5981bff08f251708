"""How long a live request to `situate serve` waits while a long job runs, on SQLite.

One client posts a simulated incident, waits for the answer, and posts the next.
"""

import argparse
import itertools
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx

from benchmarks.compare.commands import write_lines
from benchmarks.measure import hardware
from benchmarks.served import CASES, serving
from situate.demo.plant import Plant
from store.db.database import Store
from streams.processing.learning import learn
from streams.processing.processor import Processor
from streams.records import in_batches, read_record

_IDS = itertools.count()


def make_store(path: Path, count: int) -> None:
    """A shutdown of the whole plant has that many open incidents under it."""
    plant, then = Plant(), datetime.now(UTC) - timedelta(hours=1)
    shutdown = {"type": "mode", "id": "m", "mode": "shutdown", "time": then}
    held = (
        plant.report(unit, "shutdown", then).incident() | {"id": f"open-{n}", "ongoing": True}
        for n, unit in zip(range(count), itertools.cycle(plant.units))
    )
    with Store.open(path) as store:
        processor = Processor(store, clock="wall")
        learn(processor, (read_record(case, "cases", 1) for case in plant.cases(CASES)))
        events = itertools.chain([shutdown], held)
        for batch in in_batches(read_record(event, "history", 1) for event in events):
            processor.process(batch)


def longest_wait(client: httpx.Client, job: Callable[[], object]) -> tuple[float, float]:
    """Return the job's seconds, and those of the slowest request during it and just after."""

    def request() -> float:
        start = time.perf_counter()
        event = {"id": f"live-{next(_IDS)}", "asset": "office", "text": "pump offline"}
        client.post("/events", json=event | {"time": _now()}).raise_for_status()
        return time.perf_counter() - start

    request()
    with ThreadPoolExecutor(1) as pool:
        start, running, waits = time.perf_counter(), pool.submit(job), []
        while not running.done():
            waits.append(request())
            time.sleep(0.05)
        running.result()
        seconds = time.perf_counter() - start
    return seconds, max(*waits, request())


def _now() -> str:
    return datetime.now(UTC).isoformat()


def measure(folder: Path, open_incidents: int, cases: int) -> None:
    make_store(path := folder / "situate.db", open_incidents)
    more = (case | {"id": f"more-{n}"} for n, case in enumerate(Plant(seed=3).cases(cases)))
    learning = [sys.executable, "-m", "situate", "learn", "--db", str(path)]
    learning.append(write_lines(folder / "cases.jsonl", more))
    with (
        serving(path) as address,
        httpx.Client(
            base_url=f"{address.rstrip('/')}/api/v1", timeout=900, trust_env=False
        ) as client,
    ):

        def end(route: str) -> None:
            event = {"type": "amend", "change": "m", "time": _now(), "until": _now()}
            client.post(route, json=event).raise_for_status()

        jobs = {
            f"Previewing the end of a shutdown over {open_incidents:,}": lambda: end("/preview"),
            "Ending it": lambda: end("/events"),
            f"Learning {cases:,} cases": lambda: subprocess.run(
                learning, check=True, capture_output=True
            ),
        }
        for name, job in jobs.items():
            seconds, wait = longest_wait(client, job)
            said = f"the longest wait is {wait:.2f} s of {seconds:.1f} s, or {wait / seconds:.1%}"
            print(f"{name}: {said}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--open", type=int, nargs="+", default=[5_000, 50_000])
    asked = parser.parse_args()
    print(hardware())
    for count in asked.open:
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(folder), count, 4 * count)


if __name__ == "__main__":
    main()
