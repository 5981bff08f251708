"""Work out from a kind's history what a quiet ruling or a shelving is to cover."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from agent.coverage import Coverage, Sighting, coverage_of
from agent.events import Ruling
from agent.rulings.rulebook import EVERY_MODE, RecordedRuling


class PastAlarm(NamedTuple):
    raised: datetime
    ongoing: bool
    cleared: datetime | None
    mode: str  # The mode that it was raised in.
    sighting: Sighting
    ledger_size: int = 0  # The ledger's size when it arrived.

    def is_open(self, clock: datetime) -> bool:
        return self.ongoing and (self.cleared is None or self.cleared > clock)


def coverage_for(
    ruling: RecordedRuling,
    history: Sequence[PastAlarm],
    clock: datetime,
    default_mode: str,
    *,
    again: bool = False,
) -> Coverage:
    """`history` is oldest first. To rule `again` accepts the latest alarm and the open ones."""
    own = _in_mode(history, ruling.mode)
    at_hand = [*(one for one in own if one.is_open(clock)), *own[-1:]]
    accepted = [one.sighting for one in at_hand] if again or ruling.label is None else []
    coverage = coverage_of([one.sighting for one in own], accepted)
    if ruling.label is None:
        return Coverage(priority=coverage.priority)
    if ruling.mode not in (default_mode, EVERY_MODE):
        return coverage
    own = _in_mode(history, default_mode)
    ongoing = [one for one in own if one.ongoing]
    stood = [max(min(one.cleared or clock, clock) - one.raised, timedelta()) for one in ongoing]
    # Until one has cleared, nothing shows that it is an alarm that passes.
    passes = any(not one.is_open(clock) for one in ongoing)
    return coverage.paced([one.raised for one in own], stood if passes else ())


def coverage_of_defect(history: Sequence[PastAlarm], clock: datetime) -> Coverage:
    """A broken instrument may stand or chatter without limit, but not read anything new."""
    at_hand = [*(one for one in history if one.is_open(clock)), *history[-1:]]
    return coverage_of([one.sighting for one in history], [one.sighting for one in at_hand])


def bounded_later(
    ruling: RecordedRuling, history: Sequence[PastAlarm], clock: datetime | None, default_mode: str
) -> RecordedRuling:
    """Give bounds to an answer that was recorded with none, as those before format 3 were."""
    then = clock or ruling.time
    # What it has silenced since is what nobody saw, so that counts only if nothing else is left.
    if seen := [one for one in history if one.ledger_size <= ruling.entry]:
        then = min(then, max(ruling.time, seen[-1].raised))
    covers = coverage_for(ruling, seen or history, then, default_mode)
    stated = ruling.ranges if _were_stated(ruling, history) else ()
    return ruling._replace(covers=covers, ranges=stated, bounded_at=clock)


def _were_stated(ruling: RecordedRuling, history: Sequence[PastAlarm]) -> bool:
    """Format 2 recorded stated ranges and the extremes of the history alike."""
    if not ruling.ranges:
        return False
    names = ("time", "kind", "label", "mode", "until", "despite", "by", "reason")
    if Ruling(**{name: getattr(ruling, name) for name in names}).id == ruling.id:
        return False  # Its id was made from an event with no ranges.
    shown = {reading for one in history for reading in one.sighting.readings}
    return any(
        (str(place), end) not in shown
        for place, ends in enumerate(ruling.ranges, 1)
        for end in ends
    )


def _in_mode(history: Sequence[PastAlarm], mode: str) -> Sequence[PastAlarm]:
    """A stopped pump's readings say nothing of a running one's, unless they are all there is."""
    return [one for one in history if one.mode == mode] or history
