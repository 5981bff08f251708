"""A store of simulated history, and `situate serve` on it in a process of its own."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from situate.demo.plant import Plant
from store.db.database import Store
from streams.processing.learning import learn
from streams.processing.processor import Processor
from streams.records import in_batches, read_record

CASES = 4_000
_GAP = timedelta(seconds=30)


def make_store(path: Path, incidents: int) -> None:
    """The history runs up to about now, with its mode changes, clears and revisions."""
    plant, start = Plant(seed=7), datetime.now(UTC) - _GAP * incidents
    with Store.open(path) as store:
        processor = Processor(store)
        learn(processor, (read_record(case, "cases", 1) for case in plant.cases(CASES, end=start)))
        events = plant.events(incidents, start=start, every=_GAP)
        for batch in in_batches(read_record(event, "history", 1) for event in events):
            processor.process(batch)


@contextmanager
def serving(path: Path) -> Iterator[str]:
    """Gives the server's address. It has default settings, so it pages nobody."""
    command = [sys.executable, "-m", "situate", "serve", "--port", "0", "--db", str(path.resolve())]
    environment = {name: value for name, value in os.environ.items() if "SITUATE_" not in name}
    environment["PYTHONPATH"] = str(Path(__file__).resolve().parent.parent)
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=environment, cwd=path.parent
    ) as server:
        try:
            assert server.stderr is not None
            line = server.stderr.readline()
            if not (address := re.search(r"http://\S+", line)):
                raise SystemExit(f"the server did not start: {line}")
            yield address[0]
        finally:
            server.terminate()
            print(server.communicate()[1], end="", file=sys.stderr)
