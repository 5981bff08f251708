from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from agent.kinds import kind_of
from tests.support.commands import answer, situate, write_lines

START = datetime(2026, 3, 2, tzinfo=UTC)
LOW_FLOW = kind_of("unit1/pump", "FT1", "low flow")
RULING = {"type": "ruling", "kind": LOW_FLOW, "label": "expected", "mode": "shutdown"}


def at(**offset):
    return (START + timedelta(**offset)).isoformat()


def raised(time, text="low flow", asset="unit1/pump", **more):
    return {"time": time, "asset": asset, "key": "FT1", "text": text} | more


def shutdown(start, end):
    return {"type": "mode", "time": start, "until": end, "scope": "unit1", "mode": "shutdown"}


def events(name, *given):
    write_lines(Path(name), given)
    return name


def export(name="log.csv", headings="Stamp,Area,Tag,Message,Transition"):
    """Write a log as a control system would, with 12 raises and their clears."""
    rows = [
        f"2026-03-{2 + n:02} 08:00:{second},unit{1 + n % 2},FT{n % 3},low {'xyz'[n % 3]},{state}"
        for n in range(12)
        for second, state in (("00", "Occurred"), ("05", "Cleared"))
    ]
    Path(name).write_text("\n".join([headings, *rows, ""]))
    return name


def test_a_raw_log_needs_no_set_up_and_leaves_nothing_behind():
    result = situate("report", export())
    assert "12 alarms of 6 kinds" in result.stdout
    assert "6 answers would cover 100% of these alarms" in result.stdout
    assert "state from Transition" in result.stderr
    assert [path.name for path in Path().iterdir()] == ["log.csv"]


def test_clears_are_not_counted_as_alarms_just_because_the_other_headings_are_known():
    found = answer("report", export(headings="time,asset,key,text,Transition"))
    assert (found["alarms"], len(found["fleeting"])) == (12, 6)


def test_nothing_is_guessed_once_a_mapping_is_saved():
    situate("init", export())
    assert answer("report", "log.csv")["guessed"] == []


def test_asset_chooses_a_scope_or_names_the_asset_of_a_table_that_has_none():
    assert answer("report", export(), "--asset", "unit2")["alarms"] == 6
    Path("bare.csv").write_text("time,text\n2026-03-02,stall\n")
    assert answer("report", "bare.csv", "--asset", "farm/t1")["top"][0]["asset"] == "farm/t1"


def test_a_window_keeps_its_start_and_leaves_out_its_end_in_the_files_zone():
    window = "--since", "2026-03-03 08:00", "--until", "2026-03-06 08:00"
    found = answer("report", export(), *window, "--timezone", "Asia/Tokyo")
    assert (found["alarms"], found["from"]) == (3, "2026-03-02T23:00:00Z")
    assert answer("report", "log.csv", "--since", "2001-01-01")["per_day"]["mean"] == 1


@pytest.mark.parametrize("flags", [("--since", "2030-01-01"), ("--until", "2026-03-02 08:00")])
def test_an_empty_selection_says_so(flags):
    assert "no alarms" in situate("report", export(), *flags, "--html", "r.html").stdout
    assert "no alarms" in Path("r.html").read_text()


