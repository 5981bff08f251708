from datetime import datetime

from tests.support.commands import answer, answers, shared, situate

FRIDAY = ("--at", "2099-01-02T13:20", "--until", "+25m", "--timezone", "Europe/London")


def weekly(*more, **options):
    return situate("mode", "set", "test", "--new", *FRIDAY, "--every", *more, **options)


def coming():
    [change] = answer("mode", "show")["changes"]
    return [one["local"] for one in change["recurs"]["next"]]


def test_a_dry_run_shows_the_next_occurrences_and_keeps_nothing():
    foreseen = weekly("weekly", "--dry-run").stdout
    assert "every Friday, 13:20 to 13:45 (Europe/London)" in foreseen
    assert "  Fri 2099-01-02 13:20 to 13:45 GMT\n  Fri 2099-01-09 13:20" in foreseen
    assert answer("mode", "show")["changes"] == []
    assert weekly("weekly").stdout == foreseen


def test_one_occurrence_is_skipped_extended_or_ended_and_all_are_stopped_only_on_request():
    id = weekly("fri").stdout.partition(":")[0]
    situate("mode", "skip", id, "--by", "ana")
    situate("mode", "extend", id, "--on", "2099-01-16", "--until", "+1h")
    situate("mode", "end", id, "--at", "2099-01-23T13:30")
    assert "`mode skip` and `--all`" in situate("mode", "end", id, status=2).stderr
    assert (
        "not occur on Saturday"
        in situate("mode", "skip", id, "--on", "2099-01-03", status=2).stderr
    )
    situate("mode", "end", id, "--all", "--at", "2099-02-01")
    assert coming() == [
        "Fri 2099-01-09 13:20 to 13:45 GMT",
        "Fri 2099-01-16 13:20 to 14:45 GMT",
        "Fri 2099-01-23 13:20 to 13:30 GMT",
        "Fri 2099-01-30 13:20 to 13:45 GMT",
    ]
    shown = " ".join(situate("mode", "show").stdout.split())
    assert "the occurrence of 2099-01-02T13:20: withdrawn" in shown


def test_a_bad_rule_and_a_missing_end_are_named():
    assert "the next that does is Monday 2099-01-05" in weekly("monday", status=2).stderr
    endless = situate("mode", "set", "test", "--every", "daily", status=2)
    assert "--every needs --until" in endless.stderr


def test_the_shutdown_that_resumes_after_an_occurrence_is_pointed_out():
    situate("mode", "set", "shutdown", "--new")
    assert "“shutdown” on all assets resumes at 2099-01-02" in weekly("weekly").stderr


def test_the_buildings_fire_alarm_is_quiet_only_in_its_friday_test():
    log = (shared("logs/building-alarms.csv"), "--timezone", "Europe/London", *COLUMNS)
    situate("run", *log, "--db", "before.db", "--json")
    [fire, *_] = (k for k in answers("kinds", "--db", "before.db") if "Fire Alarm" in k["text"])
    situate(
        *("ruling", "set", fire["kind"], "expected", "--mode", "fire test", "--new"),
        *("--despite", "fire", "--reason", "weekly test"),
    )
    situate(
        *("mode", "set", "fire test", "--every", "weekly", "--only", fire["kind"]),
        *("--at", "2023-03-10T13:20", "--until", "+25m", "--timezone", "Europe/London"),
    )
    raised = [one for one in answers("run", *log) if one["revision"] == 0]
    quiet = [one for one in raised if one["action"] == "quiet"]
    assert {one["kind"] for one in quiet} == {fire["kind"]}
    assert [f"{datetime.fromisoformat(one['time']):%a %d %H:%M}" for one in quiet] == [
        "Fri 10 13:28",
        "Fri 17 13:34",
        "Fri 24 13:27",
        "Fri 31 12:35",  # In summer time.
    ]
    assert sum(one["kind"] == fire["kind"] for one in raised) > 3 * len(quiet)
    assert {one["mode"] for one in raised if one not in quiet} == {"routine"}


COLUMNS = (
    *("--column", "time=Time", "--column", "asset=Outstation", "--column", "key=ModulesRef"),
    *("--column", "text=ModuleLabel", "--column", "state=Transition"),
    *("--state-value", "Occurred=ongoing", "--state-value", "Cleared=clear"),
)
