"""The table of alarms that a report measures. Files and the store both give one."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import orjson
import polars as pl

from agent.decisions import likeliest
from agent.judging.never_quiet import rules_of
from agent.kinds import kind_of
from agent.modes.timeline import Timeline
from agent.policy import Policy
from agent.priorities import priority_of
from agent.report.periods import microseconds, moment
from agent.reports import PlainReport
from agent.values import Fields

ALARMS = pl.Schema(
    {
        "time": pl.Int64,  # Every time is in microseconds since 1970.
        **dict.fromkeys(("asset", "key", "text"), pl.String),
        "fields": pl.String,  # JSON, without a plain number in the field `value`.
        "value": pl.Float64,
        "stated_mode": pl.String,  # JSON.
        "ongoing": pl.Boolean,
        "cleared": pl.Int64,
    }
)

_NUMBER = r'"value":(-?[0-9][-+0-9.eE]*)'
_WORDING = ("asset", "key", "text", "fields")


def reading_apart() -> list[pl.Expr]:
    """Move the reading from `fields` to `value`, so that an alarm's repeats have equal fields."""
    fields = pl.col("fields")
    value = fields.str.extract(f"[{{,]{_NUMBER}").cast(pl.Float64)
    others = fields.str.replace(rf"\{{{_NUMBER},?", "{").str.replace(f",{_NUMBER}", "")
    return [others, value.alias("value")]


@lru_cache(maxsize=4096)
def fields_of(stored: str | None) -> Fields:
    return orjson.loads(stored) if stored else {}


def rows_of(frame: pl.DataFrame, *names: str | pl.Expr) -> Iterator[tuple[Any, ...]]:
    """Iterate some columns, which is several times as quick as Polars' own `iter_rows`."""
    for some in frame.select(*names).iter_slices(50_000):
        yield from zip(*(column.to_list() for column in some), strict=True)


def described(alarms: pl.DataFrame, policy: Policy, timeline: Timeline) -> pl.DataFrame:
    """Sort by time, and add `kind`, `priority`, `never_quiet`, `in_force` and `mode`."""
    rules, wordings, found = rules_of(policy), alarms.select(_WORDING).unique(), []
    for asset, key, text, stored in wordings.iter_rows():
        report = PlainReport(text, fields_of(stored))
        priority = priority_of(report.fields, policy.priority_values, key)
        rule = rules.broken_by(report, asset)
        found.append((kind_of(asset, key, text), priority, rule))
    schema = dict.fromkeys(("kind", "priority", "never_quiet"), pl.String)
    wordings = wordings.hstack(pl.DataFrame(found, schema, orient="row"))
    alarms = alarms.sort("time", maintain_order=True)
    alarms = alarms.join(wordings, _WORDING, "left", nulls_equal=True, maintain_order="left")
    stated = {one: likeliest(orjson.loads(one)) for one in alarms["stated_mode"].unique() if one}
    own = pl.col("stated_mode").replace(stated)
    return _with_modes(alarms, timeline).with_columns(mode=pl.coalesce(own, "mode"))


def _with_modes(alarms: pl.DataFrame, timeline: Timeline) -> pl.DataFrame:
    """`in_force` is the asset's mode. `mode` also heeds the windows that cover only some kinds."""
    if not timeline.scopes():
        usual = pl.lit(timeline.default_mode)
        return alarms.with_columns(in_force=usual, mode=usual)
    time, steps = pl.col("time"), []
    spans = alarms.group_by("kind").agg(pl.first("asset"), first=time.min(), last=time.max())
    for kind, asset, first, last in spans.iter_rows():
        for edge in (moment(first), *timeline.edges(asset, moment(first), moment(last), kind)):
            modes = timeline.mode(asset, edge), timeline.mode(asset, edge, kind)
            steps.append((microseconds(edge), kind, *modes))
    schema = {"time": pl.Int64} | dict.fromkeys(("kind", "in_force", "mode"), pl.String)
    changes = pl.DataFrame(steps, schema, orient="row").sort("time")
    return alarms.join_asof(changes, on="time", by="kind", check_sortedness=False)
