from pathlib import Path

import click

from agent.amounts import counted
from situate.cli.new_file import NewFile
from situate.cli.options import json_option, store_options
from situate.cli.output import print_json, progress_bars, tell
from situate.settings import Settings
from store.audit.copying import back_up
from store.audit.verify import Verification
from store.db.database import Store


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@json_option
@store_options
def backup(file: Path, as_json: bool, settings: Settings) -> None:
    """Copy the store to a new file while it is in use, and verify the copy."""
    with (
        Store.open(settings.db, create=False, only_read=True) as store,
        NewFile(file, settings).draft() as draft,
        progress_bars() as progress,
    ):
        found = back_up(store, draft, progress)
    report_copy(found, f"Backed up to {file}", as_json)


def report_copy(found: Verification, what: str, as_json: bool) -> None:
    if as_json:
        print_json(found)
    else:
        click.echo(
            f"{what}: a ledger of size {found.size:,}, {counted(found.decisions, 'decision')}."
        )
        click.echo(f"Checkpoint: {found.checkpoint}")
    for problem in found.problems:
        tell(f"Broken: {problem}.")
    if not found.ok:
        raise SystemExit(1)
