"""Read a table of past work orders as notes."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from agent.events import Case
from streams.records import Record, bad_record, read_record
from streams.sources.files.formats.cells import as_written
from streams.sources.files.reader import open_file
from streams.sources.files.roles.mapping import FileMapping, Role

_AHEAD = timedelta(days=1)  # This allows for a file whose time zone was not stated.
_ROLES: tuple[Role, ...] = ("time", "asset", "text", "by")
# The id is left out too. A note's id comes from its content, so an order that has been completed
# since the last export adds a note, where its number would make a conflict.
_UNUSED = ["id", "label", "mode", "ongoing", "key", "type", "*"]


class WorkOrders:
    """A row's text is the fault. The column `done` says what was done, or else the text does.

    Rows are read as cases are, so that the mapping saved for `situate learn` serves here too.
    """

    def __init__(self, path: str, mapping: FileMapping, done: str | None = None) -> None:
        columns = {role: names for role, names in mapping.columns.items() if role in _ROLES}
        defaults = {role: value for role, value in mapping.defaults.items() if role in _ROLES}
        own = {
            "columns": columns | ({"fields": [done]} if done else {}),
            "defaults": defaults | {"label": "work order"},
            "ignore": _UNUSED,
        }
        self._file = open_file(path, mapping.model_copy(update=own), "cases")
        self.cautions = [one for one in self._file.cautions if not one.endswith("to ignore")]

    def __iter__(self) -> Iterator[Record]:
        latest = datetime.now(UTC) + _AHEAD
        for record in self._file:
            source, position, row = record.source, record.position, record.event
            if isinstance(row, Case) and row.time > latest:
                problem = "time: is in the future, and planned work is no note of what was done"
                yield bad_record(record.raw, source, position, "invalid", problem)
            elif isinstance(row, Case):
                done = " ".join(filter(None, map(as_written, row.fields.values())))
                said = {"text": done or row.text, "about": row.text, "by": row.by}
                note = {"type": "note", "time": row.time, "asset": row.asset} | said
                yield read_record(note, source, position)
            elif row is None:
                yield record
            else:
                problem = f"this is a {row.type} event, not a work order; `situate run` takes it"
                yield bad_record(record.raw, source, position, "invalid", problem)
