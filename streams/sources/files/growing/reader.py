"""Turn the lines of a growing CSV or JSON Lines text into records, as soon as each row is whole."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, dropwhile, islice
from typing import NoReturn

from agent.errors import SituateError
from agent.events import event_types_for
from streams.records import Record, bad_record
from streams.sources.files.drafts import OUTAGE_MODE, Finisher, StateRecord
from streams.sources.files.formats import limits
from streams.sources.files.formats.cells import DecimalMark, as_written
from streams.sources.files.formats.delimited import (
    RowShape,
    SplitRow,
    are_rows_themselves,
    find_header_row,
    is_row,
    split_rows,
    widths_of,
)
from streams.sources.files.formats.raw_file import ENCODING_ADVICE
from streams.sources.files.formats.spool import Spool
from streams.sources.files.formats.table import Row, Table, name_key
from streams.sources.files.growing.lines import Line
from streams.sources.files.objects import ObjectReader, as_table
from streams.sources.files.reader import open_file
from streams.sources.files.roles.columns import ColumnError, Columns, find_columns, known_names
from streams.sources.files.roles.mapping import FileMapping, Purpose
from streams.sources.files.rows import RowReader
from streams.sources.files.survey import Survey, sample_of
from streams.sources.files.times import DateOrder

QUOTE_SECONDS = 10.0
"""How long a row may wait for its closing quote, before the quote counts as a stray one."""
_CLOSING_QUOTE = '"\n'
_UTF_16_MARKS = ("\udcff\udcfe", "\udcfe\udcff")
_NOT_TEXT = re.compile("[\udc80-\udcff]")
_SURVEYED_LINES = 100


@dataclass
class Layout:
    """What the text has shown so far. A reader that starts in the middle needs this."""

    format: str | None = None
    """The separator, or "json". It is None until the first lines tell."""
    header: list[str] = field(default_factory=list)
    widths: list[tuple[int, int]] = field(default_factory=list)
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None


class LineReader:
    def __init__(
        self, name: str, mapping: FileMapping, purpose: Purpose, layout: Layout | None = None
    ) -> None:
        """A `layout` with a header and no format is an earlier file's, for one that has none."""
        self._name, self._given, self._purpose = name, mapping, purpose
        self.layout = layout or Layout()
        self.held: list[Line] = []
        """The lines that wait for a header, or for the quote that ends their row."""
        self._readers: tuple[FileMapping, ObjectReader | _Rows] | None = None

    @property
    def has_open_quote(self) -> bool:
        return bool(self.layout.format and self.held)

    def read(self, lines: Iterable[Line], *, final: bool = False) -> list[Record]:
        """With `final`, nothing more is waited for. Raise if the columns do not fit the mapping."""
        self.held += lines
        if not (self.layout.format or self._find_format(final)):
            return []
        if self.layout.format == "json":
            lines, self.held = self.held, []
            reader = self._reader()
            assert isinstance(reader, ObjectReader)
            return [record for item in _objects(lines) for record in reader.records(*item)]
        rejects = list(self._mend_encoding())
        lines, rows = self.held, self._whole_rows(final)
        self.layout.widths = list((Counter(dict(self.layout.widths)) + widths_of(rows)).items())
        self._learn(lines[: len(lines) - len(self.held)])
        reader = self._reader()
        assert isinstance(reader, _Rows)
        return rejects + [one for row in self._shape().checked(rows) for one in reader.records(row)]

    def survey(self, lines: Callable[[], Iterator[Line]]) -> None:
        """Settle the order of dates and the decimal mark from all that is there already.

        Raise if it is unreadable or ambiguous, as for a whole file.
        """
        trial = LineReader(self._name, self._given, self._purpose)
        trial.held = list(islice(lines(), limits.TITLE_ROWS + 1))
        if trial._find_format(False) and trial.held:
            first = trial.held[0].number
            trial._settle(lambda: dropwhile(lambda line: line.number < first, lines()))
            self.layout.date_order = trial.layout.date_order
            self.layout.decimal = trial.layout.decimal

    def _find_format(self, final: bool) -> bool:
        """Decide from the held lines, and drop those down to a header. Return False to wait."""
        self.held = list(dropwhile(lambda line: line.text.isspace(), self.held))
        top = [line.text for line in self.held[: limits.TITLE_ROWS + 1]]
        if not top:
            return False
        if top[0].startswith(_UTF_16_MARKS):
            raise SituateError(f"{self._name} is not {self._given.encoding}: {ENCODING_ADVICE}")
        if top[0].lstrip().startswith(("{", "[{", "[ {", "[\n")):
            self.layout.format = "json"
            return True
        try:
            separator, (line, text, header) = find_header_row(
                self._name, top, known_names(self._given)
            )
        except SituateError:
            separator, line, text, header = ",", 0, "", []
        if header and _Rows.fits(header, self._given, self._purpose):
            self.layout = replace(self.layout, format=separator, header=header, widths=[])
            self.held = self.held[line + text.rstrip("\n").count("\n") :]
            return True
        if earlier := self.layout.header:
            for candidate in ",;\t|":
                if is_row(top[0], candidate, len(earlier)):
                    self.layout.format = candidate
                    return True
        is_table = len(header) > 2 and any(is_row(t, separator, len(header)) for t in top[line:])
        # The first lines may be as bad as any others, and cost only themselves.
        has_objects = any(one.lstrip().startswith("{") for one in top)
        if is_table and not has_objects:
            self._refuse(top)
        if has_objects or final or len(top) > limits.TITLE_ROWS:
            self.layout.format = "json"
        return self.layout.format is not None

    def _refuse(self, top: list[str]) -> NoReturn:
        """Raise the error that a whole file would get, with its advice."""
        spool = Spool(self._name)
        spool.append("".join(top).encode(errors="replace"))
        open_file(spool, self._given.model_copy(update={"encoding": "utf-8"}), self._purpose)
        raise SituateError(f"{self._name} has no header row that names a time, an asset and a text")

    def _mend_encoding(self) -> Iterator[Record]:
        """A line with bytes that are not text is a reject, and what can be read is judged too."""
        for place, line in enumerate(self.held):
            if _NOT_TEXT.search(line.text):
                self.held[place] = line._replace(text=_NOT_TEXT.sub("\ufffd", line.text))
                raw = line.text.rstrip().encode(errors="surrogateescape")
                problem = f"not {self._given.encoding}, so read only in part: {ENCODING_ADVICE}"
                yield bad_record(raw, self._name, line.number, "bad_encoding", problem)

    def _whole_rows(self, final: bool) -> list[SplitRow]:
        """Split the held lines, and go on holding those of a row whose quote is still open."""
        lines, self.held = self.held, []
        if final or not any('"' in line.text for line in lines):
            return list(self._split(lines))
        *rows, (number, _, _) = self._split([*lines, Line(0, _CLOSING_QUOTE, 0)])
        unfinished = lines[number - lines[0].number :]
        texts, width = [line.text for line in unfinished], len(self.layout.header)
        if are_rows_themselves(texts, str(self.layout.format), width):  # The quote was a stray one.
            return list(self._split(lines))
        self.held = unfinished
        return rows

    def _split(self, lines: Iterable[Line]) -> Iterator[SplitRow]:
        rest = iter(lines)
        if first := next(rest, None):
            texts = (_NOT_TEXT.sub("\ufffd", line.text) for line in chain([first], rest))
            width = len(self.layout.header)
            yield from split_rows(texts, str(self.layout.format), first.number, width)

    def _shape(self) -> RowShape:
        layout = self.layout
        return RowShape(self._name, str(layout.format), layout.header, Counter(dict(layout.widths)))

    def _learn(self, lines: list[Line]) -> None:
        """Take any proof that new rows give. A row that is left in doubt becomes a reject."""
        mapping = self._mapping()
        if lines and not (mapping.date_order and mapping.decimal):
            with suppress(SituateError):
                self._settle(lambda: iter(lines[:_SURVEYED_LINES]))

    def _settle(self, lines: Callable[[], Iterator[Line]]) -> None:
        layout, mapping = self.layout, self._mapping()
        if layout.format == "json":
            table = as_table(_Again(lambda: _objects(lines())), "")
        else:
            header, shape = [name.strip() for name in layout.header], self._shape()
            semicolons = layout.format == ";"
            table = Table(
                header, lambda: shape.checked(self._split(lines())), "", False, semicolons
            )
        with suppress(ColumnError):  # Each object that lacks a column will say so itself.
            columns = find_columns(table.header, mapping, is_json=table.is_json)
            settled = Survey(self._name, table, columns, sample_of(table)).settle(mapping)
            layout.date_order, layout.decimal = settled.date_order, settled.decimal

    def _mapping(self) -> FileMapping:
        given, layout = self._given, self.layout
        order, decimal = given.date_order or layout.date_order, given.decimal or layout.decimal
        return given.model_copy(update={"date_order": order, "decimal": decimal})

    def _reader(self) -> "ObjectReader | _Rows":
        mapping = self._mapping()
        if self._readers is None or self._readers[0] != mapping:
            if self.layout.format == "json":
                self._readers = mapping, ObjectReader(self._name, mapping, self._purpose)
            else:
                header = self.layout.header
                self._readers = mapping, _Rows(self._name, header, mapping, self._purpose)
        return self._readers[1]


