"""A full disk, a read-only or foreign database and Ctrl-C give one line and lose nothing."""

import json
import os
import resource
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from situate.demo.plant import Plant
from store.db.database import Store
from tests.support.commands import SITUATE, answer, environment, situate, write_lines
from tests.support.services import wait_until

pytestmark = pytest.mark.slow

WRITERS = [
    ("learn", "more.jsonl"),
    ("run", "events.jsonl"),
    ("mode", "set", "shutdown"),
    ("retract", "c-1"),
]


@pytest.fixture
def before(tmp_path):
    """A store that has learned, and what `verify` says of it."""
    plant = Plant()
    write_lines(tmp_path / "cases.jsonl", plant.cases(1000))
    write_lines(tmp_path / "more.jsonl", plant.cases(6000))
    write_lines(tmp_path / "events.jsonl", plant.events(8000))
    situate("learn", "cases.jsonl")
    return answer("verify")


def start(*arguments, prefix=(), **options):
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(
        [*prefix, *SITUATE, *arguments], env=environment(), text=True, **pipes | options
    )


def one_line(process, status):
    printed, complaint = process.communicate(timeout=300)
    assert process.returncode == status, complaint
    [line] = complaint.strip().splitlines()
    return printed, line


def room_for(size):
    """No file may grow past this. It stands in for a full disk, which takes root to make."""
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


def stored_decisions():
    return [json.loads(line) for line in situate("decisions", "--json").stdout.splitlines()]


def assert_a_repeat_completes(printed):
    shown = [json.loads(line) for line in printed.splitlines(keepends=True) if line.endswith("\n")]
    assert shown
    assert stored_decisions()[: len(shown)] == shown
    situate("run", "events.jsonl")
    assert answer("verify")["incidents"] == 8000


def test_a_full_disk_during_learn_adds_nothing(before):
    _, line = one_line(start("learn", "more.jsonl", **room_for(500_000)), status=2)
    assert "situate.db" in line
    assert "disk" in line
    assert answer("verify") == before
    assert answer("learn", "more.jsonl")["added"] == 6000


def test_a_full_disk_during_run_keeps_all_that_was_printed(before):
    printed, line = one_line(start("run", "events.jsonl", "--json", **room_for(2_500_000)), 2)
    assert "disk" in line
    assert_a_repeat_completes(printed)


@pytest.mark.parametrize("command", [("backup", "out.db"), ("export", "cases", "out.csv")])
def test_a_full_disk_leaves_no_half_written_file(before, command):
    files = set(Path().iterdir())
    _, line = one_line(start(*command, **room_for(50_000)), status=2)
    assert command[-1] in line
    assert set(Path().iterdir()) == files


def test_a_full_disk_on_standard_output_gives_one_line(before):
    with Path("/dev/full").open("w") as full:
        _, line = one_line(start("export", "cases", stdout=full), status=2)
    assert "No space left" in line


@pytest.fixture
def unprivileged():
    """Root may write to any file, unless it gives that right up."""
    if os.geteuid():
        return ()
    if not shutil.which("setpriv"):
        pytest.skip("root needs setpriv to meet a read-only file")
    return ("setpriv", "--bounding-set=-dac_override")


@pytest.mark.parametrize("command", WRITERS[:3], ids=" ".join)
def test_a_read_only_file_refuses_writes(before, unprivileged, command):
    Path("situate.db").chmod(0o444)
    printed, line = one_line(start(*command, prefix=unprivileged), status=2)
    assert printed == ""
    assert "readonly" in line.replace("-", "")
    assert answer("verify") == before


def test_a_backup_on_read_only_media_verifies(before, unprivileged):
    (media := Path("media")).mkdir()
    situate("backup", "media/monday.db")
    (media / "monday.db").chmod(0o444)
    media.chmod(0o555)
    process = start("verify", "--json", "--db", "media/monday.db", prefix=unprivileged)
    assert json.loads(process.communicate(timeout=300)[0]) == before


def test_a_read_only_postgresql_database_refuses_writes_and_allows_reads(before, postgres_url):
    situate("restore", "situate.db", "--db", postgres_url)
    read_only = f"{postgres_url}?options=-c%20default_transaction_read_only%3Don"
    for command in WRITERS:
        [line] = situate(*command, "--db", read_only, status=2).stderr.splitlines()
        assert "read-only" in line
    assert answer("verify", "--db", read_only) == before


def test_a_foreign_file_is_refused_and_left_as_it_was(before):
    with closing(sqlite3.connect("accounts.db")) as connection:
        connection.execute("CREATE TABLE ledger (amount)")
    for foreign in map(Path, ("accounts.db", "cases.jsonl")):
        content = foreign.read_bytes()
        for command in [*WRITERS, ("verify",), ("restore", "situate.db"), ("backup", "copy.db")]:
            [line] = situate(*command, "--db", foreign, status=2).stderr.splitlines()
            assert foreign.name in line
            assert "not a" in line
        assert foreign.read_bytes() == content


def test_a_postgresql_database_with_another_ledger_is_refused(before, postgres_url):
    with Store.open(postgres_url) as store, store.write() as connection:
        connection.exec_driver_sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        connection.exec_driver_sql("CREATE TABLE ledger (amount int)")
    refusal = situate("learn", "more.jsonl", "--db", postgres_url, status=2).stderr
    assert "not a Situate store" in refusal


def test_ctrl_c_during_run_keeps_all_that_was_printed(before):
    process = start("run", "events.jsonl", "--json")
    first = os.read(process.stdout.fileno(), 2000).decode()
    process.send_signal(signal.SIGINT)
    printed, line = one_line(process, status=130)
    assert "Interrupted" in line
    assert_a_repeat_completes(first + printed)


def test_ctrl_c_ends_a_wait_for_another_writer(before):
    with Store.open("situate.db") as store, store.write():
        process = start("run", "-", "--json", stdin=subprocess.PIPE)
        process.stdin.write(Path("events.jsonl").read_text()[:1000].rpartition("\n")[0] + "\n")
        process.stdin.flush()
        files = Path(f"/proc/{process.pid}/fd")
        wait_until(lambda: any("situate.db" in os.path.realpath(f) for f in files.iterdir()), "it")
        process.send_signal(signal.SIGINT)
        assert "Interrupted" in one_line(process, status=130)[1]
    assert answer("verify") == before
