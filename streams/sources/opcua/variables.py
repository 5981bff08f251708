"""What a variable's values mean as signals."""

import math
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from agent import limits
from agent.events import Signal
from streams.sources.opcua.conditions import INSTANT

CONFIRM_EVERY = timedelta(seconds=5)


class Sample(NamedTuple):
    name: str
    """The name of the signal that the variable feeds."""
    value: object
    time: datetime
    good: bool


def is_usable(value: object) -> bool:
    """
    >>> [is_usable(value) for value in ("Stopped", 3, True, float("nan"), [1, 2], None)]
    [True, True, True, False, False, False]
    """
    if isinstance(value, str):
        return len(value) <= limits.TEXT_CHARACTERS
    return isinstance(value, int | float) and math.isfinite(value) and abs(value) < 2**63


class Variables:
    """Follows the variables through one connection."""

    def __init__(self, before: Mapping[str, object]) -> None:
        """`before` has each signal's last value on an earlier connection."""
        self._before = before
        self._last: dict[str, Signal] = {}
        self._confirmed: datetime | None = None

    def take(self, sample: Sample, received: datetime) -> list[Signal]:
        """What cannot be read as a value has bad quality.

        The mode rules ignore a value that is dated ahead, or before the last. A server sends
        values in order, so one from a wrong clock is moved to where it still counts.
        """
        usable, last = is_usable(sample.value), self._last.get(sample.name)
        time = min(sample.time, received)
        signal = Signal.model_validate(
            {
                "time": max(time, last.time + INSTANT) if last else time,
                "name": sample.name,
                "value": sample.value if usable else "",
                "good": sample.good and usable,
            }
        )
        signals = [signal]
        if last is None and time < received:
            # A first value may be months old, and yet it holds now. Its own time matters only if
            # it changed while Situate was away.
            has_changed = self._before.get(sample.name, signal.value) != signal.value
            signals = [*(signals if has_changed else ()), _at(signal, received)]
        self._last[sample.name] = signals[-1]
        return signals

    def confirm(self, received: datetime) -> list[Signal]:
        """A server sends only changes, so while it is in touch the last values still hold."""
        if self._confirmed and timedelta() <= received - self._confirmed < CONFIRM_EVERY:
            return []
        self._confirmed = received
        held = [_at(last, received) for last in self._last.values() if last.time < received]
        self._last |= {signal.name: signal for signal in held}
        return held


def _at(signal: Signal, time: datetime) -> Signal:
    return signal.model_copy(update={"time": time})
