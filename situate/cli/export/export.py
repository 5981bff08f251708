import io
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import click
import orjson

from agent.amounts import counted
from agent.errors import SituateError
from agent.priority_choice import PriorityChoice
from situate.app.spreadsheet import write_table
from situate.cli.new_file import NewFile
from situate.cli.options import priority_options, read_time, store_options
from situate.cli.output import tell
from situate.settings import Settings
from store.db.database import Connection, Store
from store.journal.decisions import DecisionFilter
from store.queries.export import (
    exported_cases,
    exported_decisions,
    exported_defects,
    exported_diagnoses,
    exported_rulings,
)
from store.queries.export_notes import exported_acknowledgements, exported_notes

Rows = Iterator[dict[str, Any]]

_CASE_COLUMNS = ("id", "time", "asset", "mode", "text", "label", "by")
_RULING_COLUMNS = (
    *("type", "id", "time", "kind", "mode", "label", "until", "despite", "by", "reason", "ruling"),
)
_NOTE_COLUMNS = ("id", "time", "asset", "kind", "incident", "about", "text", "by", "key")
_ACK_COLUMNS = ("time", "episode", "kind", "asset", "text", "undo", "by", "key", "priority")
_DECISION_COLUMNS = (
    *("id", "incident", "revision", "cause", "time", "decided_at", "asset", "text", "ongoing"),
    *("mode", "modes", "change", "label", "action", "reason", "confidence", "novel", "scores"),
    *("ledger", "kind", "ruling", "key", "priority", "taken_back"),
)

_file_argument = click.argument("file", type=click.Path(path_type=Path), required=False)
_json_option = click.option(
    "--json", "as_json", is_flag=True, help="JSON Lines, whatever the file is called."
)


@click.group()
def export() -> None:
    """Write one sort of record, such as the cases or the decisions, as CSV or JSON Lines.

    FILE ends in .csv or .jsonl. Without one, they go to standard output.
    """


@export.command()
@_file_argument
@_json_option
@store_options
def cases(file: Path | None, as_json: bool, settings: Settings) -> None:
    """Write the cases in force, in a form that `situate learn` takes."""
    _export(exported_cases, _CASE_COLUMNS, "case", file, as_json, settings)


@export.command()
@_file_argument
@click.option("--all", "ended", is_flag=True, help="Also those ended, with their retractions.")
@_json_option
@store_options
def rulings(file: Path | None, ended: bool, as_json: bool, settings: Settings) -> None:
    """Write rulings and shelvings as events, which `situate run` takes into another store.

    They are JSON Lines unless FILE ends in .csv, which is for people to read.
    """

    def read(connection: Connection) -> Rows:
        return exported_rulings(connection, ended=ended)

    _export(read, _RULING_COLUMNS, "event", file, as_json or not file, settings)


@export.command()
@_file_argument
@click.option("--since", metavar="TIME", help="From this instant on, such as 2026-03-02 or -8h.")
@click.option("--until", metavar="TIME", help="Before this instant.")
@click.option("--latest", is_flag=True, help="Only each incident's latest decision.")
@priority_options
@_json_option
@store_options
def decisions(
    file: Path | None,
    since: str | None,
    until: str | None,
    latest: bool,
    choice: PriorityChoice,
    as_json: bool,
    settings: Settings,
) -> None:
    """Write decisions, oldest first, with their incidents' fields."""
    start = read_time("--since", since, settings) if since else None
    end = read_time("--until", until, settings) if until else None

    def read(connection: Connection) -> Rows:
        for levels in choice.passes():
            wanted = DecisionFilter(since=start, until=end, latest=latest, priorities=levels)
            yield from exported_decisions(connection, wanted)

    _export(read, _DECISION_COLUMNS, "decision", file, as_json, settings)


@export.command()
@_file_argument
@_json_option
@store_options
def notes(file: Path | None, as_json: bool, settings: Settings) -> None:
    """Write the notes. As JSON Lines they are events, which `situate run` takes elsewhere."""
    as_events = as_json or bool(file and file.suffix.lower() == ".jsonl")
    read = partial(exported_notes, as_events=as_events)
    _export(read, _NOTE_COLUMNS, "note", file, as_json, settings)


@export.command()
@_file_argument
@_json_option
@store_options
def acks(file: Path | None, as_json: bool, settings: Settings) -> None:
    """Write who took on which episode or gave it back, and when."""
    _export(exported_acknowledgements, _ACK_COLUMNS, "acknowledgement", file, as_json, settings)


@export.command()
@_file_argument
@_json_option
@store_options
def diagnoses(file: Path | None, as_json: bool, settings: Settings) -> None:
    """Write the names of upsets. As JSON Lines they are events, for a store with the same log."""
    columns = ("id", "time", "upset", "name", "note", "by")
    _export(exported_diagnoses, columns, "named upset", file, as_json, settings)


@export.command()
@_file_argument
@_json_option
@store_options
def defects(file: Path | None, as_json: bool, settings: Settings) -> None:
    """Write defects and repairs. As JSON Lines they are events, for a store with the same log."""
    columns = ("type", "id", "time", "kinds", "owner", "due", "order", "reason", "defect", "note")
    _export(exported_defects, columns, "event", file, as_json, settings)


def _export(
    read: Callable[[Connection], Rows],
    columns: Sequence[str],
    noun: str,
    file: Path | None,
    as_json: bool,
    settings: Settings,
) -> None:
    suffix = file.suffix.lower() if file else ".csv"
    if not as_json and suffix not in (".csv", ".jsonl"):
        raise SituateError(f"cannot tell the format of {file}: end its name in .csv or .jsonl")
    with (
        Store.open(settings.db, create=False) as store,
        store.read() as connection,
        output_to(file, settings) as output,
    ):
        if as_json or suffix == ".jsonl":
            count = _write_lines(output, read(connection))
        else:
            count = write_csv(output, columns, lambda: read(connection), to_file=bool(file))
    if file:
        tell(f"Wrote {counted(count, noun)} to {file}.")


@contextmanager
def output_to(file: Path | None, settings: Settings) -> Iterator[BinaryIO]:
    """Yield a new file that appears only if the block succeeds, or else standard output."""
    if file:
        with NewFile(file, settings).draft() as draft, draft.open("wb") as output:
            yield output
    else:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()


def write_csv(
    output: BinaryIO,
    columns: Sequence[str],
    read: Callable[[], Iterable[dict[str, Any]]],
    *,
    to_file: bool,
) -> int:
    # Excel takes a file for UTF-8 only if it starts with a byte-order mark.
    text = io.TextIOWrapper(output, "utf-8-sig" if to_file else "utf-8", newline="")
    count = write_table(text, columns, read)
    text.detach()
    return count


def _write_lines(output: BinaryIO, rows: Rows) -> int:
    count = 0
    for row in rows:
        output.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))
        count += 1
    return count
