"""A live record is about as old as its arrival, which settles a time that has two readings."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime, timedelta

_FAST_CLOCK = timedelta(minutes=10)
_arrival = ContextVar[datetime | None]("arrival", default=None)


@contextmanager
def arrived_at(time: datetime) -> Iterator[None]:
    """Say when the records that are read inside this block arrived."""
    token = _arrival.set(time)
    try:
        yield
    finally:
        _arrival.reset(token)


def settled(readings: Iterable[datetime], within: timedelta = timedelta.max) -> datetime | None:
    """Return the last reading that had come by the arrival, or else the first that is to come.

    Only a reading `within` this much of the arrival counts. A file's rows have no arrival.

    >>> hour = lambda n: datetime(2026, 10, 25, n, tzinfo=UTC)
    >>> with arrived_at(hour(1)):
    ...     settled([hour(0), hour(2)]).hour, settled([hour(5), hour(9)], timedelta(hours=1))
    (0, None)
    """
    if (arrival := _arrival.get()) is None:
        return None
    instants = (reading.astimezone(UTC) for reading in readings)
    near = sorted(instant for instant in instants if abs(instant - arrival) <= within)
    past = [instant for instant in near if instant <= arrival + _FAST_CLOCK]
    return past[-1] if past else next(iter(near), None)
