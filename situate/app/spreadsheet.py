"""Write objects as a CSV table that is safe to open in a spreadsheet."""

import csv
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TextIO

import orjson

_FORMULA_STARTS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")


def cell(value: object) -> str | float | None:
    """Return a CSV cell, with an apostrophe before text that a spreadsheet would run.

    >>> cell("=1+1"), cell(-3), cell(["a", 2]), cell(True)
    ("'=1+1", -3, '["a",2]', 'true')
    """
    if isinstance(value, str):
        return f"'{value}" if value.lstrip().startswith(_FORMULA_STARTS) else value
    if value is None or (isinstance(value, int | float) and not isinstance(value, bool)):
        return value
    return orjson.dumps(value).decode()


def without_apostrophe(text: str) -> str:
    """Undo `cell`, for a sheet that has come back.

    >>> without_apostrophe("'-40 test"), without_apostrophe("'tis")
    ('-40 test', "'tis")
    """
    return text[1:] if cell(text[1:]) == text else text


def write_table(
    output: TextIO, columns: Sequence[str], read: Callable[[], Iterable[Mapping[str, Any]]]
) -> int:
    """Write the rows and return their count. `read` runs twice, first to find field names."""
    fields = sorted({name for row in read() for name in row.get("fields", ())})
    writer = csv.writer(output)
    headers = [*columns, *(f"fields.{name}" if name in columns else name for name in fields)]
    writer.writerow(map(cell, headers))
    count = 0
    for row in read():
        own = row.get("fields", {})
        writer.writerow(map(cell, [*map(row.get, columns), *map(own.get, fields)]))
        count += 1
    return count
