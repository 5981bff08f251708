"""The simulated plant's alarm system: tags that chatter, repeat and flood, with no labels.

All of it is invented. It has a random stream of its own, so `Plant` gives the same with or
without it.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta
from random import Random
from typing import NamedTuple

from agent.priorities import Priority
from situate.demo.plant import RawEvent, priority_field

UTILITIES = "plant1/utilities"
FIRE_TEST_START, FIRE_TEST_LENGTH = timedelta(hours=10), timedelta(minutes=30)
_FRIDAY = 4
_SECOND, _MINUTE, _HOUR = (timedelta(seconds=seconds) for seconds in (1, 60, 3600))


class Tag(NamedTuple):
    asset: str
    key: str
    text: str  # Any {} stands for a measured value between `low` and `high`.
    low: float = 0
    high: float = 0
    priority: Priority = "low"


class Alarm(NamedTuple):
    time: datetime
    cleared: datetime
    asset: str
    key: str
    text: str
    priority: Priority | None = None

    def incident(self) -> RawEvent:
        report = {"text": self.text, "fields": priority_field(self.priority)}
        return {"time": self.time.isoformat(), **self._tag(), **report, "ongoing": True}

    def clear(self) -> RawEvent:
        return {"type": "clear", "time": self.cleared.isoformat(), **self._tag()}

    def _tag(self) -> RawEvent:
        return {"asset": self.asset, "key": self.key}


CHATTERER = Tag(f"{UTILITIES}/tank1", "LT-901", "condensate level {} high", 80, 82)
_FILTER = Tag(f"{UTILITIES}/filter2", "PDT-912", "filter pressure drop {} high", 1.2, 1.5)
_DRYER = Tag(f"{UTILITIES}/dryer1", "XA-920", "air dryer regenerating")
_DOOR = Tag(f"{UTILITIES}/switchroom", "ZS-931", "switchroom door open")
_FIRE = Tag(f"{UTILITIES}/panel1", "XA-950", "fire alarm zone A", priority="urgent")
_FAULTS = (
    CHATTERER._replace(text="condensate level {} high high", low=94, high=97, priority="high"),
    Tag(f"{UTILITIES}/boiler1", "PT-905", "steam pressure {} low", 7, 8, "high"),
    Tag("plant1/unit1/pump3", "VT-113", "vibration {} high", 4.5, 5.5, "medium"),
    Tag("plant1/unit1/pump3", "TT-114", "bearing temperature {} high", 85, 95, "high"),
    Tag("plant1/unit1/valve2", "ZA-122", "valve position mismatch", priority="medium"),
    Tag("plant1/unit2/fan1", "IT-241", "motor current {} high", 41, 46, "medium"),
    Tag("plant1/unit2/pump7", "LS-218", "seal pot level low", priority="medium"),
)
# A stopped unit raises these all day. While it runs, each of them is a real fault.
_WHEN_STOPPED = (
    Tag("plant1/unit2/pump7", "XA-217", "pump offline", priority="high"),
    Tag("plant1/unit2/pump7", "FT-216", "flow {} low", 0, 3),
    Tag("plant1/unit2/exchanger1", "TT-231", "outlet temperature {} low", 18, 25),
)
_AFTER_A_TRIP = (
    Tag("plant1/unit1/compressor1", "XA-101", "compressor tripped", priority="urgent"),
    *(Tag(f"plant1/unit1/pump{n}", f"FT-1{n}0", "flow {} low", 0, 9) for n in range(1, 8)),
    *(Tag(f"plant1/unit1/vessel{n}", f"PT-18{n}", "pressure {} low", 90, 140) for n in (1, 2)),
    *(Tag(f"plant1/unit1/valve{n}", f"FC-19{n}", "controller in manual") for n in range(1, 5)),
)


class AlarmSystem:
    def __init__(self, seed: int) -> None:
        self._random = Random(f"tags {seed}")

    def nuisances(self, midnight: datetime) -> Iterator[Alarm]:
        """Yield a day of the utilities' alarms, none of which needs anyone."""
        random = self._random
        if random.random() < 0.6:
            time = self._within(midnight, 23 * _HOUR)
            for _ in range(random.randint(10, 36)):
                yield (alarm := self.chatter(time))
                time = alarm.cleared + _SECOND * random.randint(4, 25)
        for hour in (6, 14, 22):  # The filter is backwashed as each shift starts.
            yield self._raise(_FILTER, self._within(midnight + hour * _HOUR, 10 * _MINUTE), 900)
        for hour in (3, 15):
            yield self._raise(_DRYER, self._within(midnight + hour * _HOUR, _HOUR), 1800)
        if midnight.weekday() <= _FRIDAY:
            for hour in (8, 16):
                yield self._raise(_DOOR, self._within(midnight + hour * _HOUR, _HOUR), 300)
        if has_fire_test(midnight):
            for minute in (5, 15):
                start = midnight + FIRE_TEST_START + minute * _MINUTE
                yield self._raise(_FIRE, self._within(start, 3 * _MINUTE), 120)

    def chatter(self, time: datetime) -> Alarm:
        """A level that sits on its limit raises this again and again."""
        return self._raise(CHATTERER, time, 9)

    def faults(self, midnight: datetime) -> Iterator[Alarm]:
        """Yield a day's real faults. The rare one stays open for more than a day."""
        for tag in (*_FAULTS, *_WHEN_STOPPED):
            if self._random.random() < 0.12:
                hours = 60 if self._random.random() < 0.1 else 3
                yield self._raise(tag, self._within(midnight, 24 * _HOUR), hours * 3600)

    def shutdown(self, start: datetime, end: datetime) -> Iterator[Alarm]:
        for tag in _WHEN_STOPPED:
            time = self._within(start, 20 * _MINUTE)
            while (alarm := self._raise(tag, time, 3600)).cleared < end:
                yield alarm
                time = self._within(alarm.cleared + 20 * _MINUTE, 2 * _HOUR)

    def flood(self, time: datetime) -> Iterator[Alarm]:
        """A compressor trips, and everything downstream of it alarms several times."""
        trip, *others = _AFTER_A_TRIP
        yield self._raise(trip, time, 3600)
        for tag in others:
            again = time + 5 * _SECOND
            for _ in range(self._random.randint(2, 4)):
                yield (alarm := self._raise(tag, self._within(again, 2 * _MINUTE), 240))
                again = alarm.cleared + _SECOND

    def _within(self, start: datetime, span: timedelta) -> datetime:
        return start + _SECOND * self._random.randrange(span // _SECOND)

    def _raise(self, tag: Tag, time: datetime, longest_seconds: int) -> Alarm:
        text = tag.text.format(f"{self._random.uniform(tag.low, tag.high):.1f}")
        lasts = _SECOND * self._random.randint(longest_seconds // 3, longest_seconds)
        return Alarm(time, time + lasts, tag.asset, tag.key, text, tag.priority)


def has_fire_test(midnight: datetime) -> bool:
    return midnight.weekday() == _FRIDAY
