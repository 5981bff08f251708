"""The open episodes, as a screen filters, counts and shows them."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select, true

from agent.episodes.episode import Episode, Rank, Taken
from agent.plain import Flat
from agent.priority_choice import ANY_PRIORITY, PriorityChoice
from store.db.priorities import at_levels
from store.db.schema import episode_members, episodes
from store.db.sql import among, within
from store.episodes.reading import ShownEpisode, is_held, is_listed, with_notes, worst_first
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


class Described(NamedTuple):
    """An episode, with what a screen needs in order to show it and to act on it."""

    shown: Flat[ShownEpisode]
    taken: Taken | None
    """The same as `acknowledged`, but kept once it has lapsed."""
    ongoing: bool
    """False for a one-off report, which no clear will follow."""
    listed: bool
    """Whether it is among the open alarms."""
    latest: bool
    """If not, an `ack` must name its `incident`, not its `kind`."""


def tally(connection: Connection, now: datetime, wanted: Wanted | None = None) -> Tally:
    wanted, alert = wanted or Wanted(), _e.rank >= int(Rank.ALERT)
    parts = (true(), alert, ~alert, ~is_held(now))
    counts = select(*(func.count().filter(part) for part in parts)).select_from(episodes)
    return Tally._make(connection.execute(counts.where(is_listed(now), _matching(wanted))).one())


def listed(connection: Connection, now: datetime, wanted: Wanted) -> list[Episode]:
    query = EPISODES.where(is_listed(now), _matching(wanted), _chosen(wanted, now))
    rows = connection.execute(query.order_by(*worst_first(now, wanted.choice)))
    return list(map(read_episode, rows))


def described(connection: Connection, found: Sequence[Episode], now: datetime) -> list[Described]:
    query = select(_e.number, is_listed(now), _e.latest)
    rows = connection.execute(query.where(among(_e.number, [one.number for one in found])))
    places = {number: (bool(listed), latest) for number, listed, latest in rows}
    ongoing = {state.id for state in ongoing_states(connection, [one.incident for one in found])}
    return [
        Described(shown, one.taken, one.incident in ongoing, *places[one.number])
        for one, shown in zip(found, with_notes(connection, list(found), now), strict=True)
    ]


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
