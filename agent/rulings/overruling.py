"""Whose answers a colleague has lately overruled, so that they can be told."""

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from agent.rulings.rulebook import RecordedRuling, Rulebook

_LATELY = timedelta(days=3)


class Overruled(NamedTuple):
    ruling: RecordedRuling
    by: str
    time: datetime


def overruled(
    rulebook: Rulebook, endings: Mapping[str, tuple[str | None, datetime | None]], now: datetime
) -> Iterator[Overruled]:
    """`endings` says who ended each ruling that was ended, and when."""
    for one in rulebook.recorded():
        rivals = (
            (later.by, later.time)
            for later in rulebook.standing(one.kind)
            if later.entry > one.entry and one.label and later.label != one.label
            if later.label is None or later.mode == one.mode
            if one.applies_at(later.time)
        )
        by, time = endings.get(one.id) or next(rivals, (None, None))
        if one.by and by and by != one.by and time and now - time < _LATELY:
            yield Overruled(one, by, time)
