"""The figures of the alarm report, put together."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo

import polars as pl

from agent.canonical import show_time
from agent.modes.timeline import Timeline
from agent.priorities import PRIORITIES
from agent.report import Figures
from agent.report.answers import Answers
from agent.report.changes import hours_in_alarm
from agent.report.doubts import Doubt, about_pairs, about_tags, about_times
from agent.report.findings import ModeTime, findings, week_of
from agent.report.measures import AT_MIDNIGHT, measures, placed
from agent.report.periods import Duration, Period, duration_of, microseconds, mode_periods, moment
from agent.report.targets import against_targets

_HOURLY_UP_TO = timedelta(days=7)
_COUNTS = {"alarms": pl.len(), "passed_on": pl.sum("passed_on")}


@dataclass(frozen=True)
class Extent:
    """What a report covers."""

    period: Period
    known_until: datetime
    """An alarm that has no clear is known to have been open until then."""
    zone: tzinfo
    doubts: Sequence[Doubt] = ()
    """What the reading of the log has left in doubt."""
    is_live: bool = False
    """Whether the alarms came from a source, which may repeat a raise as often as it likes."""


def alarm_figures(
    alarms: pl.DataFrame, extent: Extent, timeline: Timeline, answers: Answers
) -> Figures:
    """The alarms are `described`, lie in the period, and have `passed_on` too."""
    alarms = placed(alarms, extent.zone, microseconds(extent.known_until))
    return _Report(alarms, extent, timeline, answers).figures()


class _Report:
    def __init__(self, alarms: pl.DataFrame, extent: Extent, timeline: Timeline, answers: Answers):
        self._alarms, self._extent, self._timeline, self._answers = (
            alarms,
            extent,
            timeline,
            answers,
        )
        worst = pl.col("priority").cast(pl.Enum(PRIORITIES)).min()
        kinds = alarms.group_by("kind").agg(pl.first("asset", "key", "text"), worst)
        self._names = {one["kind"]: one for one in kinds.iter_rows(named=True)}
        self._timed = alarms.height < 3 or alarms.select(AT_MIDNIGHT.mean()).item() < 0.9
        self._silence = self._longest_silence()
        self._doubts = [
            *extent.doubts,
            *(() if extent.is_live else about_pairs(alarms)),
            *(() if extent.is_live else about_tags(alarms)),
            *about_times(alarms, extent.period, self._silence, answers.now),
        ]
        # The timeline cannot say how long a mode lasted that rows state, or that is for some kinds.
        odd = alarms.filter(pl.col("mode") != pl.col("in_force"))
        stated = odd.filter(pl.col("stated_mode").is_not_null())
        self._untimed = {*odd["mode"].unique(), *stated["in_force"].unique()}

    def figures(self) -> Figures:
        alarms, period, zone = self._alarms, self._extent.period, self._extent.zone
        periods = mode_periods(self._timeline, alarms["asset"].unique(), period)
        by_mode = {
            mode: self._twice(
                alarms.filter(mode=mode),
                duration_of(periods[mode], zone)
                if mode in periods.keys() - self._untimed
                else None,
            )
            for mode in self._counts(alarms, "mode")
        }
        figures = self._twice(alarms, duration_of([period], zone))
        figures["top"] = [actor | self._about(actor["kind"]) for actor in figures["top"]]
        hourly = period.end - period.start <= _HOURLY_UP_TO
        return figures | {
            "doubts": [doubt._asdict() for doubt in self._doubts],
            "from": show_time(period.start),
            "to": show_time(period.end),
            "timezone": str(zone),
            "by_mode": by_mode,
            "mode_periods": {
                mode: list(map(_shown, periods[mode]))
                for mode in sorted(periods.keys() - {self._timeline.default_mode})
            },
            "step": "hour" if hourly else "day",
            "over_time": self._over_time(hourly),
            "longest_silence": _shown(self._silence),
            "counts": list(self._counts(alarms, "kind").values()),
            "risen": list(self._answers.risen(self._names, self._timeline)),
            "hours_in_alarm": hours_in_alarm(alarms),
        }

    def _twice(self, alarms: pl.DataFrame, duration: Duration | None) -> Figures:
        """Measure the alarms as the plant raised them, and as Situate would pass them on."""

        def measured(some: pl.DataFrame) -> Figures:
            found = measures(some, duration, self._names, timed=self._timed)
            standings = against_targets(found, in_doubt=bool(self._doubts))
            return found | {"targets": {name: one._asdict() for name, one in standings.items()}}

        raised = measured(alarms)
        passed_on = raised if alarms["passed_on"].all() else measured(alarms.filter("passed_on"))
        return raised | {"days": duration and duration.days, "passed_on": passed_on}

    def _about(self, kind: str) -> Figures:
        own, period, zone = self._alarms.filter(kind=kind), self._extent.period, self._extent.zone
        modes, whole = self._counts(own, "mode"), duration_of([period], zone)
        times = {
            mode: ModeTime(periods, duration_of(periods, zone).slots / whole.slots)
            for mode, periods in mode_periods(self._timeline, own["asset"][:1], period).items()
            if mode != self._timeline.default_mode and mode not in self._untimed
        }
        rulings = {one.id: one for mode in modes for one in self._answers.of(kind, mode)}
        return {
            "modes": modes,
            "passed_on": own["passed_on"].sum(),
            "never_quiet": next(iter(own["never_quiet"].drop_nulls()), None),
            "week": week_of(own),
            "findings": list(findings(own, times, period)),
            "rulings": [
                {"id": one.id, "mode": one.mode, "label": one.label} for one in rulings.values()
            ],
        }

    def _over_time(self, hourly: bool) -> list[Figures]:
        start = pl.col("day").dt.to_string()
        if hourly:
            start = pl.col("local").dt.to_string("%FT%H:00:00")
        steps = self._alarms.group_by(start=start).agg(**_COUNTS).sort("start").to_dicts()
        for step in steps if hourly else ():
            local = datetime.fromisoformat(step["start"])
            step["start"] = local.replace(tzinfo=self._extent.zone).isoformat()
        return steps

    def _longest_silence(self) -> Period:
        times = pl.Series([microseconds(self._extent.period.start)]).append(self._alarms["time"])
        at = times.diff().arg_max() or 0
        return Period(moment(times[max(at - 1, 0)]), moment(times[at]))

    @staticmethod
    def _counts(alarms: pl.DataFrame, name: str) -> dict[str, int]:
        counts = alarms.group_by(name).len().sort("len", name, descending=[True, False])
        return dict(counts.iter_rows())


def _shown(period: Period) -> Figures:
    return {"start": show_time(period.start), "end": show_time(period.end)}
