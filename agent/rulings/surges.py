"""Notice when a ruled kind comes more often than its ruling covers.

Raises are counted in fixed periods, so that no earlier alarm has to be read.
"""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime

from agent.coverage import PERIODS, Period
from agent.rulings.rulebook import Rulebook, Surge

Tally = Counter[tuple[str, Period, datetime]]
"""How many raises each kind has had in the period that starts at a time."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def count_raises(
    rulebook: Rulebook, default_mode: str, raises: Iterable[tuple[str, datetime]], tally: Tally
) -> list[Surge]:
    """Add each kind and time, raised in the default mode, to the tally. Return the new surges."""
    found: list[Surge] = []
    newest: dict[tuple[str, Period], Surge] = {}
    for kind, time in raises:
        rulings = rulebook.in_force(kind, default_mode, time)
        for period, span in PERIODS.items():
            tally[key := (kind, period, time - (time - _EPOCH) % span)] += 1
            for ruling in rulings:
                if not ruling.covers or tally[key] <= ruling.covers.raises.get(period, tally[key]):
                    continue
                known = newest.get((ruling.id, period))
                if not (known and known.holds(time)) and not rulebook.surge(ruling, period, time):
                    newest[ruling.id, period] = surge = Surge(ruling.id, period, time, tally[key])
                    found.append(surge)
    return found
