from collections import Counter
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.events import ModeChange
from agent.kinds import kind_of
from agent.modes.timeline import Timeline
from agent.policy import Policy
from agent.report.alarms import ALARMS, described
from agent.report.answers import Answers, next_step
from agent.report.figures import Extent, alarm_figures
from agent.report.periods import Period, microseconds
from agent.rulings.rulebook import RecordedRuling, Rulebook

MONDAY = datetime(2026, 3, 2, tzinfo=UTC)


def at(**offset):
    return MONDAY + timedelta(**offset)


def alarm(time, text="low flow", asset="unit1/pump", lasts=None, **more):
    cleared = None if lasts is None else microseconds(time) + lasts * 10**6
    row = {"time": microseconds(time), "asset": asset, "key": "T1", "text": text, "fields": "{}"}
    return row | {"ongoing": bool(cleared), "cleared": cleared, "passed_on": True} | more


def shutdown(start, end, scope="unit1"):
    return ModeChange(id=f"{scope}{start}", time=start, until=end, scope=scope, mode="shutdown")


def ruling(text="low flow", mode="routine", label="expected", time=MONDAY, **more):
    kind = kind_of("unit1/pump", "T1", text)
    return RecordedRuling(f"{text} {mode} {time}", kind, mode, label, time, **more)


def figures(alarms, days=10, changes=(), rulings=(), zone=UTC):
    period = Period(MONDAY, at(days=days))
    timeline, answers = (
        Timeline("routine").after(changes),
        Answers(Rulebook().after(rulings), period.end),
    )
    table = described(pl.DataFrame(alarms, {**ALARMS, "passed_on": pl.Boolean}), Policy(), timeline)
    answers.add(table, period)
    return alarm_figures(table, Extent(period, period.end, zone), timeline, answers)


@given(st.lists(st.sampled_from([0, 1, 4, 5, 10, 11, 14]), max_size=12))
def test_a_flood_runs_from_over_ten_alarms_until_under_five(counts):
    flooding, flooded = False, []
    for count in counts:
        flooding = count >= 5 if flooding else count > 10
        flooded += [count] * flooding
    times = [at(minutes=10 * n, seconds=s) for n, count in enumerate(counts) for s in range(count)]
    found = figures(list(map(alarm, times)), days=1)
    assert found["flood_share"] == len(flooded) / 144
    assert sum(flood["alarms"] for flood in found["floods"]) == sum(flooded)
    assert found["per_ten_minutes"]["worst"] == max(counts, default=0)


