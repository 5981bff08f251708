"""The simulated plant on the wall clock, with its engineers.

Unit 1 is left to the visitor. Units 2 and 3 go round their cycle every few minutes, one by plan and
one by a signal. Unit 4 is running again, though nobody ended its shutdown. Reports follow whatever
mode a visitor sets. The utilities have tags that repeat and chatter, which nobody has answered for.
"""

import heapq
import itertools
from collections.abc import Iterator
from datetime import datetime, timedelta
from random import Random

from agent.modes.timeline import Timeline
from situate.demo.catalogue import MODES
from situate.demo.crew import Crew, earlier_shifts
from situate.demo.feed import HISTORY_CASES, as_records, feed
from situate.demo.plant import Plant, RawEvent, Report, mode_change
from situate.demo.signals import state_signal
from situate.demo.tags import AlarmSystem
from situate.demo.trips import past_trips
from streams.processing.learning import learn
from streams.processing.processor import Processor

SECOND, MINUTE, DAY = timedelta(seconds=1), timedelta(minutes=1), timedelta(days=1)

VISITORS_UNIT, FORGOTTEN_UNIT = "plant1/unit1", "plant1/unit4"
_FORGOTTEN_CHANGE = "m-1"
_FIRST_SHUTDOWN = {"plant1/unit2": -2 * MINUTE}
_SHUTDOWN, _STARTUP, _ROUTINE = 4 * MINUTE, 1.5 * MINUTE, 4 * MINUTE

_SURPRISES = 0.03
_ANSWERED = 0.6
_ANSWER_DELAY = 10 * SECOND
_DAYS_OF_TAGS = 8
_CHATTER_GAP = 15 * SECOND
_CHATTERING_FOR = 20 * MINUTE


class Simulation:
    def __init__(self, seed: int, now: datetime) -> None:
        self._plant, self._random = Plant(seed, priorities=True), Random(seed)
        self._crew, self._seed = Crew(seed), seed
        self._start = now.replace(microsecond=0)
        self._tags, self._next_chatter = AlarmSystem(seed), self._start
        self._restarted = self._start - 2 * DAY
        self._shutdowns = {unit: self._start + wait for unit, wait in _FIRST_SHUTDOWN.items()}
        self._later: list[tuple[datetime, int, RawEvent]] = []
        self._order = itertools.count()
        self._change_ids = ({"id": f"m-{number}"} for number in itertools.count(2))

    def catch_up(self, processor: Processor) -> None:
        """Learn the plant's history, and judge its last few days."""
        start = self._start
        learn(processor, as_records(self._plant.cases(HISTORY_CASES, end=start - 9 * DAY)))
        forgotten = mode_change(FORGOTTEN_UNIT, "shutdown", start - 9 * DAY)
        feed(processor, forgotten | {"id": _FORGOTTEN_CHANGE}, *self._plan(start))
        feed(processor, *self._past_tags())
        for event in (*earlier_shifts(start), *past_trips(start, self._seed)):
            feed(processor, event)
        timeline = processor.timeline()
        times = [start - 3 * DAY * (1 - step / 320) for step in range(320)]
        times += [start - SECOND * ago for ago in range(100, 0, -2)]
        reports = [self._report(timeline, time) for time in times]
        self._send(processor, reports)
        feed(processor, *self._due(start), *map(self._left_offline, (2, 5)))

    def step(self, processor: Processor, now: datetime) -> None:
        """Send a report and a signal, and the plans, clears and labels that have fallen due."""
        state = state_signal(self._start, now)
        feed(processor, state, *self._plan(now), *self._chatter(now), *self._due(now))
        self._send(processor, [self._report(processor.timeline(), now)])

    def _past_tags(self) -> Iterator[RawEvent]:
        today = self._start.replace(hour=0, minute=0, second=0)
        for ago in range(_DAYS_OF_TAGS, -1, -1):
            for alarm in sorted(self._tags.nuisances(today - ago * DAY)):
                if alarm.cleared < self._start:
                    yield from (alarm.incident(), alarm.clear())
        time = self._start - _CHATTERING_FOR
        while (alarm := self._tags.chatter(time)).cleared < self._start:
            yield from (alarm.incident(), alarm.clear())
            time = alarm.cleared + _CHATTER_GAP

    def _chatter(self, now: datetime) -> Iterator[RawEvent]:
        if now >= self._next_chatter:
            alarm = self._tags.chatter(now)
            self._defer(alarm.cleared, alarm.clear())
            self._next_chatter = alarm.cleared + _CHATTER_GAP
            yield alarm.incident()

    def _left_offline(self, pump: int) -> RawEvent:
        """Report a pump that nobody restarts, to be raised when its unit's shutdown ends."""
        return {
            "id": f"i-{pump}",
            "time": self._start.isoformat(),
            "asset": f"plant1/unit2/pump{pump}",
            "text": "pump offline",
            "fields": {"source": "alarm", "priority": "high"},
            "ongoing": True,
        }

    def _plan(self, now: datetime) -> Iterator[RawEvent]:
        """Announce each shutdown and its start-up ahead of time."""
        for unit, start in self._shutdowns.items():
            if start - _ROUTINE <= now:
                start = max(start, now.replace(microsecond=0) - _SHUTDOWN)  # The host may sleep.
                restart = start + _SHUTDOWN
                yield mode_change(unit, "shutdown", start, restart) | next(self._change_ids)
                running = restart + _STARTUP
                yield mode_change(unit, "startup", restart, running) | next(self._change_ids)
                self._shutdowns[unit] = running + _ROUTINE

    def _report(self, timeline: Timeline, time: datetime) -> Report:
        unit = self._random.choice(self._plant.units)
        span, mode = timeline.in_force(unit, time), timeline.mode(unit, time)
        forgotten = span and span.change.id == _FORGOTTEN_CHANGE and time >= self._restarted
        actual = "routine" if forgotten or mode not in MODES else mode
        return self._plant.report(unit, actual, time, surprise=_SURPRISES)

    def _send(self, processor: Processor, reports: list[Report]) -> None:
        answers = feed(processor, *(report.incident() for report in reports)).answers
        for place, report in enumerate(reports):
            if report.ongoing:
                longest = 300 if report.mode == "shutdown" else 90
                end = report.time + SECOND * self._random.uniform(longest / 4, longest)
                self._defer(end, report.clear(end))
            decision = answers[place][0]
            if decision.action == "alert":
                self._defer(*self._crew.take_on(report))
            for_the_visitor = decision.action == "review" or decision.novel
            # A label given under a wrong mode would become a case of that mode.
            answerable = decision.mode == report.mode and not for_the_visitor
            if answerable and self._random.random() < _ANSWERED:
                self._defer(report.time + _ANSWER_DELAY, report.answer())

    def _defer(self, time: datetime, event: RawEvent) -> None:
        heapq.heappush(self._later, (time, next(self._order), event))

    def _due(self, now: datetime) -> Iterator[RawEvent]:
        while self._later and self._later[0][0] <= now:
            yield heapq.heappop(self._later)[2]
