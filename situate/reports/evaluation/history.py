"""A labelled history in time order, split into what is learned and what is held out."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction

from agent.errors import SituateError
from agent.events import Amendment, Case, ModeChange, Retraction, Signal
from streams.records import Record


@dataclass
class History:
    cases: list[Case] = field(default_factory=list)
    """The cases, oldest first. Those with the same time keep the order that they came in."""
    timeline: list[Record] = field(default_factory=list)
    """Mode changes, what amends or withdraws them, and signals."""
    rejects: list[tuple[str, int, str]] = field(default_factory=list)
    """The source, position and problem of each bad record."""
    ignored: int = 0
    """The number of events that a trial cannot use, such as incidents without a label."""

    @classmethod
    def read(cls, records: Iterable[Record]) -> "History":
        history = cls()
        cases: dict[str, Case] = {}
        retracted = set()
        for record in records:
            match record.event:
                case None if record.problem:
                    history.rejects.append((record.source, record.position, record.problem.message))
                case Case() as case:
                    if cases.setdefault(case.id, case) != case:
                        message = f"the id {case.id} was already used for another case"
                        history.rejects.append((record.source, record.position, message))
                case ModeChange() | Amendment() | Retraction(change=str()) | Signal():
                    history.timeline.append(record)
                case Retraction(case=str() as name):
                    retracted.add(name)
                case _:
                    history.ignored += 1
        standing = (case for case in cases.values() if case.id not in retracted)
        history.cases = sorted(standing, key=lambda case: case.time)
        return history

    def split(self, holdout: float) -> tuple[list[Case], list[Case]]:
        # Use a Fraction, because in binary floating point 90 * 0.7 is just under 63.
        learned = int(len(self.cases) * (1 - Fraction(repr(holdout))))
        if not learned:
            raise SituateError(
                f"too few labelled cases for a trial: holding out {holdout:.0%} of "
                f"{len(self.cases)} leaves none to learn from"
            )
        return self.cases[:learned], self.cases[learned:]
