import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from streams.sources.files.formats.cells import Cell, as_written, field_value, typed_value
from streams.sources.files.roles.columns import Columns, is_ignored
from streams.sources.files.roles.mapping import FileMapping, Role
from streams.sources.files.times import TimeReader, join_time

Draft = dict[str, Any]
"""An event's keys, with values as the file spells them."""

NULLS = frozenset({"NULL", "null", "NaN", "nan", "NA", "N/A", "n/a", "#N/A"})
# These are taken as written: a unit may be called NA, and no scope would mean every asset.
_LITERAL = ("text", "asset", "scope")
# In a table of signals, a row with none of these reports nothing else.
_OF_AN_EVENT = frozenset({"text", "key", "state", "type", "label"})


class SelectedDraft(Draft):
    """The draft of a row that `--where` may leave out, or that gives signals besides."""

    wanted: bool
    """Whether the row gives its own event."""
    signals: dict[str, str]


class RowReader:
    def __init__(self, columns: Columns, mapping: FileMapping) -> None:
        self._single = [(role, some[0]) for role, some in columns.roles.items() if len(some) == 1]
        self._joined = [(role, some) for role, some in columns.roles.items() if len(some) > 1]
        self._fields = list(columns.fields.items())
        self._columns, self._outages = columns, columns.outages
        self._selects = bool(mapping.where or mapping.signals)
        self._has_text = "text" in mapping.defaults or "type" in mapping.defaults
        self._decimal, self._ignore = mapping.decimal, mapping.ignore
        self._times = TimeReader(mapping)
        # Cache the values: a column usually has few distinct ones, and each takes microseconds.
        self._text_value = lru_cache(maxsize=8192)(self._value_of)

    def draft(self, cells: Sequence[Cell]) -> Draft:
        draft: Draft = {"type": "mode"} if self._outages else {}
        for role, index in self._single:
            if (value := role_value(role, cells[index])) is not None:
                draft[role] = value
        for role, indexes in self._joined:
            if joined := join_cells(role, [cells[index] for index in indexes]):
                draft[role] = joined
        if self._ignore and isinstance(stated := draft.get("fields"), dict):
            draft["fields"] = {k: v for k, v in stated.items() if not is_ignored(k, self._ignore)}
        if self._fields:
            self._add_fields(draft, cells)
        return self._selected(draft, cells) if self._selects else draft

    def _selected(self, draft: Draft, cells: Sequence[Cell]) -> SelectedDraft:
        """`--where` leaves a row's signals in, or the row that ends a mode could be lost."""
        columns, selected = self._columns, SelectedDraft(draft)
        selected.signals = {}
        if not columns.signals_where or columns.signals_where.keeps(cells):
            values = ((name, as_written(cells[index])) for name, index in columns.signals.items())
            selected.signals = {name: value for name, value in values if value}
        if columns.where:
            selected.wanted = columns.where.keeps(cells)
        else:
            selected.wanted = self._has_text or not _OF_AN_EVENT.isdisjoint(draft)
        return selected

    def _add_fields(self, draft: Draft, cells: Sequence[Cell]) -> None:
        fields = {}
        for name, index in self._fields:
            cell = cells[index]
            if type(cell) is not str:
                value = typed_value(cell)
            else:
                value = self._text_value(cell) if len(cell) < 200 else cell.strip() or None
            if value is not None:
                fields[name] = value
        stated = draft.get("fields", {})
        draft["fields"] = fields | stated if isinstance(stated, dict) else stated

    def _value_of(self, text: str) -> Cell:
        value = field_value(text.strip(), self._decimal)
        return self._times.as_field(value) if isinstance(value, str) else value


def role_value(role: Role, cell: Cell) -> Cell:
    """Return what one cell gives to a role, or None if it is empty."""
    if type(cell) is not str:
        return (cell if isinstance(cell, dict | list) else as_written(cell)) or None
    if not (cell := cell.strip()) or (cell in NULLS and role not in _LITERAL):
        return None
    return _tidy(role, cell) if cell[0] == "{" or cell.endswith(".0") else cell


def role_cells(role: Role, cells: Sequence[Cell]) -> str:
    """Return the text that a role gets from its cells."""
    return as_written(role_value(role, cells[0])) if len(cells) == 1 else join_cells(role, cells)


def join_cells(role: Role, cells: Sequence[Cell]) -> str:
    parts = [text for text in map(as_written, cells) if text]
    if role in ("time", "until"):
        return join_time(parts)
    return (" " if role in ("text", "reason", "label", "mode") else "/").join(parts)


def _tidy(role: Role, text: str) -> Cell:
    # Data frames write a column of whole numbers with gaps in it as 2374.0.
    if text[:-2].isdigit():
        return text if role in _LITERAL else text[:-2]
    # A table can hold fields or an uncertain mode only as JSON in a cell.
    try:
        return json.loads(text) if role in ("fields", "mode") else text
    except (ValueError, RecursionError):
        return text
