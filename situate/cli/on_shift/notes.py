from collections.abc import Sequence

import click

from agent.amounts import counted
from agent.events import WorkNote
from situate.cli.file_options import FileFlags, file_options, print_notes
from situate.cli.on_shift.lines import note_line
from situate.cli.options import json_option, model_options
from situate.cli.output import print_json, tell
from situate.cli.settings_file import save_mapping
from situate.settings import Settings
from situate.wiring import open_processor
from store.ledger.notes import StoredNote
from streams.records import Record, in_batches
from streams.sources.files.work_orders import WorkOrders

_PROBLEMS_SHOWN = 50
_NOTES_SHOWN = 5


@click.group()
def notes() -> None:
    """Import past work orders as notes."""


@notes.command("import")
@click.argument("paths", metavar="FILE...", nargs=-1, required=True)
@click.option("--done", metavar="COLUMN", help="The column that says what was done, if any does.")
@click.option("--skip-bad", is_flag=True, help="Take the good rows even if some are bad.")
@json_option
@model_options
@file_options
def import_(
    paths: tuple[str, ...],
    done: str | None,
    skip_bad: bool,
    as_json: bool,
    settings: Settings,
    file_flags: FileFlags,
) -> None:
    """Keep each row as a note, which is suggested when a similar alarm comes.

    A row needs a time, an asset and a text. All rows are taken or, if one is bad, none. Notes
    cannot be withdrawn, so look with --dry-run first.
    """
    files = [WorkOrders(path, file_flags.mapping(path, settings), done) for path in paths]
    print_notes([caution for file in files for caution in file.cautions])
    for path in dict.fromkeys(paths) if file_flags.save else ():
        tell(f"Saved in {save_mapping(path, file_flags.given)}.")
    records = [record for file in files for record in file]
    good, bad = [one for one in records if one.event], [one for one in records if one.problem]
    _report(bad)
    if file_flags.dry_run:
        _show_first(good, len(bad), as_json)
    elif bad and not skip_bad:
        tell("Error: nothing was imported. Correct those rows, or pass --skip-bad for the rest.")
        raise SystemExit(2)
    else:
        _store(good, len(bad), as_json, settings)
    if bad:
        raise SystemExit(1)


def _report(bad: Sequence[Record]) -> None:
    for record in bad[:_PROBLEMS_SHOWN]:
        assert record.problem
        tell(f"{record.source}, line {record.position}: {record.problem.message}")
    if len(bad) > _PROBLEMS_SHOWN:
        tell(f"... and {len(bad) - _PROBLEMS_SHOWN:,} more.")


def _show_first(good: Sequence[Record], rejected: int, as_json: bool) -> None:
    events = [one.event for one in good[:_NOTES_SHOWN] if isinstance(one.event, WorkNote)]
    first = [StoredNote(**event.model_dump(include=set(StoredNote._fields))) for event in events]
    if as_json:
        print_json({"notes": len(good), "rejected": rejected, "first": first})
    else:
        click.echo("\n".join(map(note_line, first)))
    tell(f"Dry run: read {counted(len(good), 'note')}, and stored nothing.")


def _store(good: Sequence[Record], rejected: int, as_json: bool, settings: Settings) -> None:
    added = 0
    with open_processor(settings) as processor:
        # Each batch commits on its own, so that a live service never waits long for the lock.
        for records in in_batches(good):
            with processor.transaction() as batch:
                size = batch.head.size
                processor.take(batch, records)
                added += batch.head.size - size
    if as_json:
        print_json({"added": added, "duplicates": len(good) - added, "rejected": rejected})
    else:
        known = f", {len(good) - added:,} already known" if len(good) > added else ""
        bad = f", {rejected:,} rejected" if rejected else ""
        click.echo(f"Imported {counted(added, 'note')}{known}{bad}.")
