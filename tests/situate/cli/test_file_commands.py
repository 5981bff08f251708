"""The commands, as a new user meets them."""

import json
import tomllib
from pathlib import Path

import openpyxl
import pytest

from agent.policy import Policy
from situate.app.readiness import readiness
from situate.settings import load_settings
from tests.support.commands import CASES, answers, shared, situate
from tests.support.files import write

ORDERS = "Order;Created;Func Loc;Short Text;Order Type\n" + "".join(
    f"{n};{n % 9 + 1:02}.03.2026;U{n % 2}-P1;{text};{code}\n"
    for n, (text, code) in enumerate([("seal leak", "PM01"), ("greasing", "PM02")] * 3)
)


def saved():
    return tomllib.loads(Path("situate.toml").read_text())


def test_init_spells_out_the_hazard_terms_and_changes_no_setting():
    situate("init")
    assert saved() == {}
    assert "# extra_never_quiet_terms = []" in Path("situate.toml").read_text()
    assert "already there" in situate("init", status=2).stderr


def test_every_commented_setting_shows_its_true_default():
    defaults = load_settings()
    situate("init")
    lines = Path("situate.toml").read_text().splitlines()
    write(
        "\n".join(one.removeprefix("# ") if " = " in one else one for one in lines), "situate.toml"
    )
    assert len(saved()) == 9
    assert load_settings() == defaults


def test_init_keeps_what_the_user_wrote_and_adds_to_it():
    write("# ours\nmiss_budget = 0.01\n", "situate.toml")
    situate("init", write(ORDERS))
    situate("init", "t.csv", "--column", "asset=Order", "--label-value", "PM02=expected")
    assert Path("situate.toml").read_text().startswith("# ours\nmiss_budget = 0.01\n")
    assert saved()["files"]["t.csv"] == {
        "columns": {"id": "Order", "time": "Created", "asset": "Order"}
        | {"text": "Short Text", "label": "Order Type"},
        "label_values": {"PM02": "expected"},
    }


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--timezone", "Mars/Base"], "not a time zone"),
        (["--encoding", "rot13"], "not an encoding"),
        (["--column", "txt=A"], "columns.txt"),
        (["--column", "text"], "ROLE=NAME"),
        (["--column", "text=Nothing"], "Its columns are: time, asset"),
        (["--day-first", "--month-first"], "not both"),
    ],
)
@pytest.mark.parametrize("command", [["init"], ["learn", "--save"]])
def test_a_bad_flag_is_refused_and_not_saved(command, flags, message):
    assert message in situate(*command, write(CASES), *flags, status=2).stderr
    assert [path.name for path in Path().iterdir()] == ["t.csv"]


def test_a_dry_run_shows_the_rows_and_stores_nothing():
    write(CASES + "soon,a,[red]\x1b[2J,expected\n2026-03-01,a,[/red]\x1b[2J,expected\n")
    shown = situate("learn", "t.csv", "--dry-run", status=1).stdout
    assert "[/red] [2J" in shown
    assert "'soon' is not a date" in shown
    (summary,) = answers("run", "t.csv", "--dry-run", status=1)
    assert (summary["counts"]["type"], summary["rejected"]) == ({"incident": 3}, 1)
    assert not Path("situate.db").exists()


def test_saved_flags_apply_next_time_and_flags_outrank_them():
    situate("init", write(ORDERS))
    assert "--day-first" in situate("learn", "t.csv", status=2).stderr
    situate("learn", "t.csv", "--day-first", "--dry-run", "--save")

    def first_time(*flags):
        return answers("learn", "t.csv", "--dry-run", *flags)[0]["events"][0]["time"]

    assert first_time() == "2026-03-01T00:00:00Z"
    assert first_time("--month-first", "--timezone", "Asia/Tokyo") == "2026-01-02T15:00:00Z"


def test_one_ambiguous_file_keeps_all_from_being_stored():
    write("time,asset,text\n01/02/2026,a,x\n", "second.csv")
    situate("run", write(CASES), "second.csv", status=2)
    assert not Path("situate.db").exists()


def test_a_json_lines_file_with_no_lines_is_a_day_with_no_events():
    assert answers("run", write("", "t.jsonl")) == []
    assert "is empty" in situate("run", write(""), status=2).stderr


def test_a_table_on_standard_input_is_learned_or_streamed():
    assert answers("learn", "-", stdin=CASES)[0]["added"] == 2
    assert "2 decisions" in situate("run", "-", stdin=CASES).stderr
    assert "JSON Lines or CSV" in situate("run", "-", stdin="<html>", status=1).stderr


def test_status_says_what_to_label_until_it_is_labelled():
    situate("learn", write(CASES))
    situate("run", write("id,time,asset,text,mode\ni1,2026-03-02,a,greasing,shutdown\n"))
    (status,) = answers("status")
    assert {one["mode"]: one["state"] for one in status["modes"]} == {
        "routine": "too_few",
        "shutdown": "not_ready",
    }
    assert "situate label i1 LABEL" in situate("status").stdout
    situate("label", "i1", "expected")
    assert answers("status")[0]["to_label"] == []


@pytest.mark.parametrize(
    ("quiet", "attention", "state"),
    [(5, 49, "ready"), (5, 48, "too_few"), (5, 0, "not_ready"), (0, 99, "not_ready")],
)
def test_a_two_percent_budget_takes_49_cases_that_needed_attention(quiet, attention, state):
    cases = [("routine", "expected", quiet), ("routine", "attention", attention)]
    assert [one.state for one in readiness(cases, [], Policy())] == [state]


def test_a_real_work_order_export_goes_from_init_to_an_evaluation():
    orders = shared("messy/work_orders.csv")
    write("Unit,Start,End\nAID5,1/3/2006,20/3/2006\nAID7,1/8/2001,31/8/2001\n", "outages.csv")
    situate("init", orders)
    codes = ["X=attention", "Y=expected", "Z=expected"]
    situate("init", orders, "--outages", "outages.csv", *(f"--label-value={c}" for c in codes))
    trial = situate("evaluate", orders, "--json")
    assert 0 <= json.loads(trial.stdout)["macro_f1"] <= 1
    assert "line 57 seems shifted" in trial.stderr
    assert answers("learn", orders)[0]["added"] == 500
    cases = {
        m["mode"]: m["quiet_cases"] + m["attention_cases"] for m in answers("status")[0]["modes"]
    }
    assert cases == {"routine": 432, "shutdown": 68}


def test_a_real_event_list_loads_by_the_advice_that_init_gives():
    events = shared("messy/event_info.csv")
    advice = situate("init", events).stdout
    assert "--asset PATH" in advice
    assert "9 rows with no text" in advice
    situate("init", events, "--asset", "farm", "--default", "text=no description")
    assert answers("learn", events)[0]["added"] == 15


def test_a_store_knows_its_own_export():
    Path("cases.csv").write_text(CASES)
    situate("learn", "cases.csv")
    situate("export", "cases", "again.jsonl")
    assert answers("learn", "again.jsonl")[0]["duplicates"] == 2


def test_one_far_off_cell_in_a_workbook_is_refused_by_its_place():
    workbook = openpyxl.Workbook()
    for line in CASES.splitlines():
        workbook.active.append(line.split(","))
    workbook.active["XFD1048576"].font = openpyxl.styles.Font(bold=True)
    workbook.save("formatted.xlsx")
    assert answers("learn", "formatted.xlsx")[0]["added"] == 2
    workbook.active["CA1048576"] = "x"
    workbook.save("stray.xlsx")
    assert "column CA and row 1,048,576" in situate("learn", "stray.xlsx", status=2).stderr
