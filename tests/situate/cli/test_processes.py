"""Real processes: killed, run side by side, and fed through a pipe."""

import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from store.audit.verify import verify
from store.db.database import Store
from store.db.head import Head
from tests.situate.cli.test_commands import write_lines
from tests.support.commands import SITUATE, environment, run_situate
from tests.support.site import Site, case, history, incident, mode

pytestmark = pytest.mark.slow

# Runs the command line, and kills it without warning just before or after its Nth commit.
KILLED_AT_A_COMMIT = """
import os, sys
from sqlalchemy import Connection
from situate.cli.main import main
import streams.records

streams.records.in_batches.__defaults__ = (10,)
moments, commit = iter(range(int(sys.argv.pop(1)), -1, -1)), Connection.commit

def fatal(connection):
    next(moments) or os.kill(os.getpid(), 9)
    commit(connection)
    next(moments) or os.kill(os.getpid(), 9)

Connection.commit = fatal
main()
"""


@pytest.fixture
def db(location):
    return location


def killed(moment, location, *arguments):
    command = [sys.executable, "-c", KILLED_AT_A_COMMIT, str(moment), *arguments, "--json"]
    result = subprocess.run(command, env=environment(db=location), capture_output=True, text=True)
    assert result.returncode == -9, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def start(location, *arguments, **pipes):
    command = [*SITUATE, *arguments, "--json"]
    return subprocess.Popen(
        command, env=environment(db=location), stdout=subprocess.PIPE, text=True, **pipes
    )


@pytest.mark.parametrize(
    "moment", [0, 1, 2], ids=["cases uncommitted", "no fit", "fit uncommitted"]
)
def test_kill_9_during_learn_leaves_all_or_nothing(store, location, tmp_path, moment):
    assert killed(moment, location, "learn", write_lines(tmp_path / "c.jsonl", history())) == []
    assert verify(store).size == (80 if moment else 0)
    site = Site(store).taught()
    assert site.imported.added + site.imported.duplicates == 80
    assert verify(store).size == 81
    assert site.run(incident("i", 1)).made[0].action == "alert"


@pytest.mark.parametrize("moment", [2, 3], ids=["before a commit", "after a commit"])
def test_kill_9_during_run_loses_nothing_printed_and_doubles_nothing(
    site, location, tmp_path, moment
):
    events = [mode("m", 0, until=25), *(incident(f"i{n}", n, ongoing=n < 3) for n in range(30))]
    printed = killed(moment, location, "run", write_lines(tmp_path / "e.jsonl", events))
    assert printed == [decision.to_dict() for decision in site.decisions()][:9]
    site.run(*events)
    assert len({decision.id for decision in site.decisions()}) == len(site.decisions()) == 33
    assert verify(site.store, decisions=True).ok


def test_commands_on_one_new_store_wait_for_each_other(location, tmp_path):
    events = write_lines(tmp_path / "e.jsonl", [incident(f"i{n}", n) for n in range(2500)])
    more = [case(f"n{n}", f"fan {n} off", "routine", "expected") for n in range(50)]
    commands = [
        ("run", events),
        ("run", events),
        ("learn", write_lines(tmp_path / "c.jsonl", history())),
        ("learn", write_lines(tmp_path / "more.jsonl", more)),
    ]
    processes = [start(location, *command) for command in commands]
    outputs = [process.communicate(timeout=300)[0] for process in processes]
    assert [process.returncode for process in processes] == [0] * 4
    assert outputs[0] == outputs[1]
    with Store.open(location) as store:
        found = verify(store, decisions=True)
    assert (found.problems, found.decisions) == ([], 2500)


def test_a_command_outwaits_a_long_transaction(site, location, tmp_path):
    events = write_lines(tmp_path / "e.jsonl", [incident("i", 1)])
    with site.store.write() as connection:
        waiting = start(location, "run", events)
        with pytest.raises(subprocess.TimeoutExpired):
            waiting.wait(timeout=5)
        assert Head.load(connection).decisions == 0
    assert json.loads(waiting.communicate(timeout=300)[0])["action"] == "alert"


def test_standard_input_is_answered_as_it_comes_and_a_window_runs_out_in_silence(tmp_path):
    location = tmp_path / "situate.db"
    assert not run_situate(
        "learn", write_lines(tmp_path / "c.jsonl", history()), cwd=tmp_path
    ).returncode
    with start(location, "run", "-", stdin=subprocess.PIPE) as process:

        def send(*events):
            process.stdin.writelines(json.dumps(event, default=str) + "\n" for event in events)
            process.stdin.flush()
            return json.loads(process.stdout.readline())["action"]

        assert send(incident("first", 0)) == "alert"
        window = mode("m", 1) | {"until": datetime.now(UTC) + timedelta(seconds=2)}
        assert send(window, incident("open", 2, ongoing=True)) == "quiet"
        assert send() == "alert"
        process.stdin.close()
    assert process.returncode == 0
