"""The open episodes, as a screen filters, counts and shows them."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select, true

from agent.episodes.episode import Episode, Rank
from agent.priority_choice import ANY_PRIORITY, PriorityChoice
from store.db.priorities import at_levels
from store.db.schema import episode_members, episodes
from store.db.sql import among, within
from store.episodes.reading import is_held, is_listed, with_notes, worst_first
from store.episodes.tracking import EPISODES, read_episode
from store.queries.browsing import ongoing_states

_e, _m = episodes.c, episode_members.c


class Wanted(NamedTuple):
    scope: str = ""
    words: str = ""
    action: str | None = None
    unacknowledged: bool = False
    choice: PriorityChoice = ANY_PRIORITY


class Tally(NamedTuple):
    """How many open episodes there are, whatever `action` and `unacknowledged` ask for."""

    all: int
    alerts: int
    reviews: int
    unacknowledged: int


def tally(connection: Connection, now: datetime, wanted: Wanted | None = None) -> Tally:
    wanted, alert = wanted or Wanted(), _e.rank >= int(Rank.ALERT)
    parts = (true(), alert, ~alert, ~is_held(now))
    counts = select(*(func.count().filter(part) for part in parts)).select_from(episodes)
    return Tally._make(connection.execute(counts.where(is_listed(now), _matching(wanted))).one())


def listed(connection: Connection, now: datetime, wanted: Wanted) -> list[Episode]:
    query = EPISODES.where(is_listed(now), _matching(wanted), _chosen(wanted, now))
    rows = connection.execute(query.order_by(*worst_first(now, wanted.choice)))
    return list(map(read_episode, rows))


def described(
    connection: Connection, found: Sequence[Episode], now: datetime
) -> list[dict[str, Any]]:
    """Return each episode with what a screen needs in order to show it and to act on it."""
    query = select(_e.number, is_listed(now), _e.latest)
    rows = connection.execute(query.where(among(_e.number, [one.number for one in found])))
    places = {number: {"listed": bool(listed), "latest": latest} for number, listed, latest in rows}
    ongoing = {state.id for state in ongoing_states(connection, [one.incident for one in found])}
    items = []
    for shown in with_notes(connection, list(found), now):
        one = shown.episode
        taken = one.acknowledged_at and {"by": one.acknowledged_by, "time": one.acknowledged_at}
        more = {"taken": taken, "ongoing": one.incident in ongoing}
        items.append(shown.to_dict() | more | places[one.number])
    return items


def open_incidents(connection: Connection, episode: int, limit: int) -> list[str]:
    """Return the incidents that keep an episode open, which a clear by hand must name."""
    query = select(_m.incident).where(_m.episode == episode, _m.loud)
    return list(connection.scalars(query.order_by(_m.incident).limit(limit)))


def latest_episodes(connection: Connection, kinds: Iterable[str]) -> dict[str, int]:
    query = select(_e.kind, _e.number).where(among(_e.kind, kinds), _e.latest)
    return dict(connection.execute(query).all())


def _matching(wanted: Wanted) -> ColumnElement[bool]:
    condition = within(_e.asset, wanted.scope) & at_levels(_e.priority, wanted.choice.levels)
    for word in wanted.words.split():
        words = _e.text + " " + _e.asset + " " + func.coalesce(_e.key, "")
        condition &= words.icontains(word, autoescape=True)
    return condition


def _chosen(wanted: Wanted, now: datetime) -> ColumnElement[bool]:
    ranks = [int(rank) for rank in Rank if wanted.action in (None, rank.action)]
    return _e.rank.in_(ranks) & (~is_held(now) if wanted.unacknowledged else true())
