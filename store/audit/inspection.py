"""What an auditor is shown of one decision, with every row behind it checked."""

import math
from dataclasses import dataclass
from typing import Annotated, NamedTuple

from agent.decisions import Decision
from agent.explaining.explanation import Explanation
from agent.modes.timeline import Span
from agent.plain import Flat, Hidden, Renamed, Spread
from store.audit.auditor import Auditor
from store.audit.checkpoints import Checkpoint
from store.audit.checks.part import (
    change_problems,
    incident_problems,
    model_problems,
    place_problems,
    ruling_problems,
    size_problems,
)
from store.audit.damage import Findings
from store.audit.history import Act, answer_history, change_history, change_then, ruling_history
from store.ledger.entries import Entry, read_entries


@dataclass(frozen=True)
class Inspection:
    explanation: Flat[Explanation]
    fit: Hidden[int | None]
    change: Hidden[Span | None]  # As it stood when the decision was made.
    history: list[Act]
    """Of its mode change, its rulings and its incident's answers, up to now."""
    problems: list[str]
    """What is broken among the rows behind this."""


class CaseGroup(NamedTuple):
    """Cases with the same words, mode and label, shown by the one that weighed most."""

    case: Annotated[Entry, Spread("id", "time", "text", "mode", "label")]
    entry: int
    group: int
    cases: Annotated[int, Renamed("count")]
    contribution: float


class CaseGroups(NamedTuple):
    items: list[CaseGroup]
    next: int | None
    rest: float
    """The contribution of the cases on later pages."""
    rest_count: int
    problems: list[str]


def inspect_decision(
    auditor: Auditor,
    found: Findings,
    incident: str,
    revision: int | None,
    top: int,
    *,
    each_way: bool,
) -> Inspection:
    """Explain a decision. Rows are checked before they are used, so a failure has its cause."""
    with auditor.store.read() as connection:
        found.add(incident_problems(connection, incident))
        found.add(size_problems(connection))
        stored = auditor.find(incident, revision)
        decision, then = stored.decision, _then(stored.decision)
        history = answer_history(connection, incident)
        if decision.change:
            found.add(change_problems(connection, decision.change))
            history += change_history(connection, decision.change)
        found.add(place_problems(connection, [] if stored.fit is None else [stored.fit], then))
        found.add(ruling_problems(connection))

        explanation = auditor.explain(incident, decision.revision, top, each_way=each_way)
        listed = (case.entry for case in (*explanation.cases, *explanation.precedents))
        found.add(place_problems(connection, listed, then))
        found.add(() if found.problems else model_problems(connection, then))
        rulings = [finding.ruling for finding in explanation.findings]
        found.add(place_problems(connection, [ruling.entry for ruling in rulings], then))
        history += ruling_history(connection, [ruling.id for ruling in rulings])
        if not (explanation.reproduced or explanation.redacted):
            found.add([f"decision {decision.id!r} does not recompute"])
        change = change_then(connection, decision, explanation.policy.default_mode)
        if decision.change and change is None:
            found.add([f"mode change {decision.change!r} is missing from the ledger"])
        return Inspection(explanation, stored.fit, change, sorted(history), found.problems)


def weigh_cases(
    auditor: Auditor,
    found: Findings,
    incident: str,
    revision: int | None,
    *,
    group: int | None,
    start: int,
    limit: int,
) -> CaseGroups:
    """Return a page of the groups of equal cases that had a say, or of one group's cases."""
    with auditor.store.read() as connection:
        stored = auditor.find(incident, revision)
        if (groups := auditor.groups(stored)) is None:
            return CaseGroups([], None, 0.0, 0, found.problems)
        end = start + limit
        if group is None:
            parts = [(n, groups.members(n)) for n in range(start, min(end, len(groups)))]
            rest = groups.from_on(end).tolist()
        else:
            members = list(groups.members(group).items())
            parts = [(group, dict([member])) for member in members[start:end]]
            rest = [contribution for _, contribution in members[end:]]
        strongest = [next(iter(shares)) for _, shares in parts]
        found.add(place_problems(connection, strongest, _then(stored.decision)))
        entries = read_entries(connection, strongest)
    items = [
        CaseGroup(entries[place], place, number, len(shares), math.fsum(shares.values()))
        for place, (number, shares) in zip(strongest, parts, strict=True)
    ]
    return CaseGroups(items, end if rest else None, math.fsum(rest), len(rest), found.problems)


def _then(decision: Decision) -> Checkpoint:
    return Checkpoint(decision.ledger_size, decision.ledger_root)
