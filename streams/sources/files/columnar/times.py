"""Read a column of times by the rules for one time, which are applied once for each hour."""

from collections.abc import Sequence

import polars as pl

from agent.report.periods import microseconds
from streams.sources.files.rows import role_cells
from streams.sources.files.times import TimeReader, is_no_date

NO_DATE = -(2**62)

_BETWEEN_CELLS = "\x1f"
_CLOCK = r"((?:^|[ T\x1f])[0-9]{1,2}):([0-5][0-9])(?::([0-5][0-9])(?:[.,]([0-9]+))?)?"
_PAST_THE_HOUR = "\x1e"
_LAST_SECOND = 3599 * 10**6


def hour_of(cells: Sequence[pl.Expr]) -> pl.Expr:
    """Return the cells of a time as one text, without its minutes and seconds."""
    text = pl.concat_str(cells, separator=_BETWEEN_CELLS)
    has_one_clock = text.str.count_matches(_CLOCK) == 1
    return pl.when(has_one_clock).then(text.str.replace(_CLOCK, "${1}\x1e")).otherwise(text)


def read_times(frame: pl.DataFrame, cells: Sequence[pl.Expr], reader: TimeReader) -> pl.Series:
    """Return microseconds since 1970, `NO_DATE`, or null where the row must be read by itself."""
    clock = pl.concat_str(cells, separator=_BETWEEN_CELLS).str.extract_groups(_CLOCK)
    parts = frame.select(hour=hour_of(cells), clock=clock).unnest("clock")
    minutes, seconds = (pl.col(group).cast(pl.Int64).fill_null(0) for group in "23")
    fraction = pl.col("4").str.head(6).str.pad_end(6, "0").cast(pl.Int64).fill_null(0)
    hours = parts["hour"].unique()
    starts = pl.Series([_start_of(hour, reader) for hour in hours], dtype=pl.Int64)
    start = pl.col("hour").replace_strict(hours, starts, return_dtype=pl.Int64)
    is_cut = pl.col("hour").str.contains(_PAST_THE_HOUR, literal=True) & (start != NO_DATE)
    past = pl.when(is_cut).then((60 * minutes + seconds) * 10**6 + fraction).otherwise(0)
    return parts.select(start + past).to_series()


def _start_of(hour: str, reader: TimeReader) -> int | None:
    """An hour in which the clocks change, or that is called 24, has no start to count from."""
    first = _read(hour.replace(_PAST_THE_HOUR, ":00:00"), reader)
    if _PAST_THE_HOUR not in hour or first in (None, NO_DATE):
        return first
    last = _read(hour.replace(_PAST_THE_HOUR, ":59:59"), reader)
    return first if last is not None and last - _LAST_SECOND == first else None


def _read(cells: str, reader: TimeReader) -> int | None:
    text = role_cells("time", cells.split(_BETWEEN_CELLS))
    try:
        time = None if is_no_date(text) else reader.read(text)
    except ValueError:
        return None
    return NO_DATE if time is None else microseconds(time) if 1 < time.year < 9999 else None
