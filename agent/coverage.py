"""An answer covers an alarm as it then was. This records that, and says what is clearly worse.

Stored decisions depend on `sighting` and `Coverage.worse`, so a change to either needs a new
version of the rulings. How a history is summed up may change, since the result is recorded.
"""

import math
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from statistics import median_low
from typing import Annotated, Literal, NamedTuple, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, FiniteFloat

from agent.amounts import duration
from agent.canonical import digest
from agent.kinds import measured_values, without_values
from agent.priorities import Priority, PriorityValues, priority_of, urgency
from agent.values import Fields, as_role

VALUE = "value"
"""The field that holds an alarm's reading. Those in its text are named "1", "2" and so on."""

Mark = Literal["comparison", "sign", "unit", "state"]
Period = Literal["ten minutes", "a day"]
PERIODS: dict[Period, timedelta] = {"ten minutes": timedelta(minutes=10), "a day": timedelta(1)}
Range = tuple[float, float]
_N = TypeVar("_N")
_V = TypeVar("_V")

_TIMES = 10  # An alarm is worse once it stands this many times as long, or comes as often.
_SHORTEST_STAND = 60  # In seconds. A clear may take nearly this long to arrive.
_LONGEST_STAND = 3650 * 86400
_MOST_READINGS = _MOST_MARKS = 20

_MINUS = str.maketrans("\N{MINUS SIGN}\N{EN DASH}", "--")
_COMPARISON = re.compile(r"[<>!]=|[<>\u2264\u2265\u2260]")
_NEGATIVE = re.compile(r"(?<![\w.-])-[.,]?[0-9][0-9.,]*(?<![.,])")
# A kind's id has a text's words, but neither its symbols nor the case that parts mW from MW.
_UNIT = re.compile(r"(?<=[0-9]) ?([%\u2030\u00b0$\u20ac\u00a3]|[mM](?:Wh?|Pa|V|A|J|\u03a9)\b)")
_READING = re.compile(
    r"([<>]=?)? ?([-+]?[0-9]{0,30}(?:[.,][0-9]{1,30})*)(?<=[0-9])(?:[eE]([-+]?[0-9]{1,2}))?"
    r" ?((?![0-9.,#:/-])\S{1,12}(?: [CF])?)?"
)


class Sighting(NamedTuple):
    """All that can make one alarm worse than another of its kind."""

    priority: Priority | None
    readings: tuple[tuple[str, float], ...]
    marks: tuple[tuple[Mark, str], ...]


def sighting(text: str, fields: Fields, key: str | None, values: PriorityValues = ()) -> Sighting:
    """With no key, the numbers in the text are part of the kind, and so are no readings.

    >>> sighting("flow < 5 %", {"Value": "4,6 l/s", "priority": "L 00"}, "F1")[:2]
    ('low', (('1', 5.0), ('value', 4.6)))
    """
    return Sighting(priority_of(fields, values, key), *_read(text, bool(key), *reading_in(fields)))


def reading_in(fields: Fields) -> tuple[str, str]:
    """Return an alarm's value and its unit, as they were written."""
    value, unit = "", ""
    for name, given in sorted(fields.items()):
        if (role := as_role(name)) == VALUE:
            value = str(given).strip()
        elif role in ("unit", "units"):
            unit += str(given).strip()[:12]
    return value, unit


@lru_cache(maxsize=4096)
def _read(
    text: str, keyed: bool, value: str, unit: str
) -> tuple[tuple[tuple[str, float], ...], tuple[tuple[Mark, str], ...]]:
    numbers = measured_values(text)[:_MOST_READINGS] if keyed else []
    readings = [(str(place), number) for place, number in enumerate(numbers, 1)]
    text, value = (unicodedata.normalize("NFKC", one) for one in (text, value))
    comparisons, units, state = _COMPARISON.findall(text), [*_UNIT.findall(text), unit], ""
    if found := _READING.fullmatch(value.translate(_MINUS)):
        [number] = measured_values(re.sub(r"^([-+]?)(?=[.,])", r"\g<1>0", found[2]))
        if math.isfinite(number := float(f"{number * 10 ** int(found[3] or 0):.15g}")):
            readings.append((VALUE, number))
        comparisons.append(found[1])
        units.append(found[4])
    elif value:  # It may be a person's name, and what is recorded here cannot be redacted.
        state = digest(value.casefold())[:8]
    signs = _NEGATIVE.findall(without_values(text).translate(_MINUS))
    marks: dict[Mark, list[str]] = {"comparison": comparisons, "sign": signs, "unit": units}
    joined = [(mark, " ".join(filter(None, own))[:100]) for mark, own in marks.items()]
    return tuple(readings), (*joined, ("state", state))


def _in_order(pair: Range) -> Range:
    if pair[0] > pair[1]:
        raise ValueError(f"{pair[0]:g} is above {pair[1]:g}")
    return pair


