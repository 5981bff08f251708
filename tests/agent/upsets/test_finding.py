from datetime import UTC, datetime, timedelta

import pytest

from agent.upsets.finding import Finder, Start
from agent.upsets.units import better_depth

START, MINUTE = datetime(2025, 5, 6, tzinfo=UTC), timedelta(minutes=1)


def upsets(*starts):
    finder = Finder()
    found = (finder.add("u", Start(START + m * MINUTE, kind, 0)) for m, kind in sorted(starts))
    distinct = {id(group): group for group in found if group}
    return [
        ((one.since - START) / MINUTE, one.first, "".join(sorted(one.kinds)))
        for one in distinct.values()
        if one.counts
    ]


def test_an_upset_takes_three_kinds_each_within_half_an_hour_of_the_last():
    assert upsets((0, "a"), (0, "b"), (30, "c"), (61, "d")) == [(0, ["a", "b"], "abc")]
    assert upsets((0, "a"), (20, "b"), (51, "c")) == []


def test_an_upset_lasts_at_most_two_hours():
    assert upsets(*zip(range(0, 200, 25), "abcdefgh", strict=True)) == [
        (0, ["a"], "abcde"),
        (125, ["f"], "fgh"),
    ]


def test_a_kind_that_is_always_there_neither_starts_nor_prolongs_one():
    background = [(minute, "z") for minute in range(-3000, 100, 20)]
    assert upsets(*background, (5, "a"), (6, "b"), (45, "c")) == [(5, ["a"], "abz")]


@pytest.mark.parametrize(
    ("path", "depth"),
    [("farm/t{unit}", 2), ("site/u{unit}/part{code}", None), ("site/u{unit}/part{code}/motor", 2)],
)
def test_a_unit_depth_is_proposed_where_an_assets_parent_is_not_what_trips(path, depth):
    alarms = [
        (86_400 * day + code, path.format(unit=day % 3, code=code), f"code {code}")
        for day in range(12)
        for code in range(5)
    ]
    assert (better_depth(alarms) or [None])[0] == depth
