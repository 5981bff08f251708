"""When a kind of alarm comes, and what that suggests would help.

Alarms come in bursts, so the evidence for a pattern is separate occasions and not rows.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import polars as pl

from agent.report import Figures
from agent.report.measures import AT_MIDNIGHT, SECOND, by_kind
from agent.report.periods import Period, microseconds

# With fewer alarms or days than these, a pattern is as likely to be chance.
_FEW_ALARMS, _FEW_DAYS = 10, 4
_BETWEEN_OCCASIONS = 3600 * SECOND
_LOCAL, _TIME = pl.col("local"), pl.col("time")
_HOUR_OF_WEEK = (24 * (_LOCAL.dt.weekday().cast(pl.Int32) - 1) + _LOCAL.dt.hour()).alias("hour")


class ModeTime(NamedTuple):
    """When a kind's asset was in a mode other than the default, and for what share of the time."""

    periods: Sequence[Period]
    share: float


def week_of(alarms: pl.DataFrame) -> list[list[int]]:
    """Count the alarms in each hour of the week, from Monday's first."""
    hours = Counter(dict(alarms.group_by(_HOUR_OF_WEEK).len().iter_rows()))
    return [[hours[24 * day + hour] for hour in range(24)] for day in range(7)]


def findings(
    alarms: pl.DataFrame, modes: Mapping[str, ModeTime], period: Period
) -> Iterator[Figures]:
    """Yield what stands out about the alarms of one kind."""
    tally, count = by_kind(alarms).row(0, named=True), alarms.height
    if tally["chattering"] >= count / 10:
        yield {"finding": "chatters", "count": tally["chattering"]}
    if tally["fleeting"] >= count / 4:
        yield {"finding": "fleeting", "count": tally["fleeting"]}
    if tally["stale"] >= count / 10:
        yield {"finding": "stale", "count": tally["stale"], "seconds": tally["longest_seconds"]}
    if count < _FEW_ALARMS:
        return
    for mode, time in modes.items():
        if _follows(alarms, mode, time):
            yield {"finding": "mode", "count": int((alarms["mode"] == mode).sum()), "mode": mode}
    day, worst = alarms.group_by("day").len().sort("len", "day", descending=[True, False]).row(0)
    if count > worst >= count / 2:
        yield {"finding": "one_day", "count": worst, "day": day.isoformat()}
    # What is nearly always in alarm can only come again when it has briefly gone.
    if (share := _share_in_alarm(alarms, period)) > 0.5:
        yield {"finding": "standing", "count": count, "share": share}
    elif alarms.select(AT_MIDNIGHT.mean()).item() < 0.5:
        yield from _schedule(alarms)


def _follows(alarms: pl.DataFrame, mode: str, time: ModeTime) -> bool:
    in_mode = pl.col("mode") == mode
    starts_occasion = (_TIME.diff() > _BETWEEN_OCCASIONS).fill_null(True)
    shares = alarms.select(rows=in_mode.mean(), occasions=in_mode.filter(starts_occasion).mean())
    starts = pl.Series([microseconds(one.start) for one in time.periods])
    periods_hit = starts.search_sorted(alarms.filter(in_mode)["time"], "right").n_unique()
    far_more = max(0.5, min(2 * time.share, (1 + time.share) / 2))
    return min(shares.row(0)) >= far_more and periods_hit >= max(2, len(starts) / 2)


def _share_in_alarm(alarms: pl.DataFrame, period: Period) -> float:
    """Only alarms that cleared count, since one whose clear is missing may not have stood."""
    start, end = map(microseconds, period)
    until = pl.col("cleared").clip(upper_bound=end)
    stood = (until - pl.max_horizontal(_TIME, until.cum_max().forward_fill().shift())).clip(0)
    return float(alarms.select(stood.sum()).item()) / (end - start)


def _schedule(alarms: pl.DataFrame) -> Iterator[Figures]:
    days_at = Counter(alarms.select("day", _HOUR_OF_WEEK).unique().sort("hour")["hour"])
    daily = Counter(hour % 24 for hour in days_at.elements())
    week = week_of(alarms)
    if hours := _usual(days_at, 1):
        weekday, hour = divmod(hours[0], 24)
        count = week[weekday][hour]
        yield {"finding": "weekly", "count": count, "weekday": weekday, "hours": [hour]}
    # Two hours are allowed for, because a plant that starts each day also stops.
    elif hours := _usual(daily, 2):
        count = sum(day[hour] for day in week for hour in hours)
        yield {"finding": "daily", "count": count, "hours": hours}


def _usual(days_at: Counter[int], most: int) -> list[int]:
    """Return the hours that together have most of the days, if there are so few."""
    least = max(_FEW_DAYS, days_at.total() / 5)
    usual = {hour: days for hour, days in days_at.most_common(most) if days >= least}
    return sorted(usual) if sum(usual.values()) > 0.6 * days_at.total() else []
