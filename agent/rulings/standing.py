"""What a person needs to know of a kind before answering for it."""

from datetime import datetime
from typing import Literal

from agent.judging.never_quiet import rules_of
from agent.modes.timeline import FOREVER
from agent.policy import Policy
from agent.reports import Question
from agent.rulings.applying import never_quiet_entries, without
from agent.rulings.rulebook import RecordedRuling, Rulebook

RulingState = Literal["in_force", "planned", "replaced", "ran_out", "ended"]


def ruling_state(rulebook: Rulebook, ruling: RecordedRuling, time: datetime) -> RulingState:
    """A ruling is replaced if a later one in its place lasts at least as long."""
    if rulebook.is_withdrawn(ruling.id):
        return "ended"
    if not ruling.applies_at(time):
        return "ran_out" if ruling.until and ruling.until <= time else "planned"
    own = rulebook.standing(ruling.kind)
    is_replaced = any(
        (later.mode, later.label is None) == (ruling.mode, ruling.label is None)
        and not ruling.defect
        and later.applies_at(time)
        and (later.until or FOREVER) >= (ruling.until or FOREVER)
        for later in own[own.index(ruling) + 1 :]
    )
    return "replaced" if is_replaced else "in_force"


def still_applying(rulebook: Rulebook, kind: str, time: datetime) -> list[RecordedRuling]:
    """Return the kind's rulings and shelvings that count now or will later."""
    own = rulebook.standing(kind)
    return [one for one in own if ruling_state(rulebook, one, time) in ("in_force", "planned")]


def answer_for(rulebook: Rulebook, kind: str, mode: str, time: datetime) -> RecordedRuling | None:
    """Return the ruling that labels a kind in a mode. A shelving only puts the question off."""
    return next((one for one in rulebook.in_force(kind, mode, time) if one.label), None)


def entries_met(policy: Policy, question: Question) -> list[str]:
    """Return every `never_quiet` entry that a `despite` must name to let this report go quiet.

    >>> entries_met(Policy(never_quiet_scopes=("lab",)), Question("fire test", {}, "lab/a", "x"))
    ['fire', 'lab']
    """
    met: list[str] = []
    left = policy
    while rule := rules_of(left).broken_by(question, question.asset):
        # A rule's description quotes its entry first.
        quoted = rule.partition('"')[2]
        named = [entry for entry in never_quiet_entries(left) if quoted.startswith(f'{entry}"')]
        if not named:  # No `despite` reaches Situate's own incidents.
            break
        met.append(max(named, key=len))
        left = without(policy, tuple(met))
    return met
