"""What a correction, an outage list or a workbook must not lose or cost on the way."""

from pathlib import Path

import openpyxl
import pytest
from sqlalchemy import select

from store.database import Store
from store.schema import outbox
from tests.files.test_commands import CASES, answers, situate


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def corrected(wrong, right):
    Path("fixed.jsonl").write_text(situate("rejects", "export").stdout.replace(wrong, right))
    return answers("rejects", "resend", "fixed.jsonl")


def last_batch_was_live():
    with Store.open("situate.db") as store, store.read() as connection:
        return connection.scalar(select(outbox.c.live).order_by(outbox.c.number.desc()))


def test_a_corrected_time_is_still_in_its_files_zone_and_pages_nobody():
    Path("a.csv").write_text("time,asset,text\n2026-03-14 10:00,a,leak\n2026-03-14 25:00,a,leak\n")
    situate("run", "a.csv", "--timezone", "Europe/Berlin", status=1)
    assert [d["time"] for d in corrected("25:00", "15:00")] == ["2026-03-14T14:00:00Z"]
    assert not last_batch_was_live()


def test_a_corrected_live_record_is_live():
    situate("run", "-", stdin='{"time": "soon", "asset": "a", "text": "leak"}\n', status=1)
    assert len(corrected("soon", "2026-03-14T10:00:00Z")) == 1
    assert last_batch_was_live()


def test_an_outage_list_whose_scope_column_is_unknown_does_not_cover_the_plant():
    Path("a.csv").write_text("time,asset,text\n2026-03-14 10:00,unit1,leak\n")
    Path("o.csv").write_text("Functional Location,Start,End\nunit2,2026-03-01,2026-03-20\n")
    assert "situate init o.csv" in situate("run", "a.csv", "--outages", "o.csv", status=2).stderr
    situate("init", "o.csv", "--column", "scope=Functional Location")
    assert answers("run", "a.csv", "--outages", "o.csv")[0]["mode"] == "routine"


def test_an_outage_list_can_be_said_to_cover_everything():
    Path("a.csv").write_text("time,asset,text\n2026-03-14 10:00,unit1,leak\n")
    Path("o.csv").write_text("Start,End,Remark\n2026-03-01,2026-03-20,turnaround\n")
    situate("init", "o.csv", "--default", "scope=/")
    assert answers("run", "a.csv", "--outages", "o.csv")[0]["mode"] == "shutdown"


def test_a_store_knows_its_own_export():
    Path("cases.csv").write_text(CASES)
    situate("learn", "cases.csv")
    situate("export", "cases", "again.jsonl")
    assert answers("learn", "again.jsonl")[0]["duplicates"] == 2


def test_one_far_off_cell_in_a_workbook_is_refused_by_its_place():
    workbook = openpyxl.Workbook()
    for line in CASES.splitlines():
        workbook.active.append(line.split(","))
    workbook.active["XFD1048576"].font = openpyxl.styles.Font(bold=True)
    workbook.save("formatted.xlsx")
    assert answers("learn", "formatted.xlsx")[0]["added"] == 2
    workbook.active["CA1048576"] = "x"
    workbook.save("stray.xlsx")
    assert "column CA and row 1,048,576" in situate("learn", "stray.xlsx", status=2).stderr
