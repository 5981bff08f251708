"""Read one file of a log, from a place in it, as it grows."""

import os
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from datetime import UTC, datetime
from hashlib import sha256
from math import inf
from typing import BinaryIO

from agent.events import Incident
from streams.arrival import arrived_at
from streams.records import Record
from streams.runtime.source import WAIT_SECONDS, Reading
from streams.sources.files.growing.lines import Line, Lines, codec_of
from streams.sources.files.growing.pairing import LivePairing
from streams.sources.files.growing.reader import QUOTE_SECONDS, Layout, LineReader, standing_rows
from streams.sources.tail.place import (
    Place,
    end_of,
    tail_of,
)

GRACE_SECONDS = 1.0
"""How long a rotated file must have been still before it is left. Its writer may lag."""
CHUNK = 256 * 1024


class Pass:
    """The reading of one file, from a place in it. It keeps that place up to date."""

    def __init__(
        self,
        new_reader: Callable[[Layout], LineReader],
        encoding: str,
        file: BinaryIO,
        place: Place,
        layout: Layout,
        pairing: LivePairing,
    ) -> None:
        self._file, self._place, self._pairing = file, place, pairing
        self._new_reader, self._encoding = new_reader, encoding
        self._reader = self._new_reader(layout)
        self._lines: Lines | None = None
        self._seen = replace(place)  # This is ahead of `place` by any unfinished row.
        self._last = Line(place.line, "", place.offset)
        self._end, self._next_look = end_of(file, encoding), 0.0
        self._backlog, self._backlog_time = self._end, written_at(file)
        self._written = os.fstat(file.fileno()).st_mtime_ns
        self._grew_at, self._has_peeked = -inf, False
        self.was_emptied = False

    @property
    def layout(self) -> Layout:
        return self._reader.layout

    def until(self, is_over: Callable[[], bool]) -> Iterator[Reading]:
        """End when the file has been emptied, or is over and has been read to its end."""
        while self._seen.is_in(self._file):
            still = time.monotonic() - self._grew_at
            patience = GRACE_SECONDS if self._place.ends_late else QUOTE_SECONDS
            # This is asked before reading, so that the last rows of the old file are not missed.
            if over := still > GRACE_SECONDS and is_over():
                self._next_look = 0.0
            if (lines := self._next_lines()) is not None:
                yield self.take(lines)
            elif over:
                yield self.take(self._lines.finish() if self._lines else [], final=True)
                return
            elif still > QUOTE_SECONDS and self._reader.has_open_quote:
                yield self.take([], final=True)
            elif still > patience and not self._has_peeked and not self._reader.held:
                yield self._take_unfinished()
            else:
                yield Reading(warning=self._waiting_for() if still > QUOTE_SECONDS else None)
                time.sleep(WAIT_SECONDS / 2)
        self.was_emptied = True

    def take(self, lines: list[Line], *, final: bool = False) -> Reading:
        place, reader = self._place, self._reader
        read = [self._last, *reader.held, *lines]
        with arrived_at(self._arrival()):
            records = reader.read(lines, final=final)
        if lines and place.early:
            if _hash(lines[0]) == place.early:
                records = [one for one in records if one.position != lines[0].number]
            place.early = ""
        self._last = last = read[-len(reader.held) - 1]
        if last.end != place.offset:
            place.offset, place.line = last.end, last.number
            place.tail = tail_of(self._file, last.end)
        place.written = self._written
        history = place.offset <= place.history and bool(records)
        return self._reading(records, heard=bool(lines), history=history)

    def _take_unfinished(self) -> Reading:
        """Take a last line that has stood with no ending. If it grows, it is read once more."""
        self._has_peeked, place = True, self._place
        line = self._lines.peek() if self._lines else None
        if line is None or _hash(line) == place.early:
            return Reading()
        reader = self._new_reader(Layout(**asdict(self.layout)))
        with arrived_at(self._arrival()):
            records = reader.read([line], final=bool(self.layout.format))
        # Half a row may pass for a whole one, and then it must neither clear nor set anything.
        if not (records and (place.ends_late or all(type(r.event) is Incident for r in records))):
            return Reading()
        place.early = _hash(line)
        return self._reading(records, heard=True, history=False)

    def _reading(self, records: list[Record], *, heard: bool, history: bool) -> Reading:
        standing = [] if history else standing_rows(records)
        records = self._pairing.records(records)
        changes = {"place": asdict(self._place), "layout": asdict(self.layout)}
        return Reading(records, changes | self._pairing.changes(), heard, history, standing)

    def _arrival(self) -> datetime:
        return self._backlog_time if self._seen.offset <= self._backlog else datetime.now(UTC)

    def _next_lines(self) -> list[Line] | None:
        """Read on, or return None at the end. No one read holds both history and news."""
        file, seen, place = self._file, self._seen, self._place
        if seen.offset >= self._end and (began := time.monotonic()) >= self._next_look:
            self._written = os.fstat(file.fileno()).st_mtime_ns
            self._end = end_of(file, self._encoding)
            # To look through many zeros takes a while, so spend only a tenth of the time on it.
            spent = time.monotonic() - began
            self._next_look = began + 10 * spent if self._end < _size_of(file) - CHUNK else 0.0
        end = place.history if seen.offset < place.history else self._end
        file.seek(seen.offset)
        if not (chunk := file.read(max(0, min(CHUNK, end - seen.offset)))):
            self._end = min(self._end, seen.offset)
            return None
        if self._lines is None:
            file.seek(0)
            codec = codec_of(self._encoding, file.read(4))
            self._lines = Lines(codec, seen.offset, place.line)
        seen.offset += len(chunk)
        seen.tail, self._grew_at = tail_of(file, seen.offset), time.monotonic()
        before, lines, self._has_peeked = self._lines.peek(), self._lines.feed(chunk), False
        if before or not self._lines.is_mid_line:
            was_whole = before and lines and before.text == lines[0].text
            place.ends_late = bool(was_whole and self._lines.is_mid_line)
        return lines

    def _waiting_for(self) -> str | None:
        if (line := self._lines and self._lines.peek()) and _hash(line) != self._place.early:
            return "its last line has no ending yet, so it is not read"
        return "none of its lines so far is a header that fits" if self._reader.held else None


def _hash(line: Line) -> str:
    return sha256(line.text.encode(errors="surrogateescape")).hexdigest()[:32]


def _size_of(file: BinaryIO) -> int:
    return os.fstat(file.fileno()).st_size


def written_at(file: BinaryIO) -> datetime:
    return datetime.fromtimestamp(os.fstat(file.fileno()).st_mtime, UTC)
