"""The time that a report covers, and how much of it was spent in each mode."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import pairwise
from typing import NamedTuple

from agent.modes.timeline import Timeline
from agent.scopes import covering

SLOT = 600 * 10**6
"""Ten minutes, in microseconds."""
INSTANT = timedelta(microseconds=1)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Period(NamedTuple):
    """From `start` up to, but not including, `end`."""

    start: datetime
    end: datetime


class Duration(NamedTuple):
    """How many ten minutes of the clock, and how many local days, some periods touch."""

    slots: int
    days: int


def microseconds(time: datetime) -> int:
    """Return a time as tables hold it."""
    return (time - _EPOCH) // INSTANT


def moment(microseconds: int) -> datetime:
    return _EPOCH + microseconds * INSTANT


def day_of(time: datetime, zone: tzinfo) -> int:
    return time.astimezone(zone).toordinal()


def duration_of(periods: Iterable[Period], zone: tzinfo) -> Duration:
    """Measure periods that are in order and do not overlap.

    >>> at = lambda hour, minute: datetime(2026, 3, 1, hour, minute, tzinfo=UTC)
    >>> duration_of([Period(at(8, 0), at(8, 12)), Period(at(8, 15), at(8, 30))], UTC)
    Duration(slots=3, days=1)
    """
    ends = [(start, end - INSTANT) for start, end in periods]
    return Duration(
        _touched([(microseconds(a) // SLOT, microseconds(b) // SLOT) for a, b in ends]),
        _touched([(day_of(first, zone), day_of(last, zone)) for first, last in ends]),
    )


def _touched(runs: list[tuple[int, int]]) -> int:
    shared = sum(earlier[1] == later[0] for earlier, later in pairwise(runs))
    return sum(last - first + 1 for first, last in runs) - shared


def mode_periods(
    timeline: Timeline, assets: Iterable[str], within: Period
) -> dict[str, list[Period]]:
    """Return, for each mode, the periods in which at least one of the assets was in it."""
    scopes = set(timeline.scopes())
    # Assets under the same scopes have the same modes, so one of them stands for all.
    alike = {frozenset(scopes.intersection(covering(asset))): asset for asset in assets}
    found = defaultdict(list)
    for asset in alike.values():
        edges = timeline.edges(asset, within.start, within.end - INSTANT)
        for start, end in pairwise([within.start, *edges, within.end]):
            found[timeline.mode(asset, start)].append(Period(start, end))
    return {mode: _merged(periods) for mode, periods in found.items()}


def _merged(periods: list[Period]) -> list[Period]:
    merged: list[Period] = []
    for start, end in sorted(periods):
        if merged and start <= merged[-1].end:
            merged[-1] = Period(merged[-1].start, max(end, merged[-1].end))
        else:
            merged.append(Period(start, end))
    return merged
