"""What destinations are owed: what waits in the outbox, and open alerts that have no page."""

import orjson
from sqlalchemy import Connection, exists, func, select, update

from agent.messages.pages import Page
from store.db.packing import from_json
from store.db.schema import cursors, decisions, head, incidents, ongoing, outbox, pages, seals
from store.db.sql import among
from store.episodes.untold import IS_TOLD
from store.journal.decisions import DECISIONS, IS_LATEST, read_decision
from store.journal.ongoing import IS_OPEN

_MOST_BATCHES_BEHIND = 200
_c, _d, _i, _o, _p = cursors.c, decisions.c, incidents.c, outbox.c, pages.c
_END = select(head.c.outbox).scalar_subquery()
_arrival = seals.alias("arrival")


def slowest_cursor(connection: Connection) -> int:
    """Return the last batch that every destination has had."""
    slowest = select(func.min(_c.position)).scalar_subquery()
    return int(connection.execute(select(func.coalesce(slowest, _END))).scalar_one())


def named_after(connection: Connection, position: int) -> set[int]:
    """Return the numbers of the incidents that the batches after this one decide or clear."""
    found: set[int] = set()
    query = select(_o.number, _o.decisions, _o.repeated, _o.cleared).order_by(_o.number)
    while batches := connection.execute(query.where(_o.number > position).limit(50)).all():
        position = batches[-1].number
        made, repeated, cleared = (
            [item for batch in batches for item in orjson.loads(batch[column])]
            for column in (1, 2, 3)
        )
        found.update(connection.scalars(select(_d.incident).where(among(_d.number, made))))
        found.update(connection.scalars(select(_d.incident).where(among(_d.number, repeated))))
        found.update(connection.scalars(select(_i.number).where(among(_i.id, cleared))))
    return found


def keeping_up(connection: Connection, kind: str) -> list[str]:
    """Return the destinations of a kind, but for those so far behind that nobody serves them."""
    near = _c.position >= _END - _MOST_BATCHES_BEHIND
    query = select(_c.destination).where(_c.destination.startswith(f"{kind}@"), near)
    return sorted(connection.scalars(query))


def hold_cursor(connection: Connection, destination: str) -> None:
    """Keep a destination's pager from taking a batch until this transaction ends."""
    own = update(cursors).where(_c.destination == destination)
    connection.execute(own.values(position=_c.position))


def untold(connection: Connection, destination: str, now: float) -> list[Page]:
    """Return a page for each open, loud incident that should have one there, and has none."""
    position = connection.scalar(select(_c.position).where(_c.destination == destination))
    paged = exists().where(
        _p.destination == destination, _p.incident == _i.id, _p.action == _d.action, ~_p.ended
    )
    # An imported incident pages only for what happens to it, live, after its import.
    since_import = seals.c.live & ((_d.cause == "label") | (_d.time > _arrival.c.sealed_at))
    rows = connection.execute(
        DECISIONS.join(ongoing, ongoing.c.incident == _i.number)
        .join(_arrival, _arrival.c.number == _i.seal)
        .where(IS_OPEN, IS_LATEST, _d.action != "quiet", ~paged)
        .where(_arrival.c.live | since_import | IS_TOLD)
        .add_columns(_i.number, _i.fields)
    ).all()
    if position is None or not rows:
        return []
    # The outbox is read last, so that it has the batch of every decision that was found.
    on_the_way = named_after(connection, position)
    return [
        Page(read_decision(row), True, now, fields=from_json(row[-1]))
        for row in rows
        if row[-2] not in on_the_way
    ]
