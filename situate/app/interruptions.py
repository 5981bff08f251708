"""How often each kind has interrupted people, and how many messages an answer would have saved.

The stored episodes are replayed for a destination that takes everything, so history counts too.
"""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from weakref import WeakKeyDictionary, proxy

from agent.episodes.episode import Episode
from agent.episodes.repairs import hours_within
from agent.messages.replay import Replay
from agent.upsets.finding import unit_of
from agent.upsets.recurring import companions
from store.db.head import Head
from store.episodes.past import alarm_spans, latest_episodes
from store.queries.kinds import whole_period
from streams.processing.processor import Processor

RECENT = timedelta(days=90)
_IDLE = 20  # While alarms keep coming, a replay is kept for this many times as long as it took.


@dataclass
class Interruptions:
    _processor: Processor
    _episodes: list[Episode]

    @cached_property
    def _as_it_was(self) -> tuple[int, Counter[tuple[str, str]]]:
        return self._replayed(self._episodes)

    @property
    def by_mode(self) -> Counter[tuple[str, str]]:
        return self._as_it_was[1]

    def messages(self, kind: str, modes: Iterable[str]) -> int:
        return sum(self.by_mode[kind, mode] for mode in modes)

    def hours(self, kind: str) -> float:
        """Return a kind's hours in alarm, in the 90 days up to the last alarm."""
        return self._in_alarm[0].get(kind, 0.0)

    def share_in_alarm(self, kind: str) -> float:
        return self.hours(kind) / max(self._in_alarm[1], 48)

    @cached_property
    def _in_alarm(self) -> tuple[dict[str, float], float]:
        with self._processor.store.read() as connection:
            if not (period := whole_period(connection)):
                return {}, 0
            end = min(period[1], self._processor.now())
            end = max(end, Head.load(connection).clock or end) if self._is_live else end
            spans = alarm_spans(connection, None, end - RECENT, end)
        hours = {kind: hours_within(own, [(end - RECENT, end)]) for kind, own in spans.items()}
        return hours, min(RECENT, end - period[0]) / timedelta(hours=1)

    @cached_property
    def companions(self) -> list[tuple[list[str], int]]:
        depth = self._processor.unit_depth
        return companions([(e.since, unit_of(e.asset, depth), e.kind) for e in self._episodes])

    def saved_by(self, silences: Callable[[Episode], bool]) -> int:
        kept = [one for one in self._episodes if one.never_quiet or not silences(one)]
        if len(kept) == len(self._episodes):
            return 0
        return max(0, self._as_it_was[0] - self._replayed(kept)[0])

    def added_by(self, quiet: Iterable[Episode]) -> int:
        """Return how many more messages there would have been, had these been loud."""
        if not (more := list(quiet)):
            return 0
        first = min(one.since for one in more) - timedelta(days=30)
        own = [one for one in self._episodes if one.since >= first]
        with_them = sorted([*own, *more], key=lambda one: one.since)
        return max(0, self._replayed(with_them)[0] - self._replayed(own)[0])

    @property
    def _is_live(self) -> bool:
        return any(one.told for one in self._episodes[-100:])

    def _replayed(self, episodes: list[Episode]) -> tuple[int, Counter[tuple[str, str]]]:
        processor = self._processor
        replay = Replay(processor.usual_route, processor.repeat_window, processor.unit_depth)
        # An episode that never ended would be in every digest, which is no interruption.
        over = (
            one._replace(open=0, ended=one.last_loud, one_off=one.one_off or one.is_open)
            for one in episodes
        )
        sent = sum(message.sort != "digest" for message in replay.of_episodes(over))
        return sent, replay.interruptions


_kept = WeakKeyDictionary[Processor, tuple[object, float, Interruptions]]()
_lock = threading.Lock()


def interruptions(processor: Processor) -> Interruptions:
    with _lock, processor.store.read() as connection:
        head, began = Head.load(connection), time.monotonic()
        version = head.decisions, head.clears, head.recounts
        known, good_until, found = _kept.get(processor, (None, 0, None))
        if found is None or (known != version and began >= good_until):
            found = Interruptions(proxy(processor), latest_episodes(connection))
            _ = found.by_mode
            took = time.monotonic() - began
            _kept[processor] = version, began + _IDLE * took if took > 0.2 else 0, found
        return found
