"""Columns whose cells are the values of signals, beside whatever else their rows give."""

from collections import deque
from collections.abc import Callable, Iterator
from datetime import datetime

from agent.events import Signal
from streams.records import Record
from streams.sources.files.formats.cells import Cell, as_written

# OPC Classic writes good quality as 192, and OPC UA's good codes all start with the word.
_GOOD = ("true", "1", "yes", "ok", "192")


def name_and_column(given: str) -> tuple[str, str]:
    """
    >>> name_and_column("Service"), name_and_column("state = Main Status")
    (('Service', 'Service'), ('state', 'Main Status'))
    """
    name, sign, column = (part.strip() for part in given.partition("="))
    if not name or (sign and not column):
        raise ValueError(f"{given!r} is not of the form COLUMN or NAME=COLUMN")
    return name, column or name


def is_good(quality: Cell) -> bool:
    """Return whether a table's word for a value's quality says that it is good."""
    word = as_written(quality).casefold()
    return word in _GOOD or word.startswith("good")


def in_order_of_time(
    read: Callable[[], Iterator[Record]], *, newest_first: bool
) -> Iterator[Record]:
    """Yield a table's records with its signals sorted, since a value that is late sets no mode."""
    signals = [(one.event.time, one) for one in read() if type(one.event) is Signal]
    waiting = deque(sorted(reversed(signals) if newest_first else signals, key=_time))
    for record in read():
        if type(record.event) is not Signal:
            yield record
            continue
        while waiting and waiting[0][0] <= record.event.time:
            yield waiting.popleft()[1]


def _time(signal: tuple[datetime, Record]) -> datetime:
    return signal[0]
