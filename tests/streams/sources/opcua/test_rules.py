"""The pure rules, and a model of a server whose messages a real store must end up agreeing with."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streams.processing.processor import Processor
from streams.sources.opcua.assets import asset_of, check_patterns
from streams.sources.opcua.conditions import Condition, Standing, follow
from streams.sources.opcua.continuity import Continuity
from streams.sources.opcua.refreshes import Gap, RefreshEnd, RefreshStart, read_notices
from streams.sources.opcua.source import Translator
from streams.sources.opcua.subscription import Arrival
from streams.sources.opcua.variables import CONFIRM_EVERY, Sample, Variables
from tests.support.live import ASSET, mode, send
from tests.support.opcua import alarms_in, open_in

NOW = datetime(2025, 3, 2, 12, tzinfo=UTC)
START, END = RefreshStart(), RefreshEnd(NOW)


def at(seconds):
    return NOW + timedelta(seconds=seconds)


def condition(name="a", active=True, seconds=-10, **more):
    given = {"asset": f"dcs/U2.{name}", "text": "pump offline"} | more
    return Condition(key=f"opcua/dcs/{name}", time=at(seconds), active=active, **given)


OPEN = follow(Standing(), condition(seconds=-60), NOW).standing


def types(*notices):
    followed = read_notices(notices, {"opcua/dcs/a": OPEN}, None, NOW)
    return [event.type for event in followed.events]


@pytest.mark.parametrize(
    ("notices", "expected"),
    [
        ([START, END], ["clear"]),
        ([START, condition(), END], []),
        ([START], []),
        ([END], []),
        ([START, Gap("overflow"), END], []),
        ([START, condition(), START, END], ["clear"]),
        ([condition(active=False, is_branch=True)], []),
        ([condition("b", is_branch=True)], []),
        ([condition(enabled=False)], ["clear"]),
        ([condition(active=False, good=False)], []),
        ([START, condition(active=False, seconds=-1), condition(seconds=-9), END], ["clear"]),
    ],
)
def test_only_a_good_return_to_normal_a_disabling_or_a_whole_refresh_clears(notices, expected):
    assert types(*notices) == expected


def test_an_alarm_that_was_already_active_dates_from_its_start_and_never_from_the_future():
    notices = [START, condition("b", active_since=at(-500)), condition("c", seconds=900)]
    assert [one.time for one in read_notices(notices, {}, None, NOW).events] == [at(-500), NOW]


steps = st.tuples(
    st.sampled_from(["raise", "raise", "drop", "drop", "ease", "worsen", "outage", "commit"]),
    st.sampled_from("abc"),
    # The server's clock may stand still, jump back, or be far ahead.
    st.sampled_from([0, 0, 1, 2, -30, 10**9]),
)


@settings(max_examples=30)
@given(st.lists(steps, min_size=8, max_size=25))
def test_open_incidents_equal_the_active_conditions_whatever_the_clock_and_the_outages(
    store, steps
):
    processor = Processor(store, clock="wall")
    translator, active, sent = Translator("dcs", store, {}, False), {}, []
    # The examples share a store, so each begins by clearing what the last one left.
    processor.process(translator.reading([Arrival(NOW, [START, END])]).records)
    before, starts, reaches_store = len(alarms_in(store)), 0, True
    for place, (step, name, seconds) in enumerate([*steps, ("commit", "a", 0)]):
        if step == "outage":
            translator, sent = Translator("dcs", store, {}, False), []
            reaches_store = False
        elif step == "commit":
            if not reaches_store:
                sent, reaches_store = [START, *active.values(), END], True
            records = translator.reading([Arrival(NOW, sent)]).records
            assert not processor.process(records).rejects
            assert open_in(store) == sorted(active)
            sent = []
        elif step == "drop":
            active.pop(name, None)
            sent.append(condition(name, False, seconds))
        elif step == "raise" or name in active:
            starts += name not in active or step == "worsen"
            severity = 500 + place if step == "worsen" else 500 - place
            active[name] = condition(name, True, seconds, fields={"severity": severity})
            sent.append(active[name])
    stored = len(alarms_in(store)) - before
    assert stored <= starts if any(step[0] == "outage" for step in steps) else stored == starts


def test_a_quiet_alarm_that_gains_a_hazard_is_raised_once_even_as_it_is_acknowledged(store, live):
    send(live, mode("shutdown", ago=10**7) | {"time": at(-100).isoformat()})
    translator = Translator("dcs", store, {}, False)

    def take(text, active=True, answers=0):
        notices = [condition(active=active, asset=ASSET, text=text, answers=answers)]
        return live.process(translator.reading([Arrival(NOW, notices)]).records)

    [first] = take("pump offline").made
    assert first.action == "quiet"
    assert not take("pump offline today", answers=1).made
    [raised] = take("pump offline, fire", answers=2).made
    assert raised.action != "quiet"
    assert not take("pump offline, fire", answers=2).decisions
    assert take("normal", False).cleared == [raised.incident]
    assert not open_in(store)


def test_the_end_of_a_refresh_waits_until_the_server_has_no_more():
    continuity = Continuity(queue_size=5, patience=10, every=300)
    assert continuity.check([START, END], True, 0) == [START]
    assert continuity.check([], False, 0) == [END]
    assert (continuity.wants_refresh(299), continuity.wants_refresh(300)) == (False, True)


def test_a_backlog_as_long_as_the_queue_voids_a_refresh():
    continuity = Continuity(queue_size=5, patience=10, every=300)
    passed = continuity.check([START, END], True, 0) + continuity.check([condition()] * 3, False, 0)
    assert [type(notice) for notice in passed] == [RefreshStart, *[Condition] * 3, Gap]
    assert "was full" in continuity.warning


def test_the_end_of_one_refresh_is_not_taken_for_that_of_the_next():
    assert Continuity(100, 10, 300).check([START, END, START], False, 0) == [START, START]


def test_a_gap_calls_for_a_refresh_at_once_and_one_that_keeps_failing_is_asked_for_less_often():
    continuity, asked = Continuity(100, patience=10, every=60), []
    continuity.check([START, END], False, 0)
    continuity.check([Gap("overflow")], False, 1)
    for now in range(1, 200):
        if continuity.wants_refresh(now):
            asked.append(now)
            continuity.asked(now, "BadTooManyOperations")
    assert asked == [1, 11, 31, 71, 131, 191]


def values(signals):
    return [(signal.value, (signal.time - NOW).total_seconds()) for signal in signals]


def test_a_first_value_holds_from_now_unless_it_changed_during_an_outage():
    old = Sample("state", "Running", at(-500), True)
    assert values(Variables({}).take(old, NOW)) == [("Running", 0)]
    assert values(Variables({"state": "Running"}).take(old, NOW)) == [("Running", 0)]
    changed = Variables({"state": "Stopped"}).take(old, NOW)
    assert values(changed) == [("Running", -500), ("Running", 0)]


@given(st.lists(st.integers(-1000, 1000), min_size=1, max_size=10))
def test_values_stay_in_the_order_sent_and_out_of_the_future_whatever_their_stamps(stamps):
    variables, signals = Variables({}), []
    for second, stamp in enumerate(stamps):
        signals += variables.take(Sample("state", second, at(stamp), True), at(second))
        signals += variables.confirm(at(second))
        assert signals[-1].value == second
        assert signals[-1].time <= at(second)
    assert [one.time for one in signals] == sorted({one.time for one in signals})


def test_an_unchanged_value_is_confirmed_now_and_then_so_that_it_does_not_go_stale():
    variables = Variables({})
    variables.take(Sample("state", "Stopped", NOW, True), NOW)
    confirmed = [one.time for second in range(11) for one in variables.confirm(at(second))]
    assert confirmed == [NOW + CONFIRM_EVERY, NOW + 2 * CONFIRM_EVERY]


@pytest.mark.parametrize(
    "value", [None, [1, 2], float("nan"), b"bytes", 2**64 - 1, "x" * 200_000], ids=type
)
def test_a_value_that_no_signal_can_hold_has_bad_quality(value):
    [signal] = Variables({}).take(Sample("state", value, NOW, True), NOW)
    assert not signal.good


@given(st.text("a./ {}\n", max_size=600))
def test_any_source_name_gives_an_asset(source):
    assert 0 < len(asset_of(source, {"{a}.{b}": "{b}/{a}"}, "dcs")) <= 512


@pytest.mark.parametrize("patterns", [{"{a}": "{b}"}, {"{a": "x"}, {"{a}": "{a.b}"}, {"a": " / "}])
def test_a_pattern_that_cannot_work_is_refused(patterns):
    with pytest.raises(ValueError, match=r"braces|does not give|empty"):
        check_patterns(patterns)
