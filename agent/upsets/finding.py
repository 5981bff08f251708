"""The one rule for which episodes make an upset, live and in history."""

import re
from collections import defaultdict, deque
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from agent.canonical import digest

GAP, LONGEST, WEEK = timedelta(minutes=30), timedelta(hours=2), timedelta(days=7)
FEWEST_KINDS, LARGE = 3, 10
_BACKGROUND = 4 * 7  # A kind with more episodes than this in a week is always there.
_ID = re.compile(r"u-(\d{8}T\d{6}(?:\.\d{6})?)-([0-9a-f]{6})")


@lru_cache(maxsize=2**14)
def unit_of(asset: str, depth: int | None) -> str:
    """
    >>> unit_of("site/u2/pump", None), unit_of("turbine", None), unit_of("site/u2/pump", 1)
    ('site/u2', 'turbine', 'site')
    """
    parts = asset.split("/")
    return "/".join(parts[: max(len(parts) - 1, 1) if depth is None else depth])


def unit_mark(unit: str) -> str:
    return digest(unit)[:6]


def upset_id(unit: str, since: datetime) -> str:
    """
    >>> id = upset_id("turbine", datetime(2015, 11, 12, 12, 34, tzinfo=UTC))
    >>> id[:18], str(read_id(id)[0])
    ('u-20151112T123400-', '2015-11-12 12:34:00+00:00')
    """
    instant = re.sub("[-:]", "", since.replace(tzinfo=None).isoformat())
    return f"u-{instant}-{unit_mark(unit)}"


def read_id(id: str) -> tuple[datetime, str] | None:
    """Return the instant and the unit's mark, if this is the id of an upset."""
    try:
        found = _ID.fullmatch(id)
        return (datetime.fromisoformat(found[1]).replace(tzinfo=UTC), found[2]) if found else None
    except ValueError:
        return None


class Start(NamedTuple):
    time: datetime
    kind: str
    episode: int


@dataclass(slots=True)
class Group:
    """Episodes that began together. It is an upset once it has three kinds."""

    unit: str
    since: datetime
    closes: datetime
    """No later episode can join it."""
    starts: list[Start] = field(default_factory=list)
    kinds: set[str] = field(default_factory=set)
    first: list[str] = field(default_factory=list)
    is_news: bool = False

    @property
    def counts(self) -> bool:
        return len(self.kinds) >= FEWEST_KINDS

    def add(self, start: Start) -> None:
        self.starts.append(start)
        self.kinds.add(start.kind)


class Finder:
    """Give it the start of each episode in order of time."""

    def __init__(self) -> None:
        self._groups: dict[str, Group] = {}
        self._recent = defaultdict[str, deque[datetime]](lambda: deque(maxlen=_BACKGROUND + 1))
        self._passed_over: dict[str, list[Start]] = {}

    def count(self, time: datetime, kind: str) -> bool:
        """Note an episode, and return whether its kind was in the background when it began."""
        recent = self._recent[kind]
        is_background = len(recent) > _BACKGROUND and time - recent[0] <= WEEK
        recent.append(time)
        return is_background

    def add(self, unit: str, start: Start) -> Group | None:
        """Return the group that the episode has joined or begun, if any."""
        time, group = start.time, self._groups.get(unit)
        is_background = self.count(time, start.kind)
        if group is None or not group.since <= time <= group.closes:
            # One in the background belongs to a group that another begins in the same instant.
            same = [one for one in self._passed_over.pop(unit, ()) if one.time == time]
            if is_background:
                self._passed_over[unit] = [*same, start]
                return None
            group = self._groups[unit] = Group(unit, time, time)
            for one in same:
                group.add(one)
        group.add(start)
        if not is_background:
            group.closes = min(time + GAP, group.since + LONGEST)
            if time == group.since:
                group.first = sorted({*group.first, start.kind})
        return group