def standing_rows(records: Iterable[Record]) -> list[Record]:
    """Return the rows that say that an alarm is still active."""
    return [one for one in records if isinstance(one, StateRecord) and one.state == "standing"]


@dataclass
class _Again:
    items: Callable[[], Iterator[tuple[int, bytes]]]

    def __iter__(self) -> Iterator[tuple[int, bytes]]:
        return self.items()


def _objects(lines: Iterable[Line]) -> Iterator[tuple[int, bytes]]:
    for line in lines:
        if text := line.text.rstrip():
            yield line.number, text.encode(errors="surrogateescape")


class _Rows:
    """No sample can tell whether a `type` column holds Situate's types, so each row says."""

    def __init__(self, name: str, header: list[str], mapping: FileMapping, purpose: Purpose):
        self._name = name
        try:
            plain, typed = _columns(header, mapping)
        except ColumnError as error:
            raise SituateError(f"{name} {error}") from None
        if plain.outages:
            mapping = FileMapping(defaults={"mode": OUTAGE_MODE}).overlaid(mapping)
        self._plain, self._typed = RowReader(plain, mapping), RowReader(typed, mapping)
        self._type_at = () if mapping.columns else typed.roles.get("type", ())
        self._types = event_types_for(map(name_key, header))
        self._finisher = Finisher(name, mapping, purpose)

    @staticmethod
    def fits(header: list[str], mapping: FileMapping, purpose: Purpose) -> bool:
        try:
            plain, typed = _columns(header, mapping)
        except ColumnError:
            return False
        has_types = {"type", "time"} <= typed.roles.keys() and not mapping.columns
        return has_types or not plain.missing(mapping, purpose)

    def records(self, row: Row | Record) -> list[Record]:
        if isinstance(row, Record):
            return [row]
        line, cells = row
        is_typed = any(as_written(cells[at]).lower() in self._types for at in self._type_at)
        return self._finisher.records((self._typed if is_typed else self._plain).draft(cells), line)


def _columns(header: list[str], mapping: FileMapping) -> tuple[Columns, Columns]:
    names = [name.strip() for name in header]
    return find_columns(names, mapping), find_columns(names, mapping, typed=True)
