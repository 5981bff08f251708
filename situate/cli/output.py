"""What commands print: results on standard output, and all else on standard error."""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from agent.amounts import percent
from agent.decisions import Decision
from agent.naming import Named, alarm_source
from agent.plain import to_json
from agent.progress import Progress, no_progress

if TYPE_CHECKING:  # Few commands should have to wait for rich to load, and no --help for SciPy.
    from rich.console import Console

    from streams.outcome import Outcome, Reject

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
ACTION_COLOURS = {"alert": "red", "review": "yellow", "quiet": "green"}


def print_json(*values: Any) -> None:
    """Print each value as a line of JSON, all in one write."""
    lines = bytearray()
    for value in values:  # Each result holds a large buffer, so it is let go before the next.
        lines += to_json(value) + b"\n"
    click.echo(lines, nl=False)


def tell(message: str) -> None:
    click.echo(printable(message), err=True)


def short_time(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M:%S}Z"


def clipped(text: str, width: int) -> str:
    return printable(text if len(text) <= width else text[: width - 1] + "…")


def alarm_name(alarm: Named | None, width: int = 70) -> str:
    """Name an alarm on one line, with at most `width` characters of its text."""
    if alarm is None:
        return "a kind that has not been seen"
    return f"{printable(alarm_source(alarm))}  {clipped(alarm.text, width)}"


def print_decisions(decisions: Sequence[Decision], as_json: bool) -> None:
    if as_json:
        print_json(*decisions)
    elif decisions:
        click.echo("\n".join(map(_line, decisions)))


def report_rejects(rejects: Iterable["Reject"]) -> None:
    for reject in rejects:
        tell(f"{reject.source}, line {reject.position}: {reject.message}")


def report(outcome: "Outcome", as_json: bool) -> None:
    """Print a batch's decisions, then its rejects and notices."""
    print_decisions(outcome.decisions, as_json)
    report_rejects(outcome.rejects)
    for notice in outcome.notices:
        tell(f"{notice.source}, line {notice.position}: {notice.message}")


@contextmanager
def progress_bars(shown: bool = True) -> Iterator[Progress]:
    """Show a bar for each task until the work is done, on a terminal only."""
    if not (shown and sys.stderr.isatty()):
        yield no_progress
        return
    from rich.console import Console
    from rich.progress import Progress as Bars

    tasks = {}
    with Bars(console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:

        def progress(task: str, done: int, total: int) -> None:
            if task not in tasks:
                tasks[task] = bars.add_task(task)
            bars.update(tasks[task], completed=done, total=total)

        yield progress


def _line(decision: Decision) -> str:
    action = click.style(f"{decision.action.upper():6}", ACTION_COLOURS[decision.action], bold=True)
    notes = [f"{decision.label} {percent(decision.confidence)}"] if decision.label else []
    if decision.ruling:
        notes = [f"{decision.label or decision.reason} by {decision.ruling}"]
    if decision.action == "review":
        notes.append(decision.reason)
    if decision.revision:
        notes.append(f"revision {decision.revision}: {decision.cause}")
    source, text = alarm_source(decision), clipped(decision.text, 70)
    what = f"{decision.incident}  {source}  [{decision.mode}]  {text}"
    return f"{action}  {short_time(decision.time)}  {printable(what + '  → ' + ', '.join(notes))}"


def plain_console() -> "Console":
    from rich.console import Console

    return Console(markup=False, highlight=False, emoji=False)


def printable(text: str) -> str:
    """Blank out the control characters that would move a terminal's cursor or colour it."""
    return _CONTROLS.sub(" ", text)


def print_facts(console: "Console", facts: Mapping[str, str]) -> None:
    from rich.table import Table

    table = Table(box=None, show_header=False, padding=(0, 0, 0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for name, value in facts.items():
        if value:
            table.add_row(name, printable(value))
    console.print(table)
    console.print()
