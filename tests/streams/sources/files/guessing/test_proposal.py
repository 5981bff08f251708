"""One proposal must read each export as the alarms that the simulated plant really had."""

import random
import tomllib
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.errors import SituateError
from agent.events import Clear, Incident
from streams.sources.files.guessing.proposal import propose
from streams.sources.files.reader import open_file
from streams.sources.files.roles.mapping import FileMapping
from tests.streams.sources.files.guessing.exports import (
    CHANGES,
    POINTS,
    WITH_ENDS,
    WITHOUT_ENDS,
    as_text,
    changes,
    iso,
    simulate,
)
from tests.support.commands import answers, shared, situate
from tests.support.files import workbook, write

EXPORTS = CHANGES | WITH_ENDS | WITHOUT_ENDS


def read(content, name="log.csv", **given):
    """Return the proposal, and each incident that it gives with the time of its clear."""
    path = write(content, name) if content else name
    proposal = propose(path, FileMapping(**given))
    records = list(open_file(path, proposal.mapping))
    assert [record.problem for record in records if record.problem] == []
    incidents = {r.event.id: r.event for r in records if isinstance(r.event, Incident)}
    return proposal, list(incidents.values()), [r.event for r in records if type(r.event) is Clear]


def end_of(incident, clears):
    by_key = [c for c in clears if (c.asset, c.key) == (incident.asset, incident.key)]
    times = [c.time for c in by_key if c.time > incident.time]
    return min(times + [c.time for c in clears if c.incident == incident.id], default=None)


def kinds(incidents):
    def words(text):
        return tuple(word for word in text.split() if not word.replace(".", "").isdigit())

    return {(one.asset, one.key, words(one.text) if one.key else one.text) for one in incidents}


@pytest.mark.parametrize(("seed", "each", "step"), [(0, 6, 1), (1, 2, 1), (2, 12, -1)])
@pytest.mark.parametrize("system", EXPORTS)
def test_an_export_gives_the_plants_alarms_with_their_ends(system, seed, each, step):
    alarms = simulate(seed, each)
    header, rows, separator = EXPORTS[system](alarms)
    proposal, incidents, clears = read(as_text(header, rows[::step], separator))
    found = {(one.time, end_of(one, clears)) for one in incidents}
    assert found == {(one.start, None if system in WITHOUT_ENDS else one.end) for one in alarms}
    assert len(incidents) == proposal.trial.alarms == len(alarms)
    # The status log names no place, so the two fans read alike there.
    assert len(kinds(incidents)) >= len(POINTS) - (system == "statuses")
    assert len(kinds(incidents)) <= len(POINTS)
    assert (proposal.guesses.shape == "changes") == (system in CHANGES)
    assert "label" not in proposal.columns


@pytest.mark.parametrize(
    ("system", "fields"),
    [
        ("ignition table", ["Priority"]),
        ("factorytalk", ["InputValue", "Severity"]),
        ("wonderware", ["Value", "Priority"]),
        ("niagara", ["Alarm Class", "Priority"]),
        ("german", []),
        ("one date for both times", []),
    ],
)
def test_what_is_filled_in_later_is_left_out(system, fields):
    assert read(as_text(*EXPORTS[system](simulate())))[0].fields == fields


@pytest.mark.slow
@pytest.mark.parametrize("system", EXPORTS)
def test_a_saved_proposal_is_the_same_mapping_and_a_second_init_changes_nothing(system):
    proposal, *_ = read(as_text(*EXPORTS[system](simulate())))
    situate("init", "log.csv")
    saved = Path("situate.toml").read_text()
    assert FileMapping(**tomllib.loads(saved)["files"]["log.csv"]) == proposal.mapping
    situate("init", "log.csv")
    assert Path("situate.toml").read_text() == saved


def test_a_spreadsheets_day_number_takes_the_time_of_day_beside_it():
    _, (alarm,), (clear,) = read("Date,Time In,Time Out,Tag\n46126,23:10:00,00:20:00,LT101\n")
    assert (iso(alarm.time), iso(clear.time)) == ("2026-04-14 23:10:00", "2026-04-15 00:20:00")


def test_one_reworded_row_does_not_put_the_text_in_the_key():
    header, rows, _ = CHANGES["french"](simulate())
    rows[0][3] += " (old wording)"
    assert read(as_text(header, rows, ";"))[0].columns["key"] == "Repère"


def test_a_workbook_with_real_dates_and_times_is_understood():
    alarms = simulate()
    rows = [[a.start.date(), a.start.time(), a.tag, a.text] for a in alarms]
    _, incidents, _ = read(workbook(Log=[["Day", "Clock", "Tag", "Message"], *rows]), "log.xlsx")
    assert [one.time for one in incidents] == [one.start for one in alarms]


@pytest.mark.parametrize("share", [0.1, 0.3, 0.5, 0.8])
@pytest.mark.parametrize("codes", [("ACT", "RTN"), ("High", "Normal"), ("1", "0"), ("A", "B")])
def test_states_that_fall_by_chance_lose_no_row(codes, share):
    chance, alarms = random.Random(3), simulate(each=30)
    rows = [[iso(a.start), a.tag, a.text, codes[chance.random() < share]] for a in alarms]
    _, incidents, _ = read(as_text(["Time", "Tag", "Message", "State"], rows, ","))
    assert len(incidents) == len(alarms)


