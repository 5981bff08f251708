"""Infer date order and decimal mark, reading the whole file only if its first rows leave doubt."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice, pairwise

from agent.errors import SituateError
from streams.sources.files.formats.cells import DecimalMark, readings
from streams.sources.files.formats.table import PART, Row, Table
from streams.sources.files.roles.columns import Columns
from streams.sources.files.roles.mapping import FileMapping, Role
from streams.sources.files.rows import join_cells
from streams.sources.files.times import (
    AmbiguousTime,
    DateOrder,
    TimeReader,
    has_year_last,
    order_in_titles,
    possible_orders,
    runs_backwards,
)

_SAMPLE_ROWS = 2000
_SAMPLE_BYTES = 8 * 2**20
_TIME_ROLES: tuple[Role, ...] = ("time", "until")
Sighting = tuple[int, str]
"""A line, and a value on it."""


def sample_of(table: Table) -> list[Row]:
    sample, held = [], 0
    for line, cells in islice(table.good_rows(), _SAMPLE_ROWS):
        sample.append((line, cells))
        held += sum(20 + len(str(cell)) for cell in cells)
        if held > _SAMPLE_BYTES:
            break
    return sample


class Survey:
    def __init__(
        self, names: str | Sequence[str], table: Table, columns: Columns, sample: Sequence[Row]
    ) -> None:
        """`names` are those of the table's files."""
        self._names = [names] if isinstance(names, str) else names
        self._table, self._columns, self._sample = table, columns, sample

    def settle(self, mapping: FileMapping) -> FileMapping:
        """Return the mapping with date order and decimal mark filled in. Raise if ambiguous."""
        answers = {
            "date_order": mapping.date_order or self._date_order(),
            "decimal": mapping.decimal or self._decimal(),
        }
        settled = mapping.model_copy(update=answers)
        self._check_times(settled)
        return settled

    def is_newest_first(self, mapping: FileMapping) -> bool:
        return runs_backwards(list(self._moments(self._sample, mapping)))

    def is_oldest_first(self, mapping: FileMapping) -> bool:
        """Return whether no row of the whole table is dated before the one above it."""
        moments = filter(None, self._moments(self._table.good_rows(), mapping))
        return all(earlier <= later for earlier, later in pairwise(moments))

    def _moments(self, rows: Iterable[Row], mapping: FileMapping) -> Iterator[datetime | None]:
        indexes, reader = self._columns.roles.get("time", ()), TimeReader(mapping)
        for _, cells in rows:
            with suppress(ValueError):
                yield reader.read(join_cells("time", [cells[i] for i in indexes]))

    def _date_order(self) -> DateOrder | None:
        if not any(has_year_last(text) for _, text in self._times(self._sample)):
            proofs = _order_proofs(self._field_texts(self._sample))
            return next(iter(proofs)) if len(proofs) == 1 else None
        proofs = _order_proofs(self._times(self._table.good_rows()))
        if len(proofs) > 1:
            (line, text), (at, other) = proofs["day-first"], proofs["month-first"]
            where = f"on line {at % PART}" + f" of {self._names[at // PART]}" * (
                len(self._names) > 1
            )
            raise self._error(
                line,
                f"{text!r} has the day first, but {other!r} {where} has the month "
                "first: correct the file, or pass --day-first or --month-first",
            )
        return next(iter(proofs), order_in_titles(self._table.titles))

    def _check_times(self, mapping: FileMapping) -> None:
        reader = TimeReader(mapping)
        local = mapping.zone is not UTC and not mapping.repeated_hour
        everything = False
        for whole_file in (False, True):
            for line, text in self._times(self._table.good_rows() if whole_file else self._sample):
                try:
                    moment = reader.read(text)
                except AmbiguousTime as error:
                    raise self._error(line, str(error)) from None
                except ValueError:
                    continue
                everything |= local and moment is not None and moment.tzinfo is mapping.zone
                everything |= not mapping.date_order and has_year_last(text)
            if not everything:
                return

    def _decimal(self) -> DecimalMark | None:
        marks, doubt = _decimal_proofs(self._field_texts(self._sample))
        if doubt and not marks:
            marks, doubt = _decimal_proofs(self._field_texts(self._table.good_rows()))
        if len(marks) == 1:
            return marks.pop()
        if doubt is None:
            return None
        line, text = doubt
        # With nothing to suggest a decimal comma, 1.234 means what it does in JSON.
        if "," not in text and not marks and not self._table.semicolons:
            return "point"
        low, high = sorted(readings(text).values(), key=abs)
        advice = "pass --decimal-comma or --decimal-point"
        raise self._error(line, f"{text!r} could be {low} or {high}: {advice}")

    def _times(self, rows: Iterable[Row]) -> Iterator[Sighting]:
        roles = [(role, self._columns.roles.get(role)) for role in _TIME_ROLES]
        for line, cells in rows:
            for role, indexes in roles:
                if indexes:
                    yield line, join_cells(role, [cells[index] for index in indexes])

    def _field_texts(self, rows: Iterable[Row]) -> Iterator[Sighting]:
        indexes = list(self._columns.fields.values())
        for line, cells in rows if indexes else ():
            for index in indexes:
                if type(cell := cells[index]) is str and len(cell) < 40 and not cell.isalnum():
                    yield line, cell.strip()

    def _error(self, line: int, message: str) -> SituateError:
        return SituateError(f"{self._names[line // PART]}, line {line % PART}: {message}")


def _order_proofs(texts: Iterable[Sighting]) -> dict[DateOrder, Sighting]:
    proofs: dict[DateOrder, Sighting] = {}
    for line, text in texts:
        if len(orders := possible_orders(text)) == 1:
            proofs.setdefault(orders.pop(), (line, text))
    return proofs


def _decimal_proofs(texts: Iterable[Sighting]) -> tuple[set[DecimalMark], Sighting | None]:
    """Return the decimal marks that some number proves, and a number that could have either."""
    marks: set[DecimalMark] = set()
    doubt = None
    for line, text in texts:
        numbers = readings(text) if "." in text or "," in text else {}
        if len(numbers) == 1 and (text.count(".") < 2 or "," in text):
            marks.update(numbers)
        elif len(set(numbers.values())) == 2 and (doubt is None or "," not in doubt[1]):
            doubt = (line, text) if doubt is None or "," in text else doubt
    return marks, doubt
