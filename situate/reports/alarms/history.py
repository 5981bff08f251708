"""Report on a history of alarms, wherever it came from."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from itertools import islice
from typing import TypeVar

import polars as pl

from agent.canonical import show_time
from agent.errors import SituateError
from agent.modes.timeline import Timeline
from agent.policy import Policy
from agent.progress import Progress, no_progress
from agent.report import Figures
from agent.report.alarms import described
from agent.report.answers import Answers, next_step
from agent.report.changes import changes
from agent.report.doubts import Doubt
from agent.report.figures import Extent, alarm_figures
from agent.report.passing import as_history, untaught, with_rulings
from agent.report.periods import INSTANT, Period, microseconds
from agent.report.upsets import UpsetFigures
from agent.rulings.rulebook import Rulebook
from situate.reports.alarms.messages import Listener, message_figures
from store.db.database import Connection
from store.queries.alarm_log import alarms_in, logged_period
from store.queries.kinds import kind_counts
from store.queries.last_time import looking_back

_T = TypeVar("_T")
_STEPS, LONG_REPLAY = 5000, 20_000
_OF_NO_FILES: Figures = {"files": [], "guessed": [], "rejected": 0}


@dataclass(frozen=True)
class Selection:
    """The alarms raised from `since` up to `until`, at or below `scope`."""

    since: datetime | None = None
    until: datetime | None = None
    scope: str = ""

    def __post_init__(self) -> None:
        if self.since and self.until and self.until <= self.since:
            raise SituateError("until: it must be later than since")

    def before(self, logged: Period) -> Period | None:
        """Return the period of equal length before the selected one, if the log has most of it."""
        start, end = self.within(logged)
        return (
            Period(start - (end - start), start)
            if start - logged.start >= 0.8 * (end - start)
            else None
        )

    def within(self, logged: Period) -> Period:
        """Leave out the time before the log starts and after it ends, which would thin rates."""
        start = max(logged.start, self.since or logged.start)
        end = min(logged.end, self.until or logged.end)
        if start < end:
            return Period(start, end)
        # The selection misses the log, so any instant of it will do.
        return Period(start, start + INSTANT) if start >= logged.end else Period(end - INSTANT, end)


@dataclass(frozen=True)
class Request:
    """What to report on, and for whom. `progress` may raise to stop the work."""

    policy: Policy
    zone: tzinfo = UTC
    selection: Selection = field(default_factory=Selection)
    listener: Listener = field(default_factory=Listener)
    progress: Progress = no_progress
    first_look: bool = False
    """Whether to leave out a long replay, and with it the messages, upsets and next step."""


@dataclass(frozen=True)
class History:
    alarms: pl.DataFrame
    """The selected alarms, each with a number as `alarm`."""
    decisions: pl.DataFrame | None
    logged: Period
    """From the log's first alarm to its last, or to the present if it is live."""
    known_until: datetime
    timeline: Timeline
    rulebook: Rulebook
    is_live: bool = False
    doubts: Sequence[Doubt] = ()
    earlier: Callable[[Period], pl.DataFrame] | None = None
    """Gives the alarms of another period, under the same scope."""


def report_on(history: History, request: Request, stores: Sequence[Connection]) -> Figures:
    """Return the report as `situate report --json` prints it.

    The stores give the notes for messages, and how common the ruled kinds used to be.
    """
    policy, selection, timeline = request.policy, request.selection, history.timeline
    period = selection.within(history.logged)
    known_until = min(history.known_until, selection.until or history.known_until)
    alarms = described(history.alarms, policy, timeline)
    decisions = untaught(alarms) if history.decisions is None else history.decisions
    parts: list[pl.DataFrame] = []
    for part in with_rulings(decisions, alarms, timeline, history.rulebook, policy, known_until):
        request.progress("Applying the rulings", len(parts), len(parts) + 1)
        parts.append(part)
    decisions = pl.concat(parts)
    loud = decisions.filter(pl.col("action") != "quiet")["alarm"]
    alarms = alarms.with_columns(passed_on=pl.col("alarm").is_in(loud.implode()))

    answers = Answers(history.rulebook, datetime.now(UTC))
    if history.rulebook.standing():
        answers.add(alarms, period)
        _add_earlier(answers, period.start, request, timeline, stores)
    extent = Extent(period, known_until, request.zone, history.doubts, history.is_live)
    figures = alarm_figures(alarms, extent, timeline, answers)
    if request.first_look and decisions.height > LONG_REPLAY:
        decisions, figures["unfinished"] = decisions.clear(), True
    # A mode that is set today revises an old log's open alarms, which is no message of its period.
    decisions = decisions.filter(pl.col("at") <= microseconds(max(known_until, period.end)))
    recall = looking_back(stores if request.listener.take else ())
    steps = _with_progress(as_history(decisions, alarms), decisions.height, request.progress)
    replay = request.listener.replay(request.zone)
    messages = message_figures(replay.of_decisions(steps), request.listener, request.zone, recall)
    upsets = UpsetFigures(replay, alarms, request.listener.unit_depth)
    floods = [flood | {"upset": upsets.of_flood(flood)} for flood in figures["floods"]]
    figures |= {"upsets": upsets.figures(), "floods": floods}
    figures["next_step"] = next_step(alarms, answers, replay.interruptions)
    figures["changes"] = {"new": [], "worse": [], "better": [], "since": None}
    if (before := selection.before(history.logged)) and history.earlier:
        earlier = described(history.earlier(before), policy, timeline)
        known = {k.kind for one in stores for k in kind_counts(one) if k.first < before.start}
        if history.decisions is None:  # These files are in no store.
            first = history.earlier(Period(history.logged.start, before.start))
            known.update(described(first, policy, timeline)["kind"])
        found = changes(earlier, alarms, period, known)
        figures["changes"] = found | {"since": show_time(before.start)}
    return figures | {"messages": messages, "scope": selection.scope} | _OF_NO_FILES


def selected(alarms: pl.DataFrame, period: Period, scope: str) -> pl.DataFrame:
    start, end = map(microseconds, period)
    asset = pl.col("asset")
    is_below = (asset == scope) | asset.str.starts_with(f"{scope}/") if scope else True
    return alarms.filter(pl.col("time").is_between(start, end, "left"), is_below)


def _add_earlier(
    answers: Answers,
    end: datetime,
    request: Request,
    timeline: Timeline,
    stores: Sequence[Connection],
) -> None:
    for connection in reversed(stores):
        if (logged := logged_period(connection)) and logged.period.start < end:
            period = Period(logged.period.start, min(logged.period.end, end))
            alarms, _ = alarms_in(connection, period, request.selection.scope, request.progress)
            answers.add(described(alarms, request.policy, timeline), period)
            end = period.start


def _with_progress(steps: Iterator[_T], total: int, progress: Progress) -> Iterator[_T]:
    for done in range(0, total, _STEPS):
        progress("Replaying the messages", done, total)
        yield from islice(steps, _STEPS)
