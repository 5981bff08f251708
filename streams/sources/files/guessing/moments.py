"""Which columns hold times, and which of those are an alarm's start and its end."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median_low

import polars as pl

from streams.sources.files.columnar.times import NO_DATE, read_times
from streams.sources.files.formats.headings import Hint
from streams.sources.files.guessing.choices import OrderChoice
from streams.sources.files.guessing.profile import Column
from streams.sources.files.roles.mapping import FileMapping
from streams.sources.files.times import (
    AmbiguousTime,
    DateOrder,
    TimeReader,
    has_year_last,
    is_clock,
    is_no_date,
    join_time,
    order_in_titles,
    possible_orders,
)

_ROWS = 500
_ORDERS: tuple[DateOrder, ...] = ("day-first", "month-first")
_READERS = {order: TimeReader(FileMapping(date_order=order)) for order in _ORDERS}
# A server's copy of a time trails it by a moment or by a fixed offset. Alarms last unevenly.
_UNEVEN = timedelta(seconds=5)


@dataclass(frozen=True)
class Moment:
    """One time in each row: a column, a date with a time of day, or a time of day alone."""

    columns: tuple[Column, ...]

    def hinted(self, *hints: Hint) -> bool:
        return any(column.hinted(*hints) for column in self.columns)

    def first_texts(self) -> list[str]:
        rows = zip(*(column.cells.head(_ROWS) for column in self.columns), strict=True)
        return [join_time([part for part in row if part]) for row in rows]


def find_moments(columns: Sequence[Column]) -> list[Moment]:
    """Return every time in the table. A date takes the time of day that stands beside it."""
    clocks = [one for one in columns if _holds_clocks(one)]
    moments = []
    for place, column in enumerate(columns):
        if not _holds_dates(column):
            continue
        beside = [*columns[place + 1 : place + 2], *columns[max(0, place - 1) : place], *clocks]
        # A workbook gives a date as its midnight.
        has_clock = column.share(lambda text: ":" in text and not text.endswith("00:00:00")) > 0
        partners = [one for one in beside if one in clocks and _may_pair(column, one)]
        partner = [] if has_clock else partners[:1]
        clocks = [one for one in clocks if one not in partner]
        moments.append(Moment((column, *partner)))
    return moments + [Moment((one,)) for one in clocks]


def find_start(moments: Sequence[Moment]) -> Moment | None:
    def likelihood(moment: Moment) -> tuple[object, ...]:
        texts = moment.first_texts()
        return (
            not moment.hinted("acknowledged", "end"),
            round(sum(map(_is_plausible, texts)) / len(texts), 1),
            any(":" in text for text in texts),
            moment.hinted("start"),
        )

    dated = [moment for moment in moments if not _holds_clocks(moment.columns[0])]
    return max(dated, key=likelihood, default=None)


def times_of(start: Moment, order: DateOrder) -> pl.Series:
    frame = pl.DataFrame({str(at): one.cells for at, one in enumerate(start.columns)})
    times = read_times(frame, [pl.col(name) for name in frame.columns], _READERS[order])
    return times.replace(NO_DATE, None).forward_fill().fill_null(0)


def find_end(moments: Sequence[Moment], start: Moment, order: DateOrder) -> Moment | None:
    """Return the time that follows the start and is called an end, or is the only one to follow."""
    later = []
    for moment in moments:
        if moment == start or moment.hinted("acknowledged", "later"):
            continue
        gaps = _gaps(start, moment, order)
        if not any(gaps) or median_low(gaps) < timedelta():
            continue
        if moment.hinted("end"):
            return moment
        # Only a heading in an unknown language leaves room to go by the values alone.
        unknown = not moment.hinted("time", "start") and not _holds_clocks(moment.columns[0])
        if unknown and max(gaps) - min(gaps) > _UNEVEN:
            later.append(moment)
    return later[0] if len(later) == 1 else None


def date_order(
    start: Moment, moments: Sequence[Moment], titles: str
) -> tuple[DateOrder, OrderChoice | None]:
    """Return the likelier order, and a choice to save if the log shows it."""
    texts = _dates(start)
    dates = (text for moment in (start, *moments) for text in _dates(moment))
    fits = [orders for orders in map(possible_orders, dates) if orders]
    if proven := next((orders.pop() for orders in fits if len(orders) == 1), None):
        return proven, OrderChoice(proven, "one of its dates can be read no other way")
    if any(map(has_year_last, texts)) and (titled := order_in_titles(titles)):
        return titled, OrderChoice(titled, "a date above the header can be read no other way")
    if not fits:
        return "day-first", None
    if all("." in text[:3] for text in texts if text):
        return "day-first", OrderChoice("day-first", "dates with dots have the day first")
    near, far = sorted(_ORDERS, key=lambda order: _longest_pause(texts, order))
    if _longest_pause(texts, near) <= timedelta(days=3) < _longest_pause(texts, far) / 7:
        return near, OrderChoice(near, "read the other way, its days would be a month apart")
    return near, None


def _dates(moment: Moment) -> list[str]:
    return (
        moment.columns[0].cells.str.replace(r",?[ T][0-9]+:.*", "").unique().drop_nulls().to_list()
    )


def _is_plausible(text: str) -> bool:
    """Some systems write the start of Unix time, in their own zone, for what has not happened."""
    return not is_no_date(text) and not re.search(r"(?<![\d.,])(1969|1970)\b", text)


def _longest_pause(texts: Sequence[str], order: DateOrder) -> timedelta:
    times = sorted(filter(None, (_read(text, order) for text in texts[:: len(texts) // _ROWS + 1])))
    return max((other - one for one, other in pairwise(times)), default=timedelta())


def _gaps(start: Moment, end: Moment, order: DateOrder) -> list[timedelta]:
    gaps = []
    for first, last in zip(start.first_texts(), end.first_texts(), strict=True):
        if (began := _read(first, order)) and (ended := _read(last, order, began)):
            gaps += [ended - began] if ended.year > 1970 else []
    return gaps


def _may_pair(date: Column, clock: Column) -> bool:
    steps: set[Hint] = {"end", "acknowledged", "later"}
    return date.hints & steps == clock.hints & steps


def _holds_clocks(column: Column) -> bool:
    # 12.50 is a measured value unless its heading says otherwise.
    if column.is_number and not column.hinted("time"):
        return False
    return _mostly(column, is_clock)


def _holds_dates(column: Column) -> bool:
    if column.is_number and not column.hinted("time", "start", "end"):
        return False
    return _mostly(column, lambda text: any(_read(text, order) for order in _ORDERS))


def _mostly(column: Column, test: Callable[[str], object]) -> bool:
    passed = column.share(test)
    return passed > 0 and passed >= 0.7 * (1 - column.share(is_no_date))


def _read(text: str, order: DateOrder, start: datetime | None = None) -> datetime | None:
    reader = _READERS[order]
    with suppress(ValueError):
        try:
            return reader.read_end(text, start) if start else reader.read(text)
        except AmbiguousTime:
            # The zone's abbreviation needs `--timezone`, but the rest shows that this is a time.
            return reader.read(text.rpartition(" ")[0])
    return None
