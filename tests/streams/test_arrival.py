"""The time of arrival settles a live record's time, where its spelling has two readings."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streams.arrival import arrived_at
from streams.sources.files.roles.mapping import FileMapping
from streams.sources.files.times import AmbiguousTime, TimeReader

BERLIN = "Europe/Berlin"
CLOCKS_GO_BACK = datetime(2026, 10, 25, 1, tzinfo=UTC)


def read(text, arrival, **mapping):
    with arrived_at(arrival):
        return TimeReader(FileMapping(timezone=BERLIN, **mapping)).read(text).astimezone(UTC)


@given(
    st.one_of(st.integers(-90, 90), st.integers(-600_000, 600_000)),
    st.integers(-9, 45),
    st.sampled_from(["%Y-%m-%d %H:%M", "%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M"]),
    st.sampled_from([None, "first", "second"]),
)
def test_a_prompt_record_gets_its_true_time(minutes, delay, spelling, setting):
    true = CLOCKS_GO_BACK + timedelta(minutes=minutes)
    text = true.astimezone(ZoneInfo(BERLIN)).strftime(spelling)
    assert read(text, true + timedelta(minutes=delay), repeated_hour=setting) == true


def test_a_late_record_of_the_repeated_hour_follows_the_setting_or_takes_the_second():
    late = CLOCKS_GO_BACK + timedelta(days=2)
    assert read("2026-10-25 02:30", late, repeated_hour="first").hour == 0
    assert read("2026-10-25 02:30", late).hour == 1


def test_a_stated_order_wins_and_a_date_far_from_its_arrival_stays_in_doubt():
    january = datetime(2027, 1, 2, 12, tzinfo=UTC)
    assert read("02/01/2027 10:00", january, date_order="month-first").month == 2
    with pytest.raises(AmbiguousTime, match="day or the month first"):
        read("03/04/2026 10:00", january)
    with pytest.raises(AmbiguousTime):
        TimeReader(FileMapping()).read("02/01/2027 10:00")
