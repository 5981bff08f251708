"""Which incident a source's word on an alert is about, and when an alert may be taken as over.

An alert's start does not identify one firing of it. Prometheus fires again with an old start
after it was cut off, Alertmanager moves the start when it merges copies, and some versions of
Grafana overwrite it with the end. So the rules go by what is already stored for the alert.
"""

from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from agent.events import Incident

Listing = Literal["firing", "gone", "unknown"]
"""What the source's own list of alerts says of one of them."""

# A stale retry and a new firing can be the same bytes. This soon after a clear, it is a retry.
_RETRIES_ARRIVE_WITHIN: dict[Listing, timedelta] = {
    "firing": timedelta.min,
    "unknown": timedelta(seconds=3),
    "gone": timedelta(minutes=1),
}
_CLOCKS_DIFFER = timedelta(minutes=1)
_INSTANT = timedelta(microseconds=1)


class AlertHistory(NamedTuple):
    """An alert's latest incident, and the clears that bear on it."""

    incident: Incident
    cleared: datetime | None
    """When that incident ends, by a clear of any kind."""
    last_clear: datetime
    """The latest time that a clear gives for this alert. It ends whatever starts earlier."""
    last_clear_stored: datetime
    last_resolution: datetime | None

    def is_over(self, now: datetime) -> bool:
        return self.cleared is not None and self.cleared <= now + _CLOCKS_DIFFER

    def covers(self, start: datetime) -> bool:
        """Return whether a firing from `start` began before the latest incident was over."""
        return start <= self.incident.time or start < self.last_clear


class Placement(NamedTuple):
    start: datetime | None
    """The time of the incident to report, or None if there is nothing new to judge."""
    ends_it: bool = False


def may_be_stale(start: datetime, history: AlertHistory | None, now: datetime) -> bool:
    """Return whether a firing could be either a late retry or a new firing with an old start."""
    return history is not None and history.is_over(now) and history.covers(start)


def place_firing(
    start: datetime, history: AlertHistory | None, listing: Listing, now: datetime
) -> Placement:
    if history is None:
        return Placement(start)
    if not history.is_over(now):
        return Placement(max(start, history.incident.time))
    if not history.covers(start):
        return Placement(start)
    if max(now - history.last_clear_stored, timedelta()) < _RETRIES_ARRIVE_WITHIN[listing]:
        return Placement(None)
    # Start where the last one ended, or the clear that ended it would end this one too.
    ended = history.last_clear if history.last_clear <= now + _CLOCKS_DIFFER else now
    return Placement(max(ended, history.incident.time + _INSTANT))


def place_resolution(
    start: datetime, end: datetime, history: AlertHistory | None, now: datetime
) -> Placement:
    """Place a resolution. One whose firing never arrived is judged, unless an incident is open."""
    if history is None:
        return Placement(start, ends_it=True)
    began = history.incident.time
    if not history.is_over(now):
        is_repeat = history.last_resolution is not None and end <= history.last_resolution
        return Placement(None, ends_it=end > began or (start == began and not is_repeat))
    if start < end <= began or not (history.covers(start) or end <= history.last_clear):
        return Placement(start, ends_it=True)
    return Placement(None, ends_it=end > began)


def listing_of(*, listed: bool, run: str, listed_in: str | None) -> Listing:
    """Say what one complete list of alerts proves. `run` changes whenever the source restarts.

    Absence is proof only from the very run that listed the alert. Another run may have
    forgotten it, and a source that never listed it may not be the one that sent it.
    """
    if listed:
        return "firing"
    return "gone" if listed_in == run else "unknown"
