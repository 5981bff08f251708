import csv
import io
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from situate.app.spreadsheet import write_table
from tests.support.commands import answer, situate, write_lines


def objects(*arguments):
    return [json.loads(line) for line in situate(*arguments, "--json").stdout.splitlines()]


def table(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("name", ["cases.csv", "cases.jsonl"])
def test_another_store_learns_exactly_the_cases_in_force(db, name):
    situate("export", "cases", name)
    cases = objects("export", "cases")
    assert answer("learn", name, "--db", "other.db")["added"] == len(cases)
    assert objects("export", "cases", "--db", "other.db") == cases
    modes = {case["id"]: case["mode"] for case in cases}
    assert len(modes) == len(cases)
    assert modes["from-timeline"] == "shutdown"
    assert "mistake" not in modes


def test_decisions_are_those_that_are_listed_with_their_fields(db):
    exported = objects("export", "decisions")
    fields = {decision["incident"]: decision.pop("fields") for decision in exported}
    assert {decision.pop("taken_back") for decision in exported} == {None}
    assert exported == objects("decisions")
    assert fields["unicode"]["tags"] == ["p-7", 7]
    filters = ("--latest", "--since", "2026-01-01T10:00", "--until", "2026-01-01T19:00")
    assert 0 < len(objects("export", "decisions", *filters)) == len(objects("decisions", *filters))


def test_a_table_of_decisions_loses_no_key_and_no_digit(db):
    situate("export", "decisions", "decisions.CSV")
    rows = table("decisions.CSV")
    for row, decision in zip(rows, objects("decisions"), strict=True):
        assert decision.keys() <= row.keys()
        assert (row["text"], float(row["confidence"])) == (decision["text"], decision["confidence"])
    assert "-0.5" in {row["flow"] for row in rows}


def test_a_formula_stays_text_in_every_cell_and_header(tmp_path):
    fields = {"=name": "@SUM(A1)", "text": "+1", "reading": -4}
    case = {"id": "-7", "time": "2026-01-01", "asset": "=a", "text": "=1+1", "label": "+x"}
    write_lines(tmp_path / "in.jsonl", [case | {"fields": fields}])
    situate("learn", "in.jsonl")
    situate("export", "cases", "out.csv")
    assert table("out.csv") == [
        {"id": "'-7", "time": "2026-01-01T00:00:00Z", "asset": "'=a", "mode": "routine"}
        | {"text": "'=1+1", "label": "'+x", "by": ""}
        | {"'=name": "'@SUM(A1)", "reading": "-4", "fields.text": "'+1"}
    ]
    assert objects("export", "cases")[0]["text"] == "=1+1"


@given(st.text("=+-@ \t\r\n,;\"'a1", min_size=1))
def test_any_text_fills_one_cell_that_is_no_formula(text):
    output = io.StringIO(newline="")
    write_table(output, ["text"], lambda: [{"text": text, "fields": {}}])
    _, [cell] = csv.reader(io.StringIO(output.getvalue(), newline=""))
    assert cell in (text, f"'{text}")
    assert not cell.lstrip().startswith(tuple("=+-@"))


def test_an_export_replaces_no_file_and_guesses_no_format(db):
    Path("cases.csv").write_text("mine")
    assert "exists already" in situate("export", "cases", "cases.csv", status=2).stderr
    assert Path("cases.csv").read_text() == "mine"
    assert ".csv or .jsonl" in situate("export", "cases", "cases.xlsx", status=2).stderr
