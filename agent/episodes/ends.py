"""The one rule for which raise a clear ends. The store's SQL is tested against it."""

from bisect import bisect_right, insort
from collections import defaultdict
from datetime import datetime
from typing import Generic, TypeVar

When = TypeVar("When", datetime, int)
"""A time, or a row's place in a log that is in order of time."""


class Ends(Generic[When]):
    """Some clears, added in any order. An alarm ends at the earliest one that is for it.

    A clear is for the incident that it names. It is also for every strictly earlier incident with
    its key, on its asset or, if it has none, on any.

    >>> ends = Ends[int]()
    >>> ends.add(5, None, "LT1", "tank")
    >>> [ends.of(time, "i-1", "LT1", "tank") for time in (4, 5)]
    [5, None]
    """

    def __init__(self) -> None:
        self._by_id: dict[str | None, When] = {}
        self._by_key: defaultdict[tuple[str, str | None], list[When]] = defaultdict(list)

    def add(self, time: When, incident: str | None, key: str | None, asset: str | None) -> None:
        if incident:
            self._by_id[incident] = min(time, self._by_id.get(incident, time))
        if key:
            insort(self._by_key[key, asset], time)

    def of(self, time: When, incident: str | None, key: str | None, asset: str) -> When | None:
        """Return when the ongoing incident that was raised at `time` ends, if it does."""
        end = self._by_id.get(incident)
        for tag in ((key, asset), (key, None)) if key else ():
            times = self._by_key.get(tag)
            if times and times[-1] > time:
                later = times[bisect_right(times, time)]
                end = later if end is None else min(end, later)
        return end
