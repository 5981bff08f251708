"""Whether an asset's parent is the right unit for a log, judged by how its alarms come."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

from agent.upsets.finding import FEWEST_KINDS, unit_of

_TOGETHER_SECONDS, _ENOUGH, _NEARLY_ALL = 300, 20, 0.8
Sighting = tuple[float, str, str]
"""An alarm's time in seconds, its asset, and its key or words."""


def better_depth(alarms: Sequence[Sighting]) -> tuple[int, str] | None:
    """Return a `unit_depth` and the reason for it, if the default would be wrong."""
    depths = Counter(asset.count("/") + 1 for _, asset, _ in alarms)
    if len(alarms) < _ENOUGH:
        return None
    [(depth, _)] = depths.most_common(1)
    if depth > 1 and _trip_alone(alarms):
        return depth, "each asset has alarms of its own that come together"
    if _share_in_whole_units(alarms, None) < 0.5:
        wider = (n for n in range(depth - 2, -1, -1) if _share_in_whole_units(alarms, n) >= 0.5)
        if (found := next(wider, None)) is not None:
            return found, "a smaller part of the plant has too few alarms to make an upset"
    return None


def _trip_alone(alarms: Sequence[Sighting]) -> bool:
    """Return whether an alarm is followed by others of its own asset, and not its neighbours'."""
    by_unit = defaultdict[str, list[Sighting]](list)
    for one in sorted(alarms):
        by_unit[unit_of(one[1], None)].append(one)
    shared = (own for own in by_unit.values() if len({asset for _, asset, _ in own}) > 1)
    pairs = Counter(
        one[1] == other[1]
        for own in shared
        for one, other in pairwise(own)
        if other[0] - one[0] <= _TOGETHER_SECONDS and one[1:] != other[1:]
    )
    return pairs[True] >= max(_ENOUGH, _NEARLY_ALL * pairs.total())


def _share_in_whole_units(alarms: Sequence[Sighting], depth: int | None) -> float:
    counts = Counter(one[1:] for one in alarms)
    kinds = Counter(unit_of(asset, depth) for asset, _ in counts)
    whole = (n for (asset, _), n in counts.items() if kinds[unit_of(asset, depth)] >= FEWEST_KINDS)
    return sum(whole) / len(alarms)
