from datetime import UTC, datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

import pytest
from dateutil.rrule import rrulestr
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.events import InvalidEvent, parse_event
from agent.modes.recurrence import Recurrence
from agent.modes.series import problem_with
from agent.modes.timeline import FOREVER, Timeline

STEP = timedelta(minutes=15)


def window(every, time="2026-03-06T13:30", until="2026-03-06T14:00", zone="Europe/Berlin"):
    given = {"type": "mode", "id": "w", "mode": "test", "time": time, "until": until}
    return parse_event(given | {"every": every, "timezone": zone})


def occurrences(change, most=3):
    assert problem_with(change) is None
    timeline, zone = Timeline("routine").after([change]), ZoneInfo(change.timezone)
    spans = timeline.coming(timeline.series("w"), change.time, most)
    times = [(span.change.time.astimezone(zone), span.end.astimezone(zone)) for span in spans]
    return [f"{start:%m-%d %H:%M%z} {end:%H:%M%z}".replace("00 ", " ")[:-2] for start, end in times]


def test_a_night_shift_keeps_both_its_local_times_across_a_clock_change():
    assert occurrences(window("daily", "2026-03-27T22:00", "2026-03-28T06:00")) == [
        "03-27 22:00+01 06:00+01",
        "03-28 22:00+01 06:00+02",
        "03-29 22:00+02 06:00+02",
    ]


@pytest.mark.parametrize(
    ("day", "start", "end", "second"),
    [
        ("03-28", "02:30", "03:30", "03-29 03:00+02 03:30+02"),
        ("03-28", "01:30", "02:30", "03-29 01:30+01 03:00+02"),
        ("03-28", "02:15", "02:45", "03-30 02:15+02 02:45+02"),
        ("10-24", "02:15", "02:45", "10-25 02:15+02 02:45+02"),
        ("10-24", "02:30", "03:30", "10-25 02:30+02 03:30+01"),
    ],
)
def test_an_edge_comes_when_the_clocks_first_reach_or_pass_its_time(day, start, end, second):
    assert occurrences(window("daily", f"2026-{day}T{start}", f"2026-{day}T{end}"))[1] == second


def test_a_window_has_not_drifted_after_ninety_years_and_stops_after_a_hundred():
    timeline = Timeline("routine").after([window("weekly")])
    friday = datetime(2116, 7, 3, 13, 30, tzinfo=ZoneInfo("Europe/Berlin")).astimezone(UTC)
    assert timeline.in_force("a", friday).change.time == friday
    assert timeline.edges("a", friday.replace(year=2127)) == []


@pytest.mark.parametrize(
    ("every", "days"),
    [
        ("Weekdays", "03-06 03-09 03-10"),
        ("fortnightly", "03-06 03-20 04-03"),
        ("monthly", "03-06 04-06 05-06"),
        ("mon, Friday", "03-06 03-09 03-13"),
        ("rrule:freq=monthly;byday=1fr", "03-06 04-03 05-01"),
        ("FREQ=DAILY;COUNT=2", "03-06 03-07"),
        ("FREQ=DAILY;UNTIL=20260307", "03-06 03-07"),
        ("FREQ=DAILY;UNTIL=20260307T123000Z", "03-06 03-07"),
        ("FREQ=DAILY;UNTIL=20260307T122959Z", "03-06"),
    ],
)
def test_plain_words_and_rules_name_their_days(every, days):
    assert " ".join(one[:5] for one in occurrences(window(every))) == days


@pytest.mark.parametrize(
    ("every", "problem"),
    [
        ("FREQ=SECONDLY", "too dense"),
        ("FREQ=HOURLY;BYMINUTE=0,30", "more than 24 times a day"),
        ("FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30", "never occurs"),
        ("FREQ=HOURLY;INTERVAL=2;BYHOUR=4", "never occurs"),
        ("FREQ=MONTHLY;BYDAY=MO;BYSETPOS=9;COUNT=5", "never occurs"),
        ("FREQ=DAILY;UNTIL=20200101", "never occurs"),
        ("FREQ=WEEKLY;BYDAY=MO", "the next that does is Monday 2026-03-09 13:30"),
        ("FREQ=DAILY;BYHOUR=13,14;BYMINUTE=30,45", "shorter than the gap between starts"),
        ("FREQ=HOURLY;INTERVAL=2;BYMINUTE=0,15,30", "more than 24 times a day"),
        ("FREQ=DAILY;INTERVAL=0", "INTERVAL takes whole numbers"),
        ("FREQ=DAILY;COUNT=99999999999", "COUNT takes whole numbers"),
        ("FREQ=DAILY;COUNT=2;UNTIL=20270101", "not both"),
        ("FREQ=WEEKLY;BYDAY=1FR", "needs FREQ=MONTHLY"),
        ("FREQ=MONTHLY;BYDAY=9FR", "from -5 to 5"),
        ("FREQ=DAILY;UNTIL=20261340", "UNTIL takes a date"),
        ("FREQ=DAILY;BYEASTER=0", "not a part of a rule"),
        ("now and then", "or one of hourly, daily"),
    ],
)
def test_a_rule_that_is_too_dense_never_occurs_or_is_malformed_is_refused(every, problem):
    assert problem in problem_with(window(every))


