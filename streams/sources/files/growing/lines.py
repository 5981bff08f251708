"""Cut bytes into whole lines as they arrive, and keep count of where each line ends."""

import codecs
from copy import copy
from typing import NamedTuple

from agent.limits import RECORD_BYTES

_BIG_ENDIAN_MARKS = (codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)


class Line(NamedTuple):
    number: int
    text: str
    """It ends in a newline, unless it was overlong and is cut just past the limit."""
    end: int
    """The offset of the byte after it."""


def codec_of(encoding: str, start: bytes) -> str:
    """Return a codec that can decode from any line on, given the first bytes of the input.

    >>> codec_of("utf-16", "a".encode("utf-16"))
    'utf-16-le'
    """
    name = codecs.lookup(encoding).name
    if name in ("utf-16", "utf-32"):
        return f"{name}-{'be' if start.startswith(_BIG_ENDIAN_MARKS) else 'le'}"
    return name.removesuffix("-sig")


class Lines:
    def __init__(self, codec: str, offset: int = 0, number: int = 0) -> None:
        """`offset` is where the first chunk starts, and `number` counts the lines before it."""
        self._codec, self._newline = codec, "\n".encode(codec)
        self._start, self._number = offset, number
        self._unfinished, self._dropped = b"", 0

    @property
    def is_mid_line(self) -> bool:
        return bool(self._unfinished)

    def peek(self) -> Line | None:
        """Return the unfinished line as it would be if it ended now."""
        return copy(self)._line(self._unfinished, 0) if self._unfinished else None

    def feed(self, chunk: bytes) -> list[Line]:
        """Return the lines that this chunk completes."""
        data, unit = self._unfinished + chunk, len(self._newline)
        if unit == 1 and data.startswith(b"\0"):
            # A file that is emptied under its writer is filled with zeros up to the next line.
            self._dropped += len(data) - len(data := data.lstrip(b"\0"))
        lines, start, at = [], 0, 0
        while (at := data.find(self._newline, at)) >= 0:
            if (at - start) % unit:  # These bytes are parts of two wide characters.
                at += 1
                continue
            lines.append(self._line(data[start:at], unit))
            start = at = at + unit
        rest, most = data[start:], (RECORD_BYTES + 1) * unit
        if (spare := (len(rest) - most) // unit * unit) > 0:
            rest, self._dropped = rest[:most] + rest[most + spare :], self._dropped + spare
        self._unfinished = rest
        return lines

    def finish(self) -> list[Line]:
        """Return the last line, if the input has ended without ending it."""
        rest, self._unfinished = self._unfinished, b""
        return [self._line(rest, 0)] if rest else []

    def _line(self, raw: bytes, ending: int) -> Line:
        self._start += len(raw) + self._dropped + ending
        self._number, self._dropped = self._number + 1, 0
        # Bytes that are not text come through as they were, and cost only their own line.
        errors = "surrogateescape" if len(self._newline) == 1 else "replace"
        try:
            text = raw.decode(self._codec, errors)
        except UnicodeError:
            text = raw.decode(self._codec, "replace")
        text = text.removeprefix("\ufeff").lstrip("\0").rstrip("\r")
        return Line(self._number, f"{text}\n"[: RECORD_BYTES + 1], self._start)
