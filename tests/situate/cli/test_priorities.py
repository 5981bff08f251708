"""The command line names an alarm in full, and filters and sorts its lists by priority."""

import csv
import io
import re

import pytest

from tests.support.commands import answer, answers, situate, write_lines
from tests.support.priorities import (
    NEWEST_BY_PRIORITY,
    OLDEST_BY_PRIORITY,
    TURBINE,
    WORDS,
    coded,
    codes,
    trip,
)
from tests.support.web import at

HIGH, PLAIN = f"  HIGH  {TURBINE}  code 50  ", f"{TURBINE}  code 40  "
SEARCH = ("search", "withheld", "--words")
LISTS = [("alarms",), ("history", TURBINE), ("decisions",), ("kinds",), ("handover",), SEARCH]


@pytest.fixture
def run(tmp_path):
    def run(*events):
        write_lines(tmp_path / "events.jsonl", events)
        return situate("run", tmp_path / "events.jsonl").stdout

    return run


def shown(*arguments):
    return re.findall(r"code (\d+)", situate(*arguments).stdout)


def table(*arguments):
    return list(csv.DictReader(io.StringIO(situate(*arguments).stdout)))


def test_every_command_names_the_priority_and_the_tag(run):
    printed = run(*trip())
    assert f"i50{HIGH}[routine]  {WORDS}" in printed
    assert f"i40  {PLAIN}[routine]  {WORDS}" in printed
    for command in (*LISTS, ("explain", "i50")):
        assert HIGH in situate(*command).stdout, command
    assert situate("ack", "i50").stdout.startswith(f"{HIGH.lstrip()}{WORDS}: ")
    assert f"{TURBINE}  code 50  {WORDS}: reset" in situate("note", "i50", "reset").stdout
    run(coded("50", "high", id="again"))
    assert f"2 times:{HIGH[1:]}{WORDS}" in situate("status").stdout
    assert answer("status")["to_answer"][0]["priority"] == "high"


@pytest.mark.parametrize("command", LISTS, ids=lambda command: command[0])
def test_every_list_is_filtered_and_sorted(run, command):
    run(*trip())
    assert sorted(shown(*command, "--priority", "low")) == ["10", "60"]
    chosen = ("--priority", "none,high", "--priority", "URGENT", "--sort", "priority")
    assert shown(*command, *chosen) == ["20", "50", "40"]
    refused = situate(*command, "--priority", "2", status=2)
    assert "'2' is not one of urgent, high, medium, low, none" in refused.stderr


def test_equals_keep_their_order_and_a_limit_comes_after_the_sort(run):
    run(*trip())
    assert codes(answers("decisions", "--sort", "priority")) == OLDEST_BY_PRIORITY
    assert codes(answers("history", TURBINE, "--sort", "priority")) == NEWEST_BY_PRIORITY
    for command in (("decisions",), ("history", TURBINE), ("kinds",), SEARCH):
        assert shown(*command, "--sort", "priority", "--limit", 2) == ["20", "50"]


def test_a_filtered_list_never_says_that_all_is_well(run):
    run(coded("10", "low"))
    urgent = ("--priority", "urgent")
    assert "No alarm of that priority is open." in situate("alarms", *urgent).stderr
    assert "No kind of that priority matches." in situate("kinds", *urgent).stderr
    assert "no episode of that priority." in situate("history", TURBINE, *urgent).stderr
    assert "these priorities are listed: urgent." in situate("handover", *urgent).stdout


def test_a_filtered_history_gives_no_episode_the_notes_of_another(run):
    for days, priority in ((-3, "high"), (-2, "low")):
        run(
            coded("7", priority, id=priority, time=at(days=days)),
            {"type": "clear", "incident": priority, "time": at(days=days, minutes=5)},
            {
                "type": "note",
                "incident": priority,
                "time": at(days=days, hours=1),
                "text": priority,
            },
        )
    [episode] = answers("history", TURBINE, "--priority", "high")
    assert [note["text"] for note in episode["notes"]] == ["high"]


def test_exports_have_the_key_and_the_priority(run):
    run(*trip())
    rows = table("export", "decisions", "--sort", "priority", "--priority", "urgent,low")
    named = [(row["key"], row["priority"], row["fields.priority"]) for row in rows]
    assert named == [("20", "urgent", "critical"), ("10", "low", "low"), ("60", "low", "minor")]
    situate("ack", "i50", "--note", "on my way")
    assert [(row["key"], row["priority"]) for row in table("export", "acks")] == [("50", "high")]
    assert codes(table("export", "notes")) == ["50"]
    assert "key" not in answer("export", "notes")  # A note event has none.


def test_the_sheet_has_the_priority(run):
    run(*trip())
    rows = table("kinds", "--csv", "--sort", "priority", "--limit", 2)
    assert [(row["key"], row["priority"]) for row in rows] == [("20", "urgent"), ("50", "high")]