@given(st.lists(st.tuples(st.integers(0, 200), st.sampled_from("abc"), st.integers(1, 90))))
def test_a_stale_kind_counts_once_on_each_day_that_it_stands(raises):
    standing = {
        (hour // 24, text)
        for start, text, hours in raises
        for hour in range(start + 24, min(start + hours, 240))
    }
    found = figures([alarm(at(hours=start), text, lasts=3600 * n) for start, text, n in raises])
    by_day = Counter(day for day, _ in standing)
    assert found["most_stale_on_a_day"] == max(by_day.values(), default=0)
    assert {one["text"] for one in found["stale"]} == {text for _, text in standing}


def test_the_edges_of_chattering_fleeting_and_stale():
    found = figures(
        [
            *(alarm(at(seconds=second), "in a minute") for second in (0, 30, 60)),
            *(alarm(at(seconds=second), "just over") for second in (0, 30, 61)),
            *(alarm(MONDAY, f"for s{lasts}", lasts=lasts) for lasts in (10, 11, 86400, 86401)),
            alarm(MONDAY, "never cleared", ongoing=True),
            alarm(at(days=9, hours=1), "raised lately", ongoing=True),
        ]
    )
    texts = {name: {one["text"] for one in found[name]} for name in ("chattering", "fleeting")}
    assert texts == {"chattering": {"in a minute"}, "fleeting": {"for s10"}}
    assert {one["text"] for one in found["stale"]} == {"for s86401", "never cleared"}


def test_a_log_with_no_ends_does_not_pass_the_targets_that_it_cannot_show():
    targets = figures([alarm(MONDAY)])["targets"]
    assert targets["stale"] == targets["fleeting"] == {"value": None, "verdict": None}
    assert targets["top"] == {"value": 1, "verdict": None}


def test_days_and_hours_are_the_plants_own():
    found = figures([alarm(at(hours=14)), alarm(at(hours=16))], zone=ZoneInfo("Asia/Tokyo"))
    assert [one["start"] for one in found["over_time"]] == ["2026-03-02", "2026-03-03"]
    week = found["top"][0]["week"]
    assert (week[0][23], week[1][1]) == (1, 1)


def test_a_modes_rate_is_over_the_time_in_which_some_asset_was_in_it():
    changes = [
        shutdown(at(days=1), at(days=3)),
        shutdown(at(days=2), at(days=4), "unit2"),
        shutdown(at(days=7), at(days=9), "elsewhere"),
    ]
    alarms = [alarm(at(days=1, hours=hour), passed_on=hour == 0) for hour in range(6)]
    found = figures([*alarms, alarm(MONDAY, asset="unit2/fan")], changes=changes)
    stopped, routine = found["by_mode"]["shutdown"], found["by_mode"]["routine"]
    assert (stopped["days"], stopped["per_day"]["mean"], routine["days"]) == (3, 2, 9)
    assert (stopped["passed_on"]["alarms"], found["passed_on"]["alarms"]) == (1, 2)


def test_a_mode_that_only_the_rows_state_has_no_mean_rate():
    found = figures([alarm(MONDAY, stated_mode='"startup"')])["by_mode"]["startup"]
    assert (found["alarms"], found["per_day"]["mean"], found["flood_share"]) == (1, None, None)


@pytest.mark.parametrize(
    ("alarms", "expected"),
    [
        ([alarm(at(weeks=n // 2, days=4, hours=13, minutes=5 * n)) for n in range(10)], ["weekly"]),
        ([alarm(at(days=n // 2, hours=(7, 21)[n % 2])) for n in range(20)], ["daily"]),
        ([alarm(at(seconds=5 * n), lasts=2) for n in range(20)], ["chatters", "fleeting"]),
        ([alarm(at(days=3 * n), lasts=90_000) for n in range(3)], ["stale"]),
        ([alarm(at(days=day, hours=7 * n)) for day in (20, 50) for n in range(6)], ["mode"]),
        ([alarm(at(days=50, hours=7 * n)) for n in range(12)], []),
        ([alarm(at(days=n, hours=7), lasts=83_000) for n in range(58)], ["standing"]),
        ([alarm(at(days=n // 3)) for n in range(60)], []),
        ([alarm(at(hours=n if n < 11 else 99)) for n in range(12)], ["one_day"]),
        ([alarm(at(hours=31 * n)) for n in range(24)], []),
    ],
)
def test_a_bad_actors_pattern_is_named(alarms, expected):
    found = figures(
        alarms, days=60, changes=[shutdown(at(days=d), at(days=d + 5)) for d in (20, 50)]
    )
    assert [one["finding"] for one in found["top"][0]["findings"]] == expected


def test_the_next_step_counts_only_what_is_passed_on_and_has_no_answer():
    texts = ["ruled", "ruled everywhere", "ruled elsewhere", "shelved", "run out", "new"]
    rulings = [
        ruling("ruled"),
        ruling("ruled everywhere", "*"),
        ruling("ruled elsewhere", "shutdown"),
        ruling("shelved", "*", None, until=at(days=99)),
        ruling("run out", until=at(days=1)),
    ]
    alarms = [*(alarm(MONDAY, text) for text in texts), alarm(MONDAY, "quiet", passed_on=False)]
    frame = pl.DataFrame(alarms).with_columns(mode=pl.lit("routine"), priority=None)
    frame = frame.with_columns(
        kind=pl.Series(kind_of("unit1/pump", "T1", one["text"]) for one in alarms)
    )
    step = next_step(frame, Answers(Rulebook().after(rulings), at(days=10)), {})
    assert {one["text"] for one in step["kinds"]} == set(texts[2:])
    assert (step["answers"], step["share"]) == (4, 4 / 7)


@pytest.mark.parametrize(("a_day", "risen"), [(2, False), (5, False), (6, True)])
def test_a_ruled_kind_is_shown_once_it_comes_three_times_as_often(a_day, risen):
    alarms = [alarm(at(days=d, hours=n)) for d in range(10) for n in range(2 if d < 5 else a_day)]
    found = figures(alarms, rulings=[ruling(time=at(days=5))])["risen"]
    assert [(one["per_day_before"], one["per_day_since"]) for one in found] == [(2, 6)] * risen


def test_a_long_shutdown_is_no_rise_for_a_ruling_on_shutdowns():
    changes = [shutdown(at(days=1), at(days=2)), shutdown(at(days=5), at(days=10))]
    alarms = [alarm(at(days=day, hours=n)) for day in (1, 5, 6, 7, 8, 9) for n in range(8)]
    ruled = [ruling(mode="shutdown", time=at(days=5))]
    assert figures(alarms, changes=changes, rulings=ruled)["risen"] == []


@pytest.mark.parametrize(
    ("alarms", "test"),
    [
        ([alarm(at(hours=7 * n), ongoing=True) for n in range(30)], "pairs"),
        ([alarm(at(hours=7 * n), ("high", "back to normal")[n % 2]) for n in range(30)], "pairs"),
        ([alarm(at(hours=7 * n), key=f"{n}") for n in range(30)], "tags"),
        ([alarm(at(days=-17_000, hours=n)) for n in range(30)], "times"),
    ],
)
def test_a_reading_that_fails_a_test_names_its_flag_and_meets_no_target(alarms, test):
    found = figures(alarms)
    assert [(one["test"], one["flag"][:2]) for one in found["doubts"]] == [(test, "--")]
    assert {one["verdict"] for one in found["targets"].values()} == {None}
