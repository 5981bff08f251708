"""A file that arrives as a stream, kept on disk for as long as it is needed."""

import errno
import io
import tempfile
import threading
import weakref
from typing import IO, Any


class Spool:
    """It is in no folder, so the system frees its space even if the process is killed.

    Any number of threads may read it, each from a place of its own.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        """What the user calls the file."""
        self.size = 0
        self._file = tempfile.TemporaryFile(prefix="situate-", buffering=0)  # noqa: SIM115
        self._lock = threading.Lock()
        self._close = weakref.finalize(self, self._file.close)

    def __str__(self) -> str:
        return self.name

    def append(self, data: bytes) -> None:
        with self._lock:
            self._file.seek(self.size)
            while data:
                written = self._file.write(data)
                self.size += written
                data = data[written:]

    def read_at(self, place: int, most: int) -> bytes:
        with self._lock:
            if self._file.closed:
                raise OSError(errno.ENOENT, "it has been removed")
            self._file.seek(place)
            return self._file.read(most)

    def open(self) -> IO[bytes]:
        return io.BufferedReader(_Reader(self))

    def close(self) -> None:
        with self._lock:
            self._close()


class _Reader(io.RawIOBase):
    def __init__(self, spool: Spool) -> None:
        self._spool, self._place = spool, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if (place := offset + (0, self._place, self._spool.size)[whence]) < 0:
            raise OSError(errno.EINVAL, "it is too short")
        self._place = place
        return place

    def readinto(self, buffer: Any) -> int:
        view = memoryview(buffer)
        data = self._spool.read_at(self._place, len(view))
        view[: len(data)] = data
        self._place += len(data)
        return len(data)
