"""`--where`: which of a table's rows to keep."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from agent.modes.signal_rules import shown
from streams.sources.files.formats.cells import Cell, as_written
from streams.sources.files.formats.table import name_key


class Condition(NamedTuple):
    column: str
    equal: bool
    value: str


def read_condition(text: str) -> Condition:
    """
    >>> read_condition("Fault Msg != TRUE"), read_condition("Cleared=").value
    (Condition(column='Fault Msg', equal=False, value='true'), '')
    """
    left, sign, value = text.partition("=")
    column = left.removesuffix("!").strip()
    # Taken as written, `a==b` and `a>=1` would match no row, and nothing would say why.
    if not sign or not column or value.startswith("=") or column.endswith(("<", ">")):
        raise ValueError(f"{text!r} is not of the form COLUMN=VALUE or COLUMN!=VALUE")
    return Condition(column, not left.endswith("!"), _plain(value))


def _plain(cell: Cell) -> str:
    return shown(as_written(cell)).casefold()


class RowFilter:
    """Keeps a row that meets each column's conditions. Several `=` on one column are a choice."""

    def __init__(self, conditions: Iterable[str], find: Callable[[str], int | None]) -> None:
        """`find` gives a column's index, or None if the rows omit it. It then counts as empty."""
        tests: dict[tuple[str, bool], tuple[int | None, bool, set[str]]] = {}
        for column, equal, value in map(read_condition, conditions):
            tests.setdefault((name_key(column), equal), (find(column), equal, set()))[2].add(value)
        self.tests = [
            (index, partial(_passes, equal, *_patterns(values)))
            for index, equal, values in tests.values()
        ]
        """For each condition, its column's index and a test of a cell."""

    def keeps(self, cells: Sequence[Cell]) -> bool:
        return all(passes("" if index is None else cells[index]) for index, passes in self.tests)


def _patterns(values: set[str]) -> tuple[set[str], list[re.Pattern[str]]]:
    return values, [wildcard(value) for value in values if "*" in value and value != "*"]


def _passes(equal: bool, values: set[str], patterns: list[re.Pattern[str]], cell: Cell) -> bool:
    text = _plain(cell)
    return (text in values or any(one.fullmatch(text) for one in patterns)) == equal


def wildcard(pattern: str) -> re.Pattern[str]:
    """Each `*` matches any text, and is a group."""
    return re.compile("(.*)".join(map(re.escape, pattern.split("*"))), re.IGNORECASE | re.DOTALL)
