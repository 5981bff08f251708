"""Bring the stored upsets up to date with the decisions and clears that have come since."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, Text, delete, func, literal_column, select, type_coerce, union

from agent.modes.timeline import Timeline
from agent.upsets.facts import STANDS_FROM, Raise, traces_of
from agent.upsets.finding import LONGEST, WEEK, Finder, Group, Start, unit_of
from store.db.head import Head
from store.db.schema import (
    clears,
    decisions,
    episodes,
    incidents,
    ongoing,
    upset_alarms,
    upset_progress,
    upsets,
)
from store.db.sql import among, put_rows
from store.episodes.upsets import StoredUpset, replace_upsets, upsets_between
from store.journal.withdrawn import COUNTS
from store.ledger.erasures import latest_erasure

_e, _i, _o = episodes.c, incidents.c, ongoing.c
_RUN_UP = timedelta(hours=6)  # The rule falls into step at a unit's first quiet half hour.
_BATCH = timedelta(days=31)
_EARLIEST, _LATEST = (datetime(year, 1, 1, tzinfo=UTC) for year in (2, 9998))
_PROGRESS = select(upset_progress.c.unit_depth, upset_progress.c.decisions, upset_progress.c.clears)
_RAISES = (
    select(_i.time, _i.asset, _i.key, _i.text, _i.ongoing, _o.cleared_at)
    .outerjoin_from(incidents, ongoing, _o.incident == _i.number)
    .where(COUNTS)
    .order_by(_i.time, _i.number)
)


def are_current(connection: Connection, head: Head, depth: int | None) -> bool:
    return (connection.execute(_PROGRESS).first() or (depth, 0, 0)) == (
        depth,
        head.decisions,
        head.clears,
    )


def forget_progress(connection: Connection) -> None:
    """Say that past episodes have changed, so that all upsets are found again."""
    connection.execute(delete(upset_progress))


def find_upsets(connection: Connection, head: Head, timeline: Timeline, depth: int | None) -> None:
    """The caller holds the store's lock."""
    progress = connection.execute(_PROGRESS).first()
    if progress is None or progress[0] != depth:
        for table in (upsets, upset_alarms):
            connection.execute(delete(table))
    done = progress[1:] if progress and progress[0] == depth else (0, 0)
    for start, end in _changed_periods(connection, *done):
        _replace(connection, timeline, start, end, _find_between(connection, depth, start, end))
    put_rows(connection, upset_progress, [(1, depth, head.decisions, head.clears)])


class Draft(NamedTuple):
    """The upsets of one period, found without the store's lock, so that no alarm waits for them."""

    basis: object
    progress: tuple[int, int | None, int, int]
    period: tuple[datetime, datetime]
    found: list[StoredUpset]


def draft_upsets(connection: Connection, head: Head, depth: int | None) -> Draft | None:
    """Return None if several periods have changed, since each builds on what the last stored."""
    progress = connection.execute(_PROGRESS).first()
    if progress is None or progress[0] != depth:
        return None
    if len(periods := list(_changed_periods(connection, *progress[1:]))) != 1:
        return None
    found = _find_between(connection, depth, *periods[0])
    reached = 1, depth, head.decisions, head.clears
    return Draft(_basis(connection, head), reached, periods[0], found)


def keep_draft(connection: Connection, head: Head, timeline: Timeline, draft: Draft) -> bool:
    """Store it, unless its past has changed since. What has only been added is found next time."""
    if holds := draft.basis == _basis(connection, head):
        _replace(connection, timeline, *draft.period, draft.found)
        put_rows(connection, upset_progress, [draft.progress])
    return holds


def _basis(connection: Connection, head: Head) -> object:
    return connection.execute(_PROGRESS).first(), head.recounts, latest_erasure(connection)


def _changed_periods(
    connection: Connection, decided: int, cleared: int
) -> Iterator[tuple[datetime, datetime]]:
    """An episode bears on the week after it, in which it may put its kind in the background."""
    hours = (
        select(
            func.substr(type_coerce(table.c.time, Text), literal_column("1"), literal_column("13"))
        ).where(table.c.number > done)
        for table, done in ((decisions, decided), (clears, cleared))
    )
    found = (datetime.fromisoformat(f"{hour}:00Z") for hour in connection.scalars(union(*hours)))
    periods: list[list[datetime]] = []
    for time in sorted(time for time in found if _EARLIEST < time < _LATEST):
        if not periods or time > periods[-1][1]:
            periods.append([time, time])
        periods[-1][1] = time + WEEK + LONGEST
    for start, end in periods:
        while start < end:
            yield start, (start := min(start + _BATCH, end))


