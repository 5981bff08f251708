"""Bring a store to the current format, inside the caller's transaction."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection

from store.journal.covering import bound_old_rulings


def upgrade(connection: Connection) -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    command.upgrade(config, "head")
    # This appends to the ledger with today's code, and so must wait for today's tables.
    bound_old_rulings(connection)
