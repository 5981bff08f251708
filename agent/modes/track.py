"""One scope's mode changes. Ends are found when asked for, so an edit touches only its change."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from functools import cached_property
from heapq import merge
from itertools import islice, takewhile

from agent.modes.ordered import Intervals, Key, Ordered
from agent.modes.series import Series, series_id
from agent.modes.spans import FOREVER, INSTANT, ChangeUnderFirstRules, Slot, Span

_NO_OPENS: Ordered[Slot] = Ordered()
_NO_WINDOWS: Intervals[Slot] = Intervals()


class Track:
    """A change with no `until` is called open. It ends all that started before it."""

    def __init__(self, default_mode: str) -> None:
        self._default_mode = default_mode
        self._opens, self._windows = _NO_OPENS, _NO_WINDOWS
        self.series: Mapping[str, Series] = {}
        self.events = 0
        """How many events have shaped it, which is the same in every process."""
        self._answer: tuple[datetime, datetime, str | None, Span | None] = (
            FOREVER,
            FOREVER,
            None,
            None,
        )

    def __bool__(self) -> bool:
        return bool(self._opens or self._windows or self.series)

    def edited(
        self, added: list[Slot], removed: list[Slot], series: dict[str, Series | None], events: int
    ) -> "Track":
        new = Track(self._default_mode)
        new._opens = self._opens.edited(_opens(added), _opens(removed))
        new._windows = self._windows.edited(_windows(added), _windows(removed))
        new.series, new.events = self.series, self.events + events
        if series:
            new.series = {id: one for id, one in {**self.series, **series}.items() if one}
        return new

    def in_force(self, time: datetime, kind: str | None) -> Span | None:
        # Incidents mostly come in order, so the last answer is kept for as long as it holds.
        since, until, asked, span = self._answer
        if not (since <= time < until and kind == asked):
            span = self._find(time, kind)
            self._answer = (
                time,
                min(self._next_start(time), span.end if span else FOREVER),
                kind,
                span,
            )
        return span

    def _find(self, time: datetime, kind: str | None) -> Span | None:
        latest = self._opens.before(_past(time))
        floor: Key = latest or ()
        windows = self._windows.reaching(time, floor, _past(time)) if self._windows else ()
        winner = next((slot for slot in windows if slot.covers(kind)), latest)
        for series in self.series.values():
            for slot in series.slots(time, time):
                if slot.covers(kind) and (winner is None or slot > winner):
                    winner = slot
        return span if winner and (span := self.span(winner)).end > time else None

    def within(self, since: datetime, upto: datetime, most: int | None = None) -> Iterator[Span]:
        """Yield the spans that end after `since` and start by `upto`, in no order.

        A recurring window gives only its first `most`.
        """
        floor: Key = self._opens.before(_past(since)) or ()
        slots = list(self._windows.reaching(since, floor, _past(upto)))
        slots += takewhile(lambda slot: slot.start <= upto, self._opens.onward(floor))
        for series in self.series.values():
            slots += islice(series.slots(since, upto), most)
        spans = map(self.span, slots)
        return (span for span in spans if span.end > max(since, span.change.time))

    def started(self, since: datetime, upto: datetime) -> list[Span]:
        own = (self._opens.onward(_past(since)), self._windows.onward(_past(since)))
        return list(map(self.span, takewhile(lambda slot: slot.start <= upto, merge(*own))))

    def next_edge(self, time: datetime) -> datetime:
        return min([self._next_start(time), *(span.end for span in self.within(time, time))])

    def _next_start(self, time: datetime) -> datetime:
        coming = [self._opens.onward(_past(time)), self._windows.onward(_past(time))]
        coming += [series.starting(time) for series in self.series.values()]
        return min((slot.start for slots in coming for slot in islice(slots, 1)), default=FOREVER)

    @cached_property
    def spans(self) -> list[Span]:
        """The changes that do not recur, earliest first."""
        return list(map(self.span, sorted([*self._opens.onward(), *self._windows.onward()])))

    def span(self, slot: Slot) -> Span:
        """Find a change's end. Extending one has no effect once a later change has ended it."""
        after = (slot.start, slot.id + "\0")
        end = slot.until
        if following := next(self._opens.onward(after), None):
            end = min(end, following.start)
        if not slot.change.is_window and slot.change.mode != self._default_mode:
            for slots in self._windows_that_end(slot, self._windows.onward(after), end):
                later = (one.start for one in slots if one > slot and not one.change.kinds)
                end = min(end, next(later, end))
        return Span(slot.change, max(end, slot.start))

    def _windows_that_end(
        self, slot: Slot, windows: Iterator[Slot], end: datetime
    ) -> list[Iterator[Slot]]:
        """A window that recurs was not meant for this open change, and only interrupts it."""
        if not isinstance(slot.change, ChangeUnderFirstRules):
            return [(one for one in windows if series_id(one.id) == one.id)]
        for_all = (series for series in self.series.values() if not series.change.kinds)
        return [windows, *(series.slots(slot.start - INSTANT, end) for series in for_all)]


def _past(time: datetime) -> Key:
    """Return the key that follows every slot that starts by this time."""
    return (time if time == FOREVER else time + INSTANT,)


def _opens(slots: Iterable[Slot]) -> list[Slot]:
    return [slot for slot in slots if not slot.change.is_window]


def _windows(slots: Iterable[Slot]) -> list[Slot]:
    return [slot for slot in slots if slot.change.is_window]
