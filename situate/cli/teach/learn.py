from collections.abc import Iterator

import click

from agent.amounts import counted
from agent.events import ModeChange
from agent.progress import Progress
from situate.cli.file_options import FileFlags, file_options
from situate.cli.options import json_option, judging_options
from situate.cli.output import print_decisions, print_json, progress_bars, report_rejects, tell
from situate.settings import Settings
from situate.wiring import open_processor
from store.intake import names
from streams.processing import learning as importing
from streams.records import Record
from streams.sources.files.outages import earlier_versions
from streams.sources.files.reader import Files

_REJECTS_SHOWN = 50


@click.command()
@click.argument("paths", metavar="FILE...", nargs=-1, required=True)
@click.option("--skip-bad", is_flag=True, help="Take the good rows even if some are bad.")
@json_option
@judging_options
@file_options
def learn(
    paths: tuple[str, ...], skip_bad: bool, as_json: bool, settings: Settings, file_flags: FileFlags
) -> None:
    """Add labelled cases: all of them, or on a bad row none."""
    files = file_flags.open(paths, settings, "cases")
    if file_flags.dry_run:
        from situate.cli.dry_run import show_dry_run

        show_dry_run(files, as_json=as_json)
        return
    changes: set[str] = set()
    with open_processor(settings) as processor:
        with progress_bars() as progress:
            records = _watched(files, progress, changes)
            imported = importing.learn(processor, records, skip_bad=skip_bad, progress=progress)
        with processor.store.read() as connection:
            labels = names.known(connection, "label")
        for caution in earlier_versions(files.files, processor.timeline()):
            tell(f"Note: {caution}")
    report_rejects(imported.rejects[:_REJECTS_SHOWN])
    if len(imported.rejects) > _REJECTS_SHOWN:
        tell(f"... and {len(imported.rejects) - _REJECTS_SHOWN:,} more.")
    if as_json:
        print_json(imported)
    if imported.id is None:
        tell("Error: nothing was learned. Correct those rows, or pass --skip-bad for the rest.")
        raise SystemExit(2)
    if not as_json:
        known = f", {imported.duplicates:,} already known" if imported.duplicates else ""
        bad = f", {len(imported.rejects):,} rejected" if imported.rejects else ""
        name = f" as {imported.id}" if imported.added else ""
        click.echo(f"Learned {counted(imported.added, 'case')}{name}{known}{bad}.")
        if changes:
            click.echo(f"Took {counted(len(changes), 'mode change')}: see `situate status`.")
        print_decisions(imported.revisions, as_json)
    if imported.revisions:
        tell(f"The mode changes revised {counted(len(imported.revisions), 'decision')}.")
    if labels and labels.isdisjoint(settings.quiet_labels):
        tell(
            f"Note: nothing will go quiet, as none of the labels ({', '.join(sorted(labels)[:12])})"
            " is in quiet_labels. Set quiet_labels in situate.toml, or SITUATE_QUIET_LABELS."
        )
    if imported.rejects:
        raise SystemExit(1)


def _watched(files: Files, progress: Progress, changes: set[str]) -> Iterator[Record]:
    """Yield the records, showing progress and adding the ids of mode changes to `changes`."""
    for count, record in enumerate(files):
        if isinstance(record.event, ModeChange):
            changes.add(record.event.id)
        if count % 1000 == 0:
            progress("Reading", files.done, files.size)
        yield record
    progress("Reading", files.size, files.size)
