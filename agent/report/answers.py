"""Which kinds a site's rulings answer, and which of those have since risen."""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta

import polars as pl

from agent.canonical import show_time
from agent.modes.timeline import Timeline
from agent.report import Figures
from agent.report.measures import BAD_ACTORS
from agent.report.periods import Period, microseconds, mode_periods
from agent.rulings.rulebook import RecordedRuling, Rulebook

_DAY = timedelta(days=1)
_RISE, _FEW_ALARMS = 3, 10


class Answers:
    """The rulings in force at `now`, with a count of their alarms before them and since."""

    def __init__(self, rulebook: Rulebook, now: datetime) -> None:
        self._rulebook, self.now = rulebook, now
        self._history: list[Period] = []
        self._before: Counter[RecordedRuling] = Counter()
        self._since: Counter[RecordedRuling] = Counter()

    def of(self, kind: str, mode: str) -> list[RecordedRuling]:
        return self._rulebook.in_force(kind, mode, self.now)

    def has_label(self, kind: str, mode: str) -> bool:
        """A shelving only puts the question off, so it is no answer."""
        return any(ruling.label or ruling.defect for ruling in self.of(kind, mode))

    def add(self, alarms: pl.DataFrame, period: Period) -> None:
        """Count all the alarms of a period."""
        self._history.append(period)
        ruled = alarms.filter(pl.col("kind").is_in([one.kind for one in self._rulebook.standing()]))
        for (kind, mode), own in ruled.group_by("kind", "mode", maintain_order=True):
            for ruling in self.of(kind, mode):
                before = int((own["time"] < microseconds(ruling.time)).sum())
                self._before[ruling] += before
                self._since[ruling] += own.height - before

    def risen(self, names: Mapping[str, Figures], timeline: Timeline) -> Iterator[Figures]:
        """Yield the rulings whose kinds now come at least three times as often as before them."""
        history = self._history
        for ruling, since in self._since.most_common():
            if since < _FEW_ALARMS or ruling.kind not in names:
                continue
            name, at = names[ruling.kind], ruling.time
            earlier = [Period(start, min(end, at)) for start, end in history if start < at]
            later = [Period(max(start, at), end) for start, end in history if end > at]
            days_before, days_since = (
                _days_in(ruling.mode, name["asset"], timeline, own) for own in (earlier, later)
            )
            # A few hours are too short to give a rate for a day.
            if days_before < 1:
                continue
            was, now = self._before[ruling] / days_before, since / max(days_since, 1)
            if now >= _RISE * was:
                yield name | {
                    "ruling": ruling.id,
                    "mode": ruling.mode,
                    "label": ruling.label,
                    "ruled_at": show_time(at),
                    "count": since,
                    "per_day_before": was,
                    "per_day_since": now,
                }


def next_step(
    alarms: pl.DataFrame, answers: Answers, interruptions: Mapping[tuple[str, str], int]
) -> Figures:
    """Return the kinds that have interrupted most, each in one mode, and have no answer yet."""
    names = pl.first("asset", "key", "text", "priority")
    counts = alarms.filter("passed_on").group_by("kind", "mode").agg(names, count=pl.len())
    kinds = [
        one | {"messages": interruptions.get((one["kind"], one["mode"]), 0)}
        for one in counts.sort("kind", "mode").iter_rows(named=True)
        if not answers.has_label(one["kind"], one["mode"])
    ]
    best = sorted(kinds, key=lambda one: (-one["messages"], -one["count"]))[:BAD_ACTORS]
    covered = sum(one["count"] for one in best)
    return {
        "answers": len(best),
        "alarms": covered,
        "share": covered / max(alarms.height, 1),
        "messages": sum(one["messages"] for one in best),
        "interruptions": sum(interruptions.values()),
        "kinds": best,
    }


def _days_in(mode: str, asset: str, timeline: Timeline, periods: list[Period]) -> float:
    """Return the days that the asset spent in a mode, or all of them if it was never in it."""
    in_mode = [one for own in periods for one in mode_periods(timeline, [asset], own).get(mode, [])]
    return sum((end - start) / _DAY for start, end in in_mode or periods)
