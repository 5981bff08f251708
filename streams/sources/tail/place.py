"""How far a log has been read, and finding that place again after the log is rotated."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO

from streams.sources.files.growing.lines import codec_of

_TAIL_BYTES = 1024
_BLOCK = 1024 * 1024
_DIGITS = re.compile(r"\d+")
_PACKED = (".gz", ".bz2", ".xz", ".zst", ".zip")


@dataclass
class Place:
    inode: int
    offset: int = 0
    line: int = 0
    tail: str = ""
    """A hash of the bytes before `offset`. Systems reuse inodes, so that is no proof alone."""
    history: int = 0
    """Rows that end by this offset were there when the log was first followed."""
    history_tail: str = ""
    drained: bool = False
    """Whether the file was read to its end after it had lost its name."""
    written: int = 0
    """When the file was last written, in nanoseconds. A rotated file that is newer is unread."""
    early: str = ""
    """A hash of the line at `offset`, if it was taken before it had an ending."""
    ends_late: bool = False
    """Whether the writer ends a row only when it starts the next."""

    def is_in(self, file: BinaryIO) -> bool:
        if self.offset < self.history:
            return tail_of(file, self.history) == self.history_tail
        return not self.offset or tail_of(file, self.offset) == self.tail


def tail_of(file: BinaryIO, offset: int) -> str:
    file.seek(start := max(0, offset - _TAIL_BYTES))
    return sha256(file.read(offset - start)).hexdigest()[:32]


def end_of(file: BinaryIO, encoding: str) -> int:
    """Return where the text ends. Some writers fill a file with zeros in advance."""
    size = end = os.fstat(file.fileno()).st_size
    block, unit = _TAIL_BYTES, len("\n".encode(codec_of(encoding, b"")))
    while end:
        file.seek(start := max(0, end - block))
        if (data := file.read(end - start)) != bytes(len(data)):
            end = start + len(data.rstrip(b"\0"))
            return min(size, end + -end % unit)  # A wide character may itself end in zeros.
        end, block = start, _BLOCK
    return end


def inode_of(file: BinaryIO) -> int:
    return os.fstat(file.fileno()).st_ino


def opened(path: Path) -> BinaryIO:
    # Without a buffer, a read always shows what the file holds now.
    return path.open("rb", buffering=0)


def find(path: Path, place: Place) -> Path | None:
    """Return the file that holds this place: the same one under any name, or else a copy."""
    holding = {}
    for candidate in (path, *reversed(_rotated(path))):
        with suppress(OSError), opened(candidate) as file:
            if place.is_in(file):
                holding[candidate] = inode_of(file)
    own = next((one for one, inode in holding.items() if inode == place.inode), None)
    # The log itself may only look the same, as when it has been emptied and has the same header.
    if own in (None, path):
        own = next((one for one in rotated_since(path, place) if one in holding), own)
    return own or (next(iter(holding), None) if place.offset or place.history else None)


def rotated_since(path: Path, place: Place, *, packed: bool = False) -> list[Path]:
    """Return the log's rotated files that were written after this place was read, oldest first."""
    stem, suffix = re.escape(path.stem), re.escape(path.suffix)
    number, date = r"[-_.]\d[-_.T\d]*", r"[-_.]\d{4}[-_.T\d]+"
    usual = re.compile(rf"{stem}(?:{suffix}{number}|(?:\.\d+|{date}){suffix})")
    return [
        other
        for other, written in _rotated(path).items()
        if 0 < place.written < written
        and (other.suffix in _PACKED) == packed
        and usual.fullmatch(other.stem if packed else other.name)
    ]


def successor(path: Path, file: BinaryIO, read: Collection[int]) -> Path:
    """Return the file that was written after this one, which is `path` unless more were rotated.

    Only files that are named like this one count, so that another log is not taken for it.
    """
    own, others = os.fstat(file.fileno()), {}
    for other in _rotated(path):
        with suppress(OSError):
            others[other] = other.stat()
    shapes = {_shape(other) for other, stat in others.items() if stat.st_ino == own.st_ino}
    later = (
        other
        for other, stat in others.items()
        if _shape(other) in shapes
        and stat.st_mtime_ns >= own.st_mtime_ns
        and stat.st_ino not in read
    )
    return next(later, path)


def _rotated(path: Path) -> dict[Path, int]:
    """Return the files beside the log whose names start like its own, oldest first, with times."""
    found = {}
    with suppress(OSError):
        for other in path.parent.iterdir():
            if other.name.startswith(path.stem) and other.name != path.name:
                with suppress(OSError):
                    if other.is_file():
                        found[other] = other.stat().st_mtime_ns
    return dict(sorted(found.items(), key=lambda item: item[1]))


def _shape(path: Path) -> str:
    return _DIGITS.sub("0", path.name)
