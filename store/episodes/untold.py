"""Open incidents that nobody is being told of, since they were taken to be history or over."""

from collections.abc import Collection
from datetime import datetime, timedelta

from sqlalchemy import Connection, bindparam, exists, func, select

from agent.episodes.episode import DAY
from store.db.schema import decisions, episode_members, episodes, incidents, ongoing, seals
from store.db.sql import among
from store.journal.decisions import IS_LATEST
from store.journal.ongoing import IS_OPEN

_d, _e, _i, _m, _o, _s = (
    table.c for table in (decisions, episodes, incidents, episode_members, ongoing, seals)
)
# An alarm's clear may be in the next batch of its import, so that must have had time to come.
_PAUSE, _LONGEST_WAIT = timedelta(seconds=3), timedelta(minutes=1)
_AT_ONCE = 500

IS_TOLD = exists().where(_m.incident == _i.id, _m.told)
"""This selects the open incidents that people have been told of, however they arrived."""

_IS_LOUD = exists().where(_d.incident == _i.number, IS_LATEST, _d.action != "quiet")
_IS_IN_HAND = exists().where(
    _m.incident == _i.id, _m.told, _e.number == _m.episode, _e.told > 0, _e.ended.is_(None)
)
_UNTOLD = (
    select(_i.number, _o.assumed)
    .join_from(incidents, ongoing, _o.incident == _i.number)
    .where(among(_i.id, "ids"), _o.assumed | (IS_OPEN & _IS_LOUD & ~_IS_IN_HAND))
)
_RECENT = (
    select(_i.id, _s.sealed_at)
    .join_from(episodes, episode_members, _e.number == _m.episode)
    .join(incidents, _i.id == _m.incident)
    .join(ongoing, _o.incident == _i.number)
    .join(seals, _s.number == _i.seal)
    .where(_e.ended.is_(None), _e.last_raised > bindparam("since"), _i.time > bindparam("since"))
    .where(_m.loud, ~_m.told | (_e.told == 0))
    .where(IS_OPEN, _IS_LOUD, ~_o.assumed)
    .limit(_AT_ONCE)
)


def untold_among(connection: Connection, ids: Collection[str]) -> dict[int, bool]:
    """Return the numbers of those that need telling, each with whether its end is only assumed."""
    return dict(connection.execute(_UNTOLD, {"ids": ids}).all())


def recent_and_untold(connection: Connection, now: datetime) -> list[str]:
    """Return some that were raised within a day. An older one has probably lost its clear."""
    if not (rows := connection.execute(_RECENT, {"since": now - DAY}).all()):
        return []
    newest = select(_s.sealed_at, _s.live).order_by(_s.number.desc()).limit(100).subquery()
    last = connection.scalar(select(func.max(newest.c.sealed_at)).where(~newest.c.live))
    is_over = last is None or abs(now - last) >= _PAUSE
    return [id for id, stored_at in rows if is_over or abs(now - stored_at) >= _LONGEST_WAIT]
