"""`--dry-run`: how files would be read, with nothing stored."""

import json
from collections import Counter
from typing import Any

import click
from rich.console import Console
from rich.table import Table
from rich.text import Text

from situate.cli.file_options import print_notes
from situate.cli.output import plain_console, print_facts, printable
from streams.records import Record
from streams.sources.files.reader import EventFile, Files

_ROWS_SHOWN = 5
_BAD_ROWS_SHOWN = 5


class _Reading:
    """One pass over a file: its first records, its first bad ones, and counts."""

    def __init__(self, file: EventFile) -> None:
        self.first: list[tuple[int, dict[str, Any]]] = []
        self.bad: list[Record] = []
        self.counts: dict[str, Counter[str]] = {
            name: Counter() for name in ("type", "label", "mode")
        }
        self.rejected = 0
        for record in file:
            if record.event is None:
                self.rejected += 1
                if len(self.bad) < _BAD_ROWS_SHOWN:
                    self.bad.append(record)
                continue
            for name, counts in self.counts.items():
                if isinstance(value := getattr(record.event, name, None), str):
                    counts[value] += 1
            if len(self.first) < _ROWS_SHOWN:
                event = record.event.model_dump(mode="json", by_alias=True, exclude_defaults=True)
                self.first.append((record.position, {"type": record.event.type} | event))


def show_dry_run(files: Files, *, as_json: bool = False) -> None:
    """Show how the files are read. Exit with 1 if any row would be rejected."""
    rejected = 0
    for file in files.files:
        reading = _Reading(file)
        rejected += reading.rejected
        if as_json:
            click.echo(json.dumps(_summary(file, reading)))
        else:
            _show(plain_console(), file, reading)
    print_notes(files.remarks())
    click.echo("Dry run: nothing was stored.", err=True)
    if rejected:
        raise click.exceptions.Exit(1)


def _summary(file: EventFile, reading: _Reading) -> dict[str, Any]:
    return {
        "file": file.name,
        "columns": file.columns.named(),
        "fields": list(file.columns.fields),
        "left_out": file.columns.left_out(),
        "events": [event for _, event in reading.first],
        "counts": reading.counts,
        "rejected": reading.rejected,
        "problems": [
            {"line": record.position, "message": record.problem.message}
            for record in reading.bad
            if record.problem
        ],
    }


def _show(console: Console, file: EventFile, reading: _Reading) -> None:
    summary, mapping = _summary(file, reading), file.mapping
    about = [file.table.about, f"times with no offset in {mapping.timezone}"]
    about += [f"dates {mapping.date_order}"] if mapping.date_order else []
    about += ["decimal commas"] if mapping.decimal == "comma" else []
    about += ["each row an alarm in its last state"] if mapping.last_state else []
    console.print(Text.assemble((printable(file.name), "bold"), f": {printable(', '.join(about))}"))

    facts = dict(summary["columns"])
    for role, value in mapping.defaults.items():
        facts[role] = f"{facts[role]}, or else {value!r}" if role in facts else f"always {value!r}"
    facts |= {
        "signals": ", ".join(mapping.signals),
        "only rows where": ", ".join(mapping.where),
        "other fields": ", ".join(summary["fields"]),
        "left out": ", ".join(summary["left_out"]),
    }
    print_facts(console, facts)

    if reading.first:
        console.print(_first_rows(reading))
        console.print()
    line, fields = next(((n, e["fields"]) for n, e in reading.first if "fields" in e), (0, {}))
    totals = {f"line {line} fields": ", ".join(f"{name}={value}" for name, value in fields.items())}
    for name, counts in reading.counts.items():
        totals[f"{name}s"] = ", ".join(f"{key} {count:,}" for key, count in counts.most_common(12))
    totals["bad rows"] = f"{reading.rejected:,}"
    totals |= {f"line {problem['line']}": problem["message"] for problem in summary["problems"]}
    print_facts(console, totals)


def _first_rows(reading: _Reading) -> Table:
    hidden = {"id", "fields"} | ({"type"} if len(reading.counts["type"]) == 1 else set())
    keys = list({key: 0 for _, event in reading.first for key in event if key not in hidden})
    rows = Table("line", box=None, padding=(0, 0, 0, 2))
    for key in keys:
        rows.add_column(key, overflow="fold")
    for line, event in reading.first:
        # With a space in it, a time wraps whole on a narrow terminal.
        times = {key: event[key].replace("T", " ") for key in ("time", "until") if key in event}
        shown = event | times
        rows.add_row(str(line), *(printable(str(shown.get(key, ""))[:200]) for key in keys))
    return rows
