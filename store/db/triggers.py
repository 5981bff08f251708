"""Lift the triggers that keep tables append-only, inside one transaction."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, Table


@contextmanager
def unguarded(connection: Connection, *tables: Table) -> Iterator[None]:
    """No other connection ever sees the triggers off, and a rollback puts them back too.

    PostgreSQL lets only a table's owner do this, so a service's role cannot erase anything.
    """
    restoring = []
    for table in tables:
        if connection.dialect.name == "sqlite":
            own = "SELECT name, sql FROM sqlite_master WHERE type = 'trigger' AND name IN (?, ?)"
            names = (f"{table.name}_no_update", f"{table.name}_no_delete")
            for name, definition in connection.exec_driver_sql(own, names).all():
                connection.exec_driver_sql(f"DROP TRIGGER {name}")
                restoring.append(definition)
        else:
            trigger = f"TRIGGER {table.name}_no_change"
            connection.exec_driver_sql(f"ALTER TABLE {table.name} DISABLE {trigger}")
            restoring.append(f"ALTER TABLE {table.name} ENABLE {trigger}")
    yield
    for statement in restoring:
        connection.exec_driver_sql(statement)
