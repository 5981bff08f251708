"""The measures of ISA-18.2 and EEMUA 191."""

from collections.abc import Mapping
from datetime import tzinfo
from typing import Any

import polars as pl

from agent.canonical import show_time
from agent.priorities import PRIORITIES
from agent.report import Figures
from agent.report.floods import Flood, floods_in
from agent.report.periods import SLOT, Duration, moment

BAD_ACTORS = 10
SECOND = 10**6
CHATTER, FLEETING, STALE = 60 * SECOND, 10 * SECOND, 24 * 3600 * SECOND

_TIME = pl.col("time")
AT_MIDNIGHT = pl.col("local").dt.truncate("1d") == pl.col("local")


def placed(alarms: pl.DataFrame, zone: tzinfo, known_until: int) -> pl.DataFrame:
    """Add what is worked out once for every measure. With no clear, an alarm is open to the end."""

    def local(time: pl.Expr) -> pl.Expr:
        instant = time.cast(pl.Datetime("us", "UTC"))
        return instant.dt.convert_time_zone(str(zone)).dt.replace_time_zone(None)

    end = pl.when("ongoing").then(pl.min_horizontal("cleared", known_until)).otherwise(_TIME)
    return alarms.with_columns(
        local=local(_TIME),
        day=local(_TIME).dt.date(),
        open_for=(end - _TIME).clip(0),
        stale_from=local(_TIME + STALE).dt.date().cast(pl.Int32),
        stale_to=local(end - 1).dt.date().cast(pl.Int32) + 1,
    )


def by_kind(alarms: pl.DataFrame) -> pl.DataFrame:
    """Count each kind's alarms, and those that were a nuisance. The commonest come first."""
    gap = _TIME.diff(2)
    counts = alarms.group_by("kind").agg(
        count=pl.len(),
        # Rows that have only a date are all at midnight, whenever they really came.
        chattering=((gap <= CHATTER) & ~((gap == 0) & AT_MIDNIGHT)).sum(),
        fleeting=(pl.col("cleared") - _TIME <= FLEETING).sum(),
        stale=(pl.col("open_for") > STALE).sum(),
        longest_seconds=pl.max("open_for") / SECOND,
    )
    return counts.sort("count", "kind", descending=[True, False])


def measures(
    alarms: pl.DataFrame, duration: Duration | None, names: Mapping[str, Figures], *, timed: bool
) -> Figures:
    """With no `duration` there are no means. Unless `timed`, ten minutes mean nothing."""
    total, (slots, days) = alarms.height, duration or (0, 0)
    kinds = by_kind(alarms)
    in_slots = _counted(alarms["time"] // SLOT) if timed else []
    floods = floods_in(in_slots)
    worst_slot, most_in_slot = max(in_slots, key=lambda pair: pair[1], default=(0, 0))
    worst_day, most = max(_counted(alarms["day"]), key=lambda pair: pair[1], default=(None, 0))
    top = [
        names[kind] | {"count": count, "share": count / total}
        for kind, count in kinds.select("kind", "count").head(BAD_ACTORS).iter_rows()
    ]

    def those(measure: str) -> list[Figures]:
        found = kinds.filter(pl.col(measure) > 0).sort(
            measure, descending=True, maintain_order=True
        )
        rows = found.select("kind", measure, "longest_seconds").iter_rows()
        return [names[kind] | {"count": n, "longest_seconds": most} for kind, n, most in rows]

    priorities = dict(alarms["priority"].value_counts().iter_rows())
    return {
        "alarms": total,
        "kinds": kinds.height,
        "tags": alarms.drop_nulls("key").n_unique(["asset", "key"]),
        "priorities": {level: priorities[level] for level in PRIORITIES if level in priorities},
        "per_day": {
            "mean": _over(total, days),
            "worst": most,
            "worst_at": worst_day and worst_day.isoformat(),
        },
        "per_ten_minutes": {
            "mean": _over(total, slots),
            "worst": most_in_slot if timed else None,
            "worst_at": _start_of(worst_slot) if in_slots else None,
        },
        "floods": list(map(_shown, floods)),
        "flood_share": _over(sum(len(one.counts) for one in floods), slots) if timed else None,
        "top": top,
        "top_share": _over(sum(one["count"] for one in top), total),
        "chattering": those("chattering"),
        "with_ends": int(alarms["ongoing"].sum()),
        "fleeting": those("fleeting"),
        "stale": those("stale"),
        "most_stale_on_a_day": _most_stale(alarms),
    }


def _counted(values: pl.Series) -> list[tuple[Any, int]]:
    return values.value_counts().sort(values.name).rows()


def _most_stale(alarms: pl.DataFrame) -> int:
    """A kind is one line on an operator's screen, however many of its raises are open."""
    counted_to = pl.col("stale_to").cum_max().shift().over("kind")
    spans = alarms.filter(pl.col("open_for") > STALE).select(
        start=pl.max_horizontal("stale_from", counted_to), stop="stale_to"
    )
    spans = spans.filter(pl.col("start") < pl.col("stop"))
    steps = pl.concat([spans.select(day="stop", step=-1), spans.select(day="start", step=1)])
    return int(steps.sort("day", "step").select(pl.col("step").cum_sum().max()).item() or 0)


def _shown(flood: Flood) -> Figures:
    first, counts = flood
    span = {"start": _start_of(first), "end": _start_of(first + len(counts))}
    return span | {"minutes": 10 * len(counts), "alarms": sum(counts), "peak": max(counts)}


def _start_of(slot: int) -> str:
    return show_time(moment(slot * SLOT))


def _over(count: int, total: int) -> float | None:
    return count / total if total else None
