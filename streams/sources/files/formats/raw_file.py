"""The bytes and lines of a file, gzipped or not, to be read as often as needed."""

import codecs
import gzip
import io
import sys
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, TextIO, cast

from agent.errors import SituateError
from agent.limits import RECORD_BYTES
from streams.sources.files.formats import limits
from streams.sources.files.formats.spool import Spool

_CHUNK = 1024 * 1024
ENCODING_ADVICE = "name its encoding, such as --encoding cp1252 or --encoding utf-16"


class RawFile:
    """A spool, or a file by its path. Standard input (`-`) and pipes are first spooled."""

    def __init__(self, path: str | Path | Spool, encoding: str) -> None:
        self.name = str(path)
        self.is_utf8 = codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")
        self._encoding = encoding
        self._reading: IO[bytes] | None = None
        with self._plain_errors():
            self._kept = kept = path if isinstance(path, Spool) else self._rereadable(Path(path))
            self.size = kept.size if isinstance(kept, Spool) else kept.stat().st_size
            if isinstance(kept, Path) and not kept.is_file():
                raise self.error("is not a file")
            with self._open_as_kept() as file:
                self._packed = file.read(2) == b"\x1f\x8b"
        self._most = limits.most_unpacked(self.size, limits.UNPACKED_BYTES)

    def in_encoding(self, encoding: str) -> "RawFile":
        return RawFile(self._kept, encoding)

    def error(self, what: str) -> SituateError:
        return SituateError(f"{self.name} {what}")

    @property
    def done(self) -> int:
        """The number of bytes on disk that the latest pass has read."""
        try:
            return self._reading.tell() if self._reading else 0
        except ValueError:
            return self.size

    @cached_property
    def unpacked_size(self) -> int:
        """Asking for it refuses a gzip file that is damaged or too large, before any is taken."""
        if not self._packed:
            return self.size
        with self.open() as file:
            while file.read(_CHUNK):
                self._check_size(file.tell())
            return file.tell()

    def rewind(self) -> None:
        self._reading = None

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with self._plain_errors(), self._open_as_kept() as file:
            self._reading = file
            if self._packed:
                with gzip.GzipFile(fileobj=file) as unpacked:
                    yield cast(IO[bytes], unpacked)
            else:
                yield file

    @contextmanager
    def text(self, errors: str = "surrogateescape") -> Iterator[TextIO]:
        encoding = "utf-8-sig" if self.is_utf8 else self._encoding
        with self.open() as file, io.TextIOWrapper(file, encoding, errors) as text:
            yield text

    def lines(self) -> Iterator[str]:
        """Yield each line with its ending. An overlong line is cut just past the limit."""
        read = 0
        with self.text() as text:
            while line := text.readline(RECORD_BYTES + 1):
                self._check_size(read := read + len(line))
                if len(line) > RECORD_BYTES:
                    rest = line
                    while rest and not rest.endswith("\n"):
                        rest = text.readline(_CHUNK)
                        self._check_size(read := read + len(rest))
                yield line.removeprefix("\ufeff")

    def chunks(self, size: int = 16 * _CHUNK) -> Iterator[str]:
        """Yield the text in blocks of whole lines, or raise at a byte that is not text."""
        try:
            with self.text("strict") as text:
                while chunk := text.read(size):
                    self._check_size(text.buffer.tell())
                    yield chunk + text.readline(RECORD_BYTES + 1)
        except UnicodeError:
            where = f" (see line {self._first_bad_line()})" if self.is_utf8 else ""
            raise self.error(f"is not {self._encoding} text{where}: {ENCODING_ADVICE}") from None

    def check_encoding(self) -> None:
        """Read to the end, so that a bad byte is known before any record is taken."""
        deque(self.chunks(_CHUNK), maxlen=0)

    def _first_bad_line(self) -> int:
        for number, line in enumerate(self.lines(), 1):
            try:
                line.encode()
            except UnicodeError:
                return number
        return 1

    def _check_size(self, read: int) -> None:
        if read > self._most and self._packed:
            raise self.error(f"unpacks past the limit of {self._most:,} bytes: unpack it first")

    def _open_as_kept(self) -> IO[bytes]:
        return self._kept.open() if isinstance(self._kept, Spool) else self._kept.open("rb")

    def _rereadable(self, path: Path) -> Path | Spool:
        if self.name == "-":
            return self._copy(sys.stdin.buffer)
        if path.is_fifo():
            with path.open("rb") as pipe:
                return self._copy(pipe)
        return path

    def _copy(self, stream: IO[bytes]) -> Spool:
        copy = Spool(self.name)
        while chunk := stream.read(_CHUNK):
            copy.append(chunk)
            if copy.size > limits.UNPACKED_BYTES:
                raise self.error(f"is past a pipe's limit of {limits.UNPACKED_BYTES:,} bytes")
        return copy

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise self.error(f"is a damaged or unfinished gzip file: {error}") from None
        except OSError as error:
            raise self.error(f"cannot be read: {error.strerror or error}") from None
