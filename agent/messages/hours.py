"""A destination's hours, and the times of day at which digests go."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, time, timedelta, tzinfo
from typing import NamedTuple

_DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_DAY, _CLOCK = f"(?:{'|'.join(_DAYS)})", r"([01]?\d|2[0-4]):([0-5]\d)"
_SHIFT = re.compile(rf"((?:{_DAY}(?:-{_DAY})?,? ?)*)(?:{_CLOCK} ?- ?{_CLOCK})?")
_MINUTES = 24 * 60


class Shift(NamedTuple):
    weekday: int
    start: int
    end: int
    """These are in minutes from the weekday's midnight, so a night shift ends past 24 hours."""


def read_hours(text: str) -> tuple[Shift, ...]:
    """
    >>> read_hours("sun-mon 22:00-06:00; sat")
    (Shift(weekday=6, start=1320, end=1800), Shift(weekday=0, start=1320, end=1800), \
Shift(weekday=5, start=0, end=1440))
    """
    shifts = []
    for part in text.lower().split(";"):
        if not part.strip() or not (found := _SHIFT.fullmatch(part.strip())):
            raise ValueError('must be like "mon-fri 07:00-17:00", with ";" between several')
        hour, minute, last_hour, last_minute = (int(one or 0) for one in found.groups()[1:])
        start, end = 60 * hour + minute, 60 * last_hour + last_minute
        for first, last in re.findall(rf"({_DAY})(?:-({_DAY}))?", found[1] or "mon-sun"):
            at, count = _DAYS.index(first), _DAYS.index(last or first) - _DAYS.index(first)
            days = ((at + later) % 7 for later in range(count % 7 + 1))
            shifts += [Shift(day, start, end + _MINUTES * (end <= start)) for day in days]
    return tuple(shifts)


def on_duty_from(hours: Sequence[Shift], zone: tzinfo, now: datetime) -> datetime:
    """Return `now` if it is within the hours, or else when they next begin. None means all."""
    if not hours:
        return now
    starts = []
    for midnight in _midnights(now, zone, range(-1, 8)):
        for shift in (one for one in hours if one.weekday == midnight.weekday()):
            start, end = ((midnight + timedelta(minutes=n)).astimezone(UTC) for n in shift[1:])
            starts += [max(start, now)] if end > now else []
    return min(starts)


def next_of(times: Iterable[time], zone: tzinfo, after: datetime) -> datetime | None:
    days = [midnight.date() for midnight in _midnights(after, zone, range(2))]
    coming = (datetime.combine(day, one, zone).astimezone(UTC) for one in times for day in days)
    return min((one for one in coming if one > after), default=None)


def _midnights(now: datetime, zone: tzinfo, days: range) -> list[datetime]:
    today = datetime.combine(now.astimezone(zone).date(), time(), zone)
    return [today + timedelta(day) for day in days]
