"""Live sources: the state of each, what it remembers, and the signals that it has given."""

import json
import uuid
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, select, union, update

from agent.faults import SourceState, Watched
from store.db.database import Store
from store.db.schema import incidents, ongoing, source_memory, source_signals, sources, stamp
from store.db.sql import among, insert_new_rows, insert_rows
from store.delivery import leases
from store.journal.ongoing import IS_OPEN

_m, _s, _g = source_memory.c, sources.c, source_signals.c
_IN_TURN = update(sources).where(_s.name == bindparam("source"), _s.turn == bindparam("given"))
_ADD_RECORDS = _IN_TURN.values(records=_s.records + bindparam("added"))
_FORGET_KEYS = delete(source_memory).where(_m.source == bindparam("source"), among(_m.key, "keys"))
_RAISED = (
    select(incidents.c.id, incidents.c.key, incidents.c.asset)
    .join_from(ongoing, incidents, incidents.c.number == ongoing.c.incident)
    .where(ongoing.c.cleared_at.is_(None))
)
_UNCLEARED = union(
    _RAISED.where(among(incidents.c.id, "ids")), _RAISED.where(among(ongoing.c.key, "keys"))
)


class Turn(NamedTuple):
    """One connection's right to commit for a source. The next connection ends it."""

    source: str
    given: str


class Raised(NamedTuple):
    id: str
    key: str | None
    asset: str


def lease_name(source: str) -> str:
    return f"source {source}"


def register(
    connection: Connection, watched: Watched, kind: str, address: str, now: datetime
) -> None:
    name, asset, down, silent = watched
    fresh = (False, False, stamp(now), stamp(now), 0, None, None, "")
    insert_new_rows(connection, sources, [(name, kind, address, asset, down, silent, *fresh)])
    own = update(sources).where(_s.name == name)
    connection.execute(own.where(_s.stopped).values(stopped=False, working_at=now, heard_at=now))
    connection.execute(own.values(kind=kind, address=address, **watched._asdict()))


def take_turn(connection: Connection, name: str) -> tuple[Turn, dict[str, Any]]:
    """Shut out every earlier reader, and return what the source remembers."""
    turn = Turn(name, uuid.uuid4().hex)
    connection.execute(update(sources).where(_s.name == name).values(turn=turn.given))
    rows = connection.execute(select(_m.key, _m.value).where(_m.source == name))
    return turn, {key: json.loads(value) for key, value in rows}


def note(connection: Connection, turn: Turn, added: int = 0, **state: object) -> bool:
    """Change a source's state and count its records. Return False if the turn has passed."""
    return bool(
        connection.execute(_ADD_RECORDS, turn._asdict() | state | {"added": added}).rowcount
    )


def remember(connection: Connection, name: str, changes: Mapping[str, Any]) -> None:
    if changes:
        connection.execute(_FORGET_KEYS, {"source": name, "keys": changes})
        kept = [(name, key, json.dumps(v)) for key, v in changes.items() if v is not None]
        insert_rows(connection, source_memory, kept)


def note_signals(connection: Connection, name: str, signals: Collection[str]) -> None:
    """A signal belongs to the source that gave it last."""
    if signals:
        connection.execute(delete(source_signals).where(among(_g.name, signals), _g.source != name))
        insert_new_rows(connection, source_signals, [(signal, name) for signal in sorted(signals)])


def with_signals(connection: Connection) -> set[str]:
    return set(connection.scalars(select(_g.source).distinct()))


def signals_of(connection: Connection, name: str) -> set[str]:
    return set(connection.scalars(select(_g.name).where(_g.source == name)))


def take_signals(connection: Connection, name: str) -> list[str]:
    """Return the signals that a source has given since this was last asked."""
    taken = delete(source_signals).where(_g.source == name).returning(_g.name)
    return sorted(connection.scalars(taken))


def stop(store: Store, name: str) -> None:
    """Note that a person has ended a source on purpose, unless another process reads it."""
    if lease_name(name) not in leases.holders(store):
        with store.transaction() as connection:
            connection.execute(update(sources).where(_s.name == name).values(stopped=True))


def forget(connection: Connection, name: str) -> None:
    connection.execute(delete(sources).where(_s.name == name))
    connection.execute(delete(source_memory).where(_m.source == name))


def states(store: Store) -> list[SourceState]:
    columns = [_s[name] for name in SourceState._fields if name != "holder"]
    with store.read() as connection:
        rows = connection.execute(select(*columns).order_by(_s.name)).all()
        holders = leases.holders(store) if rows else {}
    return [SourceState._make([*row, holders.get(lease_name(row.name))]) for row in rows]


def uncleared(
    connection: Connection, ids: Iterable[str | None] = (), keys: Iterable[str | None] = ()
) -> list[Raised]:
    """Return the ongoing incidents with one of these ids or keys that have had no clear."""
    given = {"ids": set(filter(None, ids)), "keys": set(filter(None, keys))}
    return [Raised(*row) for row in connection.execute(_UNCLEARED, given)]


def open_faults(connection: Connection, key: str) -> dict[str, datetime]:
    """Return the id and time of each open incident with this key."""
    query = (
        select(incidents.c.id, incidents.c.time)
        .join_from(ongoing, incidents, incidents.c.number == ongoing.c.incident)
        .where(ongoing.c.key == key, IS_OPEN)
    )
    return dict(connection.execute(query).all())
