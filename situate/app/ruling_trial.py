"""What a ruling or a shelving would have made of the stored incidents of its kind."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from agent.coverage import Coverage
from agent.decisions import Verdict
from agent.events import Defect, Ruling, Shelving
from agent.modes.revisions import trigger_at
from agent.modes.timeline import Timeline
from agent.policy import Policy
from agent.reports import Question
from agent.rulings.applying import RulingJudge, Situation
from agent.rulings.rulebook import EVERY_MODE, RecordedRuling, Rulebook, parts_of
from situate.app.interruptions import interruptions
from store.db.database import Connection
from store.db.head import Head
from store.journal.decisions import StoredDecision, loud_answers
from store.queries.kinds import first_decisions, kind_counts
from streams.processing import defects
from streams.processing.batch import DAWN
from streams.processing.processor import Processor
from streams.processing.rulings import as_recorded, bounded

TRIED = 20_000
"""How many incidents are tried, the newest first, over all the kinds of one request."""
Effect = Literal["silenced", "raised", "other_mode", "other_ruling", "rule", "conflict", "novel"]


class Trial(NamedTuple):
    incidents: int
    """How many incidents the kind has had. `effects` adds up to less if there were too many."""
    effects: dict[Effect, int]
    were_alerts: int
    """How many of those silenced had been alerts."""
    labelled_loud: int
    """How many of those silenced have an engineer's answer that they needed attention."""
    covers: Coverage | None
    """What it would cover. Send this with the event, to record just what was shown."""
    limits: list[str]


class Trials(NamedTuple):
    items: list[Trial]
    """A defect has one for each of its kinds."""
    messages_saved: int
    """By all of them together."""


def try_rulings(processor: Processor, events: Sequence[Ruling | Shelving | Defect]) -> Trials:
    """Each incident is judged in its own mode, as if it were raised when the ruling begins."""
    policy, now = processor.policy, processor.now()
    timeline, rulebook = processor.timeline(), processor.rulebook()
    with processor.store.read() as connection:
        given = [one for event in events for one in _as_rulings(connection, policy, event)]
        kinds = kind_counts(connection, ids={one.kind for one in given})
        stored = first_decisions(connection, kinds, TRIED)
        numbers, head = [one.number for one in stored], Head.load(connection)
        loud = loud_answers(connection, numbers, head.size, policy.quiet_labels)
        rulings = bounded(connection, policy, rulebook, head.clock or DAWN, given)
    totals, trials = {one.kind: one.total for one in kinds}, []
    for tried in rulings:
        own = [one for one in stored if one.decision.kind == tried.kind]
        effects = list(_effects(tried, own, rulebook, timeline, policy, max(now, tried.time)))
        silenced = [one for one, effect in zip(own, effects, strict=True) if effect == "silenced"]
        alerts = sum(one.decision.action == "alert" for one in silenced)
        answered = sum(one.number in loud for one in silenced)
        counts = totals.get(tried.kind, 0), Counter(effects), alerts, answered
        trials.append(Trial(*counts, tried.covers, tried.limits()))
    return Trials(trials, try_saving(processor, rulings))


def try_saving(processor: Processor, rulings: Sequence[RecordedRuling]) -> int:
    """Replay the stored history without what these keep quiet, and count the messages saved."""
    quiet = (None, *processor.policy.quiet_labels)
    silenced = {(one.kind, one.mode) for one in rulings if one.label in quiet}
    return interruptions(processor).saved_by(
        lambda one: not silenced.isdisjoint([(one.kind, one.mode), (one.kind, EVERY_MODE)])
    )


def _as_rulings(
    connection: Connection, policy: Policy, event: Ruling | Shelving | Defect
) -> list[RecordedRuling]:
    if isinstance(event, Defect):
        return parts_of(defects.as_recorded(connection, policy, event))
    return [as_recorded(event)]


def _effects(
    tried: RecordedRuling,
    incidents: Sequence[StoredDecision],
    rulebook: Rulebook,
    timeline: Timeline,
    policy: Policy,
    start: datetime,
) -> Iterator[Effect]:
    # A shelving would hide what the ruling does once that shelving is over.
    others = [one for one in rulebook.standing(tried.kind) if one.label and one.id != tried.id]
    ruler = RulingJudge(
        Rulebook().after([*others, tried._replace(entry=sys.maxsize)]), policy, None
    )
    longest = timedelta(hours=policy.shelve_max_hours)
    known: dict[str, Effect] = {}
    for stored in incidents:
        then = trigger_at(timeline, stored.incident, "arrival", stored.incident.time)
        span = timeline.span(then.change) if then.change else None
        # All that matters of the mode's end is whether it was near enough for `despite` to hold.
        end = span.stated_end if span else None
        ends = start + longest if end and end - then.time <= longest else None
        question = stored.question._replace(mode=then.mode)
        if (key := repr((question, ends))) not in known:
            situation = Situation(tried.kind, start, ends, key=stored.incident.key)
            known[key] = _effect(ruler, tried, question, situation)
        yield known[key]


def _effect(
    ruler: RulingJudge, tried: RecordedRuling, question: Question, situation: Situation
) -> Effect:
    verdict = ruler.verdict(question, situation, Verdict(None, "review", "no_cases", 0.0, True, {}))
    if verdict.ruling == tried.id:
        return "silenced" if verdict.action == "quiet" else "raised"
    findings = ruler.findings(question, situation)
    if tried.mode != EVERY_MODE and set(findings) != {tried.mode}:
        return "other_mode"
    obstacles = {one.obstacle for one in findings.values() if one}
    if verdict.ruling or not any(obstacles):
        return "other_ruling"
    return "conflict" if "conflict" in obstacles else "rule" if "rule" in obstacles else "novel"
