"""Which mode is in force where, and when. It depends on the set of events, not their order."""

import copy
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice, takewhile
from typing import NamedTuple

from rpds import HashTrieMap

from agent.events import Amendment, Incident, ModeChange, Retraction
from agent.modes.ordered import Ordered
from agent.modes.series import Series, series_id
from agent.modes.spans import FOREVER, INSTANT, ChangeState, Record, Span, TimelineEvent
from agent.modes.track import Track
from agent.scopes import covering

__all__ = ["FOREVER", "ChangeState", "Span", "Stretch", "Timeline", "TimelineEvent"]

AHEAD = 6
"""How many occurrences of a recurring window a look into the endless future takes in."""
_UNKNOWN = Record()
_Step = tuple[tuple[str, ...], "_Step | None"]
"""The ids that one call of `after` touched, and the step before it."""


class Stretch(NamedTuple):
    scope: str
    start: datetime
    end: datetime


class Timeline:
    """All mode changes. It is immutable, so any thread may read it; `after` gives the next one.

    The next one shares almost everything with this one, so an edit costs the same however many
    changes there are. Where a method takes a `kind`, the windows that name it count too.
    """

    def __init__(self, default_mode: str) -> None:
        self.default_mode = default_mode
        self._records: HashTrieMap[str, Record] = HashTrieMap()
        self._tracks: HashTrieMap[str, Track] = HashTrieMap()
        self._series: HashTrieMap[str, Series] = HashTrieMap()
        self._scopes: Ordered[tuple[str]] = Ordered()
        self._marks: Ordered[tuple[datetime, str]] = Ordered()  # Each start or end, and its scope.
        self._calm = (FOREVER, FOREVER)  # No occurrence starts or ends between these two.
        self._names_kinds = False
        self._last_step: _Step | None = None

    def after(self, events: Iterable[TimelineEvent]) -> "Timeline":
        """Return a timeline with these events too. An event may precede the change it names."""
        new, records = copy.copy(self), self._noting(events)
        new._records, new._last_step = self._records.update(records), ((*records,), self._last_step)
        by_scope: defaultdict[str, list[str]] = defaultdict(list)
        for id, record in records.items():
            if record.change:
                by_scope[record.change.scope].append(id)
                new._names_kinds |= bool(record.change.kinds or record.change.spares)
        empty, tracks, marks = Track(self.default_mode), {}, []
        for scope, ids in by_scope.items():
            old = [self._record(id) for id in ids]
            added = [slot for id in ids if (slot := records[id].slot())]
            removed = [slot for record in old if (slot := record.slot())]
            series = {id: new._renew_series(id) for id in ids if _recurs(records[id])}
            count = sum(records[id].events() for id in ids) - sum(map(Record.events, old))
            tracks[scope] = self._tracks.get(scope, empty).edited(added, removed, series, count)
            marks += [(time, scope) for slot in added for time in (slot.start, slot.until)]
        new._tracks = self._tracks.update(tracks)
        new._scopes = self._scopes.edited((scope,) for scope in tracks if scope not in self._tracks)
        new._marks = self._marks.edited(mark for mark in marks if mark[0] != FOREVER)
        return new

    def kind_of(self, incident: Incident) -> str | None:
        """Return the `kind` to ask with, without working it out while no window names one."""
        return incident.kind if self._names_kinds else None

    def in_force(self, asset: str, time: datetime, kind: str | None = None) -> Span | None:
        """Return the change in force for the asset. The deepest scope that has one decides."""
        for track in self._covering(asset):
            if span := track.in_force(time, kind):
                return span
        return None

    def mode(self, asset: str, time: datetime, kind: str | None = None) -> str:
        span = self.in_force(asset, time, kind)
        return span.change.mode if span else self.default_mode

    def edges(
        self, asset: str, since: datetime, upto: datetime = FOREVER, kind: str | None = None
    ) -> list[datetime]:
        """Return the times in (since, upto] at which a change covering the asset starts or ends.

        With no `upto`, they stop at the `horizon`.
        """
        if upto <= since:
            return []
        if upto == FOREVER:
            upto = self.horizon(asset, since, kind)
        edges = {
            time
            for track in self._covering(asset)
            for change, end in track.within(since, upto)
            if change.covers(kind)
            for time in (change.time, end)
        }
        return sorted(time for time in edges if since < time <= upto and time != FOREVER)

    def horizon(
        self, asset: str, since: datetime, kind: str | None = None, ahead: int = AHEAD
    ) -> datetime:
        """Return the first start, after `ahead` others, of a window that recurs over the asset."""
        return min(
            (
                slot.start
                for track in self._covering(asset)
                for series in track.series.values()
                if series.change.covers(kind)
                for slot in islice(series.starting(since), ahead, ahead + 1)
            ),
            default=FOREVER,
        )

    def next_mode(self, asset: str, time: datetime) -> tuple[datetime, str] | None:
        """Return when the asset's mode next changes after `time`, and the mode it changes to."""
        now = self.mode(asset, time)
        later = ((edge, self.mode(asset, edge)) for edge in self.edges(asset, time))
        return next(((edge, mode) for edge, mode in later if mode != now), None)

    def named_kinds(self, scope: str, since: datetime, upto: datetime) -> set[str]:
        """Return the kinds that have a window of their own over the scope, in that time."""
        spans = (span for track in self._covering(scope) for span in track.within(since, upto, 1))
        return {kind for span in spans for kind in span.change.kinds or ()}

    def scopes(self) -> list[str]:
        return [scope for (scope,) in self._scopes.onward() if self._tracks[scope]]

    def scopes_changing(self, since: datetime, upto: datetime) -> list[str]:
        """Return the scopes where a change may start or end in (since, upto]. Each batch asks."""
        marks = takewhile(lambda mark: mark[0] <= upto, self._marks.onward((since + INSTANT,)))
        scopes = {scope for _, scope in marks}
        calm_from, calm_until = self._calm
        if self._series and not (calm_from <= since and upto < calm_until):
            for series in self._series.values():
                if series.next_edge(since) <= upto:
                    scopes.add(series.change.scope)
            self._calm = (upto, min(series.next_edge(upto) for series in self._series.values()))
        return sorted(scopes)

    def spans(self, scope: str) -> list[Span]:
        """Return the standing changes at exactly this scope that do not recur, earliest first."""
        return list(self._tracks[scope].spans) if scope in self._tracks else []

    def started(self, scope: str, since: datetime, upto: datetime) -> list[Span]:
        """Return those of `spans` that start in (since, upto], without going through the rest."""
        return self._tracks[scope].started(since, upto) if scope in self._tracks else []

    def spans_within(
        self, scope: str, since: datetime, upto: datetime, most: int | None = AHEAD
    ) -> list[Span]:
        """Return the scope's changes that end after `since` and start by `upto`, earliest first.

        They include the first `most` occurrences of each recurring window.
        """
        spans = self._tracks[scope].within(since, upto, most) if scope in self._tracks else ()
        return sorted(spans, key=lambda span: (span.change.time, span.change.id))

    def listed(self, scope: str, now: datetime) -> list[Span]:
        """Return `spans`, with each recurring window as its present or next occurrence.

        One that will not occur again is listed as a whole.
        """
        spans = self.spans(scope)
        for series in self.recurring(scope):
            spans += self.coming(series, now, 1) or [Span(series.change, min(series.end, now))]
        return sorted(spans, key=lambda span: (span.change.time, span.change.id))

    def recurring(self, scope: str) -> list[Series]:
        return list(self._tracks[scope].series.values()) if scope in self._tracks else []

    def series(self, id: str) -> Series | None:
        """Return the standing recurring window that has this id, or an occurrence with it."""
        return self._series.get(id if self._record(id).change else series_id(id))

    def coming(self, series: Series, now: datetime, most: int = AHEAD) -> list[Span]:
        """Return the occurrences that are running or still to come."""
        spans = map(self._tracks[series.change.scope].span, series.slots(now, FOREVER))
        return list(islice((span for span in spans if span.state(now) != "ended"), most))

    def deeper(self, span: Span) -> list[Span]:
        """Return the changes at deeper scopes that override this one for some of its time."""
        prefix = span.change.scope and f"{span.change.scope}/"
        below = takewhile(lambda one: one[0].startswith(prefix), self._scopes.onward((prefix,)))
        return [
            own
            for (other,) in (below if span.end > span.change.time else ())
            if other
            for own in self.spans_within(other, span.change.time, span.end - INSTANT, 1)
        ]

    def span(self, change: str) -> Span | None:
        """Return a standing change or occurrence. A recurring window spans all its occurrences."""
        if series := self.series(change):
            if series.change.id == change:
                return Span(series.change, series.end)
            slot = series.slot(change)
        else:
            slot = self._record(change).slot()
        return self._tracks[slot.change.scope].span(slot) if slot else None

    def knows(self, change: str) -> bool:
        return self.change(change) is not None

    def change(self, id: str) -> ModeChange | None:
        """Return a change or an occurrence as it was made, even if it is withdrawn."""
        if change := self._record(id).change:
            return change
        window = self._record(series_id(id))
        return Series(window, {}).occurrence(id) if _recurs(window) else None

    def withdrawn(self) -> list[Span]:
        """Return the withdrawn changes, each with the end that it was first given."""
        changes = [one.change for one in self._records.values() if one.withdrawn and one.change]
        changes.sort(key=lambda change: change.id)
        return [Span(change, change.until or FOREVER) for change in changes]

    def amendment(self, change: str) -> Amendment | None:
        """Return the amendment that sets the change's end."""
        return self._record(change).amendment

    def edits(self, change: str) -> list[Amendment | Retraction]:
        """Return a change's amendments, oldest first, and then its withdrawals.

        A recurring window's include those of its occurrences.
        """
        own = self._record(change)
        ids = {change, *own.occurrences} if _recurs(own) else {change}
        return sorted(
            (edit for id in sorted(ids) for edit in self._record(id).edits),
            key=lambda edit: (isinstance(edit, Retraction), edit.time or FOREVER, edit.by or ""),
        )

    def next_edge(self, scope: str, time: datetime) -> datetime:
        """Return when a change at exactly this scope next starts or ends, or `FOREVER`."""
        return self._tracks[scope].next_edge(time) if scope in self._tracks else FOREVER

    def events_at(self, scope: str) -> int:
        """Count the changes at exactly this scope, and their edits."""
        return self._tracks[scope].events if scope in self._tracks else 0

    def differences(self, before: "Timeline") -> list[Stretch]:
        """Return, for each changed scope, a stretch outside which the two timelines agree.

        This one must have come from `before`.
        """
        times: defaultdict[str, list[datetime]] = defaultdict(list)
        step = self._last_step
        while step and step is not before._last_step:
            ids, step = step
            for change in filter(None, map(self.change, ids)):
                times[change.scope] += self._moved_by(change, before)
        return [Stretch(scope, min(own), max(own)) for scope, own in times.items() if own]

    def _moved_by(self, change: ModeChange, before: "Timeline") -> Iterator[datetime]:
        """Yield the bounds of what an edit of this change has moved."""
        old, new = before.span(change.id), self.span(change.id)
        if old and new and old.change == new.change:
            if old.end != new.end:  # A recurring window's new stop may end an open change too.
                yield from (old.end, new.end, FOREVER) if change.every else (old.end, new.end)
        elif old or new:
            for span in filter(None, (old, new)):
                yield from (span.change.time, span.end)
            yield from self._cut_or_freed(change, before)

    def _cut_or_freed(self, change: ModeChange, before: "Timeline") -> Iterator[datetime]:
        """Yield the old and new ends of the changes that one which has come or gone can end."""
        if change.every or series_id(change.id) != change.id:
            yield FOREVER
            return
        for one, other in ((before, self), (self, before)):
            if track := one._tracks.get(change.scope):
                for span in track.within(change.time, change.time):
                    twin = span.change is not change and other.span(span.change.id)
                    if twin and twin.end != span.end:
                        yield from (twin.end, span.end)

    def _covering(self, asset: str) -> list[Track]:
        tracks = self._tracks
        return [tracks[scope] for scope in covering(asset) if scope in tracks] if tracks else []

    def _record(self, id: str) -> Record:
        return self._records.get(id, _UNKNOWN)

    def _noting(self, events: Iterable[TimelineEvent]) -> dict[str, Record]:
        """Return the records that these events change."""
        records: dict[str, Record] = {}
        for event in events:
            id = event.id if isinstance(event, ModeChange) else str(event.change)
            records[id] = (records.get(id) or self._record(id)).noting(event)
            if (window := series_id(id)) != id:
                own = records.get(window) or self._record(window)
                records[window] = own._replace(occurrences=(*own.occurrences, id))
        return records

    def _renew_series(self, id: str) -> Series | None:
        """Build a recurring window from its records, while this timeline is being made."""
        record, self._calm = self._record(id), (FOREVER, FOREVER)
        if record.withdrawn:
            self._series = self._series.discard(id)
            return None
        series = Series(record, {own: self._record(own) for own in record.occurrences})
        self._series = self._series.insert(id, series)
        return series


def _recurs(record: Record) -> bool:
    return bool(record.change and record.change.every)
