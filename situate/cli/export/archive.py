from pathlib import Path

import click

from agent.amounts import counted
from situate.cli.audit.explain import print_explanation
from situate.cli.audit.verify import checkpoint_option, print_recomputed
from situate.cli.options import json_option, read_id
from situate.cli.output import plain_console, print_json, progress_bars, short_time, tell
from store.audit.auditor import Auditor
from store.audit.checkpoints import Checkpoint
from store.retention.archives import Archive, open_archive

_file = click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))


@click.group()
def archive() -> None:
    """Check or read an archive that `situate prune` wrote. Neither needs a store."""


@archive.command()
@_file
@checkpoint_option
@click.option("--decisions", is_flag=True, help="Also recompute every decision.")
@json_option
def verify(file: Path, checkpoint: Checkpoint | None, decisions: bool, as_json: bool) -> None:
    """Check every fingerprint and seal in an archive."""
    with (
        progress_bars() as progress,
        open_archive(file, checkpoint, decisions=decisions, progress=progress) as opened,
    ):
        found = opened.found
    if as_json:
        print_json(opened)
    elif found.ok:
        held = f"{counted(found.incidents, 'incident')} and {counted(found.decisions, 'decision')}"
        click.echo(f"Intact: {held} from before {short_time(opened.manifest.before)}.")
        if decisions:
            print_recomputed(found)
        click.echo(_anchor(opened, checkpoint))
        click.echo(f"Its SHA-256, which the store's ledger also records, is {opened.sha256}.")
    _exit_if_broken(opened)


@archive.command()
@_file
@click.argument("incident", callback=read_id)
@click.option("--revision", type=int, help="By default the latest.")
@json_option
def explain(file: Path, incident: str, revision: int | None, as_json: bool) -> None:
    """Check an archive, then recompute and explain one of its decisions."""
    with open_archive(file) as opened:
        _exit_if_broken(opened)
        explanation = Auditor(opened.store).explain(incident, revision, each_way=not as_json)
    if as_json:
        print_json(explanation)
    else:
        print_explanation(plain_console(), explanation)
    if not (explanation.reproduced or explanation.redacted):
        raise SystemExit(1)


def _anchor(opened: Archive, kept: Checkpoint | None) -> str:
    if kept is None:
        return "To tie it to your own store, pass a --checkpoint."
    if kept.seals < opened.manifest.numbers["seals"][0]:
        return f"The checkpoint vouches for {kept.size:,} ledger entries, but for no decision here."
    if kept.seals < opened.last_seal:
        return "The checkpoint vouches only for the rows that had been written by then."
    return "The checkpoint vouches for all of its incidents and decisions."


def _exit_if_broken(opened: Archive) -> None:
    for problem in opened.found.problems:
        tell(f"Broken: {problem}.")
    if not opened.found.ok:
        raise SystemExit(1)
