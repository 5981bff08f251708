"""What Situate would pass on of some past alarms, with the rulings that it has today."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime

import orjson
import polars as pl

from agent.decisions import Action, Verdict, likeliest
from agent.episodes.episode import Judged, rank_of
from agent.events import Incident
from agent.modes.revisions import trigger_at
from agent.modes.timeline import Timeline
from agent.policy import Policy
from agent.report.alarms import fields_of, rows_of
from agent.report.periods import microseconds, moment
from agent.reports import Question
from agent.rulings.applying import RulingJudge, Situation
from agent.rulings.rulebook import Rulebook
from agent.rulings.surges import count_raises
from agent.rulings.triggers import triggers_until

DECISIONS = pl.Schema({"alarm": pl.Int64, "at": pl.Int64, "in": pl.String, "action": pl.String})
"""Each decision's alarm, by its `alarm` column, with its time and mode. Revisions are in order."""

_UNTAUGHT = Verdict(None, "review", "no_cases", 0.0, False, {})


def untaught(alarms: pl.DataFrame) -> pl.DataFrame:
    """Return the decisions of a store that has no cases and no rulings."""
    return alarms.select("alarm", at="time", **{"in": "mode"}, action=pl.lit(_UNTAUGHT.action))


def with_rulings(
    decisions: pl.DataFrame,
    alarms: pl.DataFrame,
    timeline: Timeline,
    rulebook: Rulebook,
    policy: Policy,
    clock: datetime,
) -> Iterator[pl.DataFrame]:
    """Yield the decisions in parts, with new ones for each alarm that a ruling speaks for."""
    ruled = alarms.filter(pl.col("kind").is_in([one.kind for one in rulebook.standing()]))
    usual = ruled.filter(pl.col("mode") == policy.default_mode)
    raises = list(rows_of(usual, "kind", _as_time("time")))
    surges = count_raises(rulebook, policy.default_mode, raises, Counter())
    judge = _Judge(timeline, rulebook.after([], surges=surges), policy, clock)
    for some in ruled.iter_slices(5000):
        anew = pl.DataFrame(list(judge.decisions(some)), DECISIONS, orient="row")
        decisions = decisions.join(anew, "alarm", "anti", maintain_order="left")
        yield anew
    yield decisions


def as_history(
    decisions: pl.DataFrame, alarms: pl.DataFrame
) -> Iterator[tuple[Judged, datetime | None]]:
    """Yield the decisions as `replay` takes them, as if all had been live."""
    alarm = pl.col("alarm")
    # A revision in hindsight must stay after the one that it revises, whatever its own time.
    ordered = decisions.with_columns(
        pl.col("at").cum_max().over(alarm), last=alarm.is_last_distinct()
    )
    ordered = ordered.join(alarms, alarm, maintain_order="left").sort(
        "at", alarm, maintain_order=True
    )
    ranks = {(a, n): rank_of(a, n) for a in ("quiet", "review", "alert") for n in (False, True)}
    actions: dict[str, tuple[Action, ...]] = {}  # Those of alarms with a revision to come.
    rows = rows_of(
        ordered.with_row_index(offset=1),
        *(_as_time("at"), "index", alarm.cast(pl.String), "kind", "asset", "text", "in", "action"),
        *(pl.col("never_quiet").is_not_null(), "ongoing", "key", "priority", "last"),
        _as_time("cleared"),
    )
    for time, n, id, kind, asset, text, mode, action, rule, lasts, key, level, last, end in rows:
        earlier = actions.pop(id, ())
        if not last:
            actions[id] = (*earlier, action)
        rank = ranks[action, rule]
        yield (
            Judged(time, n, id, kind, asset, text, mode, rank, lasts, True, earlier, key, level),
            end,
        )


def _as_time(name: str) -> pl.Expr:
    return pl.col(name).cast(pl.Datetime("us", "UTC"))


class _Judge:
    def __init__(self, timeline: Timeline, rulebook: Rulebook, policy: Policy, clock: datetime):
        self._timeline, self._rulebook, self._clock = timeline, rulebook, clock
        self._ruler = RulingJudge(rulebook, policy, None)

    def decisions(self, alarms: pl.DataFrame) -> Iterator[tuple[int, int, str, Action]]:
        names = ("time", "asset", "key", "text", "fields", "value", "stated_mode", "ongoing")
        for number, cleared, time, asset, key, text, fields, value, mode, lasts in rows_of(
            alarms, "alarm", _as_time("cleared"), *names
        ):
            incident = Incident.model_construct(
                id=str(number),
                type="incident",
                time=moment(time),
                asset=asset,
                key=key,
                text=text,
                mode=mode and orjson.loads(mode),
                ongoing=lasts,
                fields=fields_of(fields) | ({} if value is None else {"value": value}),
            )
            yield from ((number, *one) for one in self._life(incident, cleared))

    def _life(self, incident: Incident, cleared: datetime | None) -> list[tuple[int, str, Action]]:
        """Return an alarm's decisions, or none if no ruling has a say in any."""
        timeline, found, is_ruled = self._timeline, [], False
        triggers = [trigger_at(timeline, incident, "arrival", incident.time)]
        if incident.ongoing:
            state = (timeline, self._rulebook, incident, triggers[0].mode)
            triggers += triggers_until(
                *state, since=incident.time, clock=self._clock, cleared=cleared
            )
        for trigger in triggers:
            span = timeline.span(trigger.change) if trigger.change else None
            situation = Situation.of(incident, trigger.time, span.stated_end if span else None)
            question = Question(incident.text, incident.fields, incident.asset, trigger.mode)
            verdict = self._ruler.verdict(question, situation, _UNTAUGHT)
            is_ruled = is_ruled or verdict is not _UNTAUGHT
            found.append((microseconds(trigger.time), likeliest(trigger.mode), verdict.action))
        return found if is_ruled else []
