"""When a live event's own time cannot be believed, and which time then stands for it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from agent.canonical import show_time
from agent.episodes.ends import Ends
from agent.events import Clear, Incident
from agent.reports import DATED_FIELD

SLACK = timedelta(minutes=1)
"""Two clocks that differ by less than this are both taken to be right."""
_INSTANT = timedelta(microseconds=1)


@dataclass(slots=True)
class Raised:
    """An ongoing incident that a live event may bear on."""

    id: str
    key: str | None
    asset: str
    time: datetime
    dated: datetime | None = None
    """The time that its source gave, if that was not believed."""
    cleared: datetime | None = None

    def is_ended_by(self, clear: Clear) -> bool:
        """Both times are by the source's clock."""
        ends = Ends[datetime]()
        ends.add(clear.time, clear.incident, clear.key, clear.asset)
        return ends.of(self.dated or self.time, self.id, self.key, self.asset) is not None


def believed_times(
    events: Sequence[Incident | Clear], stored: Iterable[Raised], now: datetime
) -> dict[int, datetime]:
    """Return, by its index, a time of arrival for each new live event whose own is wrong.

    An incident cannot come from the future, nor from before a clear that has already ended an
    earlier raise of its tag. The clear of such an incident is by the same clock.
    """
    tags, found = _Tags(stored, now + SLACK), {}
    for index, event in enumerate(events):
        arrival = now - (len(events) - 1 - index) * _INSTANT  # A batch keeps its order.
        if isinstance(event, Clear):
            ended = tags.ended_by(event)
            if raised := [one.time + _INSTANT for one in ended if one.dated]:
                found[index] = max(arrival, *raised)
            for one in ended:
                tags.note(replace(one, cleared=found.get(index, event.time)))
            continue
        last_clear = tags.cleared.get((event.asset, event.key)) if event.ongoing else None
        if event.time > now + SLACK or event.time < (last_clear or event.time):
            found[index] = max(arrival, last_clear or arrival)
        if event.ongoing:
            times = (found[index], event.time) if index in found else (event.time, None)
            tags.note(Raised(event.id, event.key, event.asset, *times))
    return found


class _Tags:
    """The open raises, by id and by key, and when each tag's raise was last ended."""

    def __init__(self, stored: Iterable[Raised], latest: datetime) -> None:
        self._open = defaultdict[str | None, dict[str, Raised]](dict)
        self._latest = latest
        self.cleared: dict[tuple[str, str | None], datetime] = {}
        for one in stored:
            self.note(one)

    def note(self, one: Raised) -> None:
        for name in filter(None, (one.id, one.key)):
            self._open[name][one.id] = one
            if one.cleared:
                del self._open[name][one.id]
        if one.key and one.cleared and one.cleared <= self._latest:
            tag = one.asset, one.key
            self.cleared[tag] = max(one.cleared, self.cleared.get(tag, one.cleared))

    def ended_by(self, clear: Clear) -> list[Raised]:
        named = self._open[clear.incident] | self._open[clear.key]
        return [one for one in named.values() if one.is_ended_by(clear)]


def redated(incident: Incident, time: datetime) -> Incident:
    """It keeps its id, and has the time that it was sent with as a field."""
    fields = {**incident.fields, DATED_FIELD: show_time(incident.time)}
    return incident.model_copy(update={"time": time, "fields": fields})


def as_sent(incident: Incident) -> Incident:
    """Undo `redated`, so that a repeat can be told from a conflict."""
    if (time := dated(incident.fields.get(DATED_FIELD))) is None:
        return incident
    fields = {name: value for name, value in incident.fields.items() if name != DATED_FIELD}
    return incident.model_copy(update={"time": time, "fields": fields})


def dated(field: object) -> datetime | None:
    try:
        time = datetime.fromisoformat(str(field))
    except ValueError:
        return None
    return time if time.tzinfo else None
