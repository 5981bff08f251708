"""The delay of decisions while a refit runs in the same process, as it does in a service."""

import gc
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.compare.commands import strikes
from benchmarks.compare.data import table_policy
from benchmarks.compare.page import Run, Section, Target, duration, table
from store.db.database import Store
from streams.processing.learning import learn
from streams.processing.processor import Processor
from streams.records import Record, read_record

_RATES = (100, 1000)
_QUIET_SECONDS = 8


def measure(run: Run) -> Section:
    size = run.size(100_000)
    rows, ratios = [], []
    with TemporaryDirectory() as folder, Store.open(Path(folder, "load.db")) as store:
        policy = table_policy("wildlife-strikes")
        processor = Processor(store, policy, clock="wall", background_refits=True)
        learn(processor, (read_record(case, "cases", 1) for case in strikes(size, "case")))
        pool = list(strikes(2000, "incident"))
        incidents = (
            read_record(pool[number % len(pool)] | {"id": f"i-{number}"}, "load", number)
            for number in count()
        )
        processor.process(list(islice(incidents, len(pool))))
        for rate in _RATES:
            processor.process([read_record(c, "more", 1) for c in strikes(10, "case", str(rate))])
            gc.freeze()  # Or a collection of what the set-up left would decide the p99.
            calm = _delays(
                processor, incidents, rate, lambda: time.sleep(_QUIET_SECONDS * run.scale)
            )
            busy = _delays(processor, incidents, rate, processor.refit)
            for state, delays in (("No refit", calm), ("During a refit", busy)):
                cells = map(duration, np.quantile(delays, [0.5, 0.99, 1]))
                rows.append([f"{rate:,}", state, f"{len(delays):,}", *cells])
            ratios.append(float(np.quantile(busy, 0.99) / np.quantile(calm, 0.99)))
    return Section(
        "A refit under load",
        [
            f"A store of {size:,} simulated strike reports takes incidents at a steady rate, each "
            "batch being all that is waiting. A delay runs from when an incident was due until its "
            "decision is committed, so a stall counts against every incident behind it.",
            table(["A second", "State", "Incidents", "Median", "p99", "Longest"], rows),
        ],
        [
            Target(
                "A refit under load",
                "p99 delay at most doubles",
                " and ".join(f"{ratio:.1f}" for ratio in ratios) + " times",
                max(ratios) <= 2,
            )
        ],
    )


def _delays(
    processor: Processor, incidents: Iterator[Record], rate: int, meanwhile: Callable[[], object]
) -> list[float]:
    """Until `meanwhile` ends, and half a second more, to meet whatever it left undone."""
    delays: list[float] = []
    with ThreadPoolExecutor(1) as pool:
        work, start, last = pool.submit(meanwhile), time.perf_counter(), float("inf")
        while (now := time.perf_counter()) < last:
            if work.done():
                last = min(last, now + 0.5)
            due = range(len(delays), int((now - start) * rate) + 1)
            if due:
                processor.process(list(islice(incidents, len(due))))
                delays += [time.perf_counter() - start - number / rate for number in due]
            time.sleep(max(0.0, start + len(delays) / rate - time.perf_counter()))
        work.result()
    return delays
