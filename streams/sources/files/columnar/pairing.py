"""What the order of a log's rows says, and single events cannot."""

from typing import NamedTuple

import polars as pl

from agent.episodes.ends import Ends
from streams.sources.files.formats.table import PART

_TAG = ("asset", "key")
_STATE = pl.col("state")


class Pairs(NamedTuple):
    """How well the raises and clears of each tag take turns."""

    matched: int = 0
    """The clears that follow a raise."""
    doubled: int = 0
    """The clears that follow another clear."""
    leading: int = 0
    """The clears that are their tag's first row."""
    raised_again: int = 0
    """The raises that follow another raise, on the tags that are ever cleared."""

    @property
    def unmatched(self) -> int:
        return self.doubled + self.leading


def count_pairs(rows: pl.DataFrame) -> Pairs:
    """The rows are oldest first, and have `tag`, `time`, `code` and `clears`."""
    tag, time, code, clears = map(pl.col, ("tag", "time", "code", "clears"))
    follows = tag.eq_missing(tag.shift())
    # The same row twice is a repeat, and under another code it is an acknowledgement.
    again = follows & (time != time.shift()) & (code == code.shift())
    marked = rows.sort("tag", maintain_order=True).with_columns(
        matched=follows & clears & ~clears.shift(), again=again, first=~follows
    )
    counts = marked.select(
        "matched",
        doubled=pl.col("again") & clears,
        leading=pl.col("first") & clears,
        raised_again=pl.col("again") & ~clears & pl.col("matched").any().over("tag"),
    )
    return Pairs(*counts.sum().row(0))


def oldest_first(rows: pl.DataFrame) -> pl.DataFrame:
    """Sort by `time`. Rows of one time keep their file's order, read from its oldest end."""
    time, place, part = pl.col("time"), pl.col("place"), pl.col("part")
    rows = rows.with_columns(part=place // PART).sort("place", maintain_order=True)
    rows = rows.with_columns(step=pl.when(part == part.shift()).then(time.diff().sign()))
    own, overall = pl.col("step").sum().over("part"), pl.col("step").sum()
    backwards = pl.when(own == 0).then(overall).otherwise(own) < 0
    order = (time, time.min().over("part"), time.max().over("part"), part)
    ordered = rows.sort(
        *order, pl.when(backwards).then(-place).otherwise(place), maintain_order=True
    )
    return ordered.drop("part", "step")


def parts_agree(rows: pl.DataFrame) -> bool:
    """Return whether files have the same rows where their periods overlap, as parts of a log do."""
    rows = rows.select("time", part=pl.col("place") // PART).unique()
    spans = rows.group_by("part").agg(first=pl.min("time"), last=pl.max("time"))
    begun = spans["first"].sort().search_sorted(rows["time"], "right")
    over = spans["last"].sort().search_sorted(rows["time"], "left")
    in_overlaps = rows.filter(begun - over > 1)["time"]
    return 2 * in_overlaps.is_duplicated().sum() >= len(in_overlaps)


def is_already_raised() -> pl.Expr:
    """Mark each `standing` row of a tag that the rows before it have raised and not cleared."""
    return (_STATE == "standing") & _STATE.shift().over(_TAG).is_in(["ongoing", "standing"])


def ending_rows(rows: pl.DataFrame, alarms: pl.Series) -> pl.Series:
    """For the alarms at these indexes of the sorted rows, return the index of the clear of each.

    Indexes stand in for times, so a clear also ends a raise of its own instant that precedes it.
    """
    ends, numbered = Ends[int](), rows.with_row_index().select("index", "id", "key", "asset")
    for clear in _plain_rows(numbered.filter(rows["state"] == "clear")):
        ends.add(*clear)
    return pl.Series([ends.of(*alarm) for alarm in _plain_rows(numbered[alarms])], dtype=pl.UInt32)


def _plain_rows(frame: pl.DataFrame) -> "zip[tuple[int, str | None, str | None, str]]":
    index, id, key, asset = (column.to_list() for column in frame)
    return zip(index, id, key, asset, strict=True)
