"""The cells of the rows that a mapping keeps, from all the parts of a delimited log."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from streams.records import Record
from streams.sources.files.columnar.blocks import blocks_of, cell
from streams.sources.files.columnar.times import hour_of
from streams.sources.files.formats.delimited import DelimitedText
from streams.sources.files.formats.table import PART, Row, Table
from streams.sources.files.roles.columns import Columns
from streams.sources.files.roles.mapping import Role
from streams.sources.files.roles.selection import RowFilter


class Cells:
    """`frame` has each row's `place`, and a column for each cell, named by its index."""

    def __init__(self, texts: Sequence[DelimitedText], columns: Columns) -> None:
        self._columns = columns
        self.bad: list[Record] = []
        self.kept: Counter[bool] = Counter()
        used = {*columns.fields.values(), *(i for some in columns.roles.values() for i in some)}
        taken = [
            (cell(index) if index in used else pl.lit("")).alias(str(index))
            for index in range(len(columns.header))
        ]
        frames = []
        for part, text in enumerate(texts):
            for block in blocks_of(text, self.bad):
                kept = wanted_rows(block, columns.where)
                self.kept.update({True: kept.height, False: block.height - kept.height})
                frames.append(kept.select(*taken, place=pl.col("line") + part * PART))
        self.frame = pl.concat(frames, rechunk=True).sort("place")

    def of(self, role: Role) -> list[pl.Expr]:
        return [pl.col(str(index)) for index in self._columns.roles.get(role, ())]

    def rows(self, frame: pl.DataFrame) -> Iterator[Row]:
        names = map(str, range(len(self._columns.header)))
        return zip(frame["place"], frame.select(*names).iter_rows(), strict=True)

    def in_brief(self, table: Table) -> Table:
        """Return a row for each hour and each form of number, which is all that a survey needs."""
        hours = (hour_of(cells) for role in ("time", "until") if (cells := self.of(role)))
        fields = (pl.col(str(index)) for index in self._columns.fields.values())
        forms = (field.str.replace_many(list("23456789"), ["1"]) for field in fields)
        firsts = [one.is_first_distinct() for one in (*hours, *forms)]
        chosen = self.frame.filter(pl.any_horizontal(False, *firsts))
        return replace(table, rows=lambda: self.rows(chosen))


def wanted_rows(block: pl.DataFrame, where: RowFilter | None) -> pl.DataFrame:
    for index, keeps in where.tests if where else ():
        values = block.select(cell(index or 0)).to_series()
        block = block.filter(values.is_in([one for one in values.unique() if keeps(one)]))
    return block
