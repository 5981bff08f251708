"""A log that gets a new name from time to time, such as alarms-2026-03-02.csv."""

import glob
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

LOOK_SECONDS = 1.0
_LEFT = "left "
_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", r"(?:0[1-9]|1[0-2])", r"[0-3]\d"
_DATE = re.compile(
    rf"(?<!\d)(?:{_YEAR}[-_.]?{_MONTH}(?:[-_.]?{_DAY})?|{_DAY}[-_.]?{_DAY}[-_.]?{_YEAR})"
    r"(?:[-_.T]?\d{4}(?:\d\d)?)?(?!\d)"
)


def members(path: Path) -> dict[Path, int]:
    """Return the files that a `*` or a date in the name stands for, oldest first, with their times.

    Any other log has none.
    """
    if "*" in str(path):
        pattern = "*".join(map(glob.escape, str(path).split("*")))
    elif date := _DATE.search(name := path.name):
        before, after = glob.escape(name[: date.start()]), glob.escape(name[date.end() :])
        any_date = re.sub(r"\d", "[0-9]", date[0])
        pattern = str(Path(glob.escape(str(path.parent)), before + any_date + after))
    else:
        return {}
    found = []
    for name in glob.iglob(pattern):  # noqa: PTH207
        with suppress(OSError):
            if (member := Path(name)).is_file():
                found.append((member.stat().st_mtime_ns, member))
    return {member: written for written, member in sorted(found)}


class Series:
    """The files that are not being read, each with its place. One that changes is read again."""

    def __init__(self, path: Path, memory: Mapping[str, Any]) -> None:
        self._path, self._next_look = path, 0.0
        self._left = {key: state for key, state in memory.items() if key.startswith(_LEFT)}
        self._members: dict[Path, int] = {}

    def waiting(self, current: Path) -> Path | None:
        """Return the oldest other file that has something new."""
        if time.monotonic() >= self._next_look:
            self._members, self._next_look = members(self._path), time.monotonic() + LOOK_SECONDS
        for member, written in self._members.items():
            if member != current and written != self._left.get(_key(member), {}).get("written"):
                return member
        return None

    def leave(self, member: Path, written: int, state: Mapping[str, Any]) -> dict[str, Any]:
        """Keep a file's state as of that time, and return what to remember."""
        self._left[_key(member)], self._next_look = {**state, "written": written}, 0.0
        return {_key(member): self._left[_key(member)]}

    def enter(self, member: Path) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return a file's state, and what to remember. Files that are gone are forgotten."""
        state, there = self._left.get(_key(member), {}), set(map(_key, self._members))
        gone = [key for key in self._left if key not in there]
        for key in gone:
            del self._left[key]
        return state, dict.fromkeys(gone)


def _key(member: Path) -> str:
    return f"{_LEFT}{member}"
