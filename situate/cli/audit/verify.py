from typing import Any

import click

from agent.amounts import counted
from situate.cli.options import json_option, store_options
from situate.cli.output import print_json, printable, progress_bars, tell
from situate.settings import Settings
from store.audit.checkpoints import Checkpoint
from store.audit.verify import Verification
from store.audit.verify import verify as verify_store
from store.db.database import Store

checkpoint_option = click.option(
    "--checkpoint",
    metavar="CHECKPOINT",
    callback=lambda _, __, text: None if text is None else Checkpoint.parse(text),
    help="One that you kept, to prove that what it covers has not changed.",
)


@click.command()
@checkpoint_option
@click.option("--decisions", is_flag=True, help="Also recompute every decision.")
@json_option
@store_options
def verify(
    checkpoint: Checkpoint | None, decisions: bool, as_json: bool, settings: Settings
) -> None:
    """Check every fingerprint and seal, and each decision's mode, and name what is broken."""
    with Store.open(settings.db, create=False) as store, progress_bars() as progress:
        found = verify_store(store, checkpoint, decisions=decisions, progress=progress)
    if as_json:
        print_json(found)
    elif found.ok:
        _print_intact(found, checkpoint, decisions)
    for problem in found.problems:
        (tell if as_json else click.echo)(printable(f"Broken: {problem}."))
    if not found.ok:
        raise SystemExit(1)


def print_recomputed(found: Verification) -> None:
    if found.redacted_decisions:
        redacted = counted(found.redacted_decisions, "decision")
        click.echo(f"Redacted: {redacted} can no longer be recomputed. Every other recomputes.")
    else:
        click.echo("Every decision recomputes.")


def _print_intact(found: Verification, since: Checkpoint | None, recomputed: bool) -> None:
    journal = f"{counted(found.incidents, 'incident')} and {counted(found.decisions, 'decision')}"
    click.echo(f"Intact: a ledger of size {found.size:,}, {journal}.")
    if recomputed:
        print_recomputed(found)
    erasures = [*found.archives, *found.redactions]
    if since and since.seal:
        erased = any(one["entry"] >= since.size for one in erasures)
        but = ", but for what is listed here" if erased else ""
        click.echo(f"The ledger and the journal have only grown since the checkpoint{but}.")
    elif since:
        click.echo(f"The ledger has only grown since the checkpoint at {since.size:,}.")
        click.echo("A checkpoint of that older form does not cover incidents or decisions.")
    # Whoever can write to the store can prune and redact, so each time must be seen.
    for one in sorted(erasures, key=lambda one: one["entry"]):
        if since is None or one["entry"] >= since.size:
            click.echo(printable(_erasure_line(one)))
    click.echo(f"Keep this checkpoint outside the store: {found.checkpoint}")


def _erasure_line(one: dict[str, Any]) -> str:
    when = f"on {one['time'][:10]} by {one['by'] or 'someone'}"
    why = f" ({one['reason']})" if one["reason"] else ""
    if "archive" in one:
        pruned = counted(one["dropped"].get("incidents", 0), "incident")
        return f"Pruned {when}{why}: {pruned} from before {one['before']}, to {one['archive']}."
    named = [f"{type} {id}" for type, ids in one["named"].items() for id in ids]
    more = f" and {len(named) - 5:,} more" if len(named) > 5 else ""
    return f"Redacted {when}{why}: {', '.join(named[:5]) or 'working state only'}{more}."
