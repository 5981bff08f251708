"""The kinds that a window is limited to, as people know them."""

from collections.abc import Iterator

from agent.events import ModeChange
from agent.naming import name_parts
from agent.scopes import covers
from store.db.database import Connection
from store.queries.kinds import kinds_by_id


def named_kinds(connection: Connection, change: ModeChange) -> list[dict[str, str | None]]:
    """Return each kind with the parts of its name, which are None until it has been seen."""
    if not change.kinds:
        return []
    seen = kinds_by_id(connection, change.kinds)
    return [{"kind": kind} | name_parts(seen.get(kind)) for kind in change.kinds]


def unmatched_kinds(connection: Connection, change: ModeChange) -> Iterator[str]:
    """Warn of each kind that the window may never cover."""
    for one in named_kinds(connection, change):
        if (asset := one["asset"]) is None:
            yield f"The kind {one['kind']} has not been seen yet."
        elif not covers(change.scope, asset):
            yield f"The kind {one['kind']} belongs to {asset}, which is outside the scope."
