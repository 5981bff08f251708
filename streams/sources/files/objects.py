"""JSON and JSON Lines: Situate's own events, or another system's objects read like rows."""

import json
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from agent.events import EVENT_TYPES, event_types_for
from agent.limits import FIELDS
from agent.values import clean, flatten
from streams.records import Problem, Record, bad_record, decode, read_record
from streams.sources.files.drafts import Finisher
from streams.sources.files.formats import limits
from streams.sources.files.formats.cells import as_written
from streams.sources.files.formats.raw_file import ENCODING_ADVICE, RawFile
from streams.sources.files.formats.table import Row, Table, name_key
from streams.sources.files.roles.columns import ColumnError, find_columns, list_columns
from streams.sources.files.roles.mapping import FileMapping, Purpose
from streams.sources.files.roles.selection import RowFilter, read_condition
from streams.sources.files.rows import RowReader

Item = tuple[int, Any]
"""A line number and the line's bytes, or a place in an array and the value there."""

_REPORT_KEYS = frozenset({"type", "id", "time", "asset", "text", "fields", "mode"})
_OTHER_TYPES = tuple(kind for kind in EVENT_TYPES if kind not in ("incident", "case"))
_SAMPLE_OBJECTS = 1000
_NESTING = 4


def json_lines(source: RawFile) -> Iterator[Item]:
    # Bytes that are not UTF-8 come through as they were, and cost only their own line.
    for number, line in enumerate(source.lines(), 1):
        if not line.isspace():
            yield number, line.removesuffix("\n").encode(errors="surrogateescape")


def json_document(source: RawFile) -> list[Item]:
    """Read an array of objects, perhaps wrapped as in `{"results": [...]}`, or one object."""
    if source.unpacked_size > limits.JSON_DOCUMENT_BYTES:
        most = f"{limits.JSON_DOCUMENT_BYTES:,} bytes for one JSON value"
        raise source.error(f"is past the limit of {most}: save it as JSON Lines or CSV")
    source.check_encoding()
    with source.text() as file:
        text = file.read().removeprefix("\ufeff")
    if text.count(",") > limits.JSON_DOCUMENT_VALUES:
        most = f"{limits.JSON_DOCUMENT_VALUES:,} values in one JSON array"
        raise source.error(f"is past the limit of {most}: save it as JSON Lines or CSV")
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        near = error.doc[max(0, error.pos - 15) : error.pos + 15]
        raise source.error(f"is not valid JSON: {error.msg} at {where}, near {near!r}") from None
    except (RecursionError, ValueError):
        raise source.error("is JSON that nests too deeply or has too long a number") from None
    items = value if isinstance(value, list) else wrapped_array(value) or [value]
    if items and not any(isinstance(item, dict) and item for item in items):
        raise source.error("holds no JSON objects: each event is one, with names for its values")
    return [
        (place, item if isinstance(item, dict) else json.dumps(item).encode())
        for place, item in enumerate(items, 1)
    ]


def wrapped_array(value: object, depth: int = _NESTING) -> list[Any] | None:
    """Return the only list of objects inside a wrapper that is not itself an event, or None."""
    if not isinstance(value, dict) or not depth or {"time", "text", "type"} & value.keys():
        return None
    arrays = [
        inner if isinstance(inner, list) else wrapped_array(inner, depth - 1)
        for inner in value.values()
    ]
    tables = [array for array in arrays if array and isinstance(array[0], dict)]
    return tables[0] if len(tables) == 1 else None


def as_table(items: Iterable[Item], about: str) -> Table:
    """Present the objects as a table, for the survey. The first objects' keys are its header."""

    def objects() -> Iterator[tuple[int, dict[str, Any]]]:
        for position, item in items:
            if isinstance(data := decode(item) if isinstance(item, bytes) else item, dict):
                yield position, _as_columns(data)

    keys: dict[str, None] = {}
    for _, data in islice(objects(), _SAMPLE_OBJECTS):
        keys |= dict.fromkeys(data)
        if len(keys) > FIELDS:
            break
    header = list(keys)

    def rows() -> Iterator[Row]:
        return ((position, list(map(data.get, header))) for position, data in objects())

    return Table(header, rows, about, is_json=True)


