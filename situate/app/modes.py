"""Mode changes as they are listed, and each scope's modes over a stretch of time."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cache
from typing import NamedTuple

from agent.errors import SituateError
from agent.modes.history import Change, Edit, Standing, as_of, edits_of
from agent.modes.outlook import Period, periods, scope_state
from agent.modes.recurring import Recurring, recurring
from agent.modes.series import series_id
from agent.modes.timeline import Span, Timeline
from agent.plain import Flat
from situate.app.asset_tree import AssetTree
from situate.app.lists import Page, paged
from situate.app.window_kinds import NamedKind, named_kinds
from streams.processing.processor import Processor

_AROUND = timedelta(days=3)
_YEAR = timedelta(days=366)
_MOST_OCCURRENCES = 10_000
_LISTED_OCCURRENCES = 12


class ListedChange(NamedTuple):
    """A recurring window is listed as its present or next occurrence."""

    span: Flat[Span]
    state: Standing
    instead: str | None
    """The mode that decides there now, if it is in force but another change outranks it."""
    only: list[NamedKind]
    edits: list[Edit]
    recurs: Recurring | None
    seen: str
    """For an event that amends or withdraws it."""


class Node(NamedTuple):
    path: str
    has_children: bool
    mode: str
    change: Change | None
    spans: list[Period]


class Branch(NamedTuple):
    scope: Node
    children: Flat[Page[Node]]


def list_changes(
    processor: Processor, id: str | None, state: Standing | None, cursor: int | None, limit: int
) -> Page[ListedChange]:
    """The latest come first, or of planned ones the soonest. Withdrawn ones only on request."""
    timeline, now = processor.timeline(), processor.now()
    if state == "withdrawn":
        spans = timeline.withdrawn()
    else:
        spans = [span for scope in timeline.scopes() for span in timeline.listed(scope, now)]
        spans = [span for span in spans if state in (None, span.state(now))]
    spans = [span for span in spans if id in (None, span.change.id, series_id(span.change.id))]
    spans.sort(
        key=lambda span: span.end if state == "ended" else span.change.time,
        reverse=state != "planned",
    )
    page = paged(spans, cursor, limit)
    return Page(described(processor, timeline, page.items, now), page.next)


def described(
    processor: Processor, timeline: Timeline, spans: Sequence[Span], now: datetime
) -> list[ListedChange]:
    seen = {scope: scope_state(timeline, scope, now) for scope in {s.change.scope for s in spans}}
    listed = []
    with processor.store.read() as connection:
        for span in spans:
            change = span.change
            state: Standing = span.state(now) if timeline.span(change.id) else "withdrawn"
            instead = _instead(timeline, span, now) if state == "in_force" else None
            recurs = recurring(timeline, change.id, now, _LISTED_OCCURRENCES)
            edits = edits_of(timeline, recurs.window.id if recurs else change.id)
            only = named_kinds(connection, change)
            listed.append(
                ListedChange(span, state, instead, only, edits, recurs, seen[change.scope])
            )
    return listed


def _instead(timeline: Timeline, span: Span, now: datetime) -> str | None:
    winner = timeline.in_force(span.change.scope, now, next(iter(span.change.kinds or ()), None))
    return winner.change.mode if winner and winner.change.id != span.change.id else None


def branch(
    processor: Processor,
    assets: AssetTree,
    scope: str,
    period: tuple[datetime | None, datetime | None],
    cursor: int | None,
    limit: int,
) -> Branch:
    timeline, now = processor.timeline(), processor.now()
    start, end = period[0] or now - _AROUND, period[1] or now + _AROUND
    if end <= start:
        raise SituateError("until must be later than since")
    children = assets.children(timeline.scopes())

    @cache
    def spans(path: str) -> list[Period]:
        if end - start > _YEAR and timeline.horizon(path, start, None, _MOST_OCCURRENCES) < end:
            most = f"the limit of {_MOST_OCCURRENCES:,} occurrences of a recurring window"
            raise SituateError(f"since and until are too far apart for {most}")
        return list(periods(timeline, path, start, end))

    def node(path: str) -> Node:
        change = as_of(timeline.in_force(path, now), now)
        own = spans(path if timeline.events_at(path) else scope)
        return Node(path, path in children, timeline.mode(path, now), change, own)

    return Branch(node(scope), paged(children.get(scope, ()), cursor, limit).map(node))
