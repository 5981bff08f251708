"""Take a source's steps by hand, and look at what they stored."""

from datetime import UTC, datetime

from sqlalchemy import select

from agent.faults import Watched
from situate.app.source_health import source_views
from store.db.schema import incidents, ongoing
from store.intake.rejects import waiting_rejects
from store.journal.ongoing import IS_OPEN
from streams.runtime.reading import SourceReader

UNREAD = "Situate cannot use this from "


def reader_of(processor, source, name="plant", down=30, silent=None):
    return SourceReader(processor, source, Watched(name, f"situate/sources/{name}", down, silent))


def step_until(reader, condition, steps=300):
    for _ in range(steps):
        reader.step()
        if condition():
            return
    raise AssertionError("the source never got there")


def stored(store, *columns):
    query = select(*(incidents.c[name] for name in columns)).order_by(incidents.c.number)
    with store.read() as connection:
        return [tuple(row) for row in connection.execute(query)]


def texts(store):
    return [text for (text,) in stored(store, "text")]


def still_open(store):
    query = select(incidents.c.text).join(ongoing, ongoing.c.incident == incidents.c.number)
    with store.read() as connection:
        return sorted(connection.scalars(query.where(IS_OPEN)))


def unread(store):
    """Return what the open incidents for rejects say, after their first words."""
    return [text.removeprefix(UNREAD) for text in still_open(store) if text.startswith(UNREAD)]


def rejected(store):
    with store.read() as connection:
        return list(waiting_rejects(connection))


def state_of(store, now=None):
    views = source_views(store, now or datetime.now(UTC))
    return views[0].state if views else None
