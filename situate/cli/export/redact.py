import sys
from dataclasses import replace
from pathlib import Path
from tempfile import gettempdir
from typing import get_args

import click

from agent.amounts import counted
from situate.cli.export.signing import signed
from situate.cli.options import json_option, model_options, read_id
from situate.cli.output import print_json, printable, progress_bars, tell
from situate.cli.submit import by_option, reason_option
from situate.settings import Settings
from situate.wiring import open_processor
from store.db.scratch import remove_abandoned
from store.retention import redacting
from store.retention.redactable import Type
from store.retention.redacting import Redacted, Request
from store.retention.scrubbing import POSTGRESQL_SCRUB, scrub_sqlite

_LISTED = 10
_NOUNS = {"ack": "acknowledgement", "mode": "mode change", "amend": "amendment"}


@click.command()
@click.argument("id", required=False, callback=read_id)
@click.option("--type", type=click.Choice(get_args(Type)), help="If two things have the id.")
@click.option("--containing", metavar="WORDS", help="All that has these words, such as a name.")
@click.option("--dry-run", is_flag=True, help="Say what would be erased, and change nothing.")
@click.option("--yes", is_flag=True, help="Do not ask first on a terminal.")
@by_option
@reason_option
@json_option
@model_options
def redact(
    id: str | None,
    type: Type | None,
    containing: str | None,
    dry_run: bool,
    yes: bool,
    by: str | None,
    reason: str | None,
    as_json: bool,
    settings: Settings,
) -> None:
    """Erase the free text of a case, an incident or a note, and record who did it and why.

    This cannot be undone. A case also leaves the model, and the decisions that it shaped can
    no longer be recomputed. The store still verifies.
    """
    if (id is None) == (containing is None) or (type and id is None):
        raise click.UsageError("Name one ID, with its --type if need be, or pass --containing.")
    request = Request(id, type, containing, *signed(by, reason))
    with open_processor(settings, create=False) as processor:
        store = processor.store
        if dry_run:
            _report(redacting.preview(store, request), as_json, {"dry_run": True}, "Would redact")
            return
        if sys.stdin.isatty() and not (yes or as_json):
            request = _confirmed(redacting.preview(store, request), request)
        done = redacting.redact(store, request)
        obstacle = scrub_sqlite(store) if store.is_sqlite else None
        beside = [Path(store.name).parent] if store.is_sqlite else []
        unfinished = remove_abandoned([Path(gettempdir()), Path(), *beside])
        to_run = [] if store.is_sqlite else list(POSTGRESQL_SCRUB)
        more = {"dry_run": False, "scrubbed": not (obstacle or to_run), "to_run": to_run}
        _report(done, as_json, more, "Redacted")
        _tell_what_is_left(done, to_run, obstacle)
        for folder in unfinished:
            tell(f"{folder} is in use or is another user's, and may still hold the words.")
        if done.retracted:
            with progress_bars() as progress:
                processor.refit(progress)
    if obstacle:
        raise SystemExit(1)


def _confirmed(planned: Redacted, request: Request) -> Request:
    _report(planned, False, {}, "This will redact")
    click.confirm("It cannot be undone. Go on?", abort=True)
    reason = request.reason or click.prompt("Why, for the record")
    return replace(request, reason=signed(None, reason)[1])


def _report(done: Redacted, as_json: bool, more: dict[str, object], verb: str) -> None:
    if as_json:
        remaining = [one._asdict() for one in done.remaining]
        own = {"redacted": done.ids, "retracted": done.retracted, "entry": done.entry}
        print_json(own | {"remaining": remaining} | more)
        return
    for type, ids in done.ids.items():
        what = counted(len(ids), _NOUNS.get(type, type))
        click.echo(printable(f"{verb} {what}: {_listed(ids, len(ids))}."))
    if not done.ids:
        click.echo("No case, incident, note or signal has those words now.")
    if done.retracted:
        click.echo(
            f"The model loses {counted(len(done.retracted), 'case')}. To keep what was taught, "
            "learn it again in other words."
        )
    if done.entry is not None:
        click.echo(f"Ledger entry {done.entry:,} records the redaction.")


def _tell_what_is_left(done: Redacted, to_run: list[str], obstacle: str | None) -> None:
    for table, rows, ids in done.remaining:
        named = f": {_listed(ids, rows)}" if ids else ""
        tell(f"The same words are still in {counted(rows, 'row')} of `{table}`{named}.")
    if done.remaining:
        tell("--containing erases words from cases, incidents, notes and signals, not from names.")
    if obstacle:
        tell(f"Old bytes may still be in the store's files: {obstacle}. Run this command again.")
    if to_run:
        tell("PostgreSQL keeps old versions of rows on disk until an administrator runs:")
        for statement in to_run:
            tell(f"  {statement};")
    if done.entry is not None:
        tell("Backups, archives, bundles and whatever was already sent keep the words.")


def _listed(ids: list[str], total: int) -> str:
    return ", ".join(ids[:_LISTED]) + (" and more" if total > _LISTED else "")
