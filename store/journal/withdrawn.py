"""The rows of imports that were taken back. They stay and verify, but count nowhere."""

from collections.abc import Collection
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, delete, exists, func, literal_column, select

from store.db.head import Head
from store.db.schema import incidents, withdrawn
from store.db.sql import among, insert_new_rows

Name = Literal["incidents", "clears", "ledger"]
"""The table that a row is in. An import's rows in the ledger are its mode changes."""

_w = withdrawn.c
_NONE = ~exists().select_from(withdrawn.alias("any_withdrawn"))


def counts(number: ColumnElement[Any], name: Name = "incidents") -> ColumnElement[bool]:
    """Select the rows that count. While none is withdrawn, this is one look for a whole query."""
    own = exists().where(_w.name == literal_column(f"'{name}'"), _w.number == number)
    return _NONE | ~own.correlate_except(withdrawn)


COUNTS = counts(incidents.c.number)
"""This selects the rows of `incidents` that count."""


def how_many(connection: Connection) -> int:
    return connection.execute(select(func.count()).where(_w.name == "incidents")).scalar_one()


def withdrawn_among(connection: Connection, name: Name, numbers: Collection[int]) -> set[int]:
    query = select(_w.number).where(_w.name == name, among(_w.number, numbers))
    return set(connection.scalars(query)) if numbers else set()


def withdrawn_ids(connection: Connection, ids: Collection[str]) -> set[str]:
    query = select(incidents.c.id).where(among(incidents.c.id, ids), ~COUNTS)
    return set(connection.scalars(query)) if ids else set()


def withdraw(connection: Connection, head: Head, name: Name, numbers: Collection[int]) -> None:
    insert_new_rows(connection, withdrawn, [(name, number) for number in numbers])
    head.recounts += 1


def restore(connection: Connection, head: Head, name: Name, numbers: Collection[int]) -> None:
    connection.execute(delete(withdrawn).where(_w.name == name, among(_w.number, numbers)))
    head.recounts += 1
