import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from streams.records import Record
from streams.sources.files.formats.cells import Cell, as_written

Row = tuple[int, Sequence[Cell]]
"""A line number, and as many cells as the header has."""

PART = 2**40
"""Where a table has several files, a row's place is its line plus this for each file before."""
_DATED = re.compile(r"\d+[-/.]\d+[-/.]\d|\d\d?:\d\d")


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: Callable[[], Iterator[Row | Record]]
    """A function that iterates the rows. A row that cannot be split comes as a bad record."""
    about: str
    """A description of the format, to show to the user."""
    is_json: bool = False
    semicolons: bool = False
    """Whether semicolons separate the cells, which suggests that the decimal mark is a comma."""
    titles: str = ""
    """The text above the header."""

    def good_rows(self) -> Iterator[Row]:
        return (row for row in self.rows() if not isinstance(row, Record))


class Header(NamedTuple):
    """A row that may be the header. The greater of two is the likelier."""

    names_only: bool
    """Whether it has several names and no date or time, as no row of a log has."""
    known_names: int
    as_wide_as_the_rest: bool
    names: int
    index_from_top: int


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """Normalise a name, so that `Short Text`, `short_text` and `ShortText` all match."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\s_.\-\ufeff]+", "", folded) or folded.strip()


def find_header(rows: Sequence[Sequence[Cell]], known: Collection[str]) -> Header | None:
    """Return the likeliest header among a file's first rows, skipping titles and export notes."""
    widths = Counter(len(row) for row in rows if not is_blank(row))
    best = None
    for index, row in enumerate(rows):
        if is_blank(row):
            continue
        keys = {name_key(cell) for cell in row if isinstance(cell, str)}
        # One known name alone is as likely to be a detail such as "Asset, Pump 7".
        matches = len(keys.intersection(known))
        names = sum(key[:1].isalpha() for key in keys)
        header = Header(
            names_only=names > 1 and not any(_DATED.match(as_written(cell)) for cell in row),
            known_names=matches if matches > 1 else 0,
            as_wide_as_the_rest=len(row) > 1 and widths[len(row)] == max(widths.values()),
            names=names,
            index_from_top=index,
        )
        if best is None or header[:-1] > best[:-1]:
            best = header
    return best


def is_blank(cells: Sequence[Cell]) -> bool:
    """Return whether a row is empty, a line drawn under a header, or a code fence."""
    return not any(as_written(cell).strip("-=+` ") for cell in cells)
