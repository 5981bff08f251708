"""Notice that the broker has dropped messages, which MQTT itself never says.

Mosquitto numbers a session's messages one by one, and does so before it finds the queue full. A
number that is skipped is therefore a message that is lost. Other brokers skip none, or reuse
numbers freely, and then nothing is concluded.
"""

from collections.abc import Mapping
from typing import Any

from streams.sources.mqtt.repeats import Message

_NUMBERS = 65_535
_REUSED = 4096  # A step back by less than this is to a number that has come free.
_BURST = 20  # Fewer messages than this in a row cannot have filled a queue and its window.


class Numbering:
    def __init__(self, memory: Mapping[str, Any], *, resumed: bool, usable: bool) -> None:
        last, in_order = memory.get("packet", (0, False)) if resumed else (0, False)
        self._last, self._in_order = int(last), bool(in_order)
        self._usable, self._is_first = usable, True
        self._run = _BURST - 1 if resumed else 0  # Any backlog may have been cut short.

    def changes(self) -> dict[str, Any]:
        return {"packet": [self._last, self._in_order]}

    def skips(self, message: Message) -> bool:
        """Return whether messages are missing before this one."""
        if not (message.qos and self._usable):
            return False
        step, was_in_order = (message.packet - self._last) % _NUMBERS, self._in_order
        is_first, self._is_first = self._is_first, False
        self._last, self._run = message.packet, self._run + (not message.retained)
        if is_first and (message.packet == 1 or not 0 < step < _NUMBERS // 2):
            # The broker sends again what was not acknowledged, or starts to count afresh.
            self._in_order = True
            return False
        self._usable = 0 < step < _NUMBERS - _REUSED
        self._in_order = step == 1
        return was_in_order and self._usable and step > 1

    def may_end_in_a_loss(self) -> bool:
        """Ask this at a pause. What was dropped last shows only in the next message's number."""
        run, self._run = self._run, 0
        return run >= _BURST and self._in_order
