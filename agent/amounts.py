"""Counts, shares and durations as people read them. The console has its own in `format.js`."""

from datetime import timedelta

_UNITS = (("day", "d", 86400), ("hour", "h", 3600), ("minute", "min", 60), ("second", "s", 1))


def counted(count: float, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def number(value: float) -> str:
    if 0 < value < 0.01:
        return "<0.01"
    return f"{value:,.{2 if value < 10 else 1}f}".rstrip("0").rstrip(".")


def percent(share: float) -> str:
    """Never round a part up to the whole, or down to nothing.

    >>> [percent(share) for share in (0, 0.0002, 0.0123, 0.456, 0.9999, 1)]
    ['0%', '<0.1%', '1.2%', '46%', '99%', '100%']
    """
    if 0 < share < 0.1:
        return "<0.1%" if share < 0.001 else f"{share:.1%}"
    return f"{min(share, 0.99) if share < 1 else share:.0%}"


def duration(span: timedelta | float, *, short: bool = False) -> str:
    """Use the largest unit of which there are at least two. A bare number is in seconds.

    >>> duration(60), duration(5400), duration(timedelta(days=12.34))
    ('60 seconds', '90 minutes', '12.3 days')
    >>> [duration(timedelta(minutes=minutes), short=True) for minutes in (0.5, 90, 200, 5000)]
    ['30 s', '90 min', '3 h', '3 d']
    """
    seconds = max(span.total_seconds() if isinstance(span, timedelta) else span, 0)
    unit, letters, size = next((one for one in _UNITS if seconds >= 2 * one[2]), _UNITS[-1])
    if short:
        return f"{int(seconds // size):,} {letters}"
    amount = round(seconds / size, 1)
    return counted(int(amount) if amount % 1 == 0 else amount, unit)
