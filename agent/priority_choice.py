"""What a person asks of a list of alarms: only some priorities, or the most urgent first."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from agent.priorities import PRIORITIES, Priority, urgency

_T = TypeVar("_T")
_BY_NAME: dict[str, Priority | None] = {**{one: one for one in PRIORITIES}, "none": None}

Levels = frozenset[Priority | None]
EVERY_LEVEL: Levels = frozenset(_BY_NAME.values())


def read_levels(given: Iterable[str]) -> Levels:
    """Read names, each of which may be a list with commas. No names means every priority.

    >>> read_levels(["Urgent, high", "none"]) == {"urgent", "high", None}
    True
    """
    names = [name for listed in given for name in listed.lower().replace(",", " ").split()]
    if unknown := [name for name in names if name not in _BY_NAME]:
        raise ValueError(f"{unknown[0][:40]!r} is not one of {', '.join(_BY_NAME)}")
    return frozenset(_BY_NAME[name] for name in names) or EVERY_LEVEL


@dataclass(frozen=True)
class PriorityChoice:
    levels: Levels = EVERY_LEVEL
    urgent_first: bool = False
    """Whether to sort by priority. Alarms of one priority keep the list's usual order."""

    @property
    def is_narrowed(self) -> bool:
        return self.levels != EVERY_LEVEL

    def names(self) -> list[str]:
        """Return the chosen priorities, worst first, or nothing if all are chosen."""
        return [name for name, one in _BY_NAME.items() if one in self.levels and self.is_narrowed]

    def applied(self, items: Iterable[_T], priority: Callable[[_T], Priority | None]) -> list[_T]:
        """Filter and sort a list that is already in memory."""
        kept = [one for one in items if priority(one) in self.levels]
        return sorted(kept, key=lambda one: -urgency(priority(one))) if self.urgent_first else kept

    def passes(self) -> list[Levels]:
        """Return the levels to read one after another, for a list that cannot be sorted whole.

        >>> PriorityChoice(read_levels(["low,urgent"]), urgent_first=True).passes()
        [frozenset({'urgent'}), frozenset({'low'})]
        """
        if not self.urgent_first:
            return [self.levels]
        ranks = sorted({urgency(one) for one in self.levels}, reverse=True)
        return [frozenset(one for one in self.levels if urgency(one) == rank) for rank in ranks]


ANY_PRIORITY = PriorityChoice()
