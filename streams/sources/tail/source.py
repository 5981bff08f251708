"""Read a log as it grows. The place reached is committed with the rows, so none is read twice."""

import time
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from math import inf
from pathlib import Path
from typing import Any, BinaryIO

from agent.errors import SituateError
from streams.arrival import arrived_at
from streams.runtime.source import Reading
from streams.sources.files.detection import other_format
from streams.sources.files.growing.lines import Line, Lines, codec_of
from streams.sources.files.growing.pairing import LivePairing
from streams.sources.files.growing.reader import Layout, LineReader
from streams.sources.files.roles.mapping import FileMapping, Purpose
from streams.sources.tail.place import (
    Place,
    end_of,
    find,
    inode_of,
    opened,
    rotated_since,
    successor,
    tail_of,
)
from streams.sources.tail.reading import CHUNK, Pass, written_at
from streams.sources.tail.series import Series, members

_PACKED = (b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class FollowedFile:
    kind = "file"

    def __init__(self, path: Path, mapping: FileMapping, purpose: Purpose = "events") -> None:
        self.path, self.address = path.absolute(), str(path.absolute())
        self.name, self.mapping, self.purpose = str(path), mapping, purpose

    def survey(self, path: Path | None = None) -> Layout:
        """Return what the rows so far prove. Raise if they cannot be read with this mapping."""
        with self._open(path or self._first_file()) as file, arrived_at(written_at(file)):
            end = end_of(file, self.mapping.encoding)
            file.seek(0)
            start = file.read(min(512, end))
            if start.startswith(_PACKED) or other_format(start):
                raise SituateError(f"{self.name} is not CSV or JSON Lines, so cannot be followed")

            def lines() -> Iterator[Line]:
                cut = Lines(codec_of(self.mapping.encoding, start))
                for offset in range(0, end, CHUNK):
                    file.seek(offset)
                    yield from cut.feed(file.read(min(CHUNK, end - offset)))

            reader = LineReader(self.name, self.mapping, self.purpose)
            reader.survey(lines)
        return reader.layout

    def read(self, memory: dict[str, Any]) -> Generator[Reading, None, None]:
        if memory.get("path") != self.address:
            log = self._first_file()
            first = self._first_series(log)
            first |= {"path": self.address, "place": asdict(self._first_place(log))}
            yield Reading(remember=dict.fromkeys(memory) | first)
            memory = first
        elif "file" not in memory:  # The release that first read it knew of no series.
            yield Reading(remember=(first := self._first_series(self.path)))
            memory = memory | first
        series, pairing = Series(self.path, memory), LivePairing(memory)
        log, state = Path(memory["file"]), memory
        while True:
            place, layout = Place(**state["place"]), Layout(**state.get("layout", {}))
            place, layout, after = yield from self._follow(log, place, layout, pairing, series)
            changes = series.leave(log, place.written, _state(place, layout))
            state, gone = series.enter(log := after)
            state = _state(*_afresh(place, layout)) | state
            state.pop("written", None)
            yield Reading(remember=changes | gone | state | {"file": str(log)})

    def _follow(
        self, log: Path, place: Place, layout: Layout, pairing: LivePairing, series: Series
    ) -> Generator[Reading, None, tuple[Place, Layout, Path]]:
        """Read one name through its rotations, until another file of the series has news."""
        if place.offset < place.history and not layout.format:
            with suppress(_Missing):
                layout = self.survey(log)
        path, read = find(log, place), set[int]()
        gap = _lost(log, place, is_found=path is not None)
        name = self.name if log == self.path else str(log)
        new_reader = partial(LineReader, name, self.mapping, self.purpose)
        while True:
            if is_new := path is None:
                path = next(iter(rotated_since(log, place)), log)
            if path == log and not log.exists() and (other := series.waiting(log)):
                yield Reading(gap=gap)
                return place, layout, other
            with self._open(path or log) as file:
                if is_new:
                    place, layout = _afresh(place, layout)
                place.inode, place.drained = inode_of(file), False
                read.add(place.inode)
                reading = Pass(new_reader, self.mapping.encoding, file, place, layout, pairing)
                yield replace(reading.take([]), gap=gap)
                yield from reading.until(partial(_is_over, log, file, series))
                layout, gap = reading.layout, None
                if reading.was_emptied:  # Its last rows may be in a copy.
                    path, read = find(log, place), set()
                    continue
                after = successor(log, file, read)
            if after != log:
                path, (place, layout) = after, _afresh(place, layout)
                continue
            read.clear()
            place.drained = True
            yield Reading(remember={"place": asdict(place)})
            # Some programs add to a log by replacing it with a longer copy.
            path = log if _holds(log, place) else None
            if path and (other := series.waiting(log)):
                return place, layout, other

    def _first_file(self) -> Path:
        """Return the file that was named if it is there, or else the newest of its series."""
        return self.path if self.path.exists() else [self.path, *members(self.path)][-1]

    def _first_series(self, log: Path) -> dict[str, Any]:
        """What the other files hold is history. An older one is read only if it ever grows."""
        series, found, memory = Series(self.path, {}), members(self.path), {"file": str(log)}
        for member, written in found.items():
            if member != log:
                state = {"place": asdict(self._first_place(member))}
                memory |= series.leave(member, written * (written <= found.get(log, inf)), state)
        return memory

    def _first_place(self, path: Path) -> Place:
        try:
            with self._open(path) as file:
                end = end_of(file, self.mapping.encoding)
                return Place(inode_of(file), history=end, history_tail=tail_of(file, end))
        except _Missing:  # Whatever is written from now on is news.
            return Place(0, written=time.time_ns())

    def _open(self, path: Path) -> BinaryIO:
        try:
            if path.exists() and not path.is_file():
                raise SituateError(f"{self.name} is not a file; pipe a stream to `situate run -`")
            return opened(path)
        except OSError as error:
            kind = _Missing if isinstance(error, FileNotFoundError) else SituateError
            raise kind(f"{self.name} cannot be read: {error.strerror}") from None


class _Missing(SituateError):
    """There is no file at the path, as there is none for a moment while a log is rotated."""


def _afresh(place: Place, layout: Layout) -> tuple[Place, Layout]:
    """Return the start of the next file, which may have a new header, or none."""
    return Place(0, ends_late=place.ends_late), replace(layout, format=None)


def _state(place: Place, layout: Layout) -> dict[str, Any]:
    return {"place": asdict(place), "layout": asdict(layout)}


def _is_over(log: Path, file: BinaryIO, series: Series) -> bool:
    """A new file that is still empty does not count: the writer may yet add to the old one."""
    try:
        now = log.stat()
    except FileNotFoundError:
        return True
    if now.st_ino == inode_of(file):
        return series.waiting(log) is not None
    return bool(now.st_size) or successor(log, file, {inode_of(file)}) != log


def _lost(log: Path, place: Place, *, is_found: bool) -> str | None:
    if not is_found and (place.offset or place.history) and not place.drained:
        return f"The file that had been read to line {place.line:,} is gone, or is packed"
    packed = rotated_since(log, place, packed=True)
    return f"{packed[0].name} was packed before it had been read" if packed else None


def _holds(path: Path, place: Place) -> bool:
    with suppress(OSError), opened(path) as file:
        return place.is_in(file)
    return False
