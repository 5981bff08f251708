"""Check all that is stored against its fingerprints and seals, and name what is broken."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from agent.plain import shown_as
from agent.progress import Progress, no_progress
from store.audit.auditor import Auditor
from store.audit.checkpoints import Checkpoint
from store.audit.checks.derived import derived_problems
from store.audit.checks.journal import journal_problems
from store.audit.checks.ledger import ledger_problems
from store.audit.checks.stubs import stub_problems
from store.audit.checks.timeline import timeline_problems
from store.db.database import Store
from store.db.head import Head
from store.ledger.erasures import Erasure, Pruning, prunings, redactions_from

_MOST_PROBLEMS = 200


@dataclass
class Verification:
    size: int
    root: str
    incidents: int  # This and `decisions` leave out what was pruned.
    decisions: int
    checkpoint: str
    problems: list[str] = field(default_factory=list)
    redactions: list[dict[str, Any]] = field(default_factory=list)
    archives: list[dict[str, Any]] = field(default_factory=list)
    redacted_decisions: int = 0
    """If decisions were recomputed, how many could not be for want of words that were erased."""

    @property
    @shown_as("ok")
    def ok(self) -> bool:
        return not self.problems

    def add(self, problems: Iterable[str]) -> None:
        for problem in problems:
            if len(self.problems) == _MOST_PROBLEMS:
                break
            self.problems.append(problem)


def verify(
    store: Store,
    checkpoint: Checkpoint | None = None,
    *,
    decisions: bool = False,
    timeline: bool = True,
    progress: Progress = no_progress,
) -> Verification:
    """Without `timeline`, check only that rows are as they were written."""
    with store.read() as connection:
        head = Head.load(connection)
        found = Verification(
            head.size, head.root, head.incidents, head.decisions, str(Checkpoint.of(head))
        )
        said = {*Erasure.model_fields, "named"}
        redactions = redactions_from(connection)
        found.redactions = [one.model_dump(mode="json", include=said) for one in redactions]
        found.archives = _archives(prunings(connection))
        found.incidents -= sum(one["dropped"].get("incidents", 0) for one in found.archives)
        found.decisions -= sum(one["dropped"].get("decisions", 0) for one in found.archives)
        found.add(ledger_problems(connection, head, checkpoint, progress))
        found.add(journal_problems(connection, head, progress, checkpoint=checkpoint))
        found.add(stub_problems(connection))
        if found.ok:  # Rows derived from damaged ones would only repeat the same problems.
            found.add(derived_problems(store, progress))
        if found.ok:
            found.add(timeline_problems(connection, head, progress) if timeline else ())
            found.add(decision_problems(store, found, progress) if decisions else ())
    return found


def decision_problems(store: Store, found: Verification, progress: Progress) -> Iterator[str]:
    """Recompute every decision, and count in `found` those that a redaction has put beyond that."""
    done = 0
    for count, redacted, differing in Auditor(store).unreproduced():
        found.redacted_decisions += redacted
        yield from (f"decision {decision.id!r} does not recompute" for decision in differing)
        progress("Recomputing decisions", done := done + count, found.decisions)


def _archives(records: Iterable[Pruning]) -> list[dict[str, Any]]:
    """Gather the transactions of each prune. Its `entry` is that of the last."""
    found: dict[str, dict[str, Any]] = {}
    for one in records:
        dropped = Counter(one.dropped) + Counter(found.get(one.sha256, {}).get("dropped"))
        found[one.sha256] = one.model_dump(mode="json", exclude={"stubs"}) | {
            "dropped": dict(dropped)
        }
    return list(found.values())
