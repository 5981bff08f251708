"""Signs that a log was misread. Its raises should be cleared, its tags repeat and its times fit."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

import polars as pl

from agent.report.periods import Period, moment

_FEW, _SOME, _MANY = 5, 20, 100
_EARLIEST = datetime(1980, 1, 1, tzinfo=UTC)
_SAYS_CLEARED = r"(?i)(^|[^a-z])(rtn|(returned|return|back) to normal|cleared|recovered)($|[^a-z])"


class Doubt(NamedTuple):
    test: Literal["pairs", "tags", "times", "rows"]
    message: str
    flag: str
    """The flags that would mend it, if it is a misreading."""


def about_pairs(alarms: pl.DataFrame) -> Iterator[Doubt]:
    raised, cleared = alarms.filter("ongoing", pl.col("key").is_not_null()), pl.col("cleared")
    # Of several raises that one clear ends, only the last was answered by it.
    paired = raised.filter(cleared.is_not_null()).n_unique(["asset", "key", "cleared"])
    unpaired = raised.height - paired
    if unpaired >= _SOME and unpaired > paired:
        yield Doubt(
            "pairs",
            f"{unpaired:,} of {raised.height:,} alarms have no clear of their own. Rows that are "
            "no alarms may have been counted, or the tag may not be the one that a clear repeats.",
            "--where COLUMN=VALUE, --state-value CODE=skip or --column key=NAME",
        )
    if paired >= _FEW and raised.select((cleared == pl.col("time")).all()).item():
        message = "Every clear has the time of its raise, so no alarm has a length."
        yield Doubt("pairs", message, "--column time=CLEARED+RAISED")
    one_offs = alarms.filter(~pl.col("ongoing"))
    words = pl.concat_str("text", "key", "fields", separator=" ", ignore_nulls=True)
    clears = one_offs.select(words.str.contains(_SAYS_CLEARED).sum()).item()
    if clears >= max(_FEW, alarms.height / 5):
        message = f"{clears:,} of the alarms say that they are a return to normal."
        yield Doubt("pairs", message, "--column state=NAME --column key=NAME")


def about_tags(alarms: pl.DataFrame) -> Iterator[Doubt]:
    tags, rows = alarms.n_unique(["asset", "key"]), alarms.height
    words_repeat = 2 * alarms["text"].n_unique() <= tags
    if tags >= max(_SOME, 0.9 * rows) and (
        words_repeat or (rows >= _MANY and alarms["key"].count())
    ):
        message = f"Hardly any of the {rows:,} alarms repeats. Its tag may be a serial number."
        yield Doubt("tags", message, "--column key=NAME or --column asset=NAME")


def about_times(
    alarms: pl.DataFrame, period: Period, silence: Period, now: datetime
) -> Iterator[Doubt]:
    if alarms.is_empty():
        return
    first, last = moment(alarms["time"][0]), moment(alarms["time"][-1])
    if first < _EARLIEST or last > now + timedelta(days=1):
        message = f"The alarms are dated from {first:%Y-%m-%d} to {last:%Y-%m-%d}."
        yield Doubt("times", message, "--column time=NAME, --since or --until")
    days = alarms["day"].unique()
    of_month, months = days.dt.day(), days.dt.truncate("1mo").n_unique()
    is_swapped = (of_month <= 12).all() and months >= max(3, 2 * of_month.n_unique())
    if is_swapped and alarms.height >= _SOME:
        message = "The alarms come on the same few days of each month, as if the two were swapped."
        yield Doubt("times", message, "--day-first or --month-first")
    elif silence.end - silence.start > max((period.end - period.start) / 4, timedelta(days=7)):
        gap = f"There is no alarm from {silence.start:%Y-%m-%d} to {silence.end:%Y-%m-%d}."
        yield Doubt(
            "times", f"{gap} If the log has a gap, the means are low.", "--since or --until"
        )
