"""Whether a repair worked. Only time in which the fault could have shown itself is evidence."""

from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, date, datetime, time, timedelta
from itertools import pairwise
from typing import Literal, NamedTuple

from agent.episodes.episode import DAY, REPEAT_WINDOW
from agent.modes.timeline import Timeline

Span = tuple[datetime, datetime]
_HOUR = timedelta(hours=1)
_ENOUGH = 3  # With this many expected, none comes by chance one time in twenty.
_CURED = 0.2


class Evidence(NamedTuple):
    episodes: int
    hours_in_alarm: float
    hours_observed: float
    """The hours in which its unit ran and the log was alive."""


def observed(timeline: Timeline, asset: str, logged: Collection[date], period: Span) -> list[Span]:
    """Return the parts of a period that were in the default mode, on days with any alarm."""
    start, end = period
    midnights = (
        datetime.combine(start.date() + n * DAY, time(), UTC) for n in range((end - start).days + 2)
    )
    edges = {
        start,
        end,
        *timeline.edges(asset, start, end),
        *(t for t in midnights if start < t < end),
    }
    parts = pairwise(sorted(edges)) if start < end else ()
    return [
        (a, b)
        for a, b in parts
        if a.date() in logged and timeline.mode(asset, a) == timeline.default_mode
    ]


def spells(raises: Iterable[Span], apart: timedelta = REPEAT_WINDOW) -> list[Span]:
    """Join the alarms that follow each other closely, as episodes do."""
    found: list[Span] = []
    for start, end in sorted(raises):
        if found and start - found[-1][1] <= apart:
            found[-1] = found[-1][0], max(found[-1][1], end)
        else:
            found.append((start, end))
    return found


def hours_within(raises: Iterable[Span], parts: Sequence[Span]) -> float:
    stood = spells(raises, timedelta())
    shared = (
        min(b, end) - max(a, start)
        for a, b in stood
        for start, end in parts
        if a < end and b > start
    )
    return sum(shared, timedelta()) / _HOUR


def evidence(raises: Sequence[Span], parts: Sequence[Span]) -> Evidence:
    """An alarm from before these parts joins no spell, or it would hide a return."""
    own = (one for one in raises if parts and one[0] >= parts[0][0])
    began = sum(any(a <= start < b for a, b in parts) for start, _ in spells(own))
    return Evidence(began, hours_within(raises, parts), sum((b - a) / _HOUR for a, b in parts))


def verdict(before: Evidence, after: Evidence) -> Literal["worked", "failed"] | None:
    """Return None until the old rate would have shown itself.

    >>> old = Evidence(30, 15, 720)
    >>> [verdict(old, Evidence(*now)) for now in ((0, 0, 48), (0, 0, 96), (3, 1, 24))]
    [None, 'worked', 'failed']
    """
    if not before.hours_observed:
        return None
    scale = after.hours_observed / before.hours_observed
    episodes, hours = before.episodes * scale, before.hours_in_alarm * scale
    stood_mostly = 2 * before.hours_in_alarm >= before.hours_observed
    is_enough = episodes >= _ENOUGH or (stood_mostly and after.hours_observed >= 24)
    is_back = after.episodes > _CURED * episodes or after.hours_in_alarm > max(_CURED * hours, 1)
    if is_back and (is_enough or after.episodes >= _ENOUGH or after.hours_in_alarm >= 24):
        return "failed"
    return "worked" if is_enough else None
