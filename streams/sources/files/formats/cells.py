"""One cell's value, in the same form whether it came from CSV, a workbook or JSON."""

import math
import re
import unicodedata
from datetime import date, time, timedelta
from typing import Any, Literal

Cell = Any
DecimalMark = Literal["comma", "point"]

_NO_VALUE = re.compile(r"n/?a|nan|null|#(n/a|div/0!|value!|ref!|name\?|num!|null!)", re.IGNORECASE)
_BOOLEANS = {"true": True, "false": False}
_SIGNED = re.compile(r"\((?P<bracketed>.+)\)|(?P<trailing>.+)-|-(?P<leading>.+)|\+?(?P<plain>.+)")
_EXACT_WHOLE_NUMBERS = 2**53


def _number_pattern(point: str, groups: str) -> re.Pattern[str]:
    # A whole number with a leading zero is a code, such as a cost centre.
    whole = rf"0|[1-9]\d{{0,15}}|[1-9]\d{{0,2}}(?:[{groups}' ]\d{{3}}){{1,4}}"
    return re.compile(rf"(?:(?:{whole})(?:[{point}]\d+)?|[{point}]\d+)(?:[eE][-+]?\d{{1,2}})?")


_NUMBERS: dict[DecimalMark, re.Pattern[str]] = {
    "point": _number_pattern(".", ","),
    "comma": _number_pattern(",", "."),
}
_TO_PYTHON = {"point": str.maketrans("", "", ",' "), "comma": str.maketrans(",", ".", ".' ")}


def as_written(cell: Cell) -> str:
    """Return a cell as text. A workbook holds order 2374 as 2374.0, which becomes `2374`."""
    if isinstance(cell, str):
        return cell.strip()
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, date | time):
        return cell.isoformat()
    return str(_whole_if_exact(cell) if isinstance(cell, float) else cell)


def readings(text: str) -> dict[DecimalMark, int | float]:
    """Return the text's value under each decimal mark that fits it: `1.234` has two."""
    signed = _SIGNED.fullmatch(unicodedata.normalize("NFKC", text).replace("\u2212", "-"))
    if not signed or not signed.lastgroup:
        return {}
    digits, sign = signed[signed.lastgroup], 1 if signed.lastgroup == "plain" else -1
    return {
        mark: _whole_if_exact(sign * float(digits.translate(_TO_PYTHON[mark])))
        for mark, pattern in _NUMBERS.items()
        if pattern.fullmatch(digits) and not (digits.isdigit() and len(digits) > 15)
    }


def field_value(text: str, decimal: DecimalMark | None) -> str | int | float | bool | None:
    """Return a cell's text as a number, a boolean or None if it spells one, or else as it is."""
    if not text or _NO_VALUE.fullmatch(text):
        return None
    numbers = readings(text)
    if decimal in numbers:
        return numbers[decimal]
    # 10.120.130 is an address or a tag, unless the file is known to group digits with points.
    if len(set(numbers.values())) == 1 and (text.count(".") < 2 or "," in text):
        return next(iter(numbers.values()))
    return _BOOLEANS.get(text.lower(), text)


def typed_value(cell: Cell) -> Cell:
    """Return the field value for a cell that is not text."""
    if isinstance(cell, float):
        if math.isfinite(cell):
            return _whole_if_exact(cell)
        return None if math.isnan(cell) else str(cell)
    return as_written(cell) if isinstance(cell, date | time | timedelta) else cell


def _whole_if_exact(number: float) -> int | float:
    return int(number) if number.is_integer() and abs(number) < _EXACT_WHOLE_NUMBERS else number
