"""The simulated plant's shift crew, who take alerts on and say what they did. All is invented."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from random import Random

from agent.kinds import kind_of
from situate.demo.plant import RawEvent, Report
from situate.demo.tags import CHATTERER, UTILITIES, Alarm

_CREW = ("Day shift", "Mechanics", "Instruments")
_NOTED = 0.5
_MINUTE, _HOUR, _DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)

_BEARING = ("plant1/unit1/pump3", "TT-114", "bearing temperature 91.4 high")
_STEAM = (f"{UTILITIES}/boiler1", "PT-905", "steam pressure 7.4 low")
_VALVE = ("plant1/unit1/valve2", "ZA-122", "valve position mismatch")
_LEVEL = (CHATTERER.asset, CHATTERER.key, CHATTERER.text.format(81))
# What was done, by words that the report has.
_CURES = {
    "seal leaking": "Replaced the mechanical seal. The spare is in bay 4.",
    "oil leak": "The drain plug was loose. Tightened it and topped up.",
    "vibration": "Realigned the coupling, which was 0.3 mm out.",
    "bearing": "Regreased the bearing. If it comes back within a week, replace it.",
    "pump offline": "Reset the overload relay and restarted it from the local panel.",
    "pump stopped": "It had tripped on low suction. Cleaned the strainer.",
    "discharge pressure": "Vented the casing, and the pressure came back.",
    "low flow": "The strainer was half blocked. Cleaned it.",
    "outlet temperature": "The bypass had been left open. Closed and tagged it.",
    "level low": "Flushed the impulse line. The level itself was normal.",
    "valve stuck": "Freed the stem and stroked the valve twice.",
    "flow unsteady": "The positioner was hunting. Retuned it.",
    "current high": "One phase had a loose terminal. Remade it.",
    "manual": "It was left in manual after a calibration. Put it back in auto.",
    "fan stopped": "The belt had come off. Fitted a new one and set the tension.",
    "compressor stopped": "Lube oil pressure switch tripped it. Changed the oil filter.",
}


class Crew:
    def __init__(self, seed: int) -> None:
        self._random = Random(f"crew {seed}")

    def take_on(self, report: Report) -> tuple[datetime, RawEvent]:
        """Return the acknowledgement of an alert, and when to send it."""
        time = report.time + timedelta(seconds=self._random.uniform(4, 15))
        event: RawEvent = {"type": "ack", "time": time.isoformat(), "incident": report.id}
        event["by"] = self._random.choice(_CREW)
        cure = next((cure for words, cure in _CURES.items() if words in report.text), None)
        if cure and self._random.random() < _NOTED:
            event["note"] = cure
        return time, event


def earlier_shifts(now: datetime) -> Iterator[RawEvent]:
    """Yield what the visitor takes over: three standing alarms, and the notes on their past."""
    for days, text in (
        (6, "The cooling water was throttled. Opened it fully."),
        (2, "Regreased the drive end bearing. If it comes back within a week, replace it."),
    ):
        alarm = Alarm(now - days * _DAY, now - days * _DAY + _HOUR, *_BEARING, "high")
        yield alarm.incident()
        yield _deed("ack", _BEARING, alarm.time + 4 * _MINUTE, by="Mechanics")
        yield alarm.clear() | {"by": "Mechanics", "note": text}
    harmless = "The level sits on its limit, which does no harm. A deadband has been asked for."
    yield _deed("note", _LEVEL, now - 3 * _DAY, by="Instruments", text=harmless)
    yield Alarm(now - 5 * _HOUR, now, *_VALVE, "medium").incident()
    yield Alarm(now - 2 * _HOUR, now, *_STEAM, "high").incident()
    yield Alarm(now - 12 * _MINUTE, now, *_BEARING, "high").incident()
    shelving = {"until": (now + 6 * _HOUR).isoformat(), "reason": "A limit switch is on order."}
    yield _deed("shelve", _VALVE, now - 4 * _HOUR, by="Instruments", **shelving)
    fouled = "The burner's flame eye is fouled. Running on boiler 2 until it is cleaned."
    yield _deed("ack", _STEAM, now - 110 * _MINUTE, by="Day shift", note=fouled)


def _deed(type: str, tag: tuple[str, str, str], time: datetime, **more: str) -> RawEvent:
    return {"type": type, "time": time.isoformat(), "kind": kind_of(*tag), **more}
