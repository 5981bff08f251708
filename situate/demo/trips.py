"""The simulated plant's two gas turbines, which trip now and then in one of two ways."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from random import Random

from agent.upsets.finding import upset_id
from situate.demo.plant import RawEvent
from situate.demo.tags import Alarm

TURBINES = ("plant1/turbine1", "plant1/turbine2")
_RUNNING_DOWN = (
    ("generator", "XA-701", "generator breaker open"),
    ("shaft", "ST-702", "speed low"),
    ("exhaust", "TT-703", "exhaust temperature low"),
)
TRIPS = {
    "lube oil filter blocked": (
        ("lube", "PDT-711", "oil filter differential high"),
        ("lube", "PT-712", "oil pressure low"),
        ("lube", "XA-713", "standby oil pump started"),
        ("shaft", "TT-714", "thrust pad temperature high"),
        *_RUNNING_DOWN,
    ),
    "fuel valve sticking": (
        ("fuel", "ZA-721", "fuel valve position mismatch"),
        ("fuel", "FT-722", "fuel flow low"),
        ("exhaust", "TDT-723", "exhaust spread high"),
        ("fuel", "XA-724", "fuel stop valve closed"),
        *_RUNNING_DOWN,
    ),
}
_CURES = {
    "lube oil filter blocked": "Changed over to the standby filter, and fitted a new element.",
    "fuel valve sticking": "Stroked the valve and replaced its servo.",
}


def trip(turbine: str, cause: str, time: datetime, seed: int) -> list[Alarm]:
    """Return a trip's alarms. They come in the same order each time, at another pace."""
    random, alarms = Random(f"trip {seed} {time}"), []
    for part, key, text in TRIPS[cause]:
        cleared = time + timedelta(minutes=random.randint(20, 30))
        alarms.append(Alarm(time, cleared, f"{turbine}/{part}", key, text, "high"))
        time += timedelta(seconds=random.randint(3, 20))
    return alarms


def diagnosis(turbine: str, cause: str, time: datetime) -> RawEvent:
    said = {"name": cause, "note": _CURES[cause], "by": "Mechanics"}
    later = (time + timedelta(hours=1)).isoformat()
    return {"type": "diagnosis", "time": later, "upset": upset_id(turbine, time), **said}


def past_trips(now: datetime, seed: int) -> Iterator[RawEvent]:
    """Yield a week of trips. The first three were named, and the last is going on."""
    causes = list(TRIPS)
    for number, ago in enumerate((7, 6, 4, 2)):
        which = TURBINES[number // 2], causes[number % 2], now - timedelta(ago, hours=3)
        for alarm in trip(*which, seed):
            yield from (alarm.incident(), alarm.clear())
        yield from [diagnosis(*which)] * (number < 3)
    going_on = trip(TURBINES[1], causes[0], now - timedelta(minutes=6), seed)
    yield from (alarm.incident() for alarm in going_on)
