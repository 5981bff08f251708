"""A simulated plant in a scratch store, and how a measurement is reported."""

import gc
import tempfile
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from store.db.database import Store
from streams.processing.learning import learn
from streams.processing.processor import Processor
from streams.records import in_batches, read_record
from streams.runtime.source import replay

TEXTS = ("pump offline", "suction valve shut", "seal spraying oil", "coupling guard broken")


class Row(NamedTuple):
    work: str
    base: float
    """The seconds that `cost` is compared with."""
    cost: float
    wanted: str

    def __str__(self):
        times = f"{self.base * 1e3:,.3f} ms, then {self.cost * 1e3:,.3f} ms"
        return f"{self.work}: {times}. Ratio {self.cost / self.base:.2f} (wanted: {self.wanted})"


def cpu_seconds(function):
    """Processor time, which other load on the machine disturbs less than time by the clock."""
    gc.collect()
    start = time.process_time()
    function()
    return time.process_time() - start


def at(minute):
    return (datetime(2020, 1, 1, tzinfo=UTC) + timedelta(minutes=minute)).isoformat()


def asset(number):
    return f"plant/unit{number // 100}/pump{number}"


def incident(number, minute, where, **more):
    text = TEXTS[number % len(TEXTS)]
    return {"id": f"i{number}", "time": at(minute), "asset": where, "text": text} | more


def shutdown(scope, minute, minutes):
    given = {"type": "mode", "mode": "shutdown", "scope": scope}
    return given | {"time": at(minute), "until": at(minute + minutes)}


def records(events):
    return (read_record(event, "benchmark", line) for line, event in enumerate(events, 1))


def run(processor, events):
    """Take the events as a file would give them, and return how many decisions were made."""
    made = 0
    for outcome in replay(processor, in_batches(records(events))):
        assert not outcome.rejects, outcome.rejects[0]
        made += len(outcome.made)
    return made


@contextmanager
def plant():
    """Yield the processor of a new SQLite store that knows a few cases in two modes."""
    cases = [
        {"type": "case", "time": at(-1), "asset": asset(n), "text": f"{text} on line {n}"}
        | {"mode": mode, "label": "expected" if mode == "shutdown" and place < 2 else "attention"}
        for mode in ("routine", "shutdown")
        for place, text in enumerate(TEXTS)
        for n in range(10)
    ]
    with tempfile.TemporaryDirectory() as folder, Store.open(Path(folder, "costs.db")) as store:
        processor = Processor(store)
        learn(processor, records(cases))
        yield processor
