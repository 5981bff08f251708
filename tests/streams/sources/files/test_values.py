"""Times and numbers in their usual spellings, and refusals where they could mean two things."""

from datetime import date, datetime, time

import pytest

from tests.support.files import events, outcomes, refusal, workbook


def times(*written):
    return "time;asset;text\n" + "".join(f"{one};a;x\n" for one in written)


def read_times(*written, **mapping):
    return [f"{event.time:%Y-%m-%d %H:%M}" for event in events(times(*written), **mapping)]


@pytest.mark.parametrize(
    "written",
    [
        "2026-03-14T16:30:00Z", "2026-03-14t16:30:00z", "2026-03-14 16:30", "2026/3/14 16:30",
        "2026-03-14T22:00:00+05:30", "2026-03-14 17:30:00 +0100", "2026-03-14 16:30:00.1234567",
        "2026-03-14 16:30 UTC", "2026-03-14 19:30 GMT+3", "2026-03-14 16.30", "14.03.2026 16.30.00",
        "14/3/26 16:30", "3/14/2026 4:30 PM", "3/14/2026, 4:30:00\u202fpm", "14 Mar 2026 16:30",
        "March 14, 2026 4:30 pm", "14-MAR-26 04.30.00 PM", "Sat, 14 Mar 2026 16:30:00 +0000",
        "20260314163000", "20260314T163000Z", "46095.6875", "46095,6875", "1773505800",
        "1773505800000",
    ],
)  # fmt: skip
def test_the_usual_spellings_of_a_time(written):
    assert read_times(written) == ["2026-03-14 16:30"]


@pytest.mark.parametrize(
    "written", ["16:30", "March 2026", "14 March", "2026", "31/02/2026", "soon", "0/1/00", "17"]
)
def test_part_of_a_time_is_never_filled_in(written):
    found = outcomes(times(written, "2026-03-14"))
    assert found[2].startswith(f"time: {written!r}")
    assert found[3] == "x"


def test_dates_that_could_go_either_way_need_a_flag():
    message = refusal(times("03/03/2026", "01/02/2026"))
    assert "line 3: '01/02/2026'" in message
    assert "--day-first or --month-first" in message
    assert read_times("01/02/2026", date_order="day-first") == ["2026-02-01 00:00"]
    assert read_times("01/02/2026", date_order="month-first") == ["2026-01-02 00:00"]


def test_one_date_anywhere_settles_the_order_for_all():
    assert read_times(*["01/02/2026"] * 2500, "13/02/2026")[0] == "2026-02-01 00:00"
    assert read_times("01/02/2026", "02/13/2026")[0] == "2026-01-02 00:00"


def test_a_first_day_that_reads_alike_both_ways_hides_neither_proof_nor_doubt():
    new_year = ["01/01/2026"] * 2500
    assert read_times(*new_year, "02/01/2026", "13/01/2026")[-2] == "2026-01-02 00:00"
    assert "line 2502" in refusal(times(*new_year, "02/01/2026"))


def test_dates_in_both_orders_are_refused_with_both_lines():
    message = refusal(times("13/02/2026", "01/02/2026", "02/13/2026"))
    assert "line 2" in message
    assert "line 4" in message


def test_a_flag_that_a_date_contradicts_does_not_swap_it():
    assert "not a month-first date" in outcomes(times("13/02/2026"), date_order="month-first")[2]


def test_the_repeated_hour_needs_a_flag_however_far_down_it_is():
    berlin = {"timezone": "Europe/Berlin"}
    message = refusal(times(*["2026-10-01 12:00"] * 2500, "25.10.2026 02:30"), **berlin)
    assert "line 2502" in message
    assert "--repeated-hour" in message
    assert read_times("2026-10-25 02:30", repeated_hour="first", **berlin) == ["2026-10-25 00:30"]
    assert read_times("2026-10-25 02:30", repeated_hour="second", **berlin) == ["2026-10-25 01:30"]
    assert read_times("2026-10-25 02:30 CET", **berlin) == ["2026-10-25 01:30"]


def test_a_skipped_hour_is_a_bad_row():
    assert "clock change" in outcomes(times("2026-03-29 02:30"), timezone="Europe/Berlin")[2]


def test_a_zone_abbreviation_is_believed_only_of_the_named_zone():
    assert "--timezone" in refusal(times("2026-01-05 10:00 CST"))
    assert read_times("2026-01-05 10:00 CST", timezone="America/Chicago") == ["2026-01-05 16:00"]


def test_a_date_column_and_a_time_column_make_one_time():
    expected = datetime.fromisoformat("2026-03-14T16:30Z")
    (from_text,) = events("Date,Time,asset,text\n14/03/2026,16:30,a,x\n")
    cells = [["Date", "Time", "asset", "text"], [date(2026, 3, 14), time(16, 30), "a", "x"]]
    (from_cells,) = events(workbook(Log=cells), "t.xlsx")
    assert from_text == from_cells
    assert (from_text.time, from_text.fields) == (expected, {})


def test_a_second_date_column_stands_in_where_the_first_has_none():
    table = "done,planned,asset,text\n0/1/00,13/9/2001,a,x\n15/9/2001,14/9/2001,a,x\n"
    assert [event.time.day for event in events(table, columns={"time": "done+planned"})] == [13, 15]


def numbers(*written, separator=";"):
    rows = [["time", "asset", "text", "n"], *(["2026-03-14", "a", "x", f'"{n}"'] for n in written)]
    return "".join(separator.join(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("12", 12), ("12.0", 12), ("12,5", 12.5), ("1.234,5", 1234.5), ("1,234.5", 1234.5),
        ("1\u00a0234,5", 1234.5), ("1,234,567", 1234567), ("0,125", 0.125), ("1.5E+03", 1500),
        ("\u22122.5", -2.5), ("(2.5)", -2.5), ("2.5-", -2.5), ("TRUE", True), ("007", "007"),
        ("10.120.130", "10.120.130"), ("12.01.03", "12.01.03"), ("None", "None"), ("1-2", "1-2"),
        ("9007199254740993", "9007199254740993"), ("", None), ("n/a", None), ("#DIV/0!", None),
        ("0/1/00", None), ("14 Mar 2026", "2026-03-14"),
    ],
)  # fmt: skip
def test_a_cell_becomes_the_value_that_it_stands_for(written, value):
    assert repr(events(numbers(written))[0].fields.get("n")) == repr(value)


def test_a_number_that_could_go_either_way_needs_a_flag_or_a_neighbour():
    def first(*arguments, separator=";", **mapping):
        return events(numbers(*arguments, separator=separator), **mapping)[0].fields["n"]

    assert "'1.234' could be 1.234 or 1234: pass --decimal-comma" in refusal(numbers("1.234"))
    assert "--decimal-comma" in refusal(numbers("1.234", "1,234", separator=","))
    assert first("1.234", decimal="comma") == first("1.234", "0,5") == 1234
    assert first("1.234", decimal="point") == first("1.234", "0.5") == 1.234
    assert first("1.234", separator=",") == 1.234
