"""A recurring window as a series of changes, each of which can be amended or skipped alone."""

import re
from collections.abc import Iterator, Mapping
from datetime import date, datetime
from heapq import merge
from itertools import islice

from agent import limits
from agent.events import ModeChange
from agent.modes.recurrence import Occurrence, Recurrence, recurrence
from agent.modes.rrules import BadRule, as_first_read
from agent.modes.spans import FOREVER, ChangeUnderFirstRules, Record, Slot

_OCCURRENCE_ID = re.compile(r"(.+)@([0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2})", re.DOTALL)
_LONGEST_ID = limits.ID_CHARACTERS - len("@2026-03-06T13:30")


def series_id(id: str) -> str:
    """Return the id of the window that an occurrence belongs to. Any other id stays as it is.

    >>> series_id("m-17@2026-03-06T13:30"), series_id("m-17")
    ('m-17', 'm-17')
    """
    return found[1] if "@" in id and (found := _OCCURRENCE_ID.fullmatch(id)) else id


def problem_with(change: ModeChange) -> str | None:
    """Return why a recurring window cannot be taken, if it cannot."""
    if not change.every:
        return None
    if len(change.id) > _LONGEST_ID:
        return f"id: that of a recurring window has at most {_LONGEST_ID} characters"
    try:
        _recurrence_of(change).check()
    except BadRule as error:
        return f"every: {error}"
    return None


class Series:
    def __init__(self, record: Record, edited: Mapping[str, Record]) -> None:
        """`edited` has the records of the occurrences that some event names."""
        assert record.change
        self.change, self.recurrence = record.change, _recurrence_of(record.change)
        self._stop = record.amendment.until if record.amendment else FOREVER
        self._edited = edited
        self._amended = sorted(filter(None, map(self.slot, edited)))

    @property
    def end(self) -> datetime:
        """When it has occurred for the last time, or `FOREVER`."""
        last = max([self.recurrence.end or FOREVER, *(slot.until for slot in self._amended)])
        return max(min(self._stop, last), self.change.time)

    def occurrence(self, id: str) -> ModeChange | None:
        """Return an occurrence as the rule has it, whatever became of it."""
        try:
            minute = datetime.fromisoformat(id.rpartition("@")[2])
        except ValueError:
            return None
        for one in self.recurrence.on(minute.date()):
            if one.local.replace(second=0, microsecond=0) == minute:
                return self._as_change(one)
        return None

    def ids_on(self, day: date) -> list[str]:
        """Return the ids of the occurrences that the rule starts on a local day."""
        return [self._as_change(one).id for one in self.recurrence.on(day)]

    def slot(self, id: str) -> Slot | None:
        edits = self._edited.get(id, Record())
        # A change that was given an occurrence's id replaces it, so that one id means one change.
        if edits.change or (change := self.occurrence(id)) is None or change.time >= self._stop:
            return None
        slot = edits.noting(change).slot()
        return slot and slot._replace(until=min(slot.until, self._stop))

    def slots(self, since: datetime, upto: datetime) -> Iterator[Slot]:
        """Yield, in order, the occurrences that end after `since` and start by `upto`."""
        if since >= self._stop:
            return iter(())
        amended = [s for s in self._amended if since < max(s.start, s.until) and s.start <= upto]
        plain = self._plain(since, min(upto, self._stop))
        return merge(plain, amended) if amended else plain

    def starting(self, since: datetime) -> Iterator[Slot]:
        return (slot for slot in self.slots(since, FOREVER) if slot.start > since)

    def next_edge(self, time: datetime) -> datetime:
        starts = [slot.start for slot in islice(self.starting(time), 1)]
        return min([*starts, *(slot.until for slot in self.slots(time, time)), FOREVER])

    def _plain(self, since: datetime, upto: datetime) -> Iterator[Slot]:
        for change in map(self._as_change, self.recurrence.between(since, upto)):
            if change.id not in self._edited and change.time < self._stop:
                yield Slot(change.time, change.id, min(change.until or FOREVER, self._stop), change)

    def _as_change(self, occurrence: Occurrence) -> ModeChange:
        id = f"{self.change.id}@{occurrence.local.isoformat(timespec='minutes')}"
        times = {"time": occurrence.start, "until": occurrence.end}
        return self.change.model_copy(update={"id": id, "every": None, "timezone": None} | times)


def _recurrence_of(change: ModeChange) -> Recurrence:
    every = str(change.every)
    if isinstance(change, ChangeUnderFirstRules):
        every = as_first_read(every)
    return recurrence(every, change.timezone or "UTC", change.time, change.until)
