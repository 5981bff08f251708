"""What a killed command, or one that runs out of room, leaves behind."""

import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from store.db.scratch import remove_abandoned, scratch_folder
from tests.store.db.test_store_faults import one_line, room_for, start
from tests.support.commands import answer, environment, situate, write_lines

pytestmark = pytest.mark.slow

NAME = "Jo Bloggs"
# The command dies at its last check of the copy, by which time all its files are written.
KILLED = """
import os, signal
from situate.cli.main import main
from store.audit import copying
from store.retention import archives

copying.verify = archives.journal_problems = lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL)
main()
"""
COMMANDS = [("backup", "shelf/new.db"), ("prune", "--before", "now", "--archive", "shelf/new.zip")]


@pytest.fixture(autouse=True)
def _a_store_with_a_name(tmp_path, monkeypatch):
    for folder in ("shelf", "tmp"):
        Path(folder).mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.setattr(tempfile, "tempdir", None)
    given = {"time": "2025-03-02T10:00:00Z", "asset": "pump", "text": f"{NAME} fell"}
    write_lines(Path("e.jsonl"), [given | {"id": f"i-{n}"} for n in range(1500)])
    situate("run", "e.jsonl")
    Path("e.jsonl").unlink()


def left():
    return [path for folder in ("shelf", "tmp") for path in Path(folder).iterdir()]


def kill(command):
    done = subprocess.run([sys.executable, "-c", KILLED, *command], env=environment(), timeout=120)
    assert done.returncode == -signal.SIGKILL
    assert holders() - {"situate.db"}


def holders():
    files = (path for path in Path().rglob("*") if path.is_file())
    return {path.name for path in files if NAME.encode() in path.read_bytes()}


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_a_redaction_removes_what_a_killed_command_left(command):
    kill(command)
    situate("redact", "--containing", NAME)
    assert (holders(), left()) == (set(), [])


def test_the_next_backup_removes_it_too_even_if_the_temporary_folder_was_emptied(monkeypatch):
    kill(COMMANDS[0])
    Path("tmp").rename("before-the-reboot")
    Path("tmp").mkdir()
    situate(*COMMANDS[0])
    assert left() == [Path("shelf/new.db")]


def test_a_folder_that_is_in_use_is_named_and_one_that_only_has_such_a_name_is_left_alone():
    own = Path("situate-unfinished-work")
    own.mkdir()
    (own / "notes.txt").write_text("mine")
    with scratch_folder(Path()) as folder:
        (folder / "new.db").write_text(NAME)
        assert f"{folder.name} is in use" in situate("redact", "--containing", NAME).stderr
        assert holders() == {"new.db"}
    assert (remove_abandoned([Path()]), (own / "notes.txt").read_text()) == ([], "mine")


@pytest.mark.parametrize("room", [40_000, 110_000, 400_000])
def test_a_prune_with_no_room_says_so_in_one_line_and_drops_nothing(room):
    before = answer("verify")
    _, line = one_line(start(*COMMANDS[1], **room_for(room)), status=2)
    assert "File too large" in line or "disk" in line
    assert (answer("verify"), left()) == (before, [])
