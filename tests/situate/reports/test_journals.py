"""Simulated journals of control systems, read with no help, whole and in parts."""

import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.support.commands import answer, situate

START = datetime(2025, 4, 13, 6, tzinfo=UTC)
TAGS = [
    (f"Area{n % 2}", f"FIC{n}01", ("PVHI", "PVLO")[n % 2], f"feed {'abcd'[n]}") for n in range(4)
]


def alarms(count=120, seed=1):
    """Each is its raise, its clear and its tag. A tag is never raised while it stands."""
    draw = random.Random(seed)
    for n in range(count):
        raised = START + timedelta(minutes=50 * n + draw.randrange(9), seconds=draw.randrange(60))
        yield raised, raised + timedelta(minutes=draw.randrange(1, 170)), TAGS[n % 4]


def journal():
    for raised, cleared, (area, source, condition, words) in alarms():
        level, text = "LH"[source < "FIC2"], f"{words}, line 2" if "0" in source[3] else words
        yield raised, f"{area},{source},{condition},,{level} 00,{text},41.5"
        yield raised + timedelta(seconds=9), f"{area},{source},{condition},ACK,,{text},"
        yield raised + timedelta(seconds=20), f"{area},{source},CHANGE,,,SP,{raised.minute}"
        yield raised + timedelta(seconds=30), f"{area},XS1,STEP,,J 00,sequence step,"
        yield cleared, f"{area},{source},{condition},OK,{level} 00,{text},38.0"


def returns_in_the_condition():
    for raised, cleared, (_, source, condition, words) in alarms():
        yield raised, f"{source},{condition},{words}"
        yield cleared, f"{source},{condition} RTN,{words}"


def codes():
    for raised, cleared, (_, source, _, words) in alarms():
        yield raised, f"{source},{words},4,"
        yield raised, f"{source},{words},0,{cleared:%m/%d/%Y %H:%M:%S}"


def serial_numbers():
    for n, (raised, _, (_, source, _, words)) in enumerate(alarms()):
        yield raised, f"{70_000 + n},{source},{words}"


HEADER = "Event Time,Location,Source,Condition,Action,Priority,Description,Value"


def written(name, header, rows):
    lines = (f"{time:%m/%d/%Y %H:%M:%S},{rest}\n" for time, rest in rows)
    Path(name).write_text(f"{header}\n{''.join(lines)}")
    return name


def counts(report):
    return [report[name] for name in ("alarms", "kinds", "with_ends", "rejected", "doubts")]


@pytest.mark.parametrize(
    ("header", "rows", "ends"),
    [
        (HEADER, journal, 120),
        ("Time,Tag,Condition,Description", returns_in_the_condition, 120),
        ("StartTime,Device,Message,State,EndTime", codes, 120),
        ("Time,AlarmID,Device,Message", serial_numbers, 0),
    ],
)
def test_a_log_is_read_unaided(header, rows, ends):
    situate("init", written("log.csv", header, sorted(rows(), key=lambda row: row[0])))
    assert counts(answer("report", "log.csv")) == [120, 4, ends, 0, []]


def test_a_journal_has_its_priorities_and_its_unit_in_the_path():
    report = answer("report", written("log.csv", HEADER, sorted(journal(), reverse=True)))
    assert report["priorities"] == {"high": 60, "low": 60}
    assert {one["asset"].partition("/")[0] for one in report["top"]} == {"Area0", "Area1"}


@pytest.mark.parametrize("seed", range(3))
def test_overlapping_parts_in_any_order_give_the_figures_of_the_whole(seed):
    rows, draw = sorted(journal(), reverse=True), random.Random(seed)
    situate("init", written("whole.csv", HEADER, rows))
    cuts = [0, *sorted(draw.sample(range(len(rows)), 4)), len(rows)]
    parts = [
        written(f"{n}.csv", HEADER, rows[max(0, cuts[n] - 15) : cuts[n + 1]]) for n in range(5)
    ]
    draw.shuffle(parts)
    whole = answer("report", "whole.csv")
    for part in parts:
        situate("run", part)
    for report in (answer("report", *parts), answer("report")):
        assert report | {"files": whole["files"]} == whole


def test_the_notes_on_many_files_are_said_once():
    rows = sorted(journal())
    parts = [written(f"{n}.csv", HEADER, rows[n : n + 20]) for n in range(0, len(rows), 20)]
    assert len(situate("report", *parts).stderr.splitlines()) <= 5


def test_a_copy_under_another_name_and_the_next_month_are_read_as_the_first_was():
    rows = [(raised, words) for raised, _, (*_, words) in alarms(600)]
    situate("init", written("boiler.csv", "Time,Status Text", rows[:300]))
    for name, some in (("boiler (1).csv", rows[:300]), ("may.csv", rows[300:])):
        situate("run", "boiler.csv", written(name, "Time,Status Text", some))
    assert counts(answer("report"))[:2] == [600, 4]
