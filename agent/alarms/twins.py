"""Whether two lists of alarms from one period are one log, read in two ways."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from agent.kinds import kind_of
from agent.values import Fields
from agent.words import split_words

ZONES_DIFFER = timedelta(hours=26)
"""The most that two readings of one time can differ by, for their zones."""
FEWEST = 3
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
    """Return whether most of the new alarms are stored ones. Neither list may have the other's.

    Another zone or time column keeps an alarm's kind. Other columns keep its time, or move all
    times by one offset if the zone is another too. Another system's log does neither.
    """
    enough = max(len(new) / 2, FEWEST)
    kinds = [Counter(kind_of(*one[1:4]) for one in some) for some in (new, stored)]
    if (kinds[0] & kinds[1]).total() >= enough:
        return True
    by_phase = defaultdict(list)
    for one in stored:
        by_phase[int(one.time.timestamp()) % _ZONE_STEP].append((one.time, one.words()))
    offsets = Counter[timedelta]()
    for one in new:
        own, near = one.words(), by_phase[int(one.time.timestamp()) % _ZONE_STEP]
        offsets.update(
            {
                time.replace(microsecond=0) - one.time.replace(microsecond=0)
                for time, words in near
                if 2 * len(own & words) > min(len(own), len(words))
            }
        )
    return any(count >= enough and abs(by) <= ZONES_DIFFER for by, count in offsets.items())
