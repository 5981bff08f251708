"""What an edit of the timeline comes to. Every preview and every confirmation is made from this."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

from agent.canonical import digest
from agent.events import Amendment, ModeChange
from agent.modes.recurring import Recurring, recurring
from agent.modes.series import Series
from agent.modes.timeline import FOREVER, Span, Timeline, TimelineEvent
from agent.plain import IfAny, shown_as
from agent.scopes import covering

Remark = tuple[str | datetime, ...]
"""A sentence in parts, so that each reader can show its times in their own zone."""

# An edit for "now" is a moment old by the time it arrives, which is not worth a remark.
_JUST_NOW = timedelta(minutes=1)
_DEEPER_NAMED = 5
_PAST = 200  # How many past occurrences are searched for one that an edit has changed.


class Period(NamedTuple):
    mode: str
    start: datetime
    end: datetime | None


class Outlook(NamedTuple):
    """A scope's modes from now on, and whatever about them the edit's author may not expect."""

    scope: str
    modes: list[Period]
    remarks: list[Remark]
    goes_on: IfAny[bool] = False
    """Whether `modes` stops short, because a window recurs."""
    recurs: IfAny[Recurring | None] = None
    only_some: IfAny[bool] = False
    """Whether `modes` are those of the kinds that the change names, and not the whole scope's."""

    @shown_as("remarks")
    def remarks_in_parts(self) -> list[list[str | dict[Literal["time"], datetime]]]:
        return [[p if isinstance(p, str) else {"time": p} for p in one] for one in self.remarks]


def outlook(before: Timeline, after: Timeline, event: TimelineEvent, now: datetime) -> Outlook:
    """Describe what `event` did, which turned `before` into `after`. Its change must be known."""
    change = change_of(after, event)
    assert change is not None
    remarks = [] if after is before else list(_remarks(before, after, event, change, now))
    horizon = after.horizon(change.scope, now, _kind(change))
    modes = periods(after, change.scope, now, horizon, _kind(change))
    recurs = recurring(after, change.id, now)
    return Outlook(change.scope, modes, remarks, horizon != FOREVER, recurs, bool(change.kinds))


def change_of(timeline: Timeline, event: TimelineEvent) -> ModeChange | None:
    return event if isinstance(event, ModeChange) else timeline.change(str(event.change))


def periods(
    timeline: Timeline,
    scope: str,
    since: datetime,
    until: datetime = FOREVER,
    kind: str | None = None,
) -> list[Period]:
    """With no `until`, the periods stop at the timeline's horizon."""
    until = timeline.horizon(scope, since, kind) if until == FOREVER else until
    edges = sorted({since, until, *timeline.edges(scope, since, until, kind)})
    found = []
    for mode, run in groupby(pairwise(edges), lambda pair: timeline.mode(scope, pair[0], kind)):
        pairs = list(run)
        found.append(Period(mode, pairs[0][0], None if pairs[-1][1] == FOREVER else pairs[-1][1]))
    return found


def scope_state(timeline: Timeline, scope: str, now: datetime) -> str:
    """Return a hash that changes when a change covering the scope is edited, starts or ends."""
    states = [(timeline.events_at(own), timeline.next_edge(own, now)) for own in covering(scope)]
    return digest(states)[:20]


def what_changed(timeline: Timeline, event: TimelineEvent, now: datetime) -> str:
    """Tell the author of a refused edit how things stand."""
    if (change := change_of(timeline, event)) is None:
        return "there is no such mode change"
    edits = timeline.edits(change.id)
    by = f" by {edits[-1].by}" if edits and edits[-1].by else ""
    if not isinstance(event, ModeChange):
        if (span := timeline.span(change.id)) is None:
            return f"{_about(change)} has been cancelled{by}"
        if span.state(now) == "ended":
            return f"{_about(change)} has already ended" + (by and f"; it was last amended{by}")
    last = by and f", and this change was last amended{by}"
    mode = timeline.mode(change.scope, now, _kind(change))
    return f"the modes of {_name(change.scope)} have changed; it is now in {mode}{last}"


def deeper_remark(timeline: Timeline, span: Span) -> str | None:
    """Name the deeper scopes that are in another mode for some of the span."""
    own = (change for change, _ in timeline.deeper(span) if change.mode != span.change.mode)
    if not (named := list(dict.fromkeys(f"{change.scope} ({change.mode})" for change in own))):
        return None
    more = f" and {len(named) - _DEEPER_NAMED} more" if len(named) > _DEEPER_NAMED else ""
    return f"Deeper scopes keep their own mode: {', '.join(named[:_DEEPER_NAMED])}{more}."


