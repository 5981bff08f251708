"""A report is the evidence in an incident or a case: its text and its fields."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from agent.values import Fields, Mixture, Scalar, as_role

DATED_FIELD = "situate_dated"
"""The time that a source gave an incident, if that could not be right."""
_NEVER_EVIDENCE = frozenset({"id", "key", "time", "label", DATED_FIELD})


class Report(Protocol):
    @property
    def text(self) -> str: ...
    @property
    def fields(self) -> Fields: ...


class PlainReport(NamedTuple):
    text: str
    fields: Fields


class Question(NamedTuple):
    """A report, and the mode to judge it in."""

    text: str
    fields: Fields
    asset: str
    mode: str | Mixture
    conflict: bool = False  # True if the incident's id was already taken by another incident.

    @property
    def mixture(self) -> Mixture:
        return {self.mode: 1.0} if isinstance(self.mode, str) else self.mode


def evidence(fields: Fields) -> Iterator[tuple[str, Scalar]]:
    """Yield each role and value that counts as evidence, in a fixed order.

    >>> list(evidence({"tags": ["a", "b"], "ID": 7, "Size": 2}))
    [('size', 2), ('tags', 'a'), ('tags', 'b')]
    """
    for name in sorted(fields):
        role, value = as_role(name), fields[name]
        if role not in _NEVER_EVIDENCE:
            for one in value if isinstance(value, list) else (value,):
                yield role, one
