"""The usual spellings of dates and times. Where two readings are possible, neither is guessed.

Only a live record can settle that by itself, with the time of its arrival.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from itertools import pairwise
from typing import Literal

from agent.values import without_hour_24
from streams.arrival import settled
from streams.sources.files.roles.mapping import FileMapping

DateOrder = Literal["day-first", "month-first"]

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z|[-+][\d:]{2,5})?)?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?:(?:,? +|T)(.+))?")
_YEAR_FIRST = re.compile(r"(\d{4})([-/.]) ?(\d\d?)\2 ?(\d\d?)(?:(?:,? +|T)(.+))?", re.IGNORECASE)
_CLOCK = re.compile(r"\d\d?[:.]\d\d(?:[:.]\d\d(?:[.,:]\d+)?)?(?: ?[ap]m)?", re.IGNORECASE)
_USUAL_CLOCK = re.compile(r"(\d\d?)(:\d\d(?::\d\d(?:\.\d+)?)?)(?: ?([AaPp])[Mm])?")
_COLON_BEFORE_MILLISECONDS = re.compile(r"(?<=:\d\d:\d\d):(?=\d{3}\b)")
_COMPACT_HOUR_24 = re.compile(r"((?:19|20)\d{6})(2400(?:00)?)")
# A workbook holds the time of day 24:00 as a length of time.
_WHOLE_DAY = str(timedelta(days=1))
_DOTTED_CLOCK = re.compile(r"(?<=[ T])(\d\d?)\.(\d\d)(?:\.(\d\d))?(?=$|[ .,])")
_MIDNIGHT = re.compile(r"[T ]0?0:00(?::00(?:\.0+)?)?$")
_MONTH_NAME = re.compile(r"jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
# What spreadsheets, SAP and databases write in place of no date.
_NO_DATE = re.compile(
    r"(?:00?[-/.]0?[01][-/.](?:00|1900|0000)|0?1[-/.]00?[-/.](?:00|1900)|0000-00-00|0+"
    r"|1900-01-0[01]|1899-12-3[01]|0001-01-01|9999-12-31|31[-/.]12[-/.]9999|12/31/9999)"
    r"(?:[ T][\d:.]+Z?)?|n/?a|nat|null|none|-[-/.: ]*|x{3,}"
)
_SPREADSHEET_EPOCH = datetime.fromisoformat("1899-12-30")
_SPREADSHEET_DAYS = range(20_000, 80_000)
# The two readings of a date are at least 27 days apart, so only one can be this near.
_NEAR_ARRIVAL = timedelta(days=13)


class AmbiguousTime(ValueError):
    """The text is one of two times, and the message names the flag that says which."""


def is_plain_utc(text: object) -> bool:
    """Test quickly for the one spelling that needs no conversion: 2026-03-02T10:15:00Z."""
    return type(text) is str and text[10:20:3] == "T::Z" and "1901" < text < "9999"


def is_no_date(text: str) -> bool:
    return not text or bool(_NO_DATE.fullmatch(text.lower()))


def is_clock(text: str) -> bool:
    """Return whether the text is a time of day with no date."""
    return bool(_CLOCK.fullmatch(text))


def join_time(parts: Sequence[str]) -> str:
    """Join several columns into one time: the first date, plus any separate time of day."""
    parts = ["24:00" if part == _WHOLE_DAY else part for part in parts]
    clock = next(filter(_CLOCK.fullmatch, parts), "")
    day = next((part for part in parts if not is_no_date(part) and not _CLOCK.fullmatch(part)), "")
    if clock and len(day) == 5 and day.isdecimal() and int(day) in _SPREADSHEET_DAYS:
        day = f"{_from_number(day):%Y-%m-%d}"
    return f"{_MIDNIGHT.sub('', day)} {clock}" if day and clock else day or clock


def has_year_last(text: str) -> bool:
    return bool(_YEAR_LAST.fullmatch(text)) and not is_no_date(text)


def possible_orders(text: str) -> set[DateOrder]:
    """Return the date orders that fit the text, or none if the order makes no difference."""
    match = _YEAR_LAST.fullmatch(text)
    if not match or is_no_date(text):
        return set()
    first, second = int(match[1]), int(match[3])
    fits: dict[DateOrder, bool] = {
        "day-first": 1 <= first <= 31 and 1 <= second <= 12,
        "month-first": 1 <= first <= 12 and 1 <= second <= 31,
    }
    return {order for order, fit in fits.items() if fit and first != second}


def order_in_titles(titles: str) -> DateOrder | None:
    """Return the order that the dates above a header prove, such as the day of the export.

    >>> order_in_titles("Date of report: 3/17/2025 12:34, filter: 1/4/2025")
    'month-first'
    """
    fits = map(possible_orders, re.findall(r"\b\d\d?[-/.]\d\d?[-/.]\d{4}\b", titles))
    proven = {orders.pop() for orders in fits if len(orders) == 1}
    return proven.pop() if len(proven) == 1 else None


def runs_backwards(moments: Iterable[datetime | None]) -> bool:
    """Return whether these times, in a file's order, mostly have the newest first."""
    steps = list(pairwise(filter(None, moments)))
    return sum(one > other for one, other in steps) > sum(one < other for one, other in steps)


