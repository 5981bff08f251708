"""Whether two lists of alarms from one period are one log, read in two ways."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from agent.kinds import kind_of
from agent.values import Fields
from agent.words import split_words

ZONES_DIFFER = timedelta(hours=26)
"""The most that two readings of one time can differ by, for their zones."""
FEWEST = 3
_MOST_TRIED = 200
_ZONE_STEP = 900  # Every zone's offset is a multiple of this many seconds.


class Alarm(NamedTuple):
    time: datetime
    asset: str
    key: str | None
    text: str
    fields: Fields

    def words(self) -> set[str]:
        """Other columns move a row's words between the parts of its alarm, but keep most."""
        parts = (self.asset, self.key or "", self.text, *self.fields.values())
        return set(split_words(" ".join(map(str, parts))))


def are_twins(new: Sequence[Alarm], stored: Sequence[Alarm]) -> bool:
    """Return whether most new alarms, where the two periods overlap, are stored in another form.

    Another time column keeps an alarm's kind. Other columns keep its time, and another zone moves
    all times by one offset. Another system's log does none of this.
    """
    shared = _during(new, stored)
    beside = _during(stored, new)
    if min(len(shared), len(beside)) < FEWEST:
        return False
    kinds = [Counter(kind_of(*one[1:4]) for one in some) for some in (shared, beside)]
    if (kinds[0] & kinds[1]).total() >= max(len(shared) / 2, FEWEST):
        return True
    tried = shared[:: len(shared) // _MOST_TRIED + 1]
    by_phase: dict[int, list[tuple[datetime, set[str]]]] = {_phase(one): [] for one in tried}
    for one in stored:
        if (alike := by_phase.get(_phase(one))) is not None:
            alike.append((one.time, one.words()))
    offsets = Counter[timedelta]()
    for one in tried:
        own = one.words()
        offsets.update(
            {
                time.replace(microsecond=0) - one.time.replace(microsecond=0)
                for time, words in by_phase[_phase(one)]
                if abs(time - one.time) <= ZONES_DIFFER
                and 2 * len(own & words) > min(len(own), len(words))
            }
        )
    return max(offsets.values(), default=0) >= max(len(tried) / 2, FEWEST)


def _during(alarms: Sequence[Alarm], others: Sequence[Alarm]) -> list[Alarm]:
    if not others:
        return []
    first, last = min(one.time for one in others), max(one.time for one in others)
    return [one for one in alarms if first <= one.time <= last]


def _phase(alarm: Alarm) -> int:
    """Return the part of an alarm's time that no zone changes."""
    return int(alarm.time.timestamp()) % _ZONE_STEP
