import csv
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from agent.kinds import kind_of
from tests.support.commands import CASES, ROOT, answer, answers, shared, situate
from tests.support.tags import DOOR, FIRE, LEVEL, alarm, outcomes, state

QUIET, UNKNOWN = ("quiet", "ruling"), ("review", "no_cases")
ROUTINE = ("--mode", "routine")


def rule(*arguments):
    return answer("ruling", "set", *arguments)["rulings"][0]["id"]


def test_ten_rulings_and_no_cases_silence_those_kinds_of_the_buildings_log_and_nothing_else():
    log = shared("logs/building-alarms.csv")
    situate("init", log)
    situate("run", log, "--db", "trial.db")
    top = answers("kinds", "--db", "trial.db", "--limit", 10)
    ruled = {(one["asset"], one["key"], one["text"]) for one in top}
    situate("ruling", "set", *(one["kind"] for one in top), "expected", *ROUTINE)

    situate("run", log)
    decided = answers("decisions")
    with log.open(encoding="utf-8-sig", newline="") as file:
        rows = {tuple(row) for row in csv.reader(file) if row[6] == "Occurred"}
    counts = Counter(row[1:4] for row in rows)
    assert ruled == {tag for tag, _ in counts.most_common(10)}
    quiet = Counter((one["asset"], one["text"]) for one in decided if one["action"] == "quiet")
    assert quiet == {(asset, text): counts[asset, key, text] for asset, key, text in ruled}
    assert round(100 * quiet.total() / len(decided)) == 46

    asset, key, text = min(ruled)
    same = {"time": "2024-06-01", "asset": asset, "key": key, "text": text}
    others = [{"text": f"{text} again"}, {"mode": "shutdown"}, {"fields": {"note": "smoke"}}]
    found = outcomes(same, *(same | other for other in others))
    assert found == [QUIET, UNKNOWN, UNKNOWN, ("review", "rule")]


def test_the_example_log_has_a_fire_test_that_goes_quiet_only_despite_its_rule():
    log, outages = (ROOT / "examples" / f"alarm_log{name}.csv" for name in ("", "_outages"))
    fire = kind_of("plant1/utilities/panel1", "XA-950", "fire alarm zone A")
    rule(fire, "expected", "--mode", "test", "--new", "--despite", "fire", "--reason", "weekly")
    situate("init", log)
    decided = answers("run", log, "--outages", outages)
    assert [one["kind"] for one in decided if one["action"] == "quiet"] == [fire] * 8


def test_a_ruling_says_what_it_covers_and_revises_what_is_open(filled):
    said = situate("ruling", "set", LEVEL, DOOR, "Expected", *ROUTINE, "--by", "ana").stdout
    assert "Made 2 rulings, for 7 of the 10 alarms so far (70%). 1 open incident was" in said
    assert outcomes(alarm("L1"), alarm("L1", mode="shutdown")) == [QUIET, UNKNOWN]
    listed = answers("ruling", "list")
    assert [(one["key"], one["by"], one["state"]) for one in listed] == [
        ("L1", "ana", "in_force"),
        ("D1", "ana", "in_force"),
    ]
    assert answers("ruling", "list", "--mode", "shutdown") == []
    assert answers("ruling", "list", "--asset", "works/west") == []


def test_ruling_again_changes_nothing_unless_the_kind_has_shown_new_values(filled):
    rule("open", "expected", *ROUTINE)
    before = state()
    assert answer("ruling", "set", LEVEL, "expected", *ROUTINE)["unchanged"] == 1
    assert state() == before
    assert outcomes(alarm("L1", text="level 300 high")) == [("review", "novel")]
    rule(LEVEL, "expected", *ROUTINE)
    assert outcomes(alarm("L1", text="level 300 high")) == [QUIET]


def test_a_dry_run_shows_the_limits_and_keeps_nothing(filled):
    assert outcomes(alarm("L1", text="level 300 high", time=datetime.now(UTC).isoformat()))
    before = state()
    said = situate("ruling", "set", LEVEL, "expected", "--mode", "*", "--dry-run")
    assert "  covers a priority up to medium\n  covers a reading of 72.9 to 89.1\n" in said.stdout
    assert "Would make 1 ruling" in said.stdout
    assert "1 open incident would be revised" in said.stdout
    assert "is not covered, because 300 is well outside the 81" in said.stderr
    shelving = answer("shelve", LEVEL, "--for", "8h", "--reason", "float", "--dry-run")
    assert shelving["rulings"][0]["limits"] == ["a priority up to medium"]
    assert state() == before


def test_a_stated_range_is_exact_and_goes_to_another_store_with_the_other_limits(filled):
    rule(LEVEL, "expected", *ROUTINE, "--range", 0, 100)
    situate("export", "rulings", "rulings.jsonl")
    situate("run", "rulings.jsonl", "--db", "other.db")
    for db in ("situate.db", "other.db"):
        events = [alarm("L1", text=f"level {level} high") for level in (5, 101)]
        events.append(alarm("L1", priority="high"))
        assert outcomes(*events, db=db) == [QUIET] + [("review", "novel")] * 2


def test_a_ruling_may_come_before_the_store_and_the_kind():
    said = situate("ruling", "set", LEVEL, "expected", "--mode", "*")
    assert "has not been seen yet" in said.stderr
    assert "(not seen yet)" in situate("ruling", "list").stdout
    assert outcomes(alarm("L1", mode="anything")) == [QUIET]