def _remarks(
    before: Timeline, after: Timeline, event: TimelineEvent, change: ModeChange, now: datetime
) -> Iterator[Remark]:
    old, new, kind = before.span(change.id), after.span(change.id), _kind(change)
    if new is None:
        if old is None:
            yield (f"{_about(change)} was cancelled earlier, so this has no effect.",)
            return
        time = max(now, change.time)
        modes = {timeline.mode(change.scope, time, kind) for timeline in (before, after)}
        if old.end > time or len(modes) > 1:
            yield from _what_follows(after, change, time)
    elif change.every and (series := after.series(change.id)):
        if old is None:
            yield from _on_recurring(before, after, series)
        elif isinstance(event, Amendment):
            yield from _on_amending(old, new, after.amendment(change.id) == event, now)
        new = next(iter(after.coming(series, now, 1)), None)
        if new and old is None:
            yield from _what_follows(after, change, new.end)
    else:
        if isinstance(event, Amendment) and old:
            yield from _on_amending(old, new, after.amendment(change.id) == event, now)
        elif old is None:
            yield from _on_setting(before, after, change)
        asked = event.until if isinstance(event, Amendment) else change.until
        yield from _takeover(after, change, max(now, change.time), asked or FOREVER)
        if new.until and new.until > now - _JUST_NOW:
            yield from _what_follows(after, change, new.until)
    yield from _on_the_past(before, after, change, now)
    if deeper := deeper_remark(after, new if new and new.end > now else _now(after, change, now)):
        yield (deeper,)


def _on_setting(before: Timeline, after: Timeline, change: ModeChange) -> Iterator[Remark]:
    standing = before.in_force(change.scope, change.time, _kind(change))
    if standing and standing.change.mode == change.mode:
        yield (f"{_about(standing.change)} is already in force", *_until(standing), ".")
    for old in before.spans_within(change.scope, change.time, change.time):
        if (new := after.span(old.change.id)) and new.end < old.end:
            what = "the hold in " if _is_hold(before, old.change) else ""
            yield (f"This ends {what}{_about(old.change)} for good: it will not resume.",)
    if _is_hold(after, change):
        yield (
            f"This is a hold: {change.scope} will stay in {change.mode} through any later mode "
            "of the scopes above it, until the hold is ended.",
        )


def _on_recurring(before: Timeline, after: Timeline, series: Series) -> Iterator[Remark]:
    """Only a change that was recorded under the first rules is ended by an occurrence."""
    for old in before.spans_within(series.change.scope, series.change.time, FOREVER, most=0):
        if (new := after.span(old.change.id)) and new.end < old.end:
            what = f"An occurrence ends {_about(old.change)} for good at "
            yield (what, new.end, ", since that has no end of its own.")


def _on_amending(old: Span, new: Span, stands: bool, now: datetime) -> Iterator[Remark]:
    if not stands:
        yield ("An amendment with a later time sets its end, so this has no effect.",)
    elif old.end <= now and new.end > old.end:
        yield ("It ended at ", old.end, ". This puts it back in force from then.")


def _takeover(
    timeline: Timeline, change: ModeChange, since: datetime, until: datetime
) -> Iterator[Remark]:
    """Name the first later change at the same scope that displaces this one before `until`."""
    upto = min(until, timeline.horizon(change.scope, since, kind := _kind(change)))
    for time in (since, *timeline.edges(change.scope, since, upto, kind)):
        span = timeline.in_force(change.scope, time, kind)
        if time >= until or span is None or (other := span.change).id == change.id:
            continue
        if other.scope == change.scope and (other.time, other.id) > (change.time, change.id):
            yield (f"{_about(other)} takes over at ", other.time, *_until(span), ".")
            return


def _what_follows(timeline: Timeline, change: ModeChange, time: datetime) -> Iterator[Remark]:
    """Warn if an earlier change keeps the scope out of the default mode once this one is over."""
    span = timeline.in_force(change.scope, time, _kind(change))
    if span is None or span.change.mode == timeline.default_mode or span.change.time == time:
        return
    if span.change.mode == change.mode:
        yield (f"Another change, {_about(span.change)}, still covers it", *_until(span), ".")
    else:
        yield (f"{_about(span.change)} resumes at ", time, *_until(span), ".")


def _on_the_past(
    before: Timeline, after: Timeline, change: ModeChange, now: datetime
) -> Iterator[Remark]:
    scope, kind = change.scope, _kind(change)
    for _, start, end in after.differences(before):
        upto = min(end, now, *(one.horizon(scope, start, kind, _PAST) for one in (before, after)))
        edges = (edge for one in (before, after) for edge in one.edges(scope, start, upto, kind))
        for time in sorted({start, *edges}):
            if before.mode(scope, time, kind) != after.mode(scope, time, kind):
                if time < now - _JUST_NOW:
                    yield ("This changes the past from ", time, ", so its decisions are revised.")
                return


def _kind(change: ModeChange) -> str | None:
    """A window for some kinds is described as the first of them sees it."""
    return change.kinds[0] if change.kinds else None


def _now(timeline: Timeline, change: ModeChange, now: datetime) -> Span:
    """Return the scope's present mode as if it were a change, to compare deeper scopes with."""
    mode = timeline.mode(change.scope, now)
    return Span(change.model_copy(update={"mode": mode, "time": now}), now + _JUST_NOW)


def _is_hold(timeline: Timeline, change: ModeChange) -> bool:
    return bool(change.scope) and change.mode == timeline.default_mode and change.until is None


def _until(span: Span) -> Remark:
    return (", until ", span.until) if span.until else (", with no end",)


def _about(change: ModeChange) -> str:
    only = "some alarms of " if change.kinds else ""
    return f"“{change.mode}” on {only}{_name(change.scope)}"


def _name(scope: str) -> str:
    return scope or "all assets"