def _find_between(
    connection: Connection, depth: int | None, start: datetime, end: datetime
) -> list[StoredUpset]:
    """Their modes, and whether they have been told, are left to `_replace`."""
    stored = upsets_between(connection, start - _RUN_UP, end)
    # A unit's state is known just after an upset that is over, and just before one that is not.
    resumes: dict[str, datetime] = {}
    for one in reversed(stored):
        if one.closes < start:
            resumes[one.unit] = one.closes + timedelta.resolution
        elif one.since < start and (one.unit not in resumes or resumes[one.unit] <= one.since):
            resumes[one.unit] = one.since
    groups = [
        group
        for group in _groups(connection, depth, resumes, start - _RUN_UP, end + LONGEST)
        if group.counts and group.closes >= start and group.since < end
    ]
    raises = _Raises(connection, depth, groups)
    new = []
    for group in groups:
        unit, since, closes = group.unit, group.since, group.closes
        traces = traces_of(raises.near(group), unit, since, closes)
        counts = len(group.kinds), sum(one.raises for one in traces)
        edges = since, unit, group.starts[-1].time, closes
        numbers = sorted(one.episode for one in group.starts)
        new.append(StoredUpset(*edges, "", *counts, False, group.first, numbers, traces))
    return new


def _replace(
    connection: Connection,
    timeline: Timeline,
    start: datetime,
    end: datetime,
    found: Sequence[StoredUpset],
) -> None:
    old = [one for one in upsets_between(connection, start - _RUN_UP, end) if one.closes >= start]
    told, new = [one for one in old if one.told], []
    for one in found:
        was_told = any(
            was.unit == one.unit and was.since <= one.closes and one.since <= was.closes
            for was in told
        )
        before = one.since - timedelta.resolution  # A trip may set a mode itself.
        new.append(one._replace(mode=timeline.mode(one.unit, before), told=was_told))
    replace_upsets(connection, old, new)


def _groups(
    connection: Connection,
    depth: int | None,
    resumes: dict[str, datetime],
    start: datetime,
    end: datetime,
) -> list[Group]:
    query = select(_e.since, _e.kind, _e.number, _e.asset).order_by(_e.since, _e.kind)
    rows = connection.execute(query.where(_e.since >= start, _e.since <= end)).all()
    if not rows:
        return []
    finder, found = Finder(), {}
    week = among(_e.kind, {row[1] for row in rows}), _e.since >= start - WEEK, _e.since < start
    for time, kind in connection.execute(select(_e.since, _e.kind).where(*week).order_by(_e.since)):
        finder.count(time, kind)
    for time, kind, number, asset in rows:
        if time < resumes.get(unit := unit_of(asset, depth), start):
            finder.count(time, kind)
        elif group := finder.add(unit, Start(time, kind, number)):
            found[unit, group.since] = group
    return list(found.values())


class _Raises:
    """The alarms that some groups' traces need, by unit."""

    def __init__(self, connection: Connection, depth: int | None, groups: Sequence[Group]) -> None:
        self._by_unit = defaultdict[str, list[Raise]](list)
        self._lasting = defaultdict[str, list[Raise]](list)
        if not groups:
            return
        first, last = min(one.since for one in groups), max(one.closes for one in groups)
        is_wanted = (_i.time >= first) | (_i.ongoing & (func.coalesce(_o.cleared_at > first, True)))
        query = _RAISES.where(_i.time >= first - STANDS_FROM, _i.time <= last, is_wanted)
        for time, asset, key, text, lasts, cleared in connection.execute(query).all():
            one = Raise(time, asset, key, text, cleared if lasts else time)
            self._by_unit[unit := unit_of(asset, depth)].append(one)
            if one.end is None or one.end - time > LONGEST:
                self._lasting[unit].append(one)

    def near(self, group: Group) -> list[Raise]:
        def between(raises: list[Raise], start: datetime, end: datetime) -> list[Raise]:
            at = bisect_left(raises, start, key=lambda one: one.time)
            return raises[at : bisect_right(raises, end, key=lambda one: one.time)]

        lately = group.since - LONGEST
        long_before = group.since - STANDS_FROM, lately - timedelta.resolution
        earlier = between(self._lasting[group.unit], *long_before)
        return earlier + between(self._by_unit[group.unit], lately, group.closes)
