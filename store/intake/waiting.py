"""Events without an id: which have been seen, and which wait for what they name."""

from collections.abc import Iterable, Sequence
from typing import Literal, TypeVar

import orjson
from sqlalchemy import Connection, bindparam, delete, func, select

from agent.events import Event, Label, Retraction, WorkNote, parse_event
from store.db.schema import receipts, waiting
from store.db.sql import among, insert_rows

Awaited = Literal["incident", "case", "import", "noted"]
_E = TypeVar("_E", bound=Event)

_KEPT = slice(-20, None)  # This is as much of a hash as a derived id has.
_SEEN = select(receipts.c.digest).where(among(receipts.c.digest, "digests"))
_ANY = select(waiting.c.number).limit(1)
_FOR = (
    select(waiting.c.number, waiting.c.event)
    .where(waiting.c.kind == bindparam("kind"), among(waiting.c.target, "targets"))
    .order_by(waiting.c.number)
)


def unseen(connection: Connection, events: Sequence[_E]) -> dict[str, _E]:
    """Return the events that were never seen before, by their receipts."""
    new = {event.digest()[_KEPT]: event for event in events}
    for digest in connection.scalars(_SEEN, {"digests": new}).all() if new else ():
        del new[digest]
    return new


def first_deliveries(connection: Connection, events: Sequence[_E]) -> list[_E]:
    """Return the events that were never seen before, and record them as seen."""
    new = unseen(connection, events)
    insert_rows(connection, receipts, [(digest,) for digest in new])
    return list(new.values())


def has_receipt(connection: Connection, receipt: str) -> bool:
    return connection.scalar(_SEEN, {"digests": [receipt[_KEPT]]}) is not None


def give_receipt(connection: Connection, receipt: str) -> None:
    insert_rows(connection, receipts, [(receipt[_KEPT],)])


def keep_waiting(
    connection: Connection,
    kind: Awaited,
    events: Sequence[tuple[str, Label | Retraction | WorkNote]],
) -> None:
    """Store events until their targets arrive. Each is paired with the id that it waits for."""
    if events:
        last = connection.scalar(select(func.max(waiting.c.number))) or 0
        rows = [
            (number, kind, target, event.model_dump_json(by_alias=True))
            for number, (target, event) in enumerate(events, last + 1)
        ]
        insert_rows(connection, waiting, rows)


def take_waiting(
    connection: Connection, kind: Awaited, targets: Iterable[str], of: type[_E]
) -> list[_E]:
    if connection.scalar(_ANY) is None:
        return []
    rows = connection.execute(_FOR, {"kind": kind, "targets": targets}).all()
    if rows:
        connection.execute(delete(waiting).where(among(waiting.c.number, [n for n, _ in rows])))
    events = (parse_event(orjson.loads(event)) for _, event in rows)
    return [event for event in events if isinstance(event, of)]
