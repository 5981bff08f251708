"""What a live source must do, and how input that has an end is played through."""

from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Protocol

from agent.events import Amendment, ModeChange
from streams.outcome import Outcome
from streams.processing.processor import Processor
from streams.records import Record

WAIT_SECONDS = 0.2
"""How long a connected source may wait for input before it yields an empty reading."""


@dataclass(frozen=True)
class Reading:
    """What has arrived since the last reading. An empty one says that the source is connected."""

    records: Sequence[Record] = ()
    remember: Mapping[str, Any] = field(default_factory=dict)
    """Changes to the source's memory, committed with the records. A value of None removes a key."""
    heard: bool = False
    """Whether the other end showed that it is alive, although that made no record."""
    history: bool = False
    """Whether the records are from before the source was first read, and so page nobody."""
    standing: Sequence[Record] = ()
    """Signals and active alarms given before. Each counts only if the store has ended it since."""
    doubted: Sequence[Record] = ()
    """Signals and active alarms that may be out of date. Each counts if it can silence nothing."""
    gap: str | None = None
    """Why some input may be lost for good. This raises a one-off incident."""
    warning: str | None = None
    """What is wrong although the source is connected. It shows for as long as readings give it."""


class Source(Protocol):
    """Somewhere that events come from, live. It holds no rules, and never writes to the store."""

    kind: str
    address: str
    """Where it is, for people to read. This is stored and shown, so it must hold no secret."""

    def read(self, memory: dict[str, Any]) -> Generator[Reading, None, None]:
        """Connect, and then yield a reading at least every `WAIT_SECONDS`, for ever.

        `memory` holds all that earlier readings asked to have remembered, in any process. The
        generator is resumed only once its reading is committed, so acknowledge after `yield`. It
        is closed if the commit fails, the lease is lost or the process stops, so disconnect in
        `finally`. If the connection fails, raise: `read` is called again after a pause.
        """


def replay(processor: Processor, batches: Iterable[list[Record]]) -> Iterator[Outcome]:
    """Process a file's or a pipe's batches. At their end, their mode changes move the clock too."""
    latest: datetime | None = None
    for batch in batches:
        yield processor.process(batch)
        now = processor.now()
        for record in batch:
            if isinstance(record.event, ModeChange | Amendment) and record.event.time <= now:
                latest = max(record.event.time, latest or record.event.time)
    if latest:
        yield processor.process([], clock=latest)