@pytest.mark.parametrize(
    ("every", "starts"),
    [
        ("FREQ=YEARLY;BYWEEKNO=10", ["03-06 13:30", "03-12 13:30", "03-10 13:30"]),
        ("FREQ=YEARLY;BYWEEKNO=10,12;BYMONTH=3", ["03-06 13:30", "03-20 13:30", "03-12 13:30"]),
        ("FREQ=HOURLY;INTERVAL=12;BYMINUTE=0,30", ["03-06 13:30", "03-07 01:00", "03-07 01:30"]),
        ("FREQ=HOURLY;INTERVAL=2;BYMINUTE=0,30", ["03-06 13:30", "03-06 15:00", "03-06 15:30"]),
        (
            "FREQ=MONTHLY;BYHOUR=13,14,15,16,17;BYMINUTE=30,35,40,45,50;BYSETPOS=1",
            ["03-06 13:30", "04-06 13:30", "05-06 13:30"],
        ),
    ],
)
def test_a_rule_takes_its_weekday_from_the_first_start_and_only_real_starts_count(every, starts):
    assert [one[:11] for one in occurrences(window(every))] == starts


@pytest.mark.parametrize("day", ["03-28", "10-24"])
def test_whole_days_leave_no_gap_even_where_the_clocks_change(day):
    weekend = window("weekends", f"2026-{day}T00:00", f"2026-{day}T24:00")
    assert problem_with(weekend) is None
    timeline = Timeline("routine").after([weekend])
    monday, mode = timeline.next_mode("a", weekend.time)
    assert (f"{monday.astimezone(ZoneInfo('Europe/Berlin')):%a %H:%M}", mode) == (
        "Mon 00:00",
        "routine",
    )


def test_the_shortest_gap_counts_even_if_it_comes_months_later():
    assert problem_with(window("monthly", until="2026-04-03T13:30")) is None
    assert "2027-02-06" in problem_with(window("monthly", until="2026-04-03T13:31"))


def test_a_window_needs_an_end_and_a_real_zone_and_by_default_takes_the_sites():
    with pytest.raises(InvalidEvent, match="every needs until"):
        window("daily", until=None)
    with pytest.raises(InvalidEvent, match="timezone: 'Mars' is not a time zone"):
        window("daily", zone="Mars")
    with pytest.raises(InvalidEvent, match="timezone needs every"):
        window(None)
    given = window("daily").model_dump() | {"timezone": None}
    assert parse_event(given, ZoneInfo("Asia/Tokyo")).timezone == "Asia/Tokyo"


RULES = [
    "FREQ=HOURLY",
    "FREQ=HOURLY;BYDAY=SA,SU",
    "FREQ=DAILY",
    "FREQ=DAILY;BYHOUR=0,2,23;BYMONTH=3,4,10,11",
    "FREQ=WEEKLY",
    "FREQ=WEEKLY;BYDAY=SU,TU",
    "FREQ=WEEKLY;BYDAY=SU,TU;WKST=SU",
    "FREQ=MONTHLY",
    "FREQ=MONTHLY;BYDAY=-1SU,1SU",
    "FREQ=MONTHLY;BYMONTHDAY=-1,15",
    "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1",
    "FREQ=YEARLY",
    "FREQ=YEARLY;BYMONTH=3,10",
    "FREQ=YEARLY;BYWEEKNO=1,13;BYDAY=SU,MO",
    "FREQ=YEARLY;BYYEARDAY=1,-1",
]
ZONES = ["UTC", "Europe/Berlin", "America/Santiago", "Australia/Lord_Howe", "Pacific/Auckland"]


def naive_instant(local, zone):
    """Watch the clock from well before, until it shows the time or a later one."""
    time = local.replace(tzinfo=zone).astimezone(UTC) - 8 * STEP
    while time.astimezone(zone).replace(tzinfo=None) < local:
        time += STEP
    return time


@settings(max_examples=80)
@given(
    st.sampled_from(RULES),
    st.sampled_from([1, 1, 2, 5]),
    st.sampled_from(["", "", ";COUNT=7"]),
    st.sampled_from(ZONES).map(ZoneInfo),
    st.sampled_from(["03-27", "04-03", "09-04", "09-25", "10-02", "10-23", "12-29"]),
    st.integers(0, 15) | st.integers(0, 95),
    st.integers(1, 3),
    st.randoms(),
)
def test_occurrences_are_those_of_a_naive_expansion(
    rule, interval, count, zone, day, quarter, length, random
):
    every = f"{rule};INTERVAL={interval}{count}"
    first = rrulestr(every, dtstart=datetime.fromisoformat(f"2026-{day}") + quarter * STEP)[0]
    starts = [one for one in islice(rrulestr(every, dtstart=first), 70) if one.year < 2060]
    times = [[naive_instant(t, zone) for t in (one, one + length * STEP)] for one in starts]
    if times[0][0].astimezone(zone).replace(tzinfo=None) != first or (
        times[0][1] - times[0][0] != length * STEP
    ):
        return  # The first occurrence is stated exactly, so a clock change cannot move it.
    expected = [(start, end) for start, end in times if start < end]
    found = Recurrence(every, zone.key, *expected[0])
    found.check()
    since = random.choice(random.choice(expected))
    later = [one for one in expected if one[1] > since]
    upto = FOREVER if count and len(starts) == 7 else expected[-1][0]
    assert [one[1:] for one in found.between(since, upto)] == later
    assert [one[1:] for one in found.between(expected[0][0], upto)] == expected
