"""When an incident is judged, and in which mode: on arrival, as time passes, and in hindsight."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from agent.decisions import Cause
from agent.events import Incident
from agent.timeline import FOREVER, Timeline
from agent.values import Mixture

_INSTANT = timedelta(microseconds=1)


class Occasion(NamedTuple):
    """A reason to make a decision."""

    cause: Cause
    time: datetime
    mode: str | Mixture
    change: str | None


def occasion(timeline: Timeline, incident: Incident, cause: Cause, time: datetime) -> Occasion:
    """A mode that the incident stated lasts until a change that covers it starts or ends."""
    if incident.mode is not None and (
        time <= incident.time or not timeline.edges(incident.asset, incident.time, time)
    ):
        return Occasion(cause, time, incident.mode, None)
    if span := timeline.in_force(incident.asset, time):
        return Occasion(cause, time, span.change.mode, span.change.id)
    return Occasion(cause, time, timeline.default_mode, None)


def as_time_passes(
    timeline: Timeline,
    incident: Incident,
    mode: str | Mixture,
    *,
    since: datetime,
    clock: datetime,
    cleared: datetime | None,
) -> Iterator[Occasion]:
    """Each change from `mode` that an ongoing incident lives through, up to the clock."""
    upto = min(clock, (cleared or FOREVER) - _INSTANT)
    for edge in timeline.edges(incident.asset, max(since, incident.time), upto):
        then = occasion(timeline, incident, "mode_change", edge)
        if then.mode != mode:
            mode = then.mode
            yield then


def in_hindsight(
    before: Timeline,
    after: Timeline,
    incident: Incident,
    mode: str | Mixture,
    *,
    clock: datetime,
    cleared: datetime | None,
) -> Occasion | None:
    """The one revision that an edit of the timeline calls for, if the latest `mode` is wrong."""
    time = incident.time
    if incident.ongoing:
        time = max(time, min(clock, (cleared or FOREVER) - _INSTANT))

    def moved(at: datetime) -> bool:
        old, new = (occasion(line, incident, "late_mode", at) for line in (before, after))
        return old.mode != new.mode

    right = occasion(after, incident, "late_mode", time)
    # A late clear withdraws no revision, and nor does an edit elsewhere that comes after it.
    if right.mode == mode or (cleared and cleared <= clock and not moved(time)):
        return None
    return (
        right
        if time == incident.time or moved(incident.time)
        else right._replace(cause="mode_change")
    )
