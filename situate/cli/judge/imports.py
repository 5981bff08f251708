import click

from agent.amounts import counted
from situate.cli.options import json_option, store_options
from situate.cli.output import print_json, printable, short_time, tell
from situate.settings import Settings
from store.db.database import Store
from store.journal.imports import listed

_FILES_SHOWN = 3


@click.command()
@json_option
@store_options
def imports(as_json: bool, settings: Settings) -> None:
    """List the logs that were taken as history, newest first.

    `situate retract --import ID` takes one back.
    """
    with Store.open(settings.db, create=False) as store, store.read() as connection:
        found = listed(connection)
    if not found:
        tell("No history has been imported. `situate run FILE` imports a log.")
    for one in found:
        if as_json:
            print_json(one)
            continue
        more = len(one.files) - _FILES_SHOWN
        files = ", ".join(one.files[:_FILES_SHOWN]) + f" and {more:,} more" * (more > 0)
        period = f"{short_time(one.first)} to {short_time(one.last)}"
        click.echo(f"{one.id}  {counted(one.alarms, 'alarm')}, {period}")
        by = f" by {one.by}" if one.by else ""
        click.echo(printable(f"  {files}, taken {short_time(one.time)}{by}"))
        if one.taken_back:
            click.echo(printable(f"  {one.taken_back}"))
