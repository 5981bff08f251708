"""What is new, worse or better than in the period before.

Alarms come in bursts, so this counts occasions, and allows for how much their number varies anyway.
"""

from collections.abc import Collection, Mapping

import polars as pl

from agent.report import Figures
from agent.report.measures import SECOND
from agent.report.periods import Period, microseconds

_TIME, _KIND = pl.col("time"), pl.col("kind")
_APART, _HOUR, _DAY = 900 * SECOND, 3600 * SECOND, 86_400 * SECOND
_TIMES_AS_MANY, _FEW, _MANY = 1.5, 5, 20
_SURE, _SURE_OF_FEW = 1.8, 3.0  # Standard errors. Most kinds are rare, so those must show more.
_MOST_ASSETS = 10


def occasions(alarms: pl.DataFrame) -> pl.DataFrame:
    """Keep each alarm that came at least a quarter of an hour after the last of its kind."""
    return alarms.filter((_TIME.diff().over(_KIND) >= _APART).fill_null(True))


def changes(
    earlier: pl.DataFrame, alarms: pl.DataFrame, period: Period, known: Collection[str] = ()
) -> Figures:
    """`earlier` has the alarms of the period before. Kinds `known` from before that are not new."""
    start, end = map(microseconds, period)
    parts = min(max((end - start) // _DAY, 4), 14)
    columns = ("kind", "time", "asset", "key", "text", "priority")
    both = occasions(pl.concat([earlier.select(columns), alarms.select(columns)]))
    part = ((_TIME - start) / (end - start) * parts).floor().cast(pl.Int64) + parts
    counts: dict[str, list[int]] = {}
    for kind, at, count in both.group_by("kind", part.clip(0, 2 * parts - 1)).len().iter_rows():
        counts.setdefault(kind, [0] * 2 * parts)[at] = count
    names = {one["kind"]: one for one in both.unique("kind").drop("time").iter_rows(named=True)}
    halves = {kind: (own[:parts], own[parts:]) for kind, own in counts.items()}
    return compared(halves, names, known, max(_MANY, 2 * (end - start) // _DAY))


def compared(
    counts: Mapping[str, tuple[list[int], list[int]]],
    names: Mapping[str, Figures],
    known: Collection[str],
    many: int,
) -> Figures:
    found: Figures = {"new": [], "worse": [], "better": []}
    for kind, (before, now) in sorted(
        counts.items(), key=lambda one: -abs(sum(one[1][1]) - sum(one[1][0]))
    ):
        item = names[kind] | {"before": sum(before), "now": sum(now)}
        if not sum(before) and kind not in known:
            found["new"].append(item)
        elif _has_risen(before, now, many):
            found["worse"].append(item)
        elif _has_risen(now, before, many):
            found["better"].append(item)
    return found


def _has_risen(before: list[int], now: list[int], many: int) -> bool:
    """A quasi-Poisson test, in which one bad day among quiet ones is no evidence."""
    was, is_now = sum(before), sum(now)
    if is_now < max(_FEW, _TIMES_AS_MANY * was):
        return False
    strays = sum(
        (count - total / len(own)) ** 2 / (total / len(own))
        for own, total in ((before, was), (now, is_now))
        for count in own
        if total
    )
    dispersion = max(1.0, strays / (2 * len(now) - 2))
    sure = _SURE if is_now >= many else _SURE_OF_FEW
    return bool(is_now - was >= sure * (dispersion * (is_now + was)) ** 0.5)


def hours_in_alarm(alarms: pl.DataFrame) -> list[Figures]:
    """Return the equipment that was longest in alarm. The alarms are `placed`."""
    end = _TIME + pl.col("open_for")
    counted_to = end.cum_max().shift().over("asset")
    stood = alarms.with_columns(stood=(end - pl.max_horizontal(_TIME, counted_to)).clip(0))
    assets = stood.group_by("asset").agg(hours=pl.sum("stood") / _HOUR, alarms=pl.len())
    ranked = assets.filter(pl.col("hours") > 0).sort("hours", "asset", descending=[True, False])
    return ranked.head(_MOST_ASSETS).to_dicts()
