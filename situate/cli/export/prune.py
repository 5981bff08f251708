from datetime import UTC, datetime
from pathlib import Path

import click

from agent.amounts import counted
from agent.canonical import show_time
from agent.errors import SituateError
from situate.cli.export.signing import signed
from situate.cli.new_file import NewFile
from situate.cli.options import json_option, read_time, store_options
from situate.cli.output import print_json, printable, progress_bars, short_time
from situate.cli.submit import by_option, reason_option
from situate.settings import Settings
from store.db.database import Store
from store.retention import pruning
from store.retention.prunable import find_prunable

_KEPT = {
    "open": "still open",
    "recent": "cleared or judged again since then",
    "cited": "cited by a case",
    "spot_check": "drawn for a spot check",
    "undelivered": "still to be delivered (see `situate destinations`)",
    "episode": "shown for an episode that is not over",
}


@click.command()
@click.option("--before", required=True, metavar="TIME", help="A time, or a span such as -365d.")
@click.option(
    "--archive",
    type=click.Path(path_type=Path),
    help="The new file to write; by default situate-archive-NOW.zip in this folder.",
)
@click.option("--dry-run", is_flag=True, help="Say what would go, and change nothing.")
@by_option
@reason_option
@json_option
@store_options
def prune(
    before: str,
    archive: Path | None,
    dry_run: bool,
    by: str | None,
    reason: str | None,
    as_json: bool,
    settings: Settings,
) -> None:
    """Write old incidents, decisions and clears to an archive, and then drop them.

    Whatever is open, cited by a case or still to be delivered stays. The store may be in use,
    and an interrupted prune is safe to repeat.
    """
    time, now = read_time("--before", before, settings), datetime.now(UTC)
    if time > now:
        raise SituateError("--before must not be in the future; a year ago is -365d")
    by, reason = signed(by, reason)
    path = archive or _free_name(now)
    file = NewFile(path, settings)
    with Store.open(settings.db, create=False) as store, progress_bars() as progress:
        if dry_run:
            with store.read() as connection:
                found = find_prunable(connection, time, now)
            rows = {"incidents": len(found.incidents), "decisions": found.decisions}
            done = pruning.Pruned(found, rows | {"clears": len(found.clears)})
        else:
            done = pruning.prune(
                store, time, path, file.draft, by=by, reason=reason, progress=progress
            )
    counts = {name: done.dropped.get(name, 0) for name in ("incidents", "decisions", "clears")}
    if as_json:
        written = {"archive": done.sha256 and str(path), "sha256": done.sha256}
        more = {"kept": done.found.kept, "checkpoint": done.checkpoint, "dry_run": dry_run}
        print_json({"before": show_time(time)} | counts | written | more)
        return
    incidents, decisions, clears = (counted(n, name[:-1]) for name, n in counts.items())
    if done.found:
        verb = "Would prune" if dry_run else "Pruned"
        click.echo(f"{verb} {incidents}, {decisions} and {clears} from before {short_time(time)}.")
    else:
        click.echo(f"There is nothing to prune from before {short_time(time)}.")
    for why, count in done.found.kept.most_common():
        click.echo(f"Kept {counted(count, 'older incident')}: {_KEPT[why]}.")
    if done.sha256:
        click.echo(printable(f"They are now only in {path}, whose SHA-256 is {done.sha256}."))
        click.echo(f"Keep this checkpoint apart from it: {done.checkpoint}")


def _free_name(now: datetime) -> Path:
    stem = f"situate-archive-{now:%Y%m%dT%H%M%S}"
    path = Path(f"{stem}Z.zip")
    return Path(f"{stem}.{now:%f}Z.zip") if path.exists() else path
