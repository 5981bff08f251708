"""Each signal's latest value and timers. They stay out of the ledger, which holds only changes."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from pydantic import TypeAdapter
from sqlalchemy import Connection, bindparam, delete, not_, select, union_all

from agent.modes.signals import Watch
from store.db.schema import signals, stamp
from store.db.sql import among, insert_rows

_AS_JSON = TypeAdapter(Watch)
_ALL = select(signals.c.state).order_by(signals.c.scope, signals.c.name)
_NAMED = _ALL.where(among(signals.c.name, "names"))
_DROP = delete(signals).where(among(signals.c.name, "names"))
_DUE = select(signals.c.name).where(signals.c.due <= bindparam("time"))
_DUE_OR_OUTDATED = union_all(
    _DUE,
    select(signals.c.name).where(signals.c.rule.is_not(None), not_(among(signals.c.rule, "rules"))),
)


def needing_work(connection: Connection, time: datetime, rules: Sequence[str] | None) -> set[str]:
    """Name the signals with a timer due by `time`, or with a mode that none of `rules` set."""
    query = _DUE if rules is None else _DUE_OR_OUTDATED
    return set(connection.scalars(query, {"time": time, "rules": rules}))


def watches(connection: Connection, names: Iterable[str] | None = None) -> list[Watch]:
    states = connection.scalars(_ALL if names is None else _NAMED, {"names": names})
    return [_AS_JSON.validate_json(state) for state in states]


def save(connection: Connection, changed: Sequence[Watch]) -> None:
    """Replace all that is kept of these watches' signals."""
    connection.execute(_DROP, {"names": {watch.signal for watch in changed}})
    rows = [
        (
            watch.signal,
            watch.scope,
            watch.rule if watch.needs_its_rule else None,
            watch.due and stamp(watch.due),
            _AS_JSON.dump_json(watch).decode(),
        )
        for watch in changed
    ]
    insert_rows(connection, signals, rows)
