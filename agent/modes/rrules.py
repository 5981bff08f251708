"""Reads an RFC 5545 recurrence rule, or plain words for one, and finds its local times."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, timedelta
from typing import Any, NamedTuple

from dateutil import rrule

from agent.errors import SituateError

MOST_A_DAY = 24
MOST_COUNTED = 10_000
DAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")

_DAY_CODES = [name[:2].upper() for name in DAY_NAMES]
_DAYS_BY_WORD = {word.upper(): name[:2].upper() for name in DAY_NAMES for word in (name, name[:3])}
# The ledger keeps the words as they were given, so their meaning must never change.
_WORDS = {
    "HOURLY": "FREQ=HOURLY",
    "DAILY": "FREQ=DAILY",
    "WEEKLY": "FREQ=WEEKLY",
    "FORTNIGHTLY": "FREQ=WEEKLY;INTERVAL=2",
    "MONTHLY": "FREQ=MONTHLY",
    "YEARLY": "FREQ=YEARLY",
    "WEEKDAYS": "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR",
    "WEEKENDS": "FREQ=WEEKLY;BYDAY=SA,SU",
}
_UNITS = {"HOURLY": "hour", "DAILY": "day", "WEEKLY": "week", "MONTHLY": "month", "YEARLY": "year"}
_RANGES = {
    "BYSECOND": (0, 59),
    "BYMINUTE": (0, 59),
    "BYHOUR": (0, 23),
    "BYMONTHDAY": (-31, 31),
    "BYYEARDAY": (-366, 366),
    "BYWEEKNO": (-53, 53),
    "BYMONTH": (1, 12),
    "BYSETPOS": (-366, 366),
}
_ONLY_WITH = {"BYYEARDAY": ["YEARLY"], "BYWEEKNO": ["YEARLY"], "BYSETPOS": ["MONTHLY", "YEARLY"]}
_PARTS = {"FREQ", "INTERVAL", "COUNT", "UNTIL", "WKST", "BYDAY", *_RANGES}
_TOO_DENSE = f"starts more than {MOST_A_DAY} times a day, which is the limit"
# With this interval, dateutil stops after one month or year. With any other, it would search up
# to the year 9999 for a date that never comes.
_ONE_PERIOD = 12 * 10_000


class BadRule(SituateError):
    """The rule cannot be used, for the reason in the message."""


class Rule(NamedTuple):
    unit: str
    interval: int
    times: int | None
    """The rule's COUNT."""
    until: datetime | None
    """The latest start. It has no zone if it is a local time."""
    week_start: int
    by: dict[str, Any]
    """The BY parts, under dateutil's names."""

    def starts_in(self, year: int, first: datetime) -> Iterator[datetime]:
        """Yield a year's local starts, in step with the one at `first`, ignoring the rule's end."""
        months = range(1, 13) if self.unit == "month" else [1]
        for month in months:
            starts = rrule.rrule(
                rrule.MONTHLY if self.unit == "month" else rrule.YEARLY,
                dtstart=first.replace(year, month, 1, 0, 0, 0),
                interval=_ONE_PERIOD,
                wkst=self.week_start,
                **self._completed(first),
            )
            for start in sorted(self._in_step(starts, self._period(first))):
                yield start.replace(microsecond=first.microsecond)

    def in_words(self, first: datetime) -> str | None:
        """Name a simple rule's days, or return None.

        >>> read_rule("FREQ=WEEKLY;INTERVAL=2").in_words(datetime.fromisoformat("2026-03-06"))
        'every 2 weeks on Friday'
        """
        if self.by.keys() - ({"byweekday"} if self.unit == "week" else set()):
            return None
        every = (
            f"every {self.unit}" if self.interval == 1 else f"every {self.interval} {self.unit}s"
        )
        if self.unit == "week":
            numbers = sorted({day.weekday for day in self._completed(first)["byweekday"]})
            days = ", ".join(DAY_NAMES[number] for number in numbers)
            days = "weekday" if numbers == [0, 1, 2, 3, 4] else days
            return f"every {days}" if self.interval == 1 else f"{every} on {days}"
        return every + {"month": f" on day {first.day}", "year": f" on {first:%d %B}"}.get(
            self.unit, ""
        )

    def _in_step(self, starts: Iterable[datetime], first: int) -> Iterator[datetime]:
        """Apply the interval. For an hourly rule, each start at midnight stands for its day."""
        for start in starts:
            ahead = (first - self._period(start)) % self.interval
            if self.unit == "hour":
                hours = self.by.get("byhour", range(24))
                yield from (
                    start.replace(hour=h) for h in range(ahead, 24, self.interval) if h in hours
                )
            elif not ahead:
                yield start

    def _completed(self, first: datetime) -> dict[str, Any]:
        """Take what the rule leaves unsaid from the first start, as RFC 5545 does."""
        by: dict[str, Any] = {
            "byhour": first.hour,
            "byminute": first.minute,
            "bysecond": first.second,
        }
        if self.by.keys().isdisjoint({"byweekday", "bymonthday", "byyearday"}):
            days: dict[str, dict[str, Any]] = {
                "week": {"byweekday": [rrule.weekday(first.weekday())]},
                "month": {"bymonthday": first.day},
                "year": {"bymonthday": first.day, "bymonth": first.month},
            }
            by |= days.get("week" if "byweekno" in self.by else self.unit, {"byweekday": range(7)})
        return by | self.by | ({"byhour": 0} if self.unit == "hour" else {})

    def _period(self, time: datetime) -> int:
        """Number the hour, day, week, month or year that a local time lies in."""
        match self.unit:
            case "hour":
                return time.toordinal() * 24 + time.hour
            case "day":
                return time.toordinal()
            case "week":  # Day 1 is a Monday.
                return (time.toordinal() - 1 - self.week_start) // 7
            case "month":
                return time.year * 12 + time.month
        return time.year


