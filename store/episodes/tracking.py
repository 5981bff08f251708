"""Keep episodes, their open incidents and their news. Only the processor writes them."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, bindparam, delete, select, true

from agent.episodes.episode import Episode, News, Rank, due_at
from agent.episodes.tracking import Member, Tracker
from agent.messages.pages import IncidentState
from store.db.head import Head
from store.db.schema import (
    decisions,
    episode_members,
    episodes,
    incidents,
    news,
    ongoing,
    seals,
    stamp,
)
from store.db.sql import AnyRow, among, insert_rows, put_rows, update_rows

_e, _m, _i, _d = episodes.c, episode_members.c, incidents.c, decisions.c
_PAGE = 2000
_RANKS = list(Rank)

EPISODES = select(*(_e[name] for name in Episode._fields), _e.latest)
"""The base query for episodes. Add conditions, and give each row to `read_episode`."""

_LATEST = EPISODES.where(among(_e.kind, "kinds"), _e.latest == true())
_NUMBERED = EPISODES.where(among(_e.number, "numbers"))
_DUE = EPISODES.where(_e.due <= bindparam("clock")).order_by(_e.due).limit(_PAGE)
_MEMBERS = select(episode_members).where(among(_m.incident, "ids"))
_CLEARS = (
    select(_i.id, ongoing.c.cleared_at)
    .join_from(incidents, ongoing, ongoing.c.incident == _i.number)
    .where(among(_i.id, "ids"), ongoing.c.cleared_at.is_not(None))
)
_STATES = (
    select(_i.id, seals.c.live, seals.c.sealed_at, _d.action)
    .outerjoin_from(incidents, seals, seals.c.number == _i.seal)
    .join(decisions, _d.incident == _i.number)
    .where(among(_i.id, "ids"))
    .order_by(_d.incident, _d.revision)
)
_DROP_MEMBERS = delete(episode_members).where(among(_m.incident, "ids"))


def read_episode(row: AnyRow) -> Episode:
    values: list[Any] = list(row[: len(Episode._fields)])
    values[9:11] = _RANKS[values[9]], _RANKS[values[10]]
    return Episode._make(values)


class Loaded:
    """A tracker that holds part of the store, and writes back what has changed."""

    def __init__(self, connection: Connection, window: timedelta) -> None:
        self._connection, self.tracker = connection, Tracker(window)
        self._episodes: dict[int, tuple[Episode, bool]] = {}
        self._members: dict[str, Member] = {}

    def load(self, kinds: Collection[str], ids: Collection[str]) -> None:
        """Read these kinds' latest episodes, and the episodes of these open incidents."""
        if ids:
            rows = self._connection.execute(_MEMBERS, {"ids": ids})
            self._members = {id: Member(*rest) for id, *rest in rows}
            self.tracker.members |= self._members
        if kinds:
            self._take(self._connection.execute(_LATEST, {"kinds": kinds}))
        self.load_numbered({member.episode for member in self._members.values()})

    def load_numbered(self, numbers: set[int]) -> None:
        if wanted := numbers - self._episodes.keys():
            self._take(self._connection.execute(_NUMBERED, {"numbers": wanted}))

    def load_due(self, clock: datetime) -> bool:
        """Read a page of the episodes that time has changed, and return whether there were any."""
        self._take(self._connection.execute(_DUE, {"clock": clock}))
        return bool(self._episodes)

    def save(self, *, all_changed: bool = False) -> list[News]:
        """Write the changes, and return their news for `add_news`."""
        connection, tracker = self._connection, self.tracker
        latest = set(tracker.latest.values())
        changed, superseded = [], []
        for number, one in tracker.episodes.items():
            was, was_latest = self._episodes.get(number, (None, False))
            if all_changed or one != was or (number in latest and not was_latest):
                changed.append(_row(one, number in latest, tracker.window))
            elif was_latest and number not in latest:
                superseded.append((False, number))  # Putting it whole would rewrite six indexes.
        update_rows(connection, episodes, ["latest"], superseded)
        put_rows(connection, episodes, changed)
        if gone := [id for id, was in self._members.items() if tracker.members.get(id) != was]:
            connection.execute(_DROP_MEMBERS, {"ids": gone})
        members = [
            (id, *one) for id, one in tracker.members.items() if self._members.get(id) != one
        ]
        insert_rows(connection, episode_members, members)
        return sorted(tracker.news)

    def _take(self, rows: Iterable[AnyRow]) -> None:
        for row in rows:
            episode = read_episode(row)
            self._episodes[episode.number] = episode, row[-1]
            self.tracker.episodes[episode.number] = episode
            if row[-1]:
                self.tracker.latest[episode.kind] = episode.number


def _row(one: Episode, latest: bool, window: timedelta) -> tuple[Any, ...]:
    times = (*one[15:20], due_at(one, window))
    *marks, due = [time and stamp(time) for time in times]
    return (
        *(*one[:6], stamp(one.since), stamp(one.last_raised), stamp(one.last_loud)),
        *(int(one.rank), int(one.told), *one[11:15], *marks, one.acknowledged_by, due, latest),
        *one[21:],
    )


def add_news(connection: Connection, head: Head, new: Sequence[News], now: datetime) -> None:
    """News is dated `now`, so its times rise with its numbers."""
    time = stamp(now)
    rows = [
        (number, time, one.sort, one.episode, one.kind, one.incident, int(one.rank))
        for number, one in enumerate(new, head.news + 1)
    ]
    head.news += len(rows)
    insert_rows(connection, news, rows)


def last_news(connection: Connection) -> int:
    """Return the number of the latest news, which is where a new destination starts."""
    return Head.load(connection).news


def clear_times(connection: Connection, ids: Collection[str]) -> dict[str, datetime]:
    return dict(connection.execute(_CLEARS, {"ids": ids}).all()) if ids else {}


def incident_states(
    connection: Connection, ids: Collection[str], batch_is_live: bool, now: datetime
) -> dict[str, IncidentState]:
    """Return how each incident arrived and its actions so far. The caller sets `open`.

    An incident whose seal is still to be written has arrived in this very batch.
    """
    found: dict[str, IncidentState] = {}
    for id, live, stored_at, action in connection.execute(_STATES, {"ids": ids}) if ids else ():
        earlier = found[id].actions if id in found else ()
        was_live = live if stored_at else batch_is_live
        found[id] = IncidentState(was_live, stored_at or now, False, (*earlier, action))
    return found


def raised_under(
    connection: Connection, key: str, asset: str | None, before: datetime
) -> str | None:
    """Return the id of the latest incident that a clear with this key could end."""
    query = select(_i.id).join_from(ongoing, incidents, ongoing.c.incident == _i.number)
    query = query.where(ongoing.c.key == key, _i.time < before)
    if asset is not None:
        query = query.where(_i.asset == asset)
    id: str | None = connection.scalar(query.order_by(_i.time.desc()).limit(1))
    return id