def test_a_bad_row_is_named_and_the_report_says_that_it_is_short():
    log = events("log.jsonl", raised(at()), raised("soon"))
    result = situate("report", log, status=1)
    assert "line 2" in result.stderr
    assert "1 row could not be read" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "no store"),
        (("--column", "text=A"), "need the file's name"),
        (("absent.csv",), "absent.csv"),
        (("log.csv", "--since", "then"), "--since"),
        (("log.csv", "--since", "2026-03-05", "--until", "2026-03-04"), "later than"),
        (("log.csv", "--html", "log.csv"), "files to read"),
        (("log.csv", "--html", "situate.db"), "store"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(arguments, message):
    before = Path(export()).read_bytes()
    assert message in situate("report", *arguments, status=2).stderr
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == {"log.csv": before}


def test_files_are_judged_with_the_sites_modes_and_rulings_and_the_site_is_unchanged():
    site = shutdown(at(days=1), at(days=2)), RULING | {"time": at()}
    situate("run", events("site.jsonl", *site))
    before = Path("situate.db").read_bytes()
    log = events(
        "log.jsonl",
        raised(at()),
        raised(at(hours=25)),
        raised(at(hours=26), "other words"),
        raised(at(hours=47), ongoing=True),  # It is quiet at first, and outlasts the shutdown.
        raised(at(days=3)),
    )
    found = answer("report", log)
    stopped = found["by_mode"]["shutdown"]
    assert (found["alarms"], found["passed_on"]["alarms"]) == (5, 4)
    assert (stopped["alarms"], stopped["passed_on"]["alarms"]) == (3, 2)
    unanswered = [(one["text"], one["mode"]) for one in found["next_step"]["kinds"]]
    assert unanswered == [("low flow", "routine"), ("other words", "shutdown")]
    assert Path("situate.db").read_bytes() == before


def test_a_store_reports_what_its_files_do(location):
    log = events(
        "log.jsonl",
        shutdown(at(days=1), at(days=2)),
        *(raised(at(hours=5 * n), ongoing=True, id=f"i{n}") for n in range(20)),
        {"type": "clear", "time": at(hours=95, seconds=3), "key": "FT1"},
        raised(at(days=5), "stated", mode={"startup": 0.7, "routine": 0.3}),
    )
    of_files = answer("report", log)
    situate("run", log, "--db", location)
    assert answer("report", "--db", location) == of_files | {"files": []}
    assert list(of_files["by_mode"]) == ["routine", "shutdown", "startup"]


def test_a_rise_is_measured_against_the_stores_history_even_for_a_new_file():
    ruled = RULING | {"time": at(days=10), "mode": "*"}
    situate("run", events("old.jsonl", *(raised(at(days=n)) for n in range(10)), ruled))
    new = events("new.jsonl", *(raised(at(days=20, hours=2 * n)) for n in range(24)))
    assert "Risen since they were answered" in situate("report", new, "--html", "r.html").stdout
    assert "Risen since they were answered" in Path("r.html").read_text()
    situate("run", new)
    situate("run", events("more.jsonl", *(raised(at(days=22, hours=n)) for n in range(24))))
    (risen,) = answer("report", "--since", at(days=20))["risen"]
    assert (risen["kind"], risen["per_day_before"]) == (LOW_FLOW, 1)


def test_a_safety_alarm_is_never_advised_to_be_delayed_or_shelved():
    alarms = [raised(at(seconds=n), "fire alarm", ongoing=True) for n in range(12)]
    shown = situate("report", events("log.jsonl", *alarms, raised(at(days=3), "fire alarm"))).stdout
    assert "Never quiet" in shown
    assert [word for word in ("delay", "deadband", "shelve") if word in shown] == []


def test_a_wrong_date_is_pointed_out_and_makes_no_alarm_stale():
    log = events("log.jsonl", raised(at(), ongoing=True), raised("9998-12-31T00:00:00Z"))
    assert "If the log has a gap" in " ".join(situate("report", log, "--html", "r").stdout.split())
    figures = answer("report", log)
    assert figures["stale"] == []
    assert figures["messages"]["digests"] < 70  # None are counted for the centuries between.


def test_a_released_store_is_reported_on_and_not_migrated(released_db):
    before = released_db.read_bytes()
    alarms = answer("report", "--html", "r.html")["alarms"]
    situate("report", export())
    assert released_db.read_bytes() == before
    assert alarms == answer("verify")["incidents"] > 0


def test_a_mode_set_today_adds_no_messages_to_the_report_of_an_old_log():
    standing = [raised(at(hours=n), f"low flow {'xyz'[n]}", ongoing=True) for n in range(3)]
    situate("run", events("log.jsonl", *standing))
    before = answer("report")["messages"]
    situate("mode", "set", "shutdown", "--new", "--until", "+8h")
    assert answer("report")["messages"] == before