def test_it_names_the_rule_that_still_stops_silence_and_the_advice_works(filled):
    said = situate("shelve", FIRE, "--for", "8h", "--reason", "drill").stderr
    assert "will still not go quiet" in said
    assert "`--despite fire`" in said
    assert outcomes(alarm("F1")) == [("review", "rule")]
    again = answer("shelve", FIRE, "--for", "8h", "--reason", "drill", "--despite", "fire")
    assert again["notes"] == []
    assert outcomes(alarm("F1")) == [("quiet", "shelved")]
    endless = answer(
        "ruling", "set", FIRE, "expected", *ROUTINE, "--despite", "fire", "--reason", "drill"
    )
    assert "ends within 168 hours" in endless["notes"][0]


def test_it_warns_of_a_quiet_ruling_that_outranks_a_new_one_or_comes_back(filled):
    first = rule(LEVEL, "expected", *ROUTINE)
    [note] = answer("ruling", "set", LEVEL, "attention", "--mode", "*")["notes"]
    assert note.startswith(f"{first} (expected in routine) outranks")
    second = rule(LEVEL, "attention", *ROUTINE)
    assert f"still has {first}" in situate("ruling", "end", second).stderr


def test_ending_a_shelving_raises_what_it_held(filled):
    [made] = answer("shelve", LEVEL, "--for", "168h", "--reason", "loose")["rulings"]
    start, end = (datetime.fromisoformat(made[name]) for name in ("time", "until"))
    assert end - start == timedelta(hours=168)
    [revision] = answer("ruling", "end", made["id"])["revisions"]
    assert (revision["incident"], revision["action"]) == ("open", "review")
    before = state()
    assert "already been ended" in situate("ruling", "end", made["id"]).stderr
    assert state() == before
    assert answers("ruling", "list") == []
    assert [one["state"] for one in answers("ruling", "list", "--all")] == ["ended"]


def test_a_wrong_command_names_the_cause_and_changes_nothing(filled):
    good = rule(DOOR, "expected", *ROUTINE)
    before = state()
    shelve = f"shelve {LEVEL} --reason loose"
    for command, message in {
        f"ruling set {LEVEL} expected --mode shutdwn": "among the modes (*, routine, shutdown)",
        f"ruling set {LEVEL} expectd --mode routine": "(attention, expected); --new adds it",
        f"ruling set {LEVEL} expected": "Missing option '--mode'",
        f"ruling set {LEVEL} L1 expected --mode routine": "'L1' is not the id of a kind",
        f"ruling set {LEVEL} expected --mode routine --until -1h": "until must be later",
        f"ruling set {FIRE} expected --mode routine --despite fire": "despite needs a reason",
        f"{shelve} --for 1h --despite fier": "the nearest are fire",
        shelve: "a shelving needs one end",
        f"{shelve} --for 8h --until +2h": "a shelving needs one end",
        f"{shelve} --for 8": "'8' is not a span",
        f"{shelve} --for 169h": "at most 168 hours",
        f"shelve {LEVEL} --for 8h": "Missing option '--reason'",
        f"ruling end {good} r-none": "there is no ruling 'r-none'",
    }.items():
        assert message in situate(*command.split(), status=2).stderr
    assert state() == before


def test_a_new_label_that_is_not_quiet_alerts_and_says_so(filled):
    said = situate("ruling", "set", DOOR, "security", "--mode", "night", "--new")
    assert "so it alerts" in said.stdout
    assert "has so far come only in routine" in said.stderr
    assert outcomes(alarm("D1", mode="night")) == [("alert", "ruling")]


def test_kinds_go_by_what_an_answer_would_cover(filled):
    level, *_ = listed = answers("kinds")
    assert [one["kind"] for one in listed] == [LEVEL, DOOR, FIRE]
    assert (level["count"], level["modes"]) == (6, {"routine": 4, "shutdown": 2})
    assert (level["key"], level["rulings"], level["suggestion"]) == ("L1", [], None)
    rule(LEVEL, "expected", *ROUTINE)
    assert [one["kind"] for one in answers("kinds", "--unanswered")] == [DOOR, LEVEL, FIRE]
    assert [one["kind"] for one in answers("kinds", "--mode", "shutdown")] == [LEVEL]
    assert "from that asset" in situate("kinds", "--asset", "works/west").stderr
    said = situate("kinds").stdout
    for part in ("ruled expected in routine", "never_quiet: fire", "4 of 10 alarms", "90%"):
        assert part in said


def test_status_leads_with_the_commonest_kinds_until_there_are_cases(filled):
    first, second, *_ = situate("status").stdout.splitlines()
    assert first.startswith("3 answers would cover 90% of the 10 alarms")
    situate(*second.partition("#")[0].replace("LABEL", "expected").split()[1:])
    status = answer("status")
    assert [(one["kind"], one["mode"]) for one in status["to_answer"]] == [
        (DOOR, "routine"),
        (LEVEL, "shutdown"),
    ]
    assert (status["rulings"], status["shelvings"]) == (1, 0)
    Path("cases.csv").write_text(CASES)
    situate("learn", "cases.csv")
    said = situate("status").stdout
    assert said.index("ledger") < said.index(f"situate ruling set {DOOR}")


@pytest.mark.usefixtures("released_db")
def test_the_incidents_of_a_released_store_get_their_kinds_and_counts():
    situate("refit", "--encoder", "lexical")  # Suggestions would need its embedding model.
    arrivals = [one for one in answers("decisions") if one["revision"] == 0]
    listed = answers("kinds")
    assert {one["kind"]: one["count"] for one in listed} == Counter(one["kind"] for one in arrivals)
    for one in listed:
        assert one["kind"] == kind_of(one["asset"], one["key"], one["text"])
    assert listed[0]["count"] > 1
    rule(listed[0]["kind"], "attention", "--mode", "*")
    assert answer("verify", "--decisions")["ok"]
