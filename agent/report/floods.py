"""A flood as ISA-18.2 has it, for the report and the metrics alike."""

from collections.abc import Iterable
from typing import NamedTuple

FLOOD_STARTS_OVER, FLOOD_ENDS_UNDER = 10, 5


class Flood(NamedTuple):
    first_slot: int
    counts: list[int]


def floods_in(slots: Iterable[tuple[int, int]]) -> list[Flood]:
    """Each ten minutes of the clock comes with its number of alarms, in order.

    >>> floods_in(enumerate([10, 11, 5, 4, 7, 12]))
    [Flood(first_slot=1, counts=[11, 5]), Flood(first_slot=5, counts=[12])]
    """
    floods: list[Flood] = []
    for slot, count in slots:
        in_flood = floods and floods[-1].first_slot + len(floods[-1].counts) == slot
        if in_flood and count >= FLOOD_ENDS_UNDER:
            floods[-1].counts.append(count)
        elif count > FLOOD_STARTS_OVER:
            floods.append(Flood(slot, [count]))
    return floods
