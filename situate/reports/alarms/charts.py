"""Lay out the page's charts. Places are percentages, so the charts fit any width."""

import math
from collections.abc import Callable, Iterator
from datetime import date, datetime, time, timedelta
from itertools import accumulate
from typing import NamedTuple

from agent.amounts import duration
from agent.report import Figures
from situate.reports.alarms import sentences as wording
from situate.reports.alarms.advice import WEEKDAYS

_PARETO_KINDS = 20
_MOST_TICKS = 6
_THINNEST = 0.16
_SHADES = 5


class Mark(NamedTuple):
    x: float
    width: float
    title: str
    height: float = 100
    inner: float = 0
    """The height of the part that is drawn darker, or a Pareto chart's running share."""


class Tick(NamedTuple):
    place: float
    name: str


class OverTime(NamedTuple):
    bars: list[Mark]
    floods: list[Mark]
    modes: dict[str, list[Mark]]
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    logarithmic: bool


def over_time(report: Figures) -> OverTime:
    hourly = report["step"] == "hour"
    step = timedelta(hours=1) if hourly else timedelta(days=1)
    # The axis is the plant's wall clock, on which every day has the same width.
    starts = [
        datetime.fromisoformat(one["start"]).replace(tzinfo=None) for one in report["over_time"]
    ]
    first, last = (_wall(report, report[edge]) for edge in ("from", "to"))
    first = first.replace(hour=first.hour if hourly else 0, minute=0, second=0, microsecond=0)
    whole = max(1, math.ceil((last - first) / step)) * step

    def x(when: datetime) -> float:
        return 100 * ((when - first) / whole)

    def stretch(period: Figures, title: str) -> Mark:
        start, end = (x(_wall(report, period[edge])) for edge in ("start", "end"))
        when = wording.moment(report, period["start"])
        length = duration(wording.seconds_of(period))
        return Mark(start, max(end - start, 2 * _THINNEST), f"{title}: {length} from {when}")

    counts = sorted(one["alarms"] for one in report["over_time"])
    logarithmic = counts[-1] > 100 and counts[-1] > 20 * counts[len(counts) // 2]
    y, y_ticks = (_log_scale if logarithmic else _linear_scale)(counts[-1])
    width = max(85 * (step / whole), _THINNEST)
    bars = [
        Mark(x(start), width, _bar_title(start, one, hourly), y(one["alarms"]), y(one["passed_on"]))
        for start, one in zip(starts, report["over_time"], strict=True)
    ]
    return OverTime(
        bars,
        [stretch(one, f"A flood of {one['alarms']:,} alarms") for one in report["floods"]],
        {mode: [stretch(one, mode) for one in own] for mode, own in report["mode_periods"].items()},
        [Tick(x(when), name) for when, name in _dates(first, whole) if 0 <= x(when) < 92],
        y_ticks,
        logarithmic,
    )


def _wall(report: Figures, when: str) -> datetime:
    return wording.local(report, when).replace(tzinfo=None)


def _bar_title(start: datetime, counts: Figures, hourly: bool) -> str:
    when = f"{wording.day(start)}, {start:%H:%M}" if hourly else wording.day(start)
    return f"{when}: {counts['alarms']:,} raised, {counts['passed_on']:,} passed on"


def _dates(first: datetime, whole: timedelta) -> Iterator[tuple[datetime, str]]:
    """Yield round times from about `first`, few enough for a phone's width."""
    gap = whole / _MOST_TICKS
    if gap <= timedelta(days=14):
        hours = next(n for n in (1, 3, 6, 12, 24, 48, 168, 336) if timedelta(hours=n) >= gap)
        for place in range(_MOST_TICKS + 24):
            when = datetime.combine(first, time()) + timedelta(hours=hours * place)
            yield when, f"{when:%H:%M}" if when.hour else f"{when.day} {when:%b}"
        return
    months = next((n for n in (1, 2, 3, 6) if n * 31 >= gap.days), 12 * math.ceil(gap.days / 366))
    for month in range(12 * first.year, 12 * (first.year + whole.days // 365 + 2), months):
        if month // 12 <= date.max.year:
            when = datetime.combine(date(month // 12, month % 12 + 1, 1), time())
            yield when, f"{when:%b}" if when.month > 1 else str(when.year)


def _linear_scale(most: int) -> tuple[Callable[[int], float], list[Tick]]:
    steps = (digit * 10**power for power in range(12) for digit in (1, 2, 5))
    step = next(step for step in steps if step * 5 >= most)
    top = step * math.ceil(most / step)
    ticks = [Tick(100 * value / top, f"{value:,}") for value in range(0, top + 1, step)]
    return lambda value: 100 * value / top, ticks


def _log_scale(most: int) -> tuple[Callable[[int], float], list[Tick]]:
    powers = math.ceil(math.log10(most))

    def y(value: int) -> float:
        # The axis starts at a half, so that a single alarm has some height.
        return 100 * math.log10(2 * value) / math.log10(2 * 10**powers) if value else 0

    return y, [Tick(y(10**power), f"{10**power:,}") for power in range(powers + 1)]


def pareto(report: Figures) -> list[Mark]:
    """Return a bar for each of the commonest kinds, on the same scale as their running share."""
    counts, alarms = report["counts"][:_PARETO_KINDS], report["alarms"]
    names = [actor["text"] for actor in report["top"]]
    width = 100 / max(len(counts), _PARETO_KINDS // 2)
    return [
        Mark(
            place * width,
            width,
            f"{names[place] if place < len(names) else f'Kind {place + 1}'}: {count:,}",
            100 * count / alarms,
            100 * running / alarms,
        )
        for place, (count, running) in enumerate(zip(counts, accumulate(counts), strict=True))
    ]


def week(actor: Figures) -> Iterator[tuple[int, int, int, str]]:
    """Yield the weekday, hour, shade and title of each hour of the week that had an alarm."""
    most = max(map(max, actor["week"]))
    for weekday, hours in enumerate(actor["week"]):
        for hour, count in enumerate(hours):
            if count:
                shade = math.ceil(_SHADES * math.sqrt(count / most))
                yield weekday, hour, shade, f"{WEEKDAYS[weekday]}s from {hour:02}:00: {count:,}"
