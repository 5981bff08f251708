"""The kinds that a window is limited to, as people know them."""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

from agent.events import ModeChange
from agent.naming import NAME
from agent.scopes import covers
from store.db.database import Connection
from store.queries.kinds import KindCount, kinds_by_id


class NamedKind(NamedTuple):
    kind: str
    alarm: Annotated[KindCount | None, NAME]


def named_kinds(connection: Connection, change: ModeChange) -> list[NamedKind]:
    seen = kinds_by_id(connection, change.kinds) if change.kinds else {}
    return [NamedKind(kind, seen.get(kind)) for kind in change.kinds or ()]


def unmatched_kinds(connection: Connection, change: ModeChange) -> Iterator[str]:
    """Warn of each kind that the window may never cover."""
    for kind, alarm in named_kinds(connection, change):
        if alarm is None:
            yield f"The kind {kind} has not been seen yet."
        elif not covers(change.scope, alarm.asset):
            yield f"The kind {kind} belongs to {alarm.asset}, which is outside the scope."
