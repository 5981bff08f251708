"""How a recurring window is shown: its rule in words, and its next occurrences."""

from datetime import datetime, tzinfo
from typing import Annotated, NamedTuple

from agent.events import ModeChange
from agent.modes.timeline import AHEAD, Span, Timeline
from agent.plain import Hidden, Spread, shown_as


class Occurrence(NamedTuple):
    id: str
    """For an event that amends or skips it."""
    start: datetime
    end: datetime
    local: str
    """Its times by the clocks of the window's own zone, in words."""


class Recurring(NamedTuple):
    window: Annotated[ModeChange, Spread("id", "every", "timezone")]
    words: str
    zone: Hidden[tzinfo]
    coming: Hidden[list[Span]]

    def local(self, span: Span) -> str:
        start, end = (time.astimezone(self.zone) for time in (span.change.time, span.end))
        day = "" if start.date() == end.date() else f"{end:%a %Y-%m-%d} "
        zone = "" if start.tzname() == end.tzname() else f" {start:%Z}"
        return f"{start:%a %Y-%m-%d %H:%M}{zone} to {day}{end:%H:%M %Z}"

    @shown_as("next")
    def occurrences(self) -> list[Occurrence]:
        return [Occurrence(s.change.id, s.change.time, s.end, self.local(s)) for s in self.coming]


def recurring(timeline: Timeline, id: str, now: datetime, most: int = AHEAD) -> Recurring | None:
    """Describe the standing recurring window that has this id, or an occurrence with it."""
    if (series := timeline.series(id)) is None:
        return None
    words, zone = series.recurrence.in_words(), series.recurrence.zone
    return Recurring(series.change, words, zone, timeline.coming(series, now, most))
