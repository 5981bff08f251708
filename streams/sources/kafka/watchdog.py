"""Notices a worker that lives and does nothing.

It goes by the offsets that the brokers hold, not by what a client library says of itself, so
one check covers a dead consumer, a hung transaction and an outbox that nobody publishes.
"""

import time
from collections.abc import Callable, Mapping, Sequence

from streams.sources.kafka.lag import PartitionLag
from streams.sources.kafka.topics import Partition


class Watchdog:
    def __init__(self, limit: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._limit = limit
        self._clock = clock
        self._answered = self._timers_ran = clock()
        self._waiting: dict[tuple[Partition, int], float] = {}

    def saw(self, backlogs: Sequence[PartitionLag]) -> None:
        now = self._answered = self._clock()
        places = [(each.partition, each.offset) for each in backlogs if each.ours and each.records]
        self._waiting = {place: self._waiting.get(place, now) for place in places}

    def lost_sight(self) -> None:
        """Note that the brokers did not answer. Each partition's timer restarts once they do."""
        self._waiting = {}

    def verdict(self, problems: Mapping[str, str]) -> str | None:
        """Return why the worker should give up, or None. `problems` is what is failing now."""
        now = self._clock()
        if "timers" not in problems:
            self._timers_ran = now
        watched = [(self._answered, "Kafka has not answered"), (self._timers_ran, "timers fail")]
        watched += [
            (since, f"{topic}/{number} has been stuck at offset {offset}")
            for ((topic, number), offset), since in self._waiting.items()
        ]
        since, what = min(watched)
        if now - since <= self._limit:
            return None
        return "; ".join([f"{what} for {self._limit:g} s", *dict.fromkeys(problems.values())])
