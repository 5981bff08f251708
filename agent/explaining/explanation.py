"""Why a decision came out as it did: in figures that add up, and in plain words."""

from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

from agent.canonical import show_time
from agent.decisions import Action, Decision, Verdict
from agent.encoding.hypervectors import Fact
from agent.explaining.attribution import rivals
from agent.judging.guards import Objection
from agent.model.thresholds import Threshold
from agent.plain import Flat, Hidden, Public, Renamed, Spread, shown_as
from agent.policy import Policy
from agent.rulings.applying import Finding
from agent.rulings.rulebook import EVERY_MODE

_CAUSES = {
    "ruling": "This revision was made because a ruling began or ceased to cover it while ongoing.",
    "late_mode": "This revision was made because the mode at its time turned out to be another.",
    "mode_change": "This revision was made because the mode changed while it was ongoing.",
}


class CaseShare(NamedTuple):
    id: str
    text: str
    mode: str
    label: str
    contribution: float
    similarity: float | None  # The cosine with the report, if the case is a precedent.
    entry: int  # The case's place in the ledger.


class FactShare(NamedTuple):
    fact: Flat[Fact]
    contribution: float


_THRESHOLD = Spread(threshold="value", threshold_cases="cases", too_few_cases="too_few")


@dataclass
class Explanation(Public):
    """A positive contribution is for the best label, and a negative one for the second."""

    decision: Decision
    reproduced: bool
    policy: Policy
    best: str | None
    scores: Hidden[dict[str, float]] = field(default_factory=dict)
    cases: list[CaseShare] = field(default_factory=list)
    rest: float = 0.0  # The total contribution of the cases that are not listed.
    case_count: int = 0
    facts: dict[Fact, float] = field(default_factory=dict)
    precedents: list[CaseShare] = field(default_factory=list)
    other_modes: dict[str, Verdict] = field(default_factory=dict)
    rho: float = 0.0
    objections: Hidden[list[Objection]] = field(default_factory=list)
    quiet_margins: Hidden[dict[str, float]] = field(default_factory=dict)
    thresholds: Hidden[dict[str, Threshold]] = field(default_factory=dict)
    findings: Annotated[list[Finding], Renamed("rulings")] = field(default_factory=list)
    loud_answer: Hidden[str | None] = None  # The engineer's answer that outranked the rulings.
    redacted: list[str] = field(default_factory=list)  # Why it can no longer be recomputed.
    taken_back: str | None = None  # The retracted import because of which it counts nowhere.

    @property
    @shown_as("second")
    def second(self) -> str | None:
        return rivals(self.scores)[1] if len(self.scores) > 1 else None

    @property
    @shown_as("margin")
    def margin(self) -> float:
        return self.scores.get(self.best or "", 0.0) - self.scores.get(self.second or "", 0.0)

    @shown_as("facts")
    def ranked_facts(self) -> list[FactShare]:
        shares = map(FactShare._make, self.facts.items())
        return sorted(shares, key=lambda one: (-abs(one.contribution), one.fact))

    @shown_as("threshold")
    def own_threshold(self) -> Annotated[Threshold, _THRESHOLD]:
        return self.thresholds.get(self.decision.mode, Threshold(None, 0, True))

    @shown_as("other_modes")
    def other_labels(self) -> dict[str, str | None]:
        return {mode: verdict.label for mode, verdict in self.other_modes.items()}

    @shown_as("other_actions")
    def other_actions(self) -> dict[str, Action]:
        return {mode: verdict.action for mode, verdict in self.other_modes.items()}

    @shown_as("why")
    def why(self) -> list[str]:
        """Return the reasons as sentences for a person, the main one first."""
        gone = f"Its import, {self.taken_back}, was taken back, so it counts nowhere."
        return [gone] * bool(self.taken_back) + self._reasons()

    def _reasons(self) -> list[str]:
        decision = self.decision
        if self.redacted and self.best is None:
            return [f'The record gives its reason as "{decision.reason}".']
        cause = [_CAUSES[decision.cause]] if decision.cause in _CAUSES else []
        if decision.cause == "label":
            return [f'An engineer labelled it "{decision.label}" while it was open and quiet.']
        if self.loud_answer:
            return [
                f'An engineer labelled it "{self.loud_answer}", which outranks rulings.',
                *cause,
            ]
        if self.best is None and not self.findings:
            return self._by_model()
        ruled = [_say_finding(finding) for finding in self.findings]
        if decision.ruling:
            return [*ruled, *cause]
        return [*ruled, *self._by_model(), *cause]

    def _by_model(self) -> list[str]:
        decision = self.decision
        if self.best is None:
            return [f"There were no cases to go by in {decision.mode}, and doubt is never silence."]
        likeness = f'In {decision.mode} it is most like the cases labelled "{self.best}"'
        if decision.action == "alert":
            return [f"{likeness}, which is not a quiet label."]
        if decision.action == "review":
            return [
                f"{likeness}, but it may not go quiet.",
                *map(self._say, self.objections),
            ]
        cleared = [self._say_cleared(mode) for mode in self.thresholds]
        return [f"{likeness}, and no guard objects.", *cleared]

    def _say(self, objection: Objection) -> str:
        reason, mode, subject = objection
        match reason:
            case "no_cases":
                lacking = "a quiet label" if self.thresholds[mode].cases else "needed attention"
                return f"No case in {mode} has {lacking} yet, so nothing goes quiet there."
            case "conflict":
                return "Its id was already taken by another incident."
            case "rule":
                return f"A never_quiet rule covers {subject}."
            case "novel" if subject and self.policy.guards > 1:
                return f"Part of it is unlike the quiet cases of {mode}: {subject}."
            case "novel":
                return f"Too many of its words are new in {mode}: {subject or 'it has no words'}."
            case "warning_word":
                where = f" in {mode}" if mode else ""
                return f"Only cases that needed attention{where} have had these words: {subject}."
            case "too_close" if subject:
                return f"It would go quiet only on the strength of {subject}, with no second case."
        lead, needed = self.quiet_margins[mode], self.thresholds[mode].value
        return f"In {mode} the quiet label leads by {lead:.2f}, and needs more than {needed:.2f}."

    def _say_cleared(self, mode: str) -> str:
        needed, count, too_few = self.thresholds[mode]
        lead = f"In {mode} it leads by {self.quiet_margins[mode]:.2f}, over the {needed:.2f} needed"
        budget = f"a miss budget of {self.policy.miss_budget * 100:g}%"
        if too_few:
            return (
                f"{lead}. Too few cases there needed attention ({count}) to vouch for {budget}, "
                "so the threshold is set to let none of them through."
            )
        return f"{lead} for {budget}, going by {count:,} cases that needed attention."


def _say_finding(finding: Finding) -> str:
    ruling, obstacle, subject = finding
    where = "every mode" if ruling.mode == EVERY_MODE else ruling.mode
    deed = f'ruled this alarm "{ruling.label}" in {where}' if ruling.label else "shelved this alarm"
    deed = "put this alarm under a defect" if ruling.defect else deed
    until = f" until {show_time(ruling.until)}" if ruling.until else ""
    despite = f", despite {', '.join(ruling.despite)}" if ruling.despite else ""
    reason = f": {ruling.reason}" if ruling.reason else ""
    said = f"{ruling.by or 'Someone'} {deed}{until}{despite} ({ruling.id}{reason})"
    match obstacle:
        case None:
            return f"{said}."
        case "conflict":
            return f"{said}, but its id was already taken by another incident."
        case "rule":
            lapsed = ", and `despite` holds only close to a stated end" if ruling.despite else ""
            return f"{said}, but a never_quiet rule covers {subject}{lapsed}."
    return f"{said}, but {subject}."