def read_rule(text: str) -> Rule:
    """
    >>> read_rule("mon, Thursday") == read_rule("RRULE:FREQ=WEEKLY;BYDAY=MO,TH")
    True
    """
    parts = _parts(text)
    if (frequency := parts.get("FREQ")) in ("MINUTELY", "SECONDLY"):
        raise BadRule(
            f"FREQ={frequency} is too dense; a window starts at most {MOST_A_DAY} times a day"
        )
    if frequency not in _UNITS:
        raise BadRule(f"FREQ must be one of {', '.join(_UNITS)}")
    for name, allowed in _ONLY_WITH.items():
        if name in parts and frequency not in allowed:
            raise BadRule(f"{name} needs FREQ={' or '.join(allowed)}")
    if "COUNT" in parts and "UNTIL" in parts:
        raise BadRule("give COUNT or UNTIL, not both")
    by: dict[str, Any] = {
        name.lower(): sorted({_number(name, one, *_RANGES[name]) for one in parts[name].split(",")})
        for name in _RANGES.keys() & parts.keys()
    }
    interval = _number("INTERVAL", parts.get("INTERVAL", "1"), 1, 1_000)
    if _most_a_day(by, interval if frequency == "HOURLY" else None) > MOST_A_DAY:
        raise BadRule(_TOO_DENSE)
    if len(by.get("bysecond", ())) > 1:
        raise BadRule("BYSECOND takes one value, since a window starts at most once in a minute")
    if "BYDAY" in parts:
        in_a_year = frequency == "YEARLY" and "BYMONTH" not in parts
        most = 53 if in_a_year else 5 if frequency in ("MONTHLY", "YEARLY") else 0
        by["byweekday"] = _days(parts["BYDAY"], most)
    if (week_start := parts.get("WKST", "MO")) not in _DAY_CODES:
        raise BadRule("WKST must be a day such as MO")
    return Rule(
        unit=_UNITS[frequency],
        interval=interval,
        times=_number("COUNT", parts["COUNT"], 1, MOST_COUNTED) if "COUNT" in parts else None,
        until=_last_start(parts["UNTIL"]) if "UNTIL" in parts else None,
        week_start=_DAY_CODES.index(week_start),
        by=by,
    )


