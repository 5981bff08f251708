"""The commands as a user types them."""

import csv
import json

import pytest
from click.testing import CliRunner

from situate.cli.main import main
from tests.support.commands import shared
from tests.support.site import PUMP, UNIT, history, incident, mode


def write_lines(path, events):
    path.write_text("".join(json.dumps(event, default=str) + "\n" for event in events))
    return str(path)


def situate(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def as_json(*arguments, status=0):
    lines = situate(*arguments, "--json", status=status).stdout.splitlines()
    return [json.loads(line) for line in lines]


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def judged(tmp_path):
    situate("learn", write_lines(tmp_path / "cases.jsonl", history()))
    events = [incident("a", 0), mode("m", 1), incident("b", 2, ongoing=True)]
    return as_json("run", write_lines(tmp_path / "events.jsonl", events))


def test_a_decision_has_the_published_keys(judged):
    assert [(d["incident"], d["action"]) for d in judged] == [("a", "alert"), ("b", "quiet")]
    assert judged[1].keys() == {
        *("id", "incident", "revision", "cause", "time", "decided_at", "asset", "text", "ongoing"),
        *("mode", "change", "label", "action", "reason", "confidence", "novel", "scores", "ledger"),
        *("kind", "ruling", "key", "priority"),
    }
    assert as_json("decisions") == as_json("run", "events.jsonl") == judged


@pytest.mark.parametrize(
    ("flags", "ids"),
    [
        (["--incident", "a"], "a"),
        (["--asset", "works/"], "ab"),
        (["--asset", "works/ea"], ""),
        (["--mode", " Shutdown"], "b"),
        (["--action", "alert"], "a"),
        (["--since", "2025-05-06T02:00Z"], "b"),
        (["--until", "2025-05-06T02:00Z"], "a"),
        (["--limit", "1"], "a"),
    ],
)
def test_decisions_are_filtered(judged, flags, ids):
    assert "".join(d["incident"] for d in as_json("decisions", *flags)) == ids


def test_explain_answers_in_plain_words_first(judged):
    shown = situate("explain", "b").stdout
    assert shown.startswith("QUIET  pump offline")
    order = ["no guard objects", "Closest precedents", 'Towards "attention"', "In another mode"]
    assert sorted(order, key=" ".join(shown.split()).index) == order
    [figures] = as_json("explain", "b", "--top", "1")
    assert "b" in {d["incident"] for d in as_json("decisions", "--case", figures["cases"][0]["id"])}


def test_markup_and_control_codes_in_text_stay_text(judged, tmp_path):
    text = "[bold]pump[/oops] \x1b[2J offline"
    shown = situate("run", write_lines(tmp_path / "odd.jsonl", [incident("c", 3, text)])).stdout
    for output in (shown, situate("explain", "c").stdout):
        assert "[bold]pump[/oops]" in output
        assert "\x1b[2J" not in output


def test_a_mode_is_set_extended_ended_and_cancelled(judged):
    situate("mode", "set", "routine", "--scope", PUMP, "--at", "-1h", "--reason", "fire water")
    [made] = as_json("mode", "set", "shutdown", "--scope", UNIT, "--until", "+2h", "--by", "shift")
    assert (made["follows"], made["deeper"]) == ("routine", [{"scope": PUMP, "mode": "routine"}])
    assert as_json("mode", "extend", made["id"], "--until", "+1h")[0]["until"] > made["until"]
    assert as_json("mode", "show", "--scope", UNIT)[0]["mode"] == "shutdown"
    assert "by shift" in " ".join(situate("mode", "show").stdout.split())
    situate("mode", "end", made["id"])
    assert as_json("mode", "show", "--scope", UNIT)[0]["mode"] == "routine"
    situate("mode", "cancel", made["id"])
    assert as_json("mode", "show", "--scope", UNIT)[0]["mode"] == "shutdown"


def test_ending_a_shutdown_prints_what_it_raises(judged):
    assert "ALERT" in situate("mode", "end", "m").stdout


def test_a_misspelt_mode_is_refused_and_a_misspelt_scope_is_warned_of(judged):
    assert "routine, shutdown" in situate("mode", "set", "shutdwn", status=2).stderr
    assert "no known asset" in situate("mode", "set", "test", "--new", "--scope", "wroks").stderr


def test_a_label_raises_and_can_be_retracted(judged):
    assert [d["cause"] for d in as_json("label", "b", "attention")] == ["label"]
    assert as_json("retract", "b") == [{"retracted": 1}]
    [checked] = as_json("verify", "--decisions")
    assert as_json("verify", "--checkpoint", f"{checked['size']}:{checked['root']}")[0]["ok"]
    assert not as_json("verify", "--checkpoint", f"3:{checked['root']}", status=1)[0]["ok"]


def test_a_bad_line_is_named_and_stops_nothing(judged, tmp_path):
    path = tmp_path / "mixed.jsonl"
    write_lines(path, [incident("c", 3), incident("d", 3, time="soon"), incident("e", 3)])
    result = situate("run", "mixed.jsonl", "--json", status=1)
    assert len(result.stdout.splitlines()) == 2
    assert "mixed.jsonl, line 2: time" in result.stderr


def test_flags_outrank_variables_which_outrank_the_file(judged, tmp_path, monkeypatch):
    def default_mode(*flags):
        return as_json("mode", "show", *flags)[0]["mode"]

    (tmp_path / "situate.toml").write_text('default_mode = "file"', "utf-8-sig")
    assert default_mode() == "file"
    monkeypatch.setenv("SITUATE_DEFAULT_MODE", "variable")
    assert (default_mode(), default_mode("--default-mode", "Flag")) == ("variable", "flag")
    (tmp_path / "situate.toml").write_text("miss_budgte = 0.1")
    assert "miss_budgte" in situate("mode", "show", status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("explain nothing", "no incident 'nothing'"),
        ("explain a --revision 4", "no revision 4"),
        ("explain a --db elsewhere.db", "no store at elsewhere.db"),
        ("decisions --db events.jsonl", "not a database"),
        ("decisions --db mysql://x/y", "SQLite or PostgreSQL"),
        ("decisions --since yesterday", "--since"),
        ("decisions --case nothing", "no case"),
        ("learn cases.jsonl --db no/such/folder.db", "no folder"),
        ("learn missing.csv", "missing.csv"),
        ("run events.jsonl --miss-budget 2", "miss_budget"),
        ("verify --checkpoint 12", "SIZE:ROOT"),
        ("mode end nothing", "does not exist"),
        ("mode set shutdown --until -1h", "later than time"),
        ("mode set shutdown --until +1e30d", "--until"),
        ("retract", "--import"),
    ],
)
def test_a_users_error_names_its_cause(judged, arguments, cause):
    assert cause in situate(*arguments.split(), status=2).stderr


def test_the_older_reactor_events_teach_it_to_judge_the_newer(tmp_path, monkeypatch):
    from sklearn.metrics import f1_score

    header, *rows = csv.reader(shared("data/reactor-events.csv").read_text().splitlines())
    cut = int(len(rows) * 0.7)
    for name, part in (("older.csv", rows[:cut]), ("newer.csv", rows[cut:])):
        with (tmp_path / name).open("w", newline="") as file:
            csv.writer(file).writerows([header, *part])
    monkeypatch.setenv("SITUATE_QUIET_LABELS", "can_wait")
    assert as_json("learn", "older.csv")[0]["added"] == cut
    decisions = as_json("run", "newer.csv")
    truth = [row[header.index("label")] for row in rows[cut:]]
    assert f1_score(truth, [d["label"] for d in decisions], average="macro") >= 0.955
    assert as_json("explain", decisions[-1]["incident"])[0]["reproduced"]


def test_new_decisions_cannot_use_older_guards(monkeypatch):
    monkeypatch.setenv("SITUATE_GUARDS", "1")
    assert "only the newest" in situate("status", status=2).stderr