class ObjectReader:
    def __init__(
        self, source: str, mapping: FileMapping, purpose: Purpose, *, outages: bool = False
    ) -> None:
        self._source, self._mapping, self._outages = source, mapping, outages
        self._zone = mapping.zone
        self._finisher = Finisher(source, mapping, purpose)
        self.skipped, self.rows = self._finisher.skipped, self._finisher.rows
        self._where = lru_cache(maxsize=256)(self._where_for)
        self._row_reader = lru_cache(maxsize=256)(self._row_reader_for)
        self._cases = purpose == "cases"
        self._own_keys = _REPORT_KEYS | ({"label", "by"} if self._cases else {"ongoing", "key"})
        if (
            self._finisher.rewrites
            or mapping.columns
            or mapping.ignore
            or mapping.signals
            or outages
        ):
            self._own_keys = frozenset()

    def records(self, position: int, item: Any) -> list[Record]:
        data = decode(item) if type(item) is bytes else item
        if isinstance(data, Problem):
            advice = f"; {ENCODING_ADVICE}" if data.cause == "bad_encoding" else ""
            return [bad_record(item, self._source, position, data.cause, data.message + advice)]
        if self._mapping.where and not self._mapping.signals and not self._is_wanted(data):
            return []
        if self._own_keys.issuperset(data):
            event = {"type": "case"} | data if self._cases else data
            record = read_record(event, self._source, position, self._zone)
            if record.event:
                return [record]
        if _is_no_report(data):
            stated = {key: value for key, value in data.items() if value is not None}
            return self._finisher.records(stated, position, strict=True)
        return self._as_row(data, position, as_written(data.get("type")).lower())

    def _is_wanted(self, data: dict[str, Any]) -> bool:
        fields = data.get("fields")
        flat = (fields if isinstance(fields, dict) else {}) | _as_columns(data)
        wanted = self._where(tuple(flat), _is_no_report(data)).keeps(list(flat.values()))
        self.rows[wanted] += 1
        return wanted

    def _where_for(self, keys: tuple[str, ...], is_no_report: bool) -> RowFilter:
        """A clear or a mode change lacks most of a report's keys, and is not left out for that."""
        indexes = {name_key(key): index for index, key in enumerate(keys)}
        conditions = [
            condition
            for condition in self._mapping.where
            if not is_no_report or name_key(read_condition(condition).column) in indexes
        ]
        return RowFilter(conditions, lambda column: indexes.get(name_key(column)))

    def _as_row(self, data: dict[str, Any], position: int, kind: str) -> list[Record]:
        # Beside Situate's own keys, an unknown type is a misspelt one and not a plant's code.
        own = not self._mapping.columns and not self._outages and "time" in data
        typed = kind in event_types_for(data) or (
            own and "type" in data and not self._mapping.ignore
        )
        flat = _as_columns(data)
        try:
            draft = self._row_reader(tuple(flat), typed).draft(list(flat.values()))
        except ColumnError as error:
            return [bad_record(data, self._source, position, "invalid", f"the object {error}")]
        if own and isinstance(data.get("text"), str) and "text" in draft:
            # Keep the text untrimmed, as Kafka and HTTP do, or one event would get two ids.
            draft["text"] = data["text"]
        unmapped = not draft.keys() & {"time", "asset", "text"}
        records = self._finisher.records(draft, position)
        if records and records[0].problem and self._own_keys:
            records[0].raw = {"type": "case"} | data if self._cases else data
            if unmapped:
                advice = f"{list_columns(list(flat))}; name them with --column ROLE=NAME"
                records[0].problem = Problem("invalid", clean(f"no time, asset or text. {advice}"))
        return records

    def _row_reader_for(self, keys: tuple[str, ...], typed: bool) -> RowReader:
        mapping = self._mapping
        if not mapping.signals:  # The object has been found to be wanted already.
            mapping = mapping.model_copy(update={"where": []})
        columns = find_columns(
            keys, mapping, typed=typed, outages=self._outages, is_json=True, one_object=True
        )
        return RowReader(columns, mapping)


def _is_no_report(data: dict[str, Any]) -> bool:
    kind = as_written(data.get("type")).lower()
    return kind in _OTHER_TYPES and kind in event_types_for(data)


def _as_columns(data: dict[str, Any]) -> dict[str, Any]:
    """Flatten `{"site": {"name": "A"}}` to the column `site.name`, except in an event's keys."""
    own = {key: value for key, value in data.items() if key.lower() in _REPORT_KEYS}
    return own | flatten({key: value for key, value in data.items() if key not in own})
