"""A slow model of what interrupts and what waits. It shares no code with the rule."""

import random
from dataclasses import dataclass, field

from tests.support.naive_alarms import naive_news, random_history

PATIENCE, INTERVAL, WINDOW, DAY = 30, 5, 15, 1440
DIGESTS = (7 * 60, 19 * 60)


def history_with_priorities(seed):
    """Each kind keeps one priority, and always has clears or never."""
    draw = random.Random(seed)
    priorities = {kind: draw.choice(["low", "medium", "high", "high", "urgent"]) for kind in "abc"}
    raises = [
        one._replace(until=one.minute if one.kind == "c" else max(one.until or 0, one.minute + 2))
        for one in random_history(seed, ranks=(1,))
    ]
    return raises, priorities


@dataclass
class Spell:
    kind: str
    since: int
    raises: list = field(default_factory=list)
    unsent: list = field(default_factory=list)
    woke: bool = False
    said_clear: bool = False
    all_clears: int = 0

    def is_open(self, minute):
        return any(one.minute <= minute < one.until for one in self.raises)

    def last_change(self, minute):
        return max(t for one in self.raises for t in (one.minute, one.until) if t <= minute)


def naive_interruptions(raises, priorities):
    """Return the minute of each message that is not a digest."""
    news, spells, told, sent = naive_news(raises), [], {}, []
    for minute in range(raises[0].minute, raises[-1].minute + 200):
        for _, kind, sort, _ in (one for one in news if one[0] == minute):
            spells += [Spell(kind, minute)] * (sort == "start")
            _latest(spells, kind).unsent.append(sort)
        for one in (one for one in raises if one.minute == minute):
            _latest(spells, one.kind).raises.append(one)
        waking = [s for s in spells if _wakes(s, minute, priorities[s.kind], told.get(s.kind))]
        interrupts = waking and (not sent or minute - sent[-1] >= INTERVAL)
        if interrupts or minute % DAY in DIGESTS:
            sent += [minute] * bool(interrupts)
            for spell in spells:
                _tell(spell, minute, spell in waking, told)
    return sent


def _latest(spells, kind):
    return [one for one in spells if one.kind == kind][-1]


def _wakes(spell, minute, priority, told):
    if spell.said_clear and spell.is_open(minute):
        return True
    if not spell.unsent:
        return False
    if (
        priority == "urgent"
        or told is None
        or minute - told > DAY * (30 if priority == "low" else 7)
    ):
        return True
    if priority == "low" or minute < spell.since + PATIENCE or spell.woke:
        return False
    goes_on = spell.is_open(minute) or spell.last_change(minute) >= spell.since + PATIENCE
    return spell.kind == "c" or goes_on


def _tell(spell, minute, wakes, told):
    if is_named := spell.unsent or wakes:
        told[spell.kind], spell.unsent, spell.said_clear = minute, [], False
    spell.woke |= wakes
    is_over = minute - spell.last_change(minute) >= WINDOW
    is_owed = spell.woke and spell.kind != "c" and not (spell.said_clear or spell.is_open(minute))
    if is_owed and (is_named or is_over or not spell.all_clears):
        spell.said_clear, spell.all_clears = True, spell.all_clears + 1
