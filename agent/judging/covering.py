"""Work out from a kind's history what a quiet ruling or a shelving is to cover."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from agent.coverage import Coverage, Sighting, coverage_of
from agent.judging.rulings import EVERY_MODE, RecordedRuling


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


def _in_mode(history: Sequence[PastAlarm], mode: str) -> Sequence[PastAlarm]:
    """A stopped pump's readings say nothing of a running one's, unless they are all there is."""
    return [one for one in history if one.mode == mode] or history
