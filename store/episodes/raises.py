"""The raises of an episode, as whoever acknowledges it could have seen them."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, exists, func, literal, select, union

from agent.coverage import Sighting, sighting
from agent.episodes.episode import Episode
from agent.priorities import PriorityValues
from store.db.packing import from_json
from store.db.schema import decisions, episode_members, incidents, seals

_d, _i, _m = decisions.c, incidents.c, episode_members.c
_SEARCHED = 5000  # No index leads from an episode to its raises, so only the newest are found.
_MOST = 200


class Raise(NamedTuple):
    time: datetime
    arrived: datetime
    open: bool
    alarm: Sighting


def raises_of(connection: Connection, episode: Episode, values: PriorityValues) -> list[Raise]:
    """Return an episode's first, open and recent raises, in the order of their arrival."""
    newest = select(func.max(_d.number)).correlate(None).scalar_subquery()
    recent = (_d.number >= episode.number) & (_d.number > newest - _SEARCHED)
    numbers = union(
        select(_d.incident).where(_d.number == episode.number),
        select(_d.incident).where(recent, _d.action != "quiet", literal(episode.raises > 1)),
        select(_i.number).where(_i.id == episode.incident),
        select(_i.number).where(_i.id == _m.incident, _m.episode == episode.number),
    )
    is_open = exists().where(_m.incident == _i.id, _m.loud)
    query = (
        select(_i.text, _i.fields, _i.time, seals.c.sealed_at, is_open)
        .join_from(incidents, seals, seals.c.number == _i.seal)
        .where(_i.number.in_(numbers), _i.kind == episode.kind)
        .order_by(_i.number)
    )
    return [
        Raise(time, arrived, open, sighting(text, from_json(fields), episode.key, values))
        for text, fields, time, arrived, open in connection.execute(query)
    ][-_MOST:]
