"""What the store knows that can show a clock to be wrong."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection, bindparam, select, union_all

from agent.episodes.clocks import Raised, dated
from agent.events import Clear, Incident
from agent.reports import DATED_FIELD
from store.db.packing import from_json
from store.db.schema import decisions, episodes, incidents, ongoing
from store.db.sql import among
from store.journal.decisions import IS_LATEST
from store.journal.withdrawn import COUNTS

_d, _i, _o = decisions.c, incidents.c, ongoing.c
_RAISED = select(_i.id, _i.key, _i.asset, _i.time, _i.fields, _o.cleared_at).join_from(
    ongoing, incidents, _i.number == _o.incident
)
_BEARING = union_all(
    _RAISED.where(among(_o.key, "raised"), _o.cleared_at > bindparam("since"), ~_o.assumed),
    _RAISED.where(among(_o.key, "cleared"), _o.cleared_at.is_(None)),
    _RAISED.where(among(_i.id, "ids"), _o.cleared_at.is_(None)),
)


def raises_bearing_on(connection: Connection, events: Sequence[Incident | Clear]) -> list[Raised]:
    """Return the raises that were cleared after one of these, and those that these may end."""
    raises = [one for one in events if type(one) is Incident and one.ongoing and one.key]
    clears = [one for one in events if type(one) is Clear]
    if not (raises or clears):
        return []
    wanted = {
        "raised": {one.key for one in raises},
        "since": min(one.time for one in raises or clears),
        "cleared": {one.key for one in clears} - {None},
        "ids": {one.incident for one in clears} - {None},
    }
    return [
        Raised(id, key, asset, time, dated(from_json(fields).get(DATED_FIELD)), cleared)
        for id, key, asset, time, fields, cleared in connection.execute(_BEARING, wanted)
    ]


def judged_after(connection: Connection, time: datetime) -> Sequence[int]:
    """Return the incidents whose latest decision was for a later time."""
    query = select(_i.number).join_from(decisions, incidents, _i.number == _d.incident)
    return connection.scalars(query.where(_d.time > time, IS_LATEST, COUNTS)).all()


def episodes_after(connection: Connection, time: datetime) -> set[int]:
    later = (episodes.c.last_loud > time) | (episodes.c.acknowledged_at > time)
    return set(connection.scalars(select(episodes.c.number).where(later)))
