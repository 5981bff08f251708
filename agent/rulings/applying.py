"""Let a person's ruling decide in place of the model. Stored decisions depend on these rules.

From the highest, what decides is an engineer's loud answer on that very incident, a conflict or a
`never_quiet` rule, a shelving, a ruling for the mode, a ruling for every mode, and the model.

The policy names the version of these rules. Version 2 brought a ruling's `covers`, and limits on
`despite` and on shelvings that have ended.
"""

from dataclasses import replace
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from agent.amounts import duration
from agent.coverage import PERIODS, Coverage, Sighting, sighting
from agent.decisions import Cause, Reason, Verdict
from agent.events import Incident
from agent.judging.judge import is_plausible, judge
from agent.judging.never_quiet import rules_of
from agent.kinds import measured_values
from agent.model.model import Model
from agent.plain import Flat, Hidden, shown_as
from agent.policy import Policy
from agent.reports import Question
from agent.rulings.rulebook import Ranges, RecordedRuling, Rulebook

_LOUDNESS = {"quiet": 0, "review": 1, "alert": 2}
_NO_HISTORY = Coverage()
_BEYOND_RANGE, _BEYOND_VALUE = 0.5, 0.25
"""In version 1, a value is well outside a range if it is further off than both these shares."""


class Situation(NamedTuple):
    """What rulings need to know besides the report."""

    kind: str
    time: datetime  # The instant judged.
    mode_ends: datetime | None = None  # The stated end of the mode change in force.
    loud_answer: str | None = None  # The label with which an engineer has raised this incident.
    key: str | None = None
    raised: datetime | None = None  # Without it, how long and how often are not looked at.
    decided_at: datetime | None = None  # Without it, the alarm counts as having come in time.

    @classmethod
    def of(
        cls, incident: Incident, time: datetime, mode_ends: datetime | None = None
    ) -> "Situation":
        return cls(incident.kind, time, mode_ends, None, incident.key, incident.time)

    def deciding(self, cause: Cause, now: datetime, loud_answer: str | None) -> "Situation":
        """An alarm that is judged again for its rulings was already open when they changed."""
        return self._replace(loud_answer=loud_answer, decided_at=None if cause == "ruling" else now)


class Finding(NamedTuple):
    """The ruling that speaks for a report in one mode, and what keeps it from silencing that."""

    ruling: Flat[RecordedRuling]
    obstacle: Reason | None = None
    subject: Hidden[str] = ""

    @shown_as("worse")
    def worse(self) -> str | None:
        return self.subject if self.obstacle == "novel" else None


