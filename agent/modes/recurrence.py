"""When a recurring window occurs. Each year's occurrences are worked out when they are needed."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import cached_property, lru_cache
from itertools import islice, pairwise, takewhile
from operator import attrgetter
from typing import NamedTuple

from agent.modes.rrules import BadRule, read_rule
from agent.values import find_zone

YEARS = 100
"""No window recurs for longer, which puts an end to every search for an occurrence."""
_CHECKED_YEARS, _CHECKED_STARTS = 28, 1_000  # The calendar repeats after 28 years.
_DAY = timedelta(days=1)


class Occurrence(NamedTuple):
    local: datetime
    """The start as the rule names it, with no zone."""
    start: datetime
    end: datetime


def first_reached(local: datetime, zone: tzinfo) -> datetime:
    """Return the first instant at which the zone's clocks show this time, or have jumped past it.

    >>> berlin = find_zone("Europe/Berlin")
    >>> for local in ("2026-03-29 02:30", "2026-10-25 02:30"):
    ...     print(first_reached(datetime.fromisoformat(local), berlin).astimezone(berlin))
    2026-03-29 03:00:00+02:00
    2026-10-25 02:30:00+02:00
    """
    first, second = (local.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
    if first <= second:
        return first
    # The time is skipped, and the clocks jump on a whole second between its two readings.
    base = second.replace(microsecond=0)
    seconds = range(int((first - second).total_seconds()) + 1)
    jump = bisect_left(seconds, local, key=lambda n: _local(base + timedelta(seconds=n), zone))
    return base + timedelta(seconds=jump)


class Recurrence:
    """The first occurrence is as stated. Later ones start and end at its local times."""

    def __init__(self, every: str, timezone: str, start: datetime, end: datetime) -> None:
        self.every, self.timezone = every, timezone
        self._rule, self.zone = read_rule(every), find_zone(timezone)
        self._first = Occurrence(_local(start, self.zone), start, end)
        self._length = _local(end, self.zone) - self._first.local
        # The last occurrence must end before the calendar does.
        last_year = min(self._first.local.year + YEARS, 9997 - self._length.days // 365)
        self._years = range(self._first.local.year, max(last_year, self._first.local.year) + 1)
        self._by_year: dict[int, list[Occurrence]] = {}

    def between(self, since: datetime, upto: datetime) -> Iterator[Occurrence]:
        """Yield, in order, the occurrences that end after `since` and start by `upto`."""
        if upto < self._first.start:
            return
        earliest = max(since, self._first.end) - self._length - _DAY
        last = min(self._last_start.year, upto.year + ((upto.month, upto.day) == (12, 31)))
        for year in range(max(earliest.year, self._years[0]), last + 1):
            own = self._in_year(year)
            for place in range(bisect_right(own, since, key=attrgetter("end")), len(own)):
                if own[place].start > upto:
                    return
                yield own[place]

    def on(self, day: date) -> list[Occurrence]:
        """Return the occurrences that start on a local day."""
        own = self._in_year(day.year) if day.year in self._years else []
        first, last = (
            bisect(own, day, key=lambda one: one.local.date())
            for bisect in (bisect_left, bisect_right)
        )
        return own[first:last]

    @cached_property
    def end(self) -> datetime | None:
        """When the last occurrence ends, if the rule has a COUNT or an UNTIL."""
        if not (self._rule.times or self._rule.until):
            return None
        years = reversed(range(self._years[0], self._last_start.year + 1))
        return next(own[-1].end for year in years if (own := self._in_year(year)))

    def in_words(self) -> str:
        days = self._rule.in_words(self._first.local) or self.every
        if not (self.end is None or days == self.every):
            days += f" until {_local(self.end, self.zone):%Y-%m-%d}"
        if days == self.every or self._rule.unit == "hour":
            return f"{days} ({self.timezone})"
        start, end = self._first.local, self._first.local + self._length
        later = (end.date() - start.date()).days
        day = " the next day" if later == 1 else f" {later} days later" if later else ""
        return f"{days}, {start:%H:%M} to {end:%H:%M}{day} ({self.timezone})"

    def check(self) -> None:
        """Raise `BadRule` unless the window fits the rule, and has ended when it starts again."""
        first = self._first.local
        starts = list(islice(self._starts(self._years[: _CHECKED_YEARS + 1]), _CHECKED_STARTS))
        if not (starts := [start for start in starts if start <= self._last_start]):
            raise BadRule(f"never occurs from {first:%Y-%m-%d} on")
        if starts[0] != first:
            raise BadRule(
                f"the first start, {_named(first)} in {self.timezone}, does not fit the rule; "
                f"the next that does is {_named(starts[0])}"
            )
        if self._length <= timedelta(0):
            raise BadRule("the first occurrence must end at a later local time than it starts")
        for start, following in pairwise(starts):
            if following - start < self._length:
                raise BadRule(
                    "an occurrence must be shorter than the gap between starts, or as long, but "
                    f"that of {_named(start)} would last past the next, {_named(following)}"
                )

    @cached_property
    def _last_start(self) -> datetime:
        """The local time after which nothing starts."""
        last = self._first.local.replace(self._years[-1], 12, 31, 23, 59, 59, 999_999)
        if self._rule.times:
            return max(islice(self._starts(self._years), self._rule.times), default=last)
        if (until := self._rule.until) is None or until.year > last.year:
            return last
        return min(last, _local(until, self.zone) if until.tzinfo else until)

    def _starts(self, years: range) -> Iterator[datetime]:
        first = self._first.local
        return (one for year in years for one in self._rule.starts_in(year, first) if one >= first)

    def _in_year(self, year: int) -> list[Occurrence]:
        if year not in self._by_year:
            starts = takewhile(self._last_start.__ge__, self._starts(range(year, year + 1)))
            # This leaves out the first, and any whose whole time a clock change skips.
            later = [
                one
                for one in map(self._occurrence, starts)
                if self._first.end <= one.start < one.end
            ]
            self._by_year[year] = [self._first, *later] if year == self._years[0] else later
        return self._by_year[year]

    def _occurrence(self, local: datetime) -> Occurrence:
        start, end = (first_reached(time, self.zone) for time in (local, local + self._length))
        return Occurrence(local, start, end)


recurrence = lru_cache(maxsize=1024)(Recurrence)
"""Windows with the same times share their occurrences, whatever their scopes."""


def _local(time: datetime, zone: tzinfo) -> datetime:
    return time.astimezone(zone).replace(tzinfo=None, fold=0)


def _named(local: datetime) -> str:
    return f"{local:%A %Y-%m-%d %H:%M}" + (f":{local:%S}" if local.second else "")
