"""Read episodes, their news and their notes. None of this needs a running service."""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, exists, func, select

from agent.episodes.episode import DAY, Episode, News, Rank, Taken, acknowledgement
from agent.messages.message import Item
from agent.plain import Spread, shown_as
from agent.priority_choice import ANY_PRIORITY, PriorityChoice
from store.db.priorities import at_levels, chosen_order, urgency_of
from store.db.schema import episodes, kinds, ledger, news, notes
from store.db.sql import among, within
from store.episodes.tracking import EPISODES, read_episode
from store.ledger.notes import IS_GUIDANCE, IS_TELLING, NOTES, StoredNote, read_note

_e, _n = episodes.c, notes.c
_NEWEST_NOTE = (_n.time.desc(), _n.entry.desc())


EPISODE = Spread(
    *("kind", "asset", "key", "text", "priority", "action", "mode", "incident"),
    *("since", "last_raised", "ended", "expected", "worse", "never_quiet"),
    episode="number",
    count="raises",
    open="is_open",
)
"""The keys that every list of episodes has."""


class LastNote(NamedTuple):
    note: Annotated[StoredNote, Spread("text", "by", "time")]


class ShownEpisode(NamedTuple):
    """An episode, with who has it and its kind's last note."""

    episode: Annotated[Episode, EPISODE]
    acknowledged: Taken | None
    last_note: StoredNote | None
    guidance: str | None = None

    @shown_as("last_note")
    def note_in_short(self) -> LastNote | None:
        return LastNote(self.last_note) if self.last_note else None

    @shown_as("seen")
    def seen(self) -> str:
        """For an `ack`."""
        return self.episode.seen


class History(NamedTuple):
    episodes: list[Episode]
    notes: list[StoredNote]


def open_episodes(
    connection: Connection, now: datetime, scope: str = "", choice: PriorityChoice = ANY_PRIORITY
) -> list[ShownEpisode]:
    """Return the episodes that are going on, and one-off alerts that are still outstanding.

    They come in the order of `worst_first`. What has turned quiet is left out.
    """
    query = EPISODES.where(
        is_listed(now), within(_e.asset, scope), at_levels(_e.priority, choice.levels)
    )
    rows = connection.execute(query.order_by(*worst_first(now, choice)))
    return with_notes(connection, list(map(read_episode, rows)), now)


def is_listed(now: datetime) -> ColumnElement[bool]:
    going_on = _e.ended.is_(None) & ((_e.open > 0) | (_e.due > now))
    untaken = (_e.one_off_alert > now - DAY) & _e.acknowledged_at.is_(None)
    return _among_current(now) & (going_on | untaken) & ~_e.expected


def is_held(now: datetime) -> ColumnElement[bool]:
    return func.coalesce(_e.acknowledged_at > now - DAY, False)


def worst_first(now: datetime, choice: PriorityChoice) -> list[ColumnElement[Any]]:
    """Order by action, then what nobody has, then priority, then the newest."""
    usual = [_e.rank.desc(), is_held(now), urgency_of(_e.priority).desc(), _e.since.desc()]
    return [*chosen_order(_e.priority, choice), *usual, _e.number]


def episode(connection: Connection, number: int, now: datetime) -> ShownEpisode | None:
    row = connection.execute(EPISODES.where(_e.number == number)).first()
    return with_notes(connection, [read_episode(row)], now)[0] if row else None


def episode_of(connection: Connection, kind: str, at: datetime | None = None) -> Episode | None:
    """Return the kind's latest episode, or the last that had begun by `at`."""
    latest = connection.execute(EPISODES.where(_e.kind == kind, _e.latest)).first()
    if latest and at and latest.since > at:
        begun = EPISODES.where(_e.kind == kind, _e.since <= at).order_by(_e.since.desc())
        latest = connection.execute(begun.limit(1)).first()
    return read_episode(latest) if latest else None


def history(
    connection: Connection,
    *,
    kind: str | None = None,
    scope: str = "",
    before: datetime | None = None,
    limit: int = 100,
    not_kind: str | None = None,
    choice: PriorityChoice = ANY_PRIORITY,
) -> History:
    """Return the episodes and notes of a kind, or of an asset and all below it, newest first.

    A note has no priority, so `choice` applies only to the episodes.
    """
    query = EPISODES.where(within(_e.asset, scope), at_levels(_e.priority, choice.levels))
    if kind:
        query = query.where(_e.kind == kind)
    if not_kind:
        query = query.where(_e.kind != not_kind)
    if before:
        query = query.where(_e.since < before)
    order = (*chosen_order(_e.priority, choice), _e.since.desc(), _e.number.desc())
    rows = connection.execute(query.order_by(*order).limit(limit))
    found = list(map(read_episode, rows))
    written = find_notes(
        connection, kind=kind, scope=scope, until=before, limit=limit, not_kind=not_kind
    )
    return History(found, written)