CheckedRange = Annotated[tuple[FiniteFloat, FiniteFloat], AfterValidator(_in_order)]
_Short = Annotated[str, Field(max_length=100)]


class Coverage(BaseModel):
    """What an answer covers. With no history to go by, that is all but an urgent alarm."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    priority: Priority = Field("high", description="The highest. No priority ranks as medium.")
    readings: dict[_Short, Annotated[tuple[CheckedRange, ...], Field(min_length=1)]] | None = Field(
        None, description="The usual ranges of each reading, before slack. Null sets no limit."
    )
    marks: dict[Mark, tuple[_Short, ...]] = Field(
        {}, description="The usual comparisons, signs and units, and digests of worded values."
    )
    stands_seconds: int | None = Field(
        None, ge=1, le=_LONGEST_STAND, description="How long it may stand in the default mode."
    )
    raises: dict[Period, Annotated[int, Field(ge=1, le=10**12)]] = Field(
        {}, description="How often it may come in the default mode."
    )

    def __hash__(self) -> int:
        return hash((self.priority, self.stands_seconds))

    def worse(self, alarm: Sighting, stated: Sequence[Range] = ()) -> str:
        """Say what is clearly worse about an alarm, or return "" if it is covered.

        `stated` gives exact limits for its readings, in order, which replace the usual ranges.

        >>> usual = coverage_of([sighting("oxygen 19.4% low", {}, "O2")])
        >>> [usual.worse(sighting(f"oxygen {level}% low", {}, "O2")) for level in (19, 14.6)]
        ['', '14.6 is well outside the 19.4 that the kind had shown']
        """
        found = [self.higher_priority(alarm), *self._odd_readings(alarm, stated)]
        for mark, now in alarm.marks:
            usual = self.marks.get(mark)
            # A reading that is missing has no unit and no state, and is no worse for that.
            if usual is not None and now not in usual and (now or mark in ("comparison", "sign")):
                found.append(_changed(mark, now, usual))
        return ", and ".join(filter(None, found))

    def higher_priority(self, alarm: Sighting) -> str:
        if urgency(alarm.priority) <= urgency(self.priority):
            return ""
        now = f"its priority is {alarm.priority}" if alarm.priority else "it has no priority"
        return f"{now}, where the answer covers up to {self.priority}"

    def describe(
        self, stated: Sequence[Range] = (), default_mode: str = "the default mode"
    ) -> list[str]:
        """List the limits for a person. Each completes "It covers ..."."""
        said = [f"a priority up to {self.priority}"]
        named = [
            (_name(name), map(_with_slack, own)) for name, own in (self.readings or {}).items()
        ]
        for place, limits in enumerate(stated):
            name = named[place][0] if place < len(named) else "a reading"
            said.append(f"{name} of {_spans([limits])}, as stated")
        said += [f"{name} of {_spans(_merged(own, 0), 4)}" for name, own in named[len(stated) :]]
        said += [
            f"the {mark} {' or '.join(filter(None, usual))}"
            for mark, usual in self.marks.items()
            if any(usual) and mark != "state"
        ]
        if any(self.marks.get("state", ())):
            said.append("the usual words in its value")
        if self.stands_seconds:
            said.append(f"standing for up to {duration(self.stands_seconds)} in {default_mode}")
        if self.raises:
            counts = " and ".join(
                f"{self.raises[one]:,} in {one}" for one in PERIODS if one in self.raises
            )
            said.append(f"raises up to {counts} in {default_mode}")
        return said

    def paced(self, raised: Sequence[datetime], stood: Collection[timedelta]) -> "Coverage":
        """Add limits on how long and how often, from when it came and how long it stood."""
        times, seconds = sorted(raised), None
        raises = {
            period: _TIMES
            * max(at - bisect_right(times, t - span) for at, t in enumerate(times, 1))
            for period, span in PERIODS.items()
            # Less than a day of history says nothing of how often it comes in a day.
            if times and (period == "ten minutes" or times[-1] - times[0] >= span / 2)
        }
        if stood:
            longest = math.ceil(_TIMES * max(stood).total_seconds())
            seconds = min(max(longest, _SHORTEST_STAND), _LONGEST_STAND)
        return self.model_copy(update={"raises": raises, "stands_seconds": seconds})

    def _odd_readings(self, alarm: Sighting, stated: Sequence[Range]) -> Iterator[str]:
        for place, (name, value) in enumerate(alarm.readings):
            said = f"its value of {_number(value)}" if name == VALUE else _number(value)
            if place < len(stated):
                if not stated[place][0] <= value <= stated[place][1]:
                    yield f"{said} is outside the stated {_spans([stated[place]])}"
            elif usual := (self.readings or {}).get(name):
                if not any(low <= value <= high for low, high in map(_with_slack, usual)):
                    yield f"{said} is well outside the {_spans(usual)} that the kind had shown"
            elif self.readings is not None or (stated and name != VALUE):
                yield f"{said} is a reading that the kind had not shown"


def coverage_of(history: Sequence[Sighting], accepted: Sequence[Sighting] = ()) -> Coverage:
    """Sum up what is usual in a history, oldest first. All of `accepted` is covered, however odd.

    >>> history = [sighting(f"bearing {heat} C", {}, "T1") for heat in (71, 9999, 74, 70)]
    >>> coverage_of(history).readings, coverage_of(history, history[1:2]).readings
    ({'1': ((70.0, 74.0),)}, {'1': ((70.0, 74.0), (9999.0, 9999.0))})
    """
    if not (history := history or accepted):
        return Coverage()
    # Whoever answers has the latest alarm's priority in front of them.
    priorities = _usual([one.priority for one in history])
    priorities.update(one.priority for one in (history[-1], *accepted))
    usual, kept = _by_name(one.readings for one in history), _by_name(a.readings for a in accepted)
    readings = {
        name: _merged([*_usual_ranges(usual.get(name, [])), *((v, v) for v in kept.get(name, []))])
        for name in sorted(usual | kept, key=lambda name: (len(name), name))
    }
    marks, chosen = {}, _by_name(one.marks for one in accepted)
    for mark, shown in _by_name(one.marks for one in history).items():
        common = _usual(shown)
        if sum(one in common for one in shown) < 0.8 * len(shown):
            common = set(shown)  # It varies as a matter of course.
        if len(common) <= _MOST_MARKS:
            marks[mark] = tuple(sorted(common.union(chosen.get(mark, ()))))
    highest = max(priorities, key=urgency) or "medium"
    return Coverage(priority=highest, readings=readings, marks=marks)


def _by_name(alarms: Iterable[Iterable[tuple[_N, _V]]]) -> dict[_N, list[_V]]:
    found: dict[_N, list[_V]] = {}
    for pairs in alarms:
        for name, value in pairs:
            found.setdefault(name, []).append(value)
    return found


def _usual(values: Sequence[_V]) -> set[_V]:
    enough = min(len(values) / 3, max(3, len(values) / 100))
    return {value for value, count in Counter(values).items() if count >= enough}


def _usual_ranges(values: list[float]) -> list[Range]:
    """Return the range of the bulk, and any reading apart from it that has kept coming."""
    if not values:
        return []
    middle = sorted(values, key=abs)[0] if len(values) == 2 else median_low(values)
    spread = median_low(abs(value - middle) for value in values)
    # A few readings say little about their spread, so they are allowed more.
    fence = max(6 * spread, 1.5 * abs(middle) / math.sqrt(len(values)))
    bulk = [value for value in values if abs(value - middle) <= fence]
    rest = sorted(value for value in values if abs(value - middle) > fence)
    found = [(min(bulk), max(bulk))]
    for value in dict.fromkeys(rest):
        low, high = _with_slack((value, value))
        alike = bisect_right(rest, high) - bisect_left(rest, low)
        if alike >= min(len(values) / 2, max(3, len(values) / 100)):
            found.append((value, value))
    return found


def _with_slack(usual: Range) -> Range:
    """Allow a tenth of the value and an eighth of the spread, but no change of sign."""
    low, high = usual
    spread = high / 8 - low / 8
    below, above = low - abs(low) / 10 - spread, high + abs(high) / 10 + spread
    return max(below, 0.0) if low >= 0 else below, min(above, 0.0) if high <= 0 else above


def _merged(ranges: Iterable[Range], gap: float = 0.1) -> tuple[Range, ...]:
    """Join ranges that overlap, or that are apart by no more than that share of their size."""
    found: list[Range] = []
    for low, high in sorted(ranges):
        if found and low <= found[-1][1] + abs(found[-1][1]) * gap:
            found[-1] = (found[-1][0], max(found[-1][1], high))
        else:
            found.append((low, high))
    return tuple(found)


def _changed(mark: Mark, now: str, usual: Sequence[str]) -> str:
    if mark == "state":
        return "its value has words that the kind had not shown"
    was = " or ".join(filter(None, usual))
    if mark == "sign":
        return f"a sign has changed ({f'it was {was}' if was else f'it is now {now}'})"
    return f"its {mark} is {now or 'missing'}, where it {f'was {was}' if was else 'had none'}"


def _name(reading: str) -> str:
    return {VALUE: "a value", "1": "a reading"}.get(reading, f"reading {reading}")


def _spans(ranges: Iterable[Range], digits: int = 6) -> str:
    ends = (dict.fromkeys(_number(end, digits) for end in pair) for pair in ranges)
    return " or ".join(map(" to ".join, ends))


def _number(value: float, digits: int = 6) -> str:
    return f"{value:.0f}" if 10**digits <= abs(value) < 10**15 else f"{value:.{digits}g}"
