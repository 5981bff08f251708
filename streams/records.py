"""A record is what arrived and from where: an event, or the reason that it is not one."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any, Literal, NamedTuple

from agent import limits
from agent.events import Event, InvalidEvent, parse_event
from agent.faults import Origin
from agent.values import clean
from streams.arrival import arrived_at, settled

RejectCause = Literal[
    "empty",
    "tombstone",
    "too_large",
    "bad_encoding",
    "bad_json",
    "invalid",
    "conflict",
    "limit",
    "truncated",
]
Raw = bytes | Mapping[str, Any] | None

BATCH_RECORDS = 2000
_BATCH_BYTES = 8 * 2**20
_DECODER = json.JSONDecoder()


class Problem(NamedTuple):
    cause: RejectCause
    message: str


@dataclass(slots=True)
class Record:
    source: str
    """A file's name, a topic and partition, or the like."""
    position: int
    """The line, row or offset within the source."""
    raw: Raw
    event: Event | None
    problem: Problem | None = None
    first_stands: bool = False
    """Whether the source rewords an incident as it repeats it, so new content is no conflict."""
    origin: Origin | None = None
    """The live way in that it came by. If it is rejected, that raises an incident."""

    def content(self) -> bytes | None:
        """Return what arrived, in the form that is kept for correction."""
        if self.raw is None or isinstance(self.raw, bytes):
            return self.raw
        return json.dumps(dict(self.raw), default=str).encode()


def event_record(event: Event, source: str, position: int = 1) -> Record:
    return Record(source, position, event.model_dump_json(by_alias=True).encode(), event)


def bad_record(raw: Raw, source: str, position: int, cause: RejectCause, message: str) -> Record:
    return Record(source, position, raw, None, Problem(cause, clean(message)))


def read_record(raw: Raw, source: str, position: int, zone: tzinfo = UTC) -> Record:
    """Read one JSON object or mapping. Never raises: a bad record carries its problem."""
    data = decode(raw) if raw is None or isinstance(raw, bytes) else raw
    if isinstance(data, Problem):
        return bad_record(raw, source, position, *data)
    try:
        return Record(source, position, raw, parse_event(data, zone))
    except InvalidEvent as error:
        return bad_record(raw, source, position, "invalid", str(error))


def read_live_record(
    raw: Raw, source: str, position: int, zone: tzinfo, arrival: datetime
) -> Record:
    """Do as `read_record` does, and settle a local time in the hour that the clocks repeat."""
    record = read_record(raw, source, position, zone)
    if record.problem and isinstance(data := decode(raw) if type(raw) is bytes else raw, Mapping):
        with suppress(TypeError, ValueError, OverflowError), arrived_at(arrival):
            local = datetime.fromisoformat(data.get("time", ""))
            first, second = (local.replace(tzinfo=local.tzinfo or zone, fold=n) for n in (0, 1))
            if (first.utcoffset() or timedelta()) > (second.utcoffset() or timedelta()):
                return read_record(
                    {**data, "time": settled((first, second))}, source, position, zone
                )
    return record


def coming_from(origin: Origin, records: Iterable[Record]) -> list[Record]:
    """Mark the records as live, and return them."""
    marked = list(records)
    for record in marked:
        record.origin = origin
    return marked


def decode(raw: bytes | None) -> dict[str, Any] | Problem:
    if raw is None:
        return Problem("tombstone", "the record has no value")
    if len(raw) > limits.RECORD_BYTES:
        return Problem(
            "too_large", f"the record is over the limit of {limits.RECORD_BYTES:,} bytes"
        )
    if not raw or raw.isspace():
        return Problem("empty", "the record is empty")
    try:
        # Use the standard parser, because it lets a lone surrogate through to be replaced.
        data = _DECODER.decode(raw.decode())
    except UnicodeDecodeError as error:
        return Problem("bad_encoding", f"not UTF-8: {error.reason} at byte {error.start + 1}")
    except RecursionError:
        return Problem("bad_json", "not usable JSON: it is nested too deeply")
    except json.JSONDecodeError as error:
        return Problem("bad_json", f"not JSON: {error.msg} at character {error.pos + 1}")
    except ValueError:
        return Problem("bad_json", "not usable JSON: a number has too many digits")
    if not isinstance(data, dict):
        return Problem("invalid", f"an event is a JSON object, not {type(data).__name__}")
    return data


def in_batches(records: Iterable[Record], size: int = BATCH_RECORDS) -> Iterator[list[Record]]:
    batch, held = [], 0
    for record in records:
        batch.append(record)
        raw = record.raw
        held += len(raw if isinstance(raw, bytes) else getattr(record.event, "text", ""))
        if len(batch) == size or held > _BATCH_BYTES:
            yield batch
            batch, held = [], 0
    if batch:
        yield batch
