"""Which upsets recur, and which alarms always come together."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta
from itertools import islice

_ALIKE, _COMPARED = 0.5, 20
_TOGETHER, _OFTEN, _NEARLY_ALWAYS = timedelta(seconds=60), 5, 0.9
_NEIGHBOURS = 30


def families(upsets: Sequence[frozenset[str]]) -> list[list[int]]:
    """Gather upsets that share most of their alarms with a family's first. The largest come first.

    >>> families([frozenset("abc"), frozenset("xyz"), frozenset("abcd")])
    [[0, 2]]
    """
    found: dict[int, list[int]] = {}
    having = defaultdict[str, list[int]](list)
    for number, names in enumerate(upsets):
        shared = Counter(first for name in sorted(names) for first in having[name][-_COMPARED:])
        shares = {first: n / (len(names) + len(upsets[first]) - n) for first, n in shared.items()}
        if shares and shares[best := max(shares, key=shares.__getitem__)] >= _ALIKE:
            found[best].append(number)
            continue
        found[number] = [number]
        for name in names:
            having[name].append(number)
    return sorted((own for own in found.values() if len(own) > 1), key=len, reverse=True)


def companions(starts: Sequence[tuple[datetime, str, str]]) -> list[tuple[list[str], int]]:
    """Return the sets of kinds that nearly always begin within a minute, with how often.

    Each start is a time, a unit and a kind, in order of time.
    """
    totals, pairs = Counter(kind for *_, kind in starts), Counter[tuple[str, str]]()
    by_unit = defaultdict[str, list[tuple[datetime, str]]](list)
    for time, unit, kind in starts:
        if (own := totals[kind]) < _OFTEN:
            continue
        for then, other in islice(reversed(by_unit[unit]), _NEIGHBOURS):
            if time - then > _TOGETHER:
                break
            if other != kind and min(own, totals[other]) >= _NEARLY_ALWAYS * max(
                own, totals[other]
            ):
                pairs[min(kind, other), max(kind, other)] += 1
        by_unit[unit].append((time, kind))
    sets: dict[str, frozenset[str]] = {}
    for (one, other), count in pairs.items():
        if count >= max(_OFTEN, _NEARLY_ALWAYS * max(totals[one], totals[other])):
            joined = frozenset({one, other, *sets.get(one, ()), *sets.get(other, ())})
            sets |= dict.fromkeys(joined, joined)
    found = ((sorted(own), min(totals[kind] for kind in own)) for own in set(sets.values()))
    return sorted(found, key=lambda one: (-one[1], one[0]))


def companions_of(kinds: Collection[str], sets: Iterable[tuple[list[str], int]]) -> list[str]:
    return [kind for own, _ in sets if {*own} & {*kinds} for kind in own if kind not in kinds]
