"""A file of rejects to be corrected in an editor: one a line, each with its number."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

from store.intake.rejects import KeptReject
from streams.records import Record, bad_record, decode
from streams.sources.files.formats.raw_file import RawFile
from streams.sources.files.objects import ObjectReader
from streams.sources.files.roles.mapping import FileMapping, checked_mapping

Correction = tuple[int | None, Record]
"""The number of a reject, and the record that is to take its place."""


def _content(reject: KeptReject) -> Any:
    """Return the rejected record as an object if it is one, and otherwise as text."""
    data = decode(reject.raw)
    return data if isinstance(data, dict) else (reject.raw or b"").decode(errors="replace")


def as_line(reject: KeptReject) -> str:
    line = {"reject": reject.number, "problem": reject.message, "event": _content(reject)}
    # A lone surrogate comes out as its JSON escape.
    return json.dumps(line, ensure_ascii=False).encode(errors="backslashreplace").decode()


def read_corrections(path: str, mapping: FileMapping) -> Iterator[Correction]:
    source = RawFile(path, mapping.encoding)

    @cache
    def reader(zone: str) -> ObjectReader:
        return ObjectReader(
            source.name, mapping.overlaid(checked_mapping({"timezone": zone})), "events"
        )

    for position, text in enumerate(source.lines(), 1):
        if text.isspace():
            continue
        raw = text.encode(errors="surrogateescape")
        line = decode(raw)
        if not isinstance(line, dict):
            yield None, bad_record(raw, source.name, position, *line)
        elif type(number := line.get("reject")) is not int or not 0 < number < 2**63:
            message = 'expected "reject" and "event", as `situate rejects export` writes them'
            yield None, bad_record(raw, source.name, position, "invalid", message)
        else:
            event = line.get("event")
            item = event if isinstance(event, dict) else str(event or "").encode(errors="replace")
            zone = item.pop("timezone", None) if isinstance(item, dict) else None
            records = reader(str(zone or mapping.timezone)).records(position, item)
            yield from ((number, record) for record in records)
