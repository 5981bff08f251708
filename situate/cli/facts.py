"""Names and values in two columns, with users' text shown as text."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

# Every command needs `printable`, and few should wait for rich to load.
if TYPE_CHECKING:
    from rich.console import Console

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def plain_console() -> "Console":
    from rich.console import Console

    return Console(markup=False, highlight=False, emoji=False)


def printable(text: str) -> str:
    """Without the control characters that would move a terminal's cursor or colour it."""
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
