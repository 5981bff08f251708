from pathlib import Path

import click

from agent.upsets import finding as upsets
from situate.app.upsets import reading_upsets
from situate.cli.audit.explain import print_explanation
from situate.cli.audit.verify import checkpoint_option
from situate.cli.new_file import NewFile
from situate.cli.options import json_option, read_id, store_options
from situate.cli.output import plain_console, print_json, printable, tell
from situate.settings import Settings
from situate.wiring import open_processor
from store.audit.bundles.checking import verify_bundle
from store.audit.bundles.upsets import write_upset_bundle
from store.audit.bundles.writing import write_bundle
from store.audit.checkpoints import Checkpoint
from store.db.database import Store


@click.group()
def bundle() -> None:
    """Make or check an audit bundle for one decision or one upset."""


@bundle.command()
@click.argument("incident", metavar="INCIDENT|UPSET", callback=read_id)
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--revision", type=int, help="By default the latest.")
@json_option
@store_options
def create(
    incident: str, file: Path, revision: int | None, as_json: bool, settings: Settings
) -> None:
    """Write a decision and all that it was made from to a new zip file.

    Every case contributes to a score, so the file holds the text of every case up to then.
    """
    if upsets.read_id(incident):
        with (
            open_processor(settings, create=False) as processor,
            reading_upsets(processor) as reader,
            NewFile(file, settings).draft() as draft,
        ):
            write_upset_bundle(reader.connection, reader.find(incident), processor.now(), draft)
        tell(f"Wrote {file}: the upset's alarms and the whole ledger, with its text.")
        return
    with Store.open(settings.db, create=False) as store, NewFile(file, settings).draft() as draft:
        decision = write_bundle(store, incident, revision, draft)
    if as_json:
        print_json(decision)
    else:
        ledger = f"the ledger's first {decision.ledger_size:,} entries, with their text"
        click.echo(printable(f"Wrote {file}: decision {decision.id} and {ledger}."))


@bundle.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@checkpoint_option
@json_option
def verify(file: Path, checkpoint: Checkpoint | None, as_json: bool) -> None:
    """Check a bundle's hashes, then recompute and explain its decision. Needs no store."""
    found = verify_bundle(file, checkpoint, each_way=not as_json)
    if as_json:
        print_json(found)
    elif found.explanation and not found.problems:
        print_explanation(plain_console(), found.explanation)
        size = found.explanation.decision.ledger_size
        click.echo(f"The bundle is intact. {_anchor(size, checkpoint)}")
    elif found.upset and not found.problems:
        name = found.upset.looks_like
        like = f'looks like "{name}"' if name else "is not recognised"
        click.echo(printable(f"The bundle is intact, and {found.upset.upset} {like}."))
    for problem in found.problems:
        tell(f"Broken: {problem}.")
    if found.problems:
        raise SystemExit(1)


def _anchor(size: int, kept: Checkpoint | None) -> str:
    if kept is None:
        return "To tie it to your own ledger, pass a --checkpoint."
    if kept.size < size:
        return f"The checkpoint vouches for only {kept.size:,} of its {size:,} ledger entries."
    return "The checkpoint vouches for all of its ledger entries."