class RulingJudge:
    def __init__(self, rulebook: Rulebook, policy: Policy, model: Model | None) -> None:
        self._rulebook, self._policy, self._model = rulebook, policy, model
        self._is_first_version = policy.rulings_version == 1

    def findings(self, question: Question, situation: Situation) -> dict[str, Finding | None]:
        """Return the finding in each mode that the report may well be in."""
        return {
            mode: self._finding(question, mode, situation)
            for mode in sorted(question.mixture)
            if is_plausible(mode, question, self._policy.miss_budget)
        }

    def verdict(
        self,
        question: Question,
        situation: Situation,
        by_model: Verdict,
        *,
        by_ruling: bool = False,
    ) -> Verdict:
        """Return the model's verdict as the rulings leave it.

        `by_ruling` says that the incident is judged again only because its rulings changed.
        """
        findings = self.findings(question, situation)
        is_ruled = any(findings.values())
        if situation.loud_answer and (is_ruled or by_ruling):
            return by_model.raised(situation.loud_answer)
        if not is_ruled:
            return by_model
        each = [
            self._by(finding, by_model) if finding else self._alone(question, mode, by_model)
            for mode, finding in findings.items()
        ]
        return max(each, key=lambda verdict: (_LOUDNESS[verdict.action], bool(verdict.ruling)))

    def _finding(self, question: Question, mode: str, situation: Situation) -> Finding | None:
        found = [
            self._check(ruling, question, mode, situation)
            for ruling in self._rulebook.in_force(situation.kind, mode, situation.time)
            if self._is_first_version or not _missed_the_shelving(ruling, situation)
        ]
        return min(found, key=lambda finding: finding.obstacle is not None, default=None)

    def _check(
        self, ruling: RecordedRuling, question: Question, mode: str, situation: Situation
    ) -> Finding:
        if not self._is_quiet(ruling):
            return Finding(ruling)
        if question.conflict:
            return Finding(ruling, "conflict")
        policy = self._policy
        if ruling.despite and self._ends_soon(ruling, situation):
            policy = without(policy, ruling.despite)
        if rule := rules_of(policy).broken_by(question, question.asset):
            return Finding(ruling, "rule", rule)
        if worse := self._worse(ruling, question, mode, situation):
            return Finding(ruling, "novel", worse)
        return Finding(ruling)

    def _ends_soon(self, ruling: RecordedRuling, situation: Situation) -> bool:
        longest, ends = timedelta(hours=self._policy.shelve_max_hours), [situation.mode_ends]
        # A far end draws near with time, but its author was never shown that it would silence this.
        if ruling.until and (self._is_first_version or ruling.until - ruling.time <= longest):
            ends.append(ruling.until)
        return any(end and end - situation.time <= longest for end in ends)

    def _worse(
        self, ruling: RecordedRuling, question: Question, mode: str, situation: Situation
    ) -> str:
        if self._is_first_version:
            return _outside(ruling.ranges, question.text)
        values = self._policy.priority_values
        worse = worse_than(ruling, sighting(question.text, question.fields, situation.key, values))
        if ruling.noun == "shelving":
            return worse
        found = [worse]
        if (raised := situation.raised) and mode == self._policy.default_mode:
            if (limit := ruling.outstayed_at(raised)) and situation.time >= limit:
                stood = duration(situation.time - raised)
                found.append(f"it has stood for {stood}, far longer than it used to")
            found += [
                f"it came {surge.raises:,} times in {period}, far more often than it used to"
                for period in PERIODS
                if (surge := self._rulebook.surge(ruling, period, raised))
            ][:1]
        return ", and ".join(filter(None, found))

    def _by(self, finding: Finding, by_model: Verdict) -> Verdict:
        ruling, obstacle, _ = finding
        if obstacle is None:
            return replace(
                by_model,
                label=ruling.label,
                action="quiet" if self._is_quiet(ruling) else "alert",
                reason="ruling" if ruling.label else "defect" if ruling.defect else "shelved",
                confidence=1.0,
                ruling=ruling.id,
            )
        if by_model.action == "alert":
            return by_model
        return replace(by_model, action="review", reason=obstacle)

    def _alone(self, question: Question, mode: str, by_model: Verdict) -> Verdict:
        """Ask the model about one mode of several. The scores stay those of the whole mixture."""
        [verdict] = judge(self._model, [question._replace(mode=mode)])
        return replace(verdict, novel=by_model.novel, scores=by_model.scores)

    def _is_quiet(self, ruling: RecordedRuling) -> bool:
        return ruling.label is None or ruling.label in self._policy.quiet_labels


def worse_than(ruling: RecordedRuling, alarm: Sighting) -> str:
    """Say what is worse about the alarm itself. Only a higher priority lifts a shelving."""
    covers = ruling.covers or _NO_HISTORY
    if ruling.noun == "shelving":
        return covers.higher_priority(alarm)
    return covers.worse(alarm, ruling.ranges)


def _missed_the_shelving(ruling: RecordedRuling, situation: Situation) -> bool:
    """Tell whether an alarm is dated before a shelving was made, and came after it had ended."""
    if ruling.label or not ruling.until or not situation.decided_at:
        return False
    return situation.time < ruling.time and situation.decided_at >= ruling.until


def never_quiet_entries(policy: Policy) -> list[str]:
    """Return all that a ruling's `despite` may name."""
    return [*policy.terms_in_force(), *policy.never_quiet_scopes, *policy.never_quiet_fields]


def as_entry(text: str) -> str:
    """Return the form in which `despite` is compared with the `never_quiet` entries."""
    return " ".join(text.casefold().split()).removesuffix("*")


@lru_cache(maxsize=64)
def without(policy: Policy, entries: tuple[str, ...]) -> Policy:
    """Return the policy without these `never_quiet` entries."""
    named = set(map(as_entry, entries))
    lists = ("terms", "scopes", "fields")
    names = ["extra_never_quiet_terms", *(f"never_quiet_{name}" for name in lists)]
    kept = {n: tuple(e for e in getattr(policy, n) if as_entry(e) not in named) for n in names}
    return policy.model_copy(update=kept)


def _outside(ranges: Ranges, text: str) -> str:
    """Describe the first measured value that is well outside its range, if any is."""
    for place, value in enumerate(measured_values(text) if ranges else ()):
        if place == len(ranges):
            return f"{value:g} is a value that the kind had not shown"
        low, high = ranges[place]
        room = max(_BEYOND_RANGE * (high - low), _BEYOND_VALUE * max(abs(low), abs(high)))
        if not low - room <= value <= high + room:
            return f"{value:g} is well outside the {low:g} to {high:g} that the kind had shown"
    return ""
