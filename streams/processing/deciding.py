from collections.abc import Sequence
from typing import NamedTuple

from agent.decisions import Decision, Verdict, likeliest
from agent.events import Incident
from agent.judging.judge import judge
from agent.judging.never_quiet import rules_of
from agent.modes.revisions import Trigger
from agent.policy import Policy
from agent.priorities import Priority, priority_of
from agent.reports import Question
from agent.rulings.applying import RulingJudge, Situation
from store.journal.decisions import StoredDecision, loud_answers
from store.journal.seals import Seal, policy_row
from streams.processing.batch import Batch
from streams.processing.erased import keep_redacted_loud
from streams.processing.learner import Learner
from streams.processing.surges import note_raises


class PendingDecision(NamedTuple):
    number: int
    incident: Incident
    conflict: bool
    kind: str
    revision: int
    trigger: Trigger
    raised_as: str | None = None
    """The label with which an engineer overrules the model."""

    @classmethod
    def revising(
        cls, latest: StoredDecision, trigger: Trigger, later: int = 1
    ) -> "PendingDecision":
        kind, revision = latest.decision.kind, latest.decision.revision + later
        return cls(latest.number, latest.incident, latest.conflict, kind, revision, trigger)


class Decider:
    def __init__(self, learner: Learner, policy: Policy) -> None:
        self._learner, self._policy = learner, policy_row(policy)
        self.policy = policy
        self.rules = rules_of(policy)

    def write(self, batch: Batch, seal: Seal, fit: int | None = None) -> None:
        batch.write(seal, fit, self._policy)

    def priority(self, incident: Incident) -> Priority | None:
        return priority_of(incident.fields, self.policy.priority_values, incident.key)

    def meets_a_rule(self, incident: Incident) -> bool:
        return self.rules.broken_by(incident, incident.asset) is not None

    def verdicts(self, batch: Batch, pending: Sequence[PendingDecision]) -> list[Verdict]:
        """Return what the model and the rulings say, without deciding anything."""
        replica = self._learner.settle(batch)
        model = replica.model if replica else None
        questions = [
            Question(incident.text, incident.fields, incident.asset, trigger.mode, conflict)
            for _, incident, conflict, _, _, trigger, _ in pending
        ]
        verdicts = judge(model, questions)
        ruled = {
            row: one
            for row, one in enumerate(pending)
            if one.trigger.cause == "ruling" or one.kind in batch.rulebook
        }
        revised = {one.number for one in ruled.values() if one.revision}
        answers = loud_answers(batch.connection, revised, batch.head.size, self.policy.quiet_labels)
        ruler = RulingJudge(batch.rulebook, self.policy, model)
        for row, (number, incident, _, _, _, trigger, _) in ruled.items():
            span = batch.timeline.span(trigger.change) if trigger.change else None
            ends = span.stated_end if span else None
            situation = Situation.of(incident, trigger.time, ends)
            situation = situation.deciding(trigger.cause, batch.now, answers.get(number))
            by_ruling = trigger.cause == "ruling"
            verdicts[row] = ruler.verdict(
                questions[row], situation, verdicts[row], by_ruling=by_ruling
            )
        return keep_redacted_loud(batch, [one.incident for one in pending], verdicts)

    def decide(self, batch: Batch, pending: Sequence[PendingDecision]) -> list[Decision]:
        if not pending:
            return []
        if batch.rulebook.counted_kinds:
            self._count_raises(batch, pending)
        verdicts = self.verdicts(batch, pending)
        replica, head = self._learner.settle(batch), batch.head
        decisions: list[Decision] = []
        for one, verdict in zip(pending, verdicts, strict=True):
            _, incident, _, kind, revision, (cause, time, mode, change), raised_as = one
            if raised_as:
                verdict = verdict.raised(raised_as)
            decision = Decision(
                incident=incident.id,
                revision=revision,
                cause=cause,
                time=time,
                decided_at=batch.now,
                asset=incident.asset,
                text=incident.text,
                ongoing=incident.ongoing,
                mode=likeliest(mode),
                modes=None if isinstance(mode, str) else mode,
                change=change,
                label=verdict.label,
                action=verdict.action,
                reason=verdict.reason,
                confidence=verdict.confidence,
                novel=verdict.novel,
                scores=verdict.scores.copy(),
                ledger_size=head.size,
                ledger_root=head.root,
                number=head.decisions + len(decisions) + 1,
                kind=kind,
                ruling=verdict.ruling,
                key=incident.key,
                priority=self.priority(incident),
            )
            decisions.append(decision)
            if (meets_a_rule := verdict.meets_a_rule) is None:
                meets_a_rule = self.meets_a_rule(incident)
            if meets_a_rule and decision.action != "quiet":
                batch.never_quiet.add(decision.number)
        seal = Seal(head)
        seal.add_decisions(zip((one.number for one in pending), decisions, strict=True))
        self.write(batch, seal, replica.fit_entry if replica else None)
        batch.outcome.made += decisions
        return decisions

    def _count_raises(self, batch: Batch, pending: Sequence[PendingDecision]) -> None:
        default_mode, counted = self.policy.default_mode, batch.rulebook.counted_kinds
        raises = [
            (one.kind, one.incident.time)
            for one in pending
            if not one.revision
            and one.kind in counted
            and likeliest(one.trigger.mode) == default_mode
        ]
        note_raises(batch, default_mode, raises)
