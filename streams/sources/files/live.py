"""CSV or JSON Lines from a pipe, in batches that never wait to be full."""

import io
import select
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import IO, cast

from agent.faults import Origin
from streams.arrival import arrived_at
from streams.records import Record, coming_from
from streams.sources.files.growing.lines import Lines, codec_of
from streams.sources.files.growing.pairing import LivePairing
from streams.sources.files.growing.reader import QUOTE_SECONDS, LineReader
from streams.sources.files.roles.mapping import FileMapping, Purpose

_ORIGIN = Origin.named("stdin")
_CHUNK = 256 * 1024
_BATCH_BYTES = 16 * 1024 * 1024


def live_batches(
    stream: IO[bytes],
    mapping: FileMapping,
    purpose: Purpose = "events",
    *,
    size: int = 5000,
    idle: float | None = None,
) -> Iterator[list[Record]]:
    """Yield what has arrived as soon as no more input is ready, or at about `size` records.

    After `idle` seconds with no input, yield an empty batch so that the caller can run its timers.
    """
    reader, pairing = LineReader("-", mapping, purpose), LivePairing({})
    lines: Lines | None = None
    batch: list[Record] = []
    held, heard = 0, time.monotonic()
    while True:
        if idle is not None and _is_ready(stream, idle) is False:
            overdue = reader.has_open_quote and time.monotonic() - heard > QUOTE_SECONDS
            with arrived_at(datetime.now(UTC)):
                records = reader.read([], final=True) if overdue else []
            yield coming_from(_ORIGIN, pairing.records(records))
            continue
        chunk = cast(io.BufferedReader, stream).read1(_CHUNK)
        held, heard = held + len(chunk), time.monotonic()
        lines = lines or Lines(codec_of(mapping.encoding, chunk))
        with arrived_at(datetime.now(UTC)):
            records = reader.read(lines.feed(chunk) if chunk else lines.finish(), final=not chunk)
        batch += map(_with_advice, records)
        full = len(batch) >= size or held > _BATCH_BYTES
        if batch and (not chunk or full or not _is_ready(stream, 0)):
            yield coming_from(_ORIGIN, pairing.records(batch))
            batch, held = [], 0
        if not chunk:
            return


def _with_advice(record: Record) -> Record:
    if record.position == 1 and (problem := record.problem) and problem.cause == "bad_json":
        advice = "; standard input takes JSON Lines or CSV, so give any other format as a file"
        record.problem = problem._replace(message=problem.message + advice)
    return record


def _is_ready(stream: IO[bytes], seconds: float) -> bool | None:
    """Return whether input arrives in time, or None if unknowable, as for a pipe on Windows."""
    try:
        return bool(select.select([stream], [], [], seconds)[0])
    except (OSError, ValueError):
        return None
