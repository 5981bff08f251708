"""Names and values in two columns, with users' text shown as text."""

import re
from collections.abc import Mapping

from rich.console import Console
from rich.table import Table

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def plain_console() -> Console:
    return Console(markup=False, highlight=False, emoji=False)


def printable(text: str) -> str:
    """Without the control characters that would move a terminal's cursor or colour it."""
    return _CONTROLS.sub(" ", text)


def print_facts(console: Console, facts: Mapping[str, str]) -> None:
    table = Table(box=None, show_header=False, padding=(0, 0, 0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for name, value in facts.items():
        if value:
            table.add_row(name, printable(value))
    console.print(table)
    console.print()
