import csv
import json
import re
from datetime import UTC, datetime, timedelta

import pytest
from click.testing import CliRunner

from agent.events import Case
from situate.cli.main import main
from situate.reports.evaluation.backtest import events
from tests.support.commands import shared
from tests.support.models import noisy

START = datetime(2025, 1, 1, tzinfo=UTC)
TEXTS = ("pump offline", "bearing seized", "filter changed")


def row(number, **changes):
    """An hour apart. An offline pump needs attention, except in a shutdown."""
    mode, text = ("routine", "shutdown")[number // 10 % 2], TEXTS[number % 3]
    needed = text == "bearing seized" or (text, mode) == ("pump offline", "routine")
    return {
        "id": f"c-{number}",
        "time": (START + timedelta(hours=number)).isoformat(),
        "asset": "plant1/pump7",
        "mode": mode,
        "text": f"{text} {number % 11}",
        "label": "attention" if needed else "expected",
    } | changes


ROWS = [row(number) for number in range(200)]


@pytest.fixture
def evaluate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(rows, *flags, status=0):
        with (tmp_path / "cases.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        result = CliRunner().invoke(main, ["evaluate", "cases.csv", *flags], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in flags else result.output

    return run


def test_the_mode_gains_over_fixed_and_no_store_is_left(evaluate, tmp_path):
    report = evaluate(ROWS, "--json")
    assert (report["learned"], report["judged"]) == (140, 60)
    assert (report["macro_f1"], report["missed"], report["silenced"]) == (1, 0, 1)
    assert report["gain_over_fixed"] > 0.1
    assert [path.name for path in tmp_path.iterdir()] == ["cases.csv"]


def test_the_comparisons_agree_with_the_real_processor(evaluate):
    reports = enumerate(noisy(400, 0, ("routine", "shutdown")))
    rows = [row(n, mode=mode, label=label, text=text) for n, (mode, label, text) in reports]
    report = evaluate(rows, "--json", "--miss-budget", "0.15")
    [own] = [point for point in report["budgets"] if point["budget"] == 0.15]
    assert all(report[name] == value for name, value in own.items() if name != "budget")
    assert (
        report["fixed"]
        == evaluate(rows, "--json", "--miss-budget=0.15", "--strategy=fixed")["frozen"]
    )
    silenced = [point["silenced"] for point in report["budgets"]]
    assert silenced == sorted(silenced)
    assert silenced[0] < silenced[-1]


def test_the_split_goes_by_time_whatever_the_order_of_rows(evaluate):
    assert evaluate(ROWS[::-1], "--json") == evaluate(ROWS, "--json")


def test_a_repeated_row_counts_once(evaluate):
    assert evaluate(ROWS + ROWS[-5:], "--json") == evaluate(ROWS, "--json")


def test_held_out_labels_are_learned_only_when_they_are_due(evaluate):
    rows = ROWS[:140] + [row(n, text="valve stuck", label="new") for n in range(140, 200)]

    def right(*flags):
        return round(evaluate(rows, "--json", *flags)["accuracy"] * 60)

    assert right() == right("--delay", "3d") == 0
    assert 0 < right("--delay", "30h") <= 30 < right("--progressive") < 60


def test_a_label_follows_its_incident_by_the_delay():
    cases = [Case(**one) for one in ROWS[:4]]
    order = [getattr(e, "id", None) or f"{e.incident}!" for e in events(cases, timedelta(hours=2))]
    assert order == ["c-0", "c-1", "c-0!", "c-2", "c-1!", "c-3"]


def test_mode_windows_in_another_file_give_cases_their_mode(evaluate, tmp_path):
    windows = [
        {"type": "mode", "mode": "shutdown", "time": row(n)["time"], "until": row(n + 10)["time"]}
        for n in range(10, 200, 20)
    ]
    (tmp_path / "modes.jsonl").write_text("\n".join(map(json.dumps, windows)))
    modeless = [{name: cell for name, cell in one.items() if name != "mode"} for one in ROWS]
    assert evaluate(modeless, "modes.jsonl", "--json")["modes"] == evaluate(ROWS, "--json")["modes"]


def test_silence_is_a_worse_miss_than_a_false_alert_and_is_explained(evaluate):
    rows = [*ROWS, row(202, label="expected"), row(203, label="attention")]
    first, second = evaluate(rows, "--json")["worst_misses"]
    assert (first["incident"], first["action"], second["incident"]) == ("c-203", "quiet", "c-202")
    assert first["precedents"][0]["text"].startswith("filter changed")
    assert "filter" in [fact["value"] for fact in first["facts"]]
    assert "c-203 in routine was attention, judged expected" in evaluate(rows)


def test_the_page_stands_alone_and_users_text_stays_text(evaluate, tmp_path):
    hostile = "<img src=x> [/bold] \x1b[2J"
    rows = [*ROWS, row(203, text=f"filter changed {hostile}", label="<b>", mode="<i>[/x]")]
    shown = evaluate(rows, "--html", "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "[/bold]" in shown
    assert "\x1b" not in shown
    assert "&lt;img src=x&gt;" in page
    assert not re.search(r"<(img|script|link|i>)|https?:|url\(", page)
    assert page.count("<svg") == 3


@pytest.mark.parametrize(
    ("rows", "caution"),
    [
        ([one | {"label": "costly"} for one in ROWS], "No held-out case has a quiet label"),
        ([one | {"label": "expected"} for one in ROWS], "cannot measure misses"),
        (ROWS[:2], "have one label"),
        (ROWS, "too few to check"),
        (ROWS[:140] + [row(n, label="attention") for n in range(140, 200)], "clearly over"),
    ],
)
def test_a_trial_that_should_not_be_trusted_says_so(evaluate, tmp_path, rows, caution):
    assert caution in " ".join(evaluate(rows, "--html", "report.html").split())
    assert caution in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("bad", [row(200, time="soon"), row(3, text="other words")])
def test_a_bad_row_is_named_and_stops_the_trial_unless_skipped(evaluate, bad):
    assert "cases.csv, line 202" in evaluate([*ROWS, bad], status=2)
    report = evaluate([*ROWS, bad], "--skip-bad", "--json", status=1)
    assert (report["rejected"], report["judged"]) == (1, 60)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--holdout", "30"], "between 0 and 1"),
        (["--holdout", "nan"], "between 0 and 1"),
        (["--holdout", "0.999"], "too few labelled cases"),
        (["--delay", "soon"], "such as 30m"),
        (["--html", "nowhere/report.html"], "no folder"),
        (["--html", "cases.csv"], "one of the files"),
    ],
)
def test_a_bad_flag_gets_its_reason(evaluate, flags, message):
    assert message in evaluate(ROWS, *flags, status=2)


@pytest.mark.slow
def test_real_reactor_events_are_judged_well_within_the_budget():
    flags = ["--json", "--quiet-labels", "can_wait", "--never-quiet-terms", ""]
    result = CliRunner().invoke(main, ["evaluate", str(shared("data/reactor-events.csv")), *flags])
    report = json.loads(result.stdout)
    assert report["macro_f1"] >= 0.955
    assert report["missed"] <= 0.03
    assert report["silenced"] >= 0.7
    assert report["calibration_error"] < 0.03
