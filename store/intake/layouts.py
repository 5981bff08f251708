"""How each alarm log is read, kept by its header so that a file's name does not matter."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select

from store.db.schema import layouts


class StoredLayout(NamedTuple):
    header: str
    """A digest of the names of its columns."""
    mapping: str
    """JSON, with the keys of a section of `situate.toml`."""
    section: str | None
    """The section that was written with it, which the user may since have edited."""
    confirmed_at: datetime


def read_layouts(connection: Connection) -> list[StoredLayout]:
    """Return them oldest first."""
    rows = connection.execute(select(layouts).order_by(layouts.c.confirmed_at))
    return [StoredLayout(*row) for row in rows]


def keep_layout(connection: Connection, layout: StoredLayout) -> None:
    connection.execute(delete(layouts).where(layouts.c.header == layout.header))
    connection.execute(insert(layouts), layout._asdict())
