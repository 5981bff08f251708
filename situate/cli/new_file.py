"""Every file that a command is told to write goes through here, so none replaces what matters."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from agent.errors import SituateError
from situate.settings import SETTINGS_FILE, Settings
from store.db.engines import read_location
from store.db.scratch import scratch_folder

# SQLite keeps these beside a store, and takes any file with such a name for its own.
_BESIDE_A_STORE = re.compile(r"-(wal|shm|journal)$")
_REPORT = re.compile(
    rb'\s*<!doctype html>.*<title>Situate |{"time":"[^"]+","title":".*","body":"', re.DOTALL
)


class NewFile:
    """A file to write, which appears whole or not at all.

    A bad path is refused at once, so make this before any slow work. Nothing is ever replaced,
    except that a `report` may replace an empty file or an earlier report, which is a page whose
    title starts with "Situate ", or the messages that a report wrote.
    """

    def __init__(
        self, path: Path, settings: Settings, *, inputs: Iterable[str] = (), report: bool = False
    ) -> None:
        self._path, self._report = path, report
        with self._writing():
            self._target = Path(os.path.realpath(path))
            if _belongs_to_a_store(self._target, settings):
                raise SituateError(f"{path} is a store's own file; choose another name")
            if str(self._target) in map(os.path.realpath, (*inputs, str(SETTINGS_FILE))):
                raise SituateError(f"{path} is one of the files to read; choose another name")
            if not path.parent.is_dir():
                raise SituateError(f"cannot write {path}: there is no folder {path.parent}")
            self._check_free()

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """Yield a draft to write, which takes the file's name if the block succeeds."""
        with self._writing():
            if self._is_stream():
                yield self._path
                return
            with scratch_folder(self._target.parent) as folder:
                draft = Path(folder, self._target.name)
                yield draft
                with draft.open("r+b") as written:
                    os.fsync(written.fileno())
                self._check_free()  # Something may have taken the name in the meantime.
                if self._target.exists():
                    shutil.copymode(self._target, draft)
                draft.replace(self._target)

    def _is_stream(self) -> bool:
        """Return whether a report goes to a pipe or a terminal, where nothing can be lost."""
        return self._report and (self._path.is_fifo() or self._path.is_char_device())

    def _check_free(self) -> None:
        if not os.path.lexists(self._path) or self._is_stream():
            return
        if self._report and self._path.is_file():
            with self._path.open("rb") as file:
                start = file.read(1024)
            if not start or _REPORT.match(start):
                return
        what = " and is not a Situate report" if self._report else ""
        raise SituateError(f"{self._path} exists already{what}; choose another name")

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise SituateError(f"cannot write {self._path}: {error.strerror or error}") from None


def _belongs_to_a_store(target: Path, settings: Settings) -> bool:
    """Return whether this names the store in use, made yet or not, or a file beside any store."""
    main = _BESIDE_A_STORE.sub("", str(target))
    url = read_location(settings.db)
    in_use = url.drivername == "sqlite" and os.path.realpath(str(url.database)) == main
    return in_use or (main != str(target) and Path(main).is_file())
