"""What Situate answers: a verdict on a report, and the decision that records it."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, TypedDict

from agent.plain import Hidden, IfAny, Public, shown_as
from agent.priorities import Priority
from agent.values import Mixture

Action = Literal["alert", "quiet", "review"]
Reason = Literal[
    "label",
    "within_budget",
    "no_cases",
    "conflict",
    "rule",
    "novel",
    "warning_word",
    "too_close",
    "ruling",
    "shelved",
    "defect",
    "redacted",
]
Cause = Literal["arrival", "late_mode", "mode_change", "label", "ruling"]


class LedgerState(TypedDict):
    size: int
    root: str


@dataclass(slots=True)
class Verdict:
    label: str | None
    action: Action
    reason: Reason
    confidence: float
    novel: bool
    scores: dict[str, float]
    ruling: str | None = None
    meets_a_rule: bool | None = field(default=None, compare=False)
    """Whether a `never_quiet` rule applies, or None if the guards have not looked."""

    def raised(self, label: str) -> "Verdict":
        """Return this verdict as an alert, because an engineer said that it needs attention."""
        return Verdict(label, "alert", "label", 1.0, self.novel, self.scores)


@dataclass(slots=True)
class Decision(Public):
    incident: str
    revision: int
    cause: Cause
    time: datetime  # The instant at which the incident was judged.
    decided_at: datetime
    asset: str
    text: str
    ongoing: bool
    mode: str
    modes: IfAny[Mixture | None]  # The whole mixture, if the mode was uncertain.
    change: str | None  # The mode change in force, unless the mode was stated or the default.
    label: str | None
    action: Action
    reason: Reason
    confidence: float
    novel: bool
    scores: dict[str, float]
    ledger_size: Hidden[int]
    ledger_root: Hidden[str]
    number: Hidden[int]
    """Its place among all of the store's decisions, from 1, in the order they were committed."""
    kind: str = ""
    ruling: str | None = None  # The id of the ruling or shelving that decided it.
    key: str | None = None
    priority: Priority | None = None

    @property
    @shown_as("id")
    def id(self) -> str:
        return f"{self.incident}@{self.revision}"

    @shown_as("ledger")
    def ledger(self) -> LedgerState:
        return {"size": self.ledger_size, "root": self.ledger_root}


def likeliest(mode: str | Mixture) -> str:
    return mode if isinstance(mode, str) else max(sorted(mode), key=mode.__getitem__)
