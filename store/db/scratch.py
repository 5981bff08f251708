"""Folders for unfinished copies of a store's words, which a killed command must not leave behind.

Each is locked while it is in use, so a later command can tell that it is abandoned and remove it.
"""

import os
import shutil
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

_PREFIX = "situate-unfinished-"
_LOCK, _ELSEWHERE = ".in-use", ".elsewhere"


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Yield a new folder in `parent`, or else in the temporary folder, and then remove it."""
    with ExitStack() as stack:
        if parent:
            # This lets a redaction find the folder. A full temporary folder must not stop a backup.
            with suppress(OSError):
                note = stack.enter_context(scratch_folder()) / _ELSEWHERE
                note.write_bytes(os.fsencode(parent.absolute()))
        remove_abandoned([parent or Path(gettempdir())])
        folder = Path(stack.enter_context(TemporaryDirectory(prefix=_PREFIX, dir=parent)))
        (folder / _LOCK).touch()
        # Some network shares have no locks. Nobody else can then lock the folder to remove it.
        with suppress(OSError):
            stack.enter_context(_locked(folder))
        yield folder


def remove_abandoned(parents: Iterable[Path]) -> list[Path]:
    """Remove the abandoned folders in these, and those that they name. Return all that stay."""
    staying = []
    for folder in {one for parent in parents for one in parent.absolute().glob(f"{_PREFIX}*")}:
        try:
            names = {one.name for one in folder.iterdir()}
            # A folder that has only its lock holds no words, and may be about to take that lock.
            if _LOCK not in names or len(names) == 1 or folder.is_symlink():
                continue
            with _locked(folder):
                note = (folder / _ELSEWHERE).read_bytes() if _ELSEWHERE in names else None
            shutil.rmtree(folder)
            staying += remove_abandoned([Path(os.fsdecode(note))] if note else [])
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            staying.append(folder)
    return sorted(set(staying))


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """SQLite's lock ends with its process on every system, and also works between threads."""
    with ExitStack() as stack:
        try:
            existing = f"{(folder / _LOCK).absolute().as_uri()}?mode=rw"
            lock = sqlite3.connect(existing, timeout=0, check_same_thread=False, uri=True)
            stack.enter_context(closing(lock))
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            raise OSError(f"cannot use the folder {folder}: {error}") from None
        yield
