"""What an answer covers, apart from any store."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from agent.coverage import Coverage, coverage_of, sighting


def seen(given):
    text, fields = ("alarm", given) if isinstance(given, dict) else (given, {})
    return sighting(text, fields, "T1")


def usual(*history):
    return coverage_of([seen(one) for one in history])


@pytest.mark.parametrize(
    ("then", "alike", "worse", "said"),
    [
        ({"value": 4.6}, {"Value": "4,9"}, {"value": 4600}, "its value of 4600 is well outside"),
        ({"value": "4.6"}, {}, {"value": "4.6E3"}, "its value of 4600 is well outside"),
        ({"value": 0.5}, {"value": ".52"}, {"value": "-.5"}, "its value of -0.5 is well outside"),
        ({"priority": "low"}, {"severity": "info"}, {"priority": "emergency"}, "is urgent"),
        ({"priority": "low"}, {"priority": "L 00"}, {}, "it has no priority"),
        ({}, {"priority": "medium"}, {"priority": "high"}, "covers up to medium"),
        ("pressure < 5 bar", "Pressure <5 BAR", "pressure > 5 bar", "is >, where it was <"),
        ("PV < SP", "pv<sp", "PV \u2265 SP", "comparison is \u2265"),
        ({"value": "<5"}, {"value": "< 5"}, {"value": ">5"}, "is >, where it was <"),
        ("freezer -18C", "freezer at -18C.", "freezer +18C", "a sign has changed (it was -18)"),
        ("room 18C", "room +18C", "room \N{MINUS SIGN}18C", "a sign has changed (it is now -18)"),
        ("drift 0.1", "drift 0.105", "drift -0.1", "-0.1 is well outside the 0.1"),
        ("oxygen 19.4%", "oxygen 18.9 %", "oxygen 14.6%", "14.6 is well outside the 19.4"),
        ("loss 5 mW", "loss 5.1 mW", "loss 5 MW", "its unit is MW, where it was mW"),
        (
            {"value": "5 psi"},
            {"value": "5psi"},
            {"value": "5 bar"},
            "unit is bar, where it was psi",
        ),
        ({"units": "psi"}, {}, {"units": "bar"}, "its unit is bar"),
        ({"value": "HI"}, {"value": "hi"}, {"value": "HIHI"}, "words that the kind had not shown"),
        ({"value": 4}, {"value": ""}, {"value": "1.#INF"}, "words that the kind had not shown"),
        ("level high", "Level HIGH", "level 99 high", "99 is a reading that the kind had not"),
    ],
)
def test_it_says_what_is_worse_and_lets_the_same_alarm_pass(then, alike, worse, said):
    coverage = usual(then)
    assert coverage.worse(seen(then)) == coverage.worse(seen(alike)) == ""
    assert said in coverage.worse(seen(worse))


@pytest.mark.parametrize("count", [1, 2, 3, 10, 500])
@pytest.mark.parametrize("glitch", [9999, -9999])
def test_one_glitch_does_not_stretch_the_range(count, glitch):
    coverage = usual(*({"value": 70 + n % 5} for n in range(count)), {"value": glitch})
    assert not coverage.worse(seen({"value": 72}))
    assert all(coverage.worse(seen({"value": value})) for value in (400, 5000, 20, -400))
    assert bool(coverage.worse(seen({"value": glitch}))) == (count > 1)


def test_a_second_level_that_keeps_coming_is_covered_but_not_what_lies_between():
    coverage = usual(*[{"value": 70}] * 50, *[{"value": 0}] * 5)
    assert [bool(coverage.worse(seen({"value": v}))) for v in (0, 35, 70)] == [False, True, False]


def test_a_rare_priority_is_covered_only_if_it_is_the_latest():
    low, urgent = {"priority": "low"}, {"priority": "urgent"}
    assert usual(urgent, *[low] * 20).priority == "low"
    assert usual(*[low] * 20, urgent).priority == "urgent"


def test_with_no_history_all_but_an_urgent_alarm_is_covered():
    assert not usual().worse(seen({"priority": "high", "value": 1e9}))
    assert usual().worse(seen({"priority": "urgent"}))


def test_stated_ranges_are_exact_and_replace_the_usual_ones():
    coverage, stated = usual({"value": 4.6}), [(0, 100)]
    assert not coverage.worse(seen({"value": 100}), stated)
    assert "outside the stated 0 to 100" in coverage.worse(seen({"value": 101}), stated)
    assert coverage.describe(stated)[1] == "a value of 0 to 100, as stated"


def test_the_pace_is_ten_times_the_most_that_it_ever_was():
    start = datetime(2025, 1, 1, tzinfo=UTC)
    raised = [start + timedelta(minutes=minute) for minute in (0, 1, 9, 10, 600, 3000)]
    stood = [timedelta(seconds=3), timedelta(seconds=90)]
    assert usual("level 80 high").paced(raised, stood).describe((), "routine") == [
        "a priority up to medium",
        "a reading of 72 to 88",
        "standing for up to 15 minutes in routine",
        "raises up to 30 in ten minutes and 50 in a day in routine",
    ]
    assert usual().paced(raised[:2], []).raises == {"ten minutes": 20}


@pytest.mark.parametrize("seed", range(20))
def test_any_history_is_recorded_whole_and_covers_what_was_accepted(seed):
    draw = random.Random(seed)

    def any_alarm():
        number = draw.choice([draw.gauss(0, 5), draw.lognormvariate(0, 30), 0, 1.7e308, -1e-300])
        junk = "".join(draw.choices("0123456789.,-+eE<>% \u00b0x", k=draw.randint(0, 7)))
        fields = {"value": draw.choice([number, junk, True, [1, 2]])}
        fields |= {"priority": draw.choice(["low", "urgent", 7])}
        return sighting(f"level {junk} {draw.randint(-9, 9)}", fields, "T1")

    history = [any_alarm() for _ in range(draw.randint(1, 200))]
    accepted = [any_alarm() for _ in range(3)]
    coverage = coverage_of(history, accepted)
    assert Coverage.model_validate_json(coverage.model_dump_json()) == coverage
    assert [coverage.worse(one) for one in accepted] == [""] * 3
    assert coverage.describe()