class TimeReader:
    def __init__(self, mapping: FileMapping) -> None:
        self._mapping, self._zone = mapping, mapping.zone
        self._order = mapping.date_order
        self._repeated_hour = mapping.repeated_hour

    def read(self, text: str) -> datetime | None:
        """Return the instant, or None for "no date". Raise ValueError if the text is neither."""
        try:
            return self._read(text)
        except AmbiguousTime:
            if self._order or len(orders := possible_orders(text)) < 2:
                raise
            mappings = (self._mapping.model_copy(update={"date_order": one}) for one in orders)
            readings = (_or_none(TimeReader(mapping), text) for mapping in mappings)
            if moment := settled(filter(None, readings), _NEAR_ARRIVAL):
                return moment
            raise

    def _read(self, text: str) -> datetime | None:
        try:
            moment = self._as_spelt(text)
        except AmbiguousTime:
            raise
        except ValueError:
            if (moment := self._with_odd_clock(text)) is None:
                raise
        if moment is None or moment.tzinfo:
            return moment
        first = moment.replace(tzinfo=self._zone)
        if self._zone is UTC:
            return first
        second = first.replace(fold=1)
        gain = (first.utcoffset() or timedelta()) - (second.utcoffset() or timedelta())
        if gain < timedelta() and ":" in text:
            raise ValueError(f"{text!r} is skipped by a clock change in {self._zone} (--timezone)")
        if gain <= timedelta():
            return first
        # The setting is for old rows. It cannot be right for both of the hours as they pass.
        if moment := settled((first, second), gain if self._repeated_hour else timedelta.max):
            return moment
        if not self._repeated_hour:
            raise AmbiguousTime(
                f"{text!r} happened twice in {self._zone}, as the clocks went back: "
                "pass --repeated-hour first or --repeated-hour second"
            )
        return second if self._repeated_hour == "second" else first

    def read_end(self, text: str, start: datetime) -> datetime | None:
        """Read when something ended. A time of day alone is the next such time from `start` on."""
        if not is_clock(text):
            return self.read(text)
        day = start.astimezone(self._zone).date()
        end = self.read(f"{day} {text}")
        return end if end and end >= start else self.read(f"{day + timedelta(days=1)} {text}")

    def as_field(self, text: str) -> str | None:
        """Return a date in ISO form, as a workbook gives it, and any other text unchanged."""
        if len(text) > 40 or not text[0].isdigit():
            return text
        if is_no_date(text):
            return None
        # A short year would make a date of a location such as 12.01.03.
        if not re.search(r"\b(19|20)\d\d\b", text) or _NUMBER.fullmatch(text):
            return text
        try:
            moment = self._as_spelt(text)
        except ValueError:
            return text
        return _MIDNIGHT.sub("", moment.isoformat()).replace("+00:00", "Z") if moment else None

    def _with_odd_clock(self, text: str) -> datetime | None:
        """Read 24:00 as the end of its day, and 10:15:00:250 as having milliseconds."""
        if compact := _COMPACT_HOUR_24.fullmatch(text):
            text = "T".join(compact.groups())
        usual, day = without_hour_24(_COLON_BEFORE_MILLISECONDS.sub(".", text))
        try:
            moment = self._as_spelt(usual)
            return moment + day if moment else None
        except AmbiguousTime:
            raise
        except (ValueError, OverflowError):
            return None

    def _as_spelt(self, text: str) -> datetime | None:
        try:
            if "1901" < text < "9999" and _ISO.fullmatch(text):
                return datetime.fromisoformat(text)
            if is_no_date(text):
                return None
            return self._parse(unicodedata.normalize("NFKC", text[:100]))
        except AmbiguousTime:
            raise
        except (ValueError, ArithmeticError):
            if _CLOCK.fullmatch(text):
                raise ValueError(f"{text!r} has no date: pass --column time=DATE+TIME") from None
            order = f"{self._order} " if self._order and _YEAR_LAST.fullmatch(text) else ""
            raise ValueError(f"{text[:40]!r} is not a {order}date or time") from None

    def _parse(self, text: str) -> datetime:
        if _NUMBER.fullmatch(text):
            return _from_number(text)
        if match := _YEAR_FIRST.fullmatch(text):
            year, _, month, day, clock = match.groups()
        elif match := _YEAR_LAST.fullmatch(text):
            day, _, month, year, clock = match.groups()
            if self._order_of(text) == "month-first":
                day, month = month, day
            if len(year) == 2:
                year = ("19" if year >= "69" else "20") + year
        elif _MONTH_NAME.search(text) or re.match(r"\d{8}[T ]\d{4}", text):
            return self._parse_words(text)
        else:
            raise ValueError(text)
        iso = f"{year}-{month:0>2}-{day:0>2}" + (f" {_in_24_hours(clock)}" if clock else "")
        return datetime.fromisoformat(iso) if _ISO.fullmatch(iso) else self._parse_words(iso)

    def _order_of(self, text: str) -> DateOrder | None:
        if self._order:
            return self._order
        orders = possible_orders(text)
        if len(orders) > 1:
            raise AmbiguousTime(
                f"{text!r} could have the day or the month first: pass --day-first or --month-first"
            )
        return next(iter(orders), None)

    def _parse_words(self, text: str) -> datetime:
        from dateutil.parser import parse

        # dateutil takes GMT+3 in the POSIX sense, as three hours behind. People mean ahead.
        text = re.sub(r"(?:GMT|UTC) ?(?=[-+]\d)", "", text, flags=re.IGNORECASE)
        text = _DOTTED_CLOCK.sub(lambda clock: ":".join(clock.groups("00")), text)
        # dateutil fills in missing parts, so a date is whole only if two fillings agree.
        one, other = (
            parse(text, default=datetime.fromisoformat(filling), tzinfos=self._named_zone)
            for filling in ("2000-01-01", "2004-03-03")
        )
        if one != other:
            raise ValueError(text)
        return one

    def _named_zone(self, name: str | None, offset: int | None) -> tzinfo | None:
        if offset is not None:
            return timezone(timedelta(seconds=offset))
        if name is None:
            return None
        for month in (1, 7):
            season = datetime(2025, month, 15, tzinfo=self._zone)
            if season.tzname() == name:
                return timezone(season.utcoffset() or timedelta())
        raise AmbiguousTime(f"{name} is short for more than one time zone: pass --timezone")


def _in_24_hours(clock: str) -> str:
    """Spell the usual clocks as ISO does, since dateutil takes twenty times as long over them."""
    if not (match := _USUAL_CLOCK.fullmatch(clock)):
        return clock
    hour, rest, half = int(match[1]), match[2], match[3]
    if half and not 1 <= hour <= 12:
        return clock
    return f"{hour % 12 + 12 * (half in 'Pp') if half else hour:02}{rest}"


def _or_none(reader: TimeReader, text: str) -> datetime | None:
    try:
        return reader.read(text)
    except ValueError:
        return None


def _from_number(text: str) -> datetime:
    number = float(text.replace(",", "."))
    digits = len(str(int(number)))
    if int(number) in _SPREADSHEET_DAYS:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    if digits in (8, 12, 14) and text.isdigit() and text.startswith(("19", "20")):
        return datetime.fromisoformat(f"{text[:8]}T{text[8:] or '00'}")
    if digits in (10, 13):
        return datetime.fromtimestamp(number / 10 ** (digits - 10), UTC)
    raise ValueError(text)
