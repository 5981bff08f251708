import csv
import io
from pathlib import Path

import pytest

from tests.support.commands import answer, answers, situate
from tests.support.files import workbook, write
from tests.support.tags import DOOR, FIRE, LEVEL, TEXTS, alarm, outcomes, state

pytestmark = pytest.mark.usefixtures("filled")


def sheet(*labels):
    """The rows are the level in routine, the door, the level in a shutdown, and the fire."""
    rows = list(csv.DictReader(io.StringIO(situate("kinds", "--csv").stdout)))
    for row, label in zip(rows, labels, strict=False):
        row["label"] = label
    return rows


def cells(rows):
    return [list(rows[0]), *(list(row.values()) for row in rows)]


def saved(table, encoding="utf-8", **options):
    csv.writer(text := io.StringIO(), **options).writerows(table)
    return text.getvalue().encode(encoding)


def standing():
    return [(one["kind"], one["mode"], one["label"]) for one in answers("ruling", "list")]


def test_the_sheet_has_a_row_for_each_kind_and_mode_and_no_formula():
    rows = sheet()
    assert [(row["kind"], row["mode"], row["count"], row["label"]) for row in rows] == [
        (LEVEL, "routine", "4", ""),
        (DOOR, "routine", "3", ""),
        (LEVEL, "shutdown", "2", ""),
        (FIRE, "routine", "1", ""),
    ]
    assert (rows[1]["text"], rows[3]["never_quiet"]) == (f"'{TEXTS['D1']}", "fire")
    situate("kinds", "--csv", "sheet.csv")
    assert Path("sheet.csv").read_bytes() == saved(cells(rows), "utf-8-sig")
    assert "exists already" in situate("kinds", "--csv", "sheet.csv", status=2).stderr
    assert "no row has an answer" in situate("ruling", "import", "sheet.csv").stderr


SAVED_AS = {
    "commas": saved,
    "semicolons and a mark": lambda table: saved(table, "utf-8-sig", delimiter=";"),
    "a workbook": lambda table: workbook(Notes=[["filled in by Ana"]], Kinds=table),
    "reordered": lambda table: saved([row[::-1] for row in table], delimiter="\t"),
    "a title and a total": lambda t: saved(
        [["Alarms"], [], *t, ["Total"] + [""] * (len(t[0]) - 1)]
    ),
    "three columns": lambda table: saved([[r[9].title(), r[0].upper(), r[4]] for r in table]),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_it_comes_back_as_people_save_it_and_a_second_import_changes_nothing(form):
    name = write(SAVED_AS[form](cells(sheet(" Expected ", " ", "attention"))), "sheet")
    made = answer("ruling", "import", name)
    assert (made["covers"], len(made["revisions"])) == (6, 1)
    assert standing() == [(LEVEL, "routine", "expected"), (LEVEL, "shutdown", "attention")]
    before = state()
    assert "2 rulings stood already. Nothing was" in situate("ruling", "import", name).stdout
    assert state() == before


def test_every_bad_row_is_named_and_nothing_is_imported():
    good = sheet("expected")[0]
    faults = {
        "not among the labels": {"kind": DOOR, "label": "expectd"},
        "not among the modes": {"mode": "shutdwn"},
        "mode: is missing": {"mode": ""},
        "is not the id of a kind": {"kind": "L1"},
        "line 2 has another answer": {"label": "attention"},
        "despite needs a reason": {"kind": FIRE, "despite": "fire"},
        "until: write '01/02/2099'": {"kind": DOOR, "until": "01/02/2099"},
    }
    table = cells([good, *(good | fault for fault in faults.values())])
    before = state()
    said = situate("ruling", "import", write(saved([*table, [*table[1], "x"]])), status=2).stderr
    *lines, last = said.splitlines()
    for number, (line, message) in enumerate(zip(lines, [*faults, "cells"], strict=True), 3):
        assert line.startswith(f"t.csv, line {number}: ")
        assert message in line
    assert "nothing was imported" in last
    assert state() == before


def test_a_row_past_a_limit_of_the_store_undoes_the_rows_before_it(monkeypatch):
    monkeypatch.setattr("agent.limits.LABELS", 1)
    name, before = write(saved(cells(sheet("expected", "other")))), state()
    assert "past the limit" in situate("ruling", "import", name, "--new", status=2).stderr
    assert state() == before


def test_a_row_may_have_an_end_and_override_a_rule():
    row = sheet()[3] | {"label": "expected", "despite": "fire, smoke", "until": "2099-01-02 10:00"}
    [made] = answer("ruling", "import", write(saved(cells([row]))), "--reason", "drill")["rulings"]
    assert (made["despite"], made["until"][:16]) == (["fire", "smoke"], "2099-01-02T10:00")
    assert outcomes(alarm("F1")) == [("review", "rule")], "the end is too far off"


def test_an_old_sheet_does_not_silence_what_someone_has_raised_since():
    name = write(saved(cells(sheet("expected", "expected"))))
    _, door = answer("ruling", "import", name)["rulings"]
    situate("ruling", "set", LEVEL, "attention", "--mode", "routine", "--by", "ana")
    situate("ruling", "end", door["id"])
    before = state()
    said = situate("ruling", "import", name, status=2).stderr
    assert "line 2: ana has ruled it 'attention' since" in said
    assert f"line 3: this answer was given as {door['id']}, and ended" in said
    assert state() == before
    situate("ruling", "import", write(saved(cells(sheet("expected", "expected")))))
    assert outcomes(alarm("L1"), alarm("D1")) == [("quiet", "ruling")] * 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"kind,answer\n{LEVEL},expected\n", "has no column for: mode, label"),
        (f"kind,mode,label,Label\n{LEVEL},routine,,expected\n", "2 columns called 'label'"),
        (f"kind,mode,label,reason\n{LEVEL},routine,expected,Tür\n".encode("cp1252"), "--encoding"),
    ],
)
def test_a_file_that_is_no_sheet_is_refused(content, message):
    assert message in situate("ruling", "import", write(content), status=2).stderr
