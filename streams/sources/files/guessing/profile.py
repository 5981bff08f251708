"""Each column of a table, with what its heading and its values say about it."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import polars as pl

from agent.values import clean
from streams.sources.files.columnar.blocks import block_of, blocks_of, cell
from streams.sources.files.columnar.cells import wanted_rows
from streams.sources.files.detection import Part
from streams.sources.files.formats.cells import as_written, readings
from streams.sources.files.formats.headings import Hint, hints_of
from streams.sources.files.formats.table import PART
from streams.sources.files.roles.selection import RowFilter
from streams.sources.files.rows import NULLS

_CELLS = 600_000
_MOST_CLASSES = 70
_VALUES_TO_JUDGE_BY = 200
_UUID = re.compile(r"\{?[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}\}?", re.IGNORECASE)
_READING = r"(^|\s)[-+]?\d+[.,]\d+"
_UNIT = re.compile(
    r"%|°.?|deg ?[cf]|m?bar[ag]?|psi[ag]?|[km]?pa|rpm|ppm|[km]w|hz|mm|.{1,3}/(s|h|hr|min)",
    re.IGNORECASE,
)
# Two words, or a run of a script that is written without spaces.
_PROSE = re.compile(r"[^\W\d_]{2}.*\s.*[^\W\d_]{2}|[\u3040-\u9fff]{3}")


class Column:
    def __init__(self, name: str, cells: pl.Series, parts: Sequence["Column"] = ()) -> None:
        self.parts = parts or [self]
        """The table's own columns of which it is made."""
        self.name, self.cells, self.hints = name, cells, hints_of(name)
        self.filled = (cells != "").sum() / max(1, len(cells))

    @cached_property
    def counts(self) -> Counter[str]:
        """How often it has each value, in the order in which they first come."""
        values = self.cells.filter(self.cells != "")
        distinct = values.unique(maintain_order=True).to_list()
        return Counter(dict(zip(distinct, values.unique_counts().to_list(), strict=True)))

    @cached_property
    def is_class(self) -> bool:
        return self.filled > 0 and self.cells.n_unique() <= _MOST_CLASSES

    def hinted(self, *hints: Hint) -> bool:
        return not self.hints.isdisjoint(hints)

    def share(self, test: Callable[[str], object]) -> float:
        """Return the share of its first distinct values that pass the test."""
        some = list(islice(self.counts, _VALUES_TO_JUDGE_BY))
        return sum(bool(test(value[:200])) for value in some) / max(1, len(some))

    @cached_property
    def is_number(self) -> bool:
        return self.share(lambda value: value.isdigit() or readings(value)) > 0.9

    @cached_property
    def is_measure(self) -> bool:
        fractions = self.is_number and self.share(str.isdigit) < 0.9
        return fractions or self.hinted("measure") or self.share(_UNIT.fullmatch) >= 0.5

    @cached_property
    def is_prose(self) -> bool:
        return self.share(_PROSE.search) >= 0.5

    @cached_property
    def wordings(self) -> "Column":
        """The same column without the measured values that its texts quote."""
        return Column(self.name, self.cells.str.replace_all(_READING, "${1}"))

    @cached_property
    def is_random_id(self) -> bool:
        return self.share(_UUID.fullmatch) > 0.9

    @cached_property
    def counts_rows(self) -> bool:
        """Whether its values are numbers, perhaps after letters, that only rise or only fall."""
        distinct = self.cells.filter(self.cells != "").unique(maintain_order=True)
        numbers = distinct.str.extract(r"^[^0-9]{0,8}([0-9]{1,18})$").cast(pl.Int64)
        if numbers.count() < max(len(distinct), 3, len(self.cells) / 4):
            return False
        return (numbers.diff().drop_nulls() > 0).n_unique() == 1


class Profile(NamedTuple):
    """Many of a log's rows, since it may start with one tag."""

    columns: list[Column]
    places: pl.Series

    def rows(self, indexes: pl.Series) -> "Profile":
        columns = [Column(one.name, one.cells[indexes]) for one in self.columns]
        return Profile(columns, self.places[indexes])


def profile(parts: Sequence[Part], where: RowFilter | None) -> Profile:
    """Return the columns that have a heading, with the rows that `where` keeps."""
    header = parts[0].table.header
    most, frames = _CELLS // max(1, len(header)), []
    for number, block in ((n, one) for n, part in enumerate(parts) for one in _blocks(part, most)):
        kept = wanted_rows(block, where).sort("line").head(most)
        frames.append(kept.with_columns(pl.col("line") + number * PART))
        if (most := most - kept.height) == 0:
            break
    rows = pl.concat(frames or [block_of([])])
    named = {str(index): cell(index) for index, name in enumerate(header) if name}
    cells = rows.select(**named).select(pl.all().replace(list(NULLS), [""]))
    cells = cells.select(pl.all().str.replace(r"^([0-9]+)\.0$", "${1}"))
    return Profile([Column(header[int(one.name)], one) for one in cells], rows["line"])


def _blocks(part: Part, most: int) -> Iterator[pl.DataFrame]:
    if part.text:
        return blocks_of(part.text, [])
    rows = islice(part.table.good_rows(), most)
    return iter([block_of((n, [clean(as_written(one))[:1000] for one in row]) for n, row in rows)])


def tags_of(columns: Sequence[Column]) -> pl.Series:
    """Return a number for each row, which rows share if they agree in these columns."""
    return pl.DataFrame({str(at): one.cells for at, one in enumerate(columns)}).hash_rows()


def together(columns: Sequence[Column]) -> Column:
    """Return several columns as the one that `--column ROLE=A+B` makes of them."""
    parts = (pl.lit(one.cells).replace("", None) for one in columns)
    cells = pl.select(pl.concat_str(parts, separator="/", ignore_nulls=True)).to_series()
    return Column("+".join(column.name for column in columns), cells, columns)


def variety(columns: Sequence[Column]) -> int:
    return tags_of(columns).n_unique() if columns else 0
