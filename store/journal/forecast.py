"""What the journal already has of a batch's events, read before the batch writes anything."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import Connection, bindparam, exists, func, literal_column, or_, select

from agent.events import Clear, Incident
from store.db.schema import clears, head, incidents, ongoing, waiting
from store.db.sql import among
from store.journal.withdrawn import counts

_c, _i = clears.c, incidents.c
_CLOCK = func.coalesce(select(head.c.clock).scalar_subquery(), literal_column("''"))
_ASSETS = select(_i.id, _i.asset).where(among(_i.id, "ids"))
_SETS_OFF_MORE = select(
    exists().where(ongoing.c.cleared_at > _CLOCK, ongoing.c.cleared_at <= bindparam("now"))
    | exists().where(waiting.c.kind.in_(["incident", "noted"]), among(waiting.c.target, "ids"))
)


def assets_of(connection: Connection, ids: Collection[str]) -> dict[str, str]:
    """Return the asset of each of these incidents that is stored."""
    return dict(connection.execute(_ASSETS, {"ids": ids}).all())


def sets_off_more(connection: Connection, new_ids: Collection[str], now: datetime) -> bool:
    """Return whether a stored clear falls due by `now`, or something waits for these incidents."""
    return bool(connection.scalar(_SETS_OFF_MORE, {"ids": new_ids, "now": now}))


def clears_that_may_end(connection: Connection, new: Collection[Incident]) -> list[Clear]:
    if not new:
        return []
    by_key = (
        among(_c.key, {one.key for one in new} - {None})
        & (_c.time > min(one.time for one in new))
        & or_(_c.asset.is_(None), among(_c.asset, {one.asset for one in new}))
    )
    by_id = among(_c.incident, [one.id for one in new])
    query = select(_c.time, _c.incident, _c.key, _c.asset).where(by_id | by_key)
    query = query.where(counts(_c.number, "clears"))
    return [Clear.model_construct(**row) for row in connection.execute(query).mappings()]
