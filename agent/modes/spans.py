"""A mode change with its edits, with the end that they give it, and with its real end."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal, NamedTuple

from agent.events import Amendment, ModeChange, Retraction
from agent.plain import Spread, shown_as

FOREVER = datetime.max.replace(tzinfo=UTC)
INSTANT = timedelta(microseconds=1)
TimelineEvent = ModeChange | Amendment | Retraction
ChangeState = Literal["planned", "in_force", "ended"]

RULES = 2
"""The version of the timeline's rules. A change whose meaning depends on it records it."""


class ChangeUnderFirstRules(ModeChange):
    """A change that was recorded under version 1, and keeps the meaning that it had then.

    Otherwise old decisions would not verify, and a shutdown that had ended would come back.
    """


def depends_on_rules(change: ModeChange) -> bool:
    return bool(change.every) or not change.is_window


_AS_GIVEN = Spread(
    *("type", "id", "time", "mode", "scope", "by", "reason"),
    *("signal", "rule", "every", "timezone", "kinds", "spares"),
)


class Span(NamedTuple):
    """A mode change and its end, after amendments and later changes. `FOREVER` if it has none."""

    change: Annotated[ModeChange, _AS_GIVEN]
    end: datetime

    @property
    @shown_as("until", "end")
    def until(self) -> datetime | None:
        return None if self.end == FOREVER else self.end

    @property
    def stated_end(self) -> datetime | None:
        """The end that people have stated. Nobody knows when a signal will end its window."""
        return None if self.change.signal else self.until

    def state(self, time: datetime) -> ChangeState:
        if self.end <= max(time, self.change.time):
            return "ended"
        return "planned" if self.change.time > time else "in_force"


class Slot(NamedTuple):
    """A change and its end after amendments alone. Slots sort as they start, and then by id."""

    start: datetime
    id: str
    until: datetime
    change: ModeChange

    def covers(self, kind: str | None) -> bool:
        return self.change.covers(kind)


class Record(NamedTuple):
    """All the events that name one id. An edit may come before its change."""

    change: ModeChange | None = None
    edits: tuple[Amendment | Retraction, ...] = ()
    amendment: Amendment | None = None
    withdrawn: bool = False
    occurrences: tuple[str, ...] = ()
    """For each event that names one of this window's occurrences, that occurrence's id."""

    def noting(self, event: TimelineEvent) -> "Record":
        if isinstance(event, ModeChange):
            return self if self.change else Record(event, *self[1:])
        edits = (*self.edits, event)
        if isinstance(event, Retraction):
            return self._replace(edits=edits, withdrawn=True)
        # Of two amendments made at one instant, the earlier end is the one to trust.
        rivals = (event, self.amendment or event)
        standing = max(rivals, key=lambda rival: (rival.time, FOREVER - rival.until))
        return self._replace(edits=edits, amendment=standing)

    def slot(self) -> Slot | None:
        """Return the slot of a standing change that does not recur."""
        if (change := self.change) is None or self.withdrawn or change.every:
            return None
        until = self.amendment.until if self.amendment else change.until or FOREVER
        return Slot(change.time, change.id, until, change)

    def events(self) -> int:
        return 1 + len(self.edits) + len(self.occurrences) if self.change else 0
