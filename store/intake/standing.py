"""What the journal holds under some keys, for a source that reports states and not changes."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import Connection, func, select, union_all

from agent.events import Incident
from store.db.schema import clears, ongoing
from store.db.sql import among, within
from store.journal.decisions import latest_in_pages
from store.journal.withdrawn import counts

_c, _o = clears.c, ongoing.c


def uncleared_keys(connection: Connection, under: str) -> set[str]:
    """Return the keys below this path that have an incident with no clear."""
    query = select(_o.key).where(_o.cleared_at.is_(None), within(_o.key, under))
    return set(connection.scalars(query))


def uncleared(connection: Connection, keys: Collection[str]) -> dict[str, Incident]:
    """Return, for each key that has one, the first incident with no clear."""
    query = select(_o.incident).where(_o.cleared_at.is_(None), among(_o.key, keys))
    found: dict[str, Incident] = {}
    for page in latest_in_pages(connection, set(connection.scalars(query))):
        for stored in page:
            found.setdefault(str(stored.incident.key), stored.incident)
    return found


def latest_clears(connection: Connection, keys: Collection[str]) -> dict[str, datetime]:
    """Return when each key was last cleared, whether by the key or by an incident's id."""
    by_key = select(_c.key, func.max(_c.time)).where(among(_c.key, keys))
    by_key = by_key.where(counts(_c.number, "clears")).group_by(_c.key)
    by_id = select(_o.key, func.max(_o.cleared_at)).where(among(_o.key, keys)).group_by(_o.key)
    latest: dict[str, datetime] = {}
    for key, time in connection.execute(union_all(by_key, by_id)):
        if time:
            latest[key] = max(time, latest.get(key, time))
    return latest
