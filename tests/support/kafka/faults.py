"""Faults, and the entry point of the processes that suffer them.

Each fault is a function that patches the product inside a process that is about to run it.
"""

import asyncio
import functools
import logging
import os
import signal
import sys
import threading
import time
from datetime import datetime
from pathlib import Path

import sqlalchemy
from aiokafka.consumer.fetcher import Fetcher

from agent.events import Incident
from situate.cli.main import main
from streams.processing.processor import Processor
from streams.sources.kafka import cluster, faust_app, pipeline
from streams.sources.kafka.direct import DirectEngine
from streams.sources.kafka.faust_app import FaustEngine
from streams.sources.kafka.modes import ModeReader
from streams.sources.kafka.publisher import Publisher
from streams.sources.kafka.worker import Worker

FATEFUL = "fateful"
"""The id of the incident that sets a fault off."""


def run(arguments, folder, environment, output, fault):
    os.chdir(folder)
    for name in [name for name in os.environ if name.startswith("SITUATE_")]:
        del os.environ[name]
    os.environ.update(environment)
    for number, suffix in ((1, ".out"), (2, ".log")):
        os.dup2(os.open(output.with_suffix(suffix), os.O_WRONLY | os.O_APPEND), number)
    sys.argv = ["situate", *arguments]
    if fault:
        fault()
    main()


def _die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def _around_the_fateful_batch(before=lambda: None, after=lambda: None):
    process = Processor.process

    def patched(self, records, *more, **named):
        fateful = any(isinstance(r.event, Incident) and r.event.id == FATEFUL for r in records)
        if fateful:
            before()
        outcome = process(self, records, *more, **named)
        if fateful:
            after()
        return outcome

    Processor.process = patched


def _when_publishing_it(then):
    deliver = Publisher.deliver

    def patched(self, entries):
        if any(d.incident == FATEFUL for entry in entries for d in entry.decisions):
            then(lambda: deliver(self, entries))
        else:
            deliver(self, entries)

    Publisher.deliver = patched


def die_before_the_commit():
    doomed = threading.local()
    sqlalchemy.event.listen(sqlalchemy.Engine, "commit", lambda _: vars(doomed) and _die())
    _around_the_fateful_batch(before=lambda: setattr(doomed, "now", True))


def die_after_the_commit():
    _when_publishing_it(lambda deliver: time.sleep(600))
    _around_the_fateful_batch(after=_die)


def die_after_publishing():
    _when_publishing_it(lambda deliver: _die(deliver()))


def raise_in_the_batch():
    _around_the_fateful_batch(before=lambda: 1 / 0)


def _holder():
    """The result makes the file `holding`, and goes on once a test removes it."""
    flag, first = Path("holding"), threading.Lock()

    def hold():
        if first.acquire(blocking=False):
            flag.touch()
        while flag.exists():
            time.sleep(0.05)

    return hold


def hold_the_batch():
    _around_the_fateful_batch(before=_holder())


def hold_the_first_offsets():
    hold, published = _holder(), Worker._published
    Worker._published = lambda self: hold() or published(self)


def take_time_over_each_batch():
    process = Processor.process
    Processor.process = lambda *given, **named: time.sleep(0.1) or process(*given, **named)


def take_time_in_each_transaction():
    """So that a fault often finds a batch half written, and others waiting for it."""
    take = Processor.take

    def patched(self, batch, records, *more):
        take(self, batch, records, *more)
        time.sleep(0.1 if records else 0)

    Processor.take = patched


def work_slowly_through_a_backlog():
    """Polls are larger than batches, so records are always waiting inside the worker."""
    pipeline.BATCH_RECORDS, faust_app.BATCH_RECORDS = 40, 100
    take_time_over_each_batch()


def read_modes_late():
    read = ModeReader.run
    ModeReader.run = lambda *given: time.sleep(4) or read(*given)


def fetch_nothing():
    async def nothing(*_):
        return await asyncio.sleep(0.1, [])

    DirectEngine.fetch = FaustEngine.fetch = nothing


def reset_offsets_after_the_fateful_batch():
    """As aiokafka does, and tells nobody, when it finds that a log has been cut short."""
    fetch, first = Fetcher.fetched_records, threading.Lock()

    async def patched(self, *given, **named):
        found = await fetch(self, *given, **named)
        for partition, run in found.items():
            if FATEFUL.encode() in run[-1].value and first.acquire(blocking=False):
                self.seek_to(partition, 0)
        return found

    Fetcher.fetched_records = patched


def crash_faust():
    start = FaustEngine.start

    async def patched(self):
        await start(self)
        await self._app.consumer.crash(RuntimeError("the consumer broke"))

    FaustEngine.start = patched


def be_impatient():
    cluster.TIMEOUT_MS = 3000


def log_everything():
    logging.basicConfig(level=logging.DEBUG)


def set_clock(folder, now):
    (folder / "next-clock").write_text(now.isoformat())
    (folder / "next-clock").replace(folder / "clock")


def follow_the_set_clock():
    def now():
        return datetime.fromisoformat(Path("clock").read_text())

    Processor.__init__ = functools.partialmethod(Processor.__init__, now=now)
    pipeline.COMMIT_SECONDS = 0.05
