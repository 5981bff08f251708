import click

from situate.cli.export.backup import report_copy
from situate.cli.options import json_option, store_options
from situate.cli.output import progress_bars
from situate.settings import Settings
from store.audit import copying
from store.db.database import Store


@click.command()
@click.argument("source", metavar="FILE|URL")
@json_option
@store_options
def restore(source: str, as_json: bool, settings: Settings) -> None:
    """Fill the empty store at --db from a backup or another store.

    This is also how to move from SQLite to PostgreSQL. The ledger keeps its root.
    """
    with (
        Store.open(source, create=False, only_read=True) as old,
        Store.open(settings.db) as new,
        progress_bars() as progress,
    ):
        found = copying.restore(old, new, progress)
    report_copy(found, f"Restored to {new.name}", as_json)