def find_notes(
    connection: Connection,
    *,
    since: datetime | None = None,
    until: datetime | None = None,
    kind: str | None = None,
    scope: str = "",
    limit: int | None = None,
    not_kind: str | None = None,
) -> list[StoredNote]:
    """Return the notes from `since` to just before `until`, newest first."""
    query = NOTES
    if scope:  # A note that came before its kind's first incident has no asset of its own.
        below = select(kinds.c.kind).where(within(kinds.c.asset, scope))
        query = query.where(within(_n.asset, scope) | (_n.asset.is_(None) & _n.kind.in_(below)))
    if kind:
        query = query.where(_n.kind == kind)
    if not_kind:
        query = query.where(_n.kind.is_distinct_from(not_kind))
    if since:
        query = query.where(_n.time >= since)
    if until:
        query = query.where(_n.time < until)
    return list(map(read_note, connection.execute(query.order_by(*_NEWEST_NOTE).limit(limit))))


def is_known(connection: Connection, *, kind: str | None = None, scope: str = "") -> bool:
    """Return whether anything has been recorded of this kind, or else under this scope."""
    if kind:
        conditions = [table.c.kind == kind for table in (kinds, notes)]
    else:
        conditions = [within(table.c.asset, scope) for table in (kinds, ledger)]
    return any(connection.scalar(select(exists().where(one))) for one in conditions)


def numbered_episodes(connection: Connection, numbers: Iterable[int]) -> list[Episode]:
    return list(map(read_episode, connection.execute(EPISODES.where(among(_e.number, numbers)))))


def guidance_for(connection: Connection, wanted: Iterable[str]) -> dict[str, str]:
    return {kind: note.text for kind, note in last_notes(connection, wanted, IS_GUIDANCE).items()}


def last_notes(
    connection: Connection, wanted: Iterable[str], which: ColumnElement[bool] = IS_TELLING
) -> dict[str, StoredNote]:
    """Return each kind's last note that says what was done."""
    place = func.row_number().over(partition_by=_n.kind, order_by=_NEWEST_NOTE).label("place")
    ranked = (
        NOTES.with_only_columns(_n.entry, place).where(among(_n.kind, wanted), which).subquery()
    )
    query = NOTES.where(_n.entry.in_(select(ranked.c.entry).where(ranked.c.place == 1)))
    return {str(note.kind): note for note in map(read_note, connection.execute(query))}


def news_after(connection: Connection, cursor: int, limit: int | None = None) -> list[Item]:
    """Return the news numbered above `cursor`, in order, each with its episode as it now stands.

    Numbers run without gaps in commit order, so a reader that keeps its cursor misses nothing.
    """
    own = [news.c[name] for name in News._fields]
    query = EPISODES.add_columns(*own).join_from(news, episodes, _e.number == news.c.episode)
    query = query.where(news.c.number > cursor).order_by(news.c.number).limit(limit)
    items = []
    for row in connection.execute(query):
        one = News._make(row[-len(own) :])
        items.append(Item(one._replace(rank=Rank(one.rank)), read_episode(row)))
    return items


def to_remind_of(
    connection: Connection, now: datetime, cursor: int
) -> list[tuple[Episode, datetime]]:
    """Return what `reminder` chooses from, for a destination that has been sent up to `cursor`.

    Each comes with the time of its latest news. Use that of the destination's last reminder
    instead, if it is later.
    """
    own = select(func.max(news.c.time)).where(news.c.episode == _e.number, news.c.number <= cursor)
    query = EPISODES.add_columns(own.scalar_subquery()).where(_among_current(now), _e.told > 0)
    return [(read_episode(row), row[-1] or row.since) for row in connection.execute(query)]


def _among_current(now: datetime) -> ColumnElement[bool]:
    """Narrow a query by two small indexes, so that it never reads past episodes."""
    unended = select(_e.number).where(_e.ended.is_(None)).correlate(None)
    one_offs = select(_e.number).where(_e.one_off_alert > now - DAY).correlate(None)
    return _e.number.in_(unended.union_all(one_offs))


def with_notes(connection: Connection, found: list[Episode], now: datetime) -> list[ShownEpisode]:
    last = last_notes(connection, {one.kind for one in found})
    advice = guidance_for(connection, {one.kind for one in found})
    return [
        ShownEpisode(e, acknowledgement(e, now), last.get(e.kind), advice.get(e.kind))
        for e in found
    ]
