"""`run` lists its files as an import, asks before doubling a log, and can be taken back."""

import csv
import io
import os
import pty
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random

import pytest

from tests.support.commands import SITUATE, answer, answers, environment, situate, write_lines

FAULTS = {"P1": "pump offline", "T4": "bearing hot", "L2": "sump level high"}


def write_log(name, rows=slice(0, 60), *, seed=1, unit="north", faults=FAULTS):
    chance, time, lines = Random(seed), datetime(2025, 3, 3, tzinfo=UTC), []
    for _ in range(120):
        time += timedelta(minutes=chance.randint(5, 60))
        tag = chance.choice(list(faults))
        lines.append(f"{time:%Y-%m-%d %H:%M},{unit},{tag},{faults[tag]},hall {tag[1]}\n")
    Path(name).write_text("time,asset,key,text,place\n" + "".join(lines[rows]))
    return name


@pytest.fixture
def first():
    situate("run", write_log("march.csv"))
    return answer("imports")["import"]


def counted():
    return sum(kind["count"] for kind in answers("kinds"))


@pytest.mark.parametrize(
    "flags",
    [
        "--timezone Asia/Kolkata",
        "--column asset=place",
        "--ignore place",
        "--timezone Europe/Berlin --column asset=place",
    ],
)
def test_the_same_log_read_in_another_way_is_refused_until_the_first_is_taken_back(first, flags):
    refusal = situate("run", "march.csv", *flags.split(), status=2).stderr
    assert f"`situate retract --import {first}`" in refusal
    assert "--anyway" in refusal
    assert (counted(), len(answers("imports"))) == (60, 1)
    assert answer("retract", "--import", first) == {"retracted": 60, "mode_changes": 0, "kept": 0}
    situate("run", "march.csv", *flags.split())
    assert counted() == 60


def test_the_next_export_and_another_system_do_not_clash(first):
    situate("run", write_log("april.csv", slice(40, 120)))
    situate("run", write_log("south.csv", seed=2, unit="south"))
    situate("run", write_log("gas.csv", unit="gas", faults={"A7": "x", "B8": "y", "C9": "z"}))
    listed = [(one["files"], one["alarms"]) for one in answers("imports")]
    assert listed == [
        (["gas.csv"], 60),
        (["south.csv"], 60),
        (["april.csv"], 80),
        (["march.csv"], 60),
    ]
    assert counted() == 240
    said = situate("retract", "--import", first).stdout
    assert said.startswith("Took back 40 alarms and 0 mode changes. Another import")


def test_anyway_takes_it(first):
    situate("run", "march.csv", "--timezone", "Asia/Kolkata", "--anyway")
    assert counted() == 120


@pytest.mark.parametrize(("reply", "status", "alarms"), [(b"n\n", 2, 60), (b"y\n", 0, 120)])
def test_on_a_terminal_it_asks(first, reply, status, alarms):
    ours, theirs = pty.openpty()
    with os.fdopen(ours, "wb", 0) as keys, os.fdopen(theirs, "rb") as terminal:
        keys.write(reply)
        command = [*SITUATE, "run", "march.csv", "--timezone", "Asia/Kolkata"]
        run = subprocess.run(command, stdin=terminal, capture_output=True, env=environment())
    assert b"Take this too? [y/N]" in run.stderr
    assert (run.returncode, counted()) == (status, alarms)


def test_what_was_taken_back_is_in_no_list_but_explains_exports_and_verifies(first):
    id = answers("decisions")[0]["incident"]
    assert answers("search", "pump", "--words", "--type", "incident")
    event = {"type": "retract", "import": first, "by": "ana", "reason": "wrong zone"}
    write_lines(Path("undo.jsonl"), [event])
    situate("run", "undo.jsonl")
    assert "taken back by ana: wrong zone" in situate("imports").stdout
    assert len(answers("imports")) == 1
    for command in ("kinds", "decisions", "alarms", "search pump --words --type incident"):
        assert answers(*command.split()) == [], command
    status = answer("status")
    assert (status["incidents"], sum(status["decisions"].values()), status["to_label"]) == (
        0,
        0,
        [],
    )

    explained = answer("explain", id)
    assert (explained["reproduced"], explained["taken_back"]) == (True, first)
    assert f"Its import, {first}, was taken back" in situate("explain", id).stdout
    rows = list(csv.DictReader(io.StringIO(situate("export", "decisions").stdout)))
    assert [row["taken_back"] for row in rows] == [first] * 60
    situate("verify", "--decisions")
    situate("bundle", "create", id, "one.zip")
    situate("bundle", "verify", "one.zip")
    situate("backup", "copy.db")
    assert answers("kinds", "--db", "copy.db") == []
    assert "Restored 60 alarms" in situate("run", "march.csv", "--db", "copy.db").stderr
    assert {row["taken_back"] for row in answers("export", "decisions", "--db", "copy.db")} == {
        None
    }
    situate("prune", "--before", "2025-04-01", "--archive", "old.zip")
    assert answer("verify")["incidents"] == 0


def test_a_short_log_of_varied_alarms_clashes_with_itself_many_hours_later():
    rows = (f"2025-03-03 {n // 4:02}:{n % 4 * 13:02},north,T{n},fault {n}\n" for n in range(96))
    Path("day.csv").write_text("time,asset,key,text\n" + "".join(rows))
    situate("run", "day.csv")
    for zone in ("Pacific/Auckland", "Pacific/Honolulu"):
        assert "would count twice" in situate("run", "day.csv", "--timezone", zone, status=2).stderr


def test_a_redaction_erases_a_name_from_the_list_of_imports():
    situate("run", write_log("from smithers.csv"))
    assert (
        answer("redact", "--containing", "smithers", "--reason", "asked", "--yes")["remaining"]
        == []
    )
    assert "smithers" not in situate("imports").stdout