def as_first_read(text: str) -> str:
    """Return a rule that means what this one did when a week with no day stood for all seven."""
    parts = _parts(text)
    if "BYWEEKNO" in parts and parts.keys().isdisjoint({"BYDAY", "BYMONTHDAY", "BYYEARDAY"}):
        return f"{text.rstrip('; ')};BYDAY={','.join(_DAY_CODES)}"
    return text


def _most_a_day(by: dict[str, Any], hours_apart: int | None) -> int:
    hours = len(by.get("byhour", [0]))
    if hours_apart:  # Which hours are in step may differ from day to day.
        hours = max(Counter(hour % hours_apart for hour in by.get("byhour", range(24))).values())
    most = hours * len(by.get("byminute", [0]))
    return min(most, len(by["bysetpos"])) if "bysetpos" in by else most


def _parts(text: str) -> dict[str, str]:
    rule = "".join(text.upper().split()).removeprefix("RRULE:")
    if all(word in _DAYS_BY_WORD for word in rule.split(",")):
        rule = "FREQ=WEEKLY;BYDAY=" + ",".join(_DAYS_BY_WORD[word] for word in rule.split(","))
    if "=" not in (rule := _WORDS.get(rule, rule)):
        raise BadRule(
            f"{text[:40]!r} is not a rule like FREQ=WEEKLY;BYDAY=FR, a list of days like mon,thu, "
            f"or one of {', '.join(_WORDS).lower()}"
        )
    parts: dict[str, str] = {}
    for name, _, value in (part.partition("=") for part in rule.split(";") if part):
        if name not in _PARTS:
            raise BadRule(f"{name[:40]!r} is not a part of a rule")
        if name in parts:
            raise BadRule(f"{name} is given twice")
        parts[name] = value
    return parts


def _number(name: str, text: str, low: int, high: int) -> int:
    # A part that can count from the end has no zero.
    if re.fullmatch(r"[+-]?[0-9]{1,6}", text) and low <= int(text) <= high:
        if int(text) or low == 0:
            return int(text)
        raise BadRule(f"{name} cannot be 0")
    raise BadRule(f"{name} takes whole numbers from {low} to {high:,}, not {text[:20]!r}")


def _days(text: str, most: int) -> list[rrule.weekday]:
    days = []
    for nth, code in ((day[:-2], day[-2:]) for day in text.split(",")):
        if code not in _DAY_CODES:
            raise BadRule(f"BYDAY takes days such as MO or 1FR, not {(nth + code)[:20]!r}")
        if nth and not most:
            raise BadRule("a numbered day such as 1FR needs FREQ=MONTHLY or YEARLY")
        place = _number("BYDAY", nth, -most, most) if nth else None
        days.append(rrule.weekday(_DAY_CODES.index(code), place))
    if len({day.n is None for day in days}) > 1:
        raise BadRule("BYDAY cannot mix numbered days such as 1FR with plain ones")
    return days


def _last_start(text: str) -> datetime:
    try:
        if re.fullmatch(r"[1-9][0-9]{7}", text):
            midnight = datetime.combine(date.fromisoformat(text), datetime.min.time())
            return midnight + (timedelta(days=1) - timedelta.resolution)
        if re.fullmatch(r"[1-9][0-9]{7}T[0-9]{6}Z?", text):
            time = datetime.fromisoformat(text).replace(microsecond=999_999)
            return time.replace(tzinfo=UTC) if time.tzinfo else time
    except ValueError:
        pass
    raise BadRule(f"UNTIL takes a date like 20261231 or 20261231T120000Z, not {text[:20]!r}")