@pytest.mark.parametrize("states", [("Running", "Stopped"), ("Pump on", "Pump off")])
def test_a_machine_that_stops_is_not_an_alarm_that_clears(states):
    rows = [[f"2026-04-14 {n:02}:00", f"P{n % 4}", states[n // 4 % 2]] for n in range(24)]
    _, incidents, _ = read(as_text(["Time", "Tag", "Status"], rows, ","))
    assert len(incidents) == 24
    assert all(states[n // 4 % 2] in one.text for n, one in enumerate(incidents))


def test_the_clear_of_one_alarm_never_ends_another_on_the_same_tag():
    alarms = simulate(each=12)
    rows = changes(
        "Time,Tag,Text,State",
        lambda a, t, s, _: [iso(t), a.tag, f"{a.text} at {a.value}", s], "In", None, "Out",
    )  # fmt: skip
    _, incidents, clears = read(as_text(*rows(alarms)))
    assert [end_of(one, clears) for one in incidents] == [one.end for one in alarms]


def test_an_unknown_state_and_empty_cells_are_kept_as_alarms():
    header, rows, _ = CHANGES["spanish with no tag"](simulate())
    rows += [["2026-05-01 08:00", "Dryer", "Belt slip", "Rara"], ["2026-05-01 09:00", "", "", ""]]
    proposal, incidents, _ = read(as_text(header, rows, ","))
    assert len(incidents) == len(simulate()) + 2
    assert "not a known word" in proposal.guesses.states["Rara"].reason


def test_work_orders_with_a_status_are_still_labelled_reports():
    rows = [
        [n, f"2026-04-{n + 13}", "P1", "Seal leaks", f"PM0{n % 2}", "Resolved"] for n in range(5)
    ]
    header = ["Order", "Created", "Equipment", "Short Text", "Order Type", "Status"]
    proposal = propose(write(as_text(header, rows, ",")), FileMapping())
    assert (proposal.guesses.shape, proposal.columns["label"]) == ("records", "Order Type")


def test_what_the_user_says_outranks_a_guess():
    table = as_text(*CHANGES["experion"](simulate()))
    said = {"columns": {"asset": "Source"}, "state_values": {"ack": "ongoing"}}
    proposal, incidents, _ = read(table, **said)
    assert {one.asset for one in incidents} == {point[1] for point in POINTS}
    assert "ACK" not in proposal.guesses.states
    assert len(incidents) == 2 * len(simulate())


def test_a_wrong_guess_at_the_shape_can_be_taken_back():
    write(as_text(*WITHOUT_ENDS["800xa list"](simulate())))
    situate("init", "t.csv")
    assert "clear" not in answers("run", "t.csv", "--dry-run")[0]["counts"]["type"]
    situate("init", "t.csv", "--no-last-state")
    assert "clear" in answers("run", "t.csv", "--dry-run")[0]["counts"]["type"]


def test_next_months_export_has_the_same_asset():
    table = as_text(*WITHOUT_ENDS["statuses"](simulate()))
    names = ["wt07_2026-04.csv", "wt07_20260501.csv"]
    assert {read(table, name)[1][0].asset for name in names} == {"wt07"}


def test_dates_that_could_be_read_two_ways_are_settled_with_a_reason_or_asked_about():
    def proposed(*days):
        table = "Time,Tag,Message\n" + "".join(f"{day} 08:00,T1,Level high\n" for day in days)
        return propose(write(table), FileMapping())

    assert proposed("03/04/2026", "03/05/2026").guesses.date_order.order == "month-first"
    assert proposed("03.04.2026").guesses.date_order.order == "day-first"
    assert "--day-first or --month-first" in proposed("03/04/2026").trial.problems[0]


HEADINGS = ["Time", "Date", "End", "Tag", "State", "Active", "Acked", "Message", "id", "label", "X"]
CELLS = ["", "0", "1", "ON", "OFF", "Ack", "T1", "fan off", "2026-04-14", "3/4/26 9:00", "24:00"]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(HEADINGS), min_size=2, max_size=6), st.data())
def test_no_table_gives_a_traceback(header, data):
    pools = [data.draw(st.lists(st.sampled_from(CELLS), min_size=1, max_size=2)) for _ in header]
    rows = data.draw(st.lists(st.tuples(*map(st.sampled_from, pools)), max_size=8))
    with suppress(SituateError):
        proposal = propose(write(as_text(header, rows, ",")), FileMapping())
        assert proposal.guesses.columns.keys() <= proposal.columns.keys()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "shape", "alarms", "distinct"),
    [
        ("accelerator-alarms.csv.gz", "changes", 21_339, 120),
        ("building-alarms.csv", "changes", 1_203, 79),
        ("turbine-status.csv", "statuses", 1_849, 56),
    ],
)
def test_one_proposal_reads_a_real_log(name, shape, alarms, distinct):
    proposal, incidents, _ = read(None, str(shared(f"logs/{name}")))
    assert (proposal.guesses.shape, len(incidents)) == (shape, alarms)
    assert len(kinds(incidents)) == distinct
