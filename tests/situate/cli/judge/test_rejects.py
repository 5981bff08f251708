"""Rejects are listed, corrected and sent again, and lose nothing on the way."""

import json
from pathlib import Path

import pytest
from sqlalchemy import select

from store.db.database import Store
from store.db.schema import outbox
from tests.support.commands import answers, situate
from tests.support.files import write


def corrected(wrong, right):
    Path("fixed.jsonl").write_text(situate("rejects", "export").stdout.replace(wrong, right))
    return answers("rejects", "resend", "fixed.jsonl")


def last_batch_was_live():
    with Store.open("situate.db") as store, store.read() as connection:
        return connection.scalar(select(outbox.c.live).order_by(outbox.c.number.desc()))


def test_rejects_are_listed_corrected_and_sent_again():
    write("No,When,text\n1,soon,leak\n2,never,leak\n3,2026-03-01\n4,2026-03-01,ok\n")
    flags = ["--column", "id=No", "--column", "time=When", "--asset", "a", "--source", "s"]
    situate("run", "t.csv", *flags, status=1)
    assert [(one["number"], one["position"]) for one in answers("rejects")] == [
        (1, 2),
        (2, 3),
        (3, 4),
    ]
    assert "3,2026-03-01" in situate("rejects").stdout

    exported = situate("rejects", "export").stdout
    write(exported.replace('"soon"', '"2 March 2026"'), "fixed.jsonl")
    (decision,) = answers("rejects", "resend", "fixed.jsonl", status=1)
    assert (decision["incident"], decision["time"]) == ("s:1", "2026-03-02T00:00:00Z")
    assert [one["number"] for one in answers("rejects")] == [2, 3]

    assert "no reject 1" in situate("rejects", "dismiss", 1, 2, status=2).stderr
    situate("rejects", "dismiss", 3)
    assert answers("status")[0]["rejects"] == 1
    situate("rejects", "dismiss", "--all")
    assert answers("rejects") == []


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl"])
def test_a_rejected_case_comes_back_as_a_case(name):
    row = {"time": "soon", "asset": "a", "text": "leak", "label": "attention"}
    content = json.dumps(row) if name == "t.jsonl" else f"{','.join(row)}\n{','.join(row.values())}"
    situate("learn", write(content, name), "--skip-bad", status=1)
    corrected = situate("rejects", "export").stdout.replace('"soon"', '"2026-03-02"')
    situate("rejects", "resend", "-", stdin=corrected)
    assert answers("status")[0]["labels"] == {"attention": 1}


def test_a_corrected_time_is_still_in_its_files_zone_and_pages_nobody():
    Path("a.csv").write_text("time,asset,text\n2026-03-14 10:00,a,leak\n2026-03-14 25:00,a,leak\n")
    situate("run", "a.csv", "--timezone", "Europe/Berlin", status=1)
    assert [d["time"] for d in corrected("25:00", "15:00")] == ["2026-03-14T14:00:00Z"]
    assert not last_batch_was_live()


def test_a_corrected_live_record_is_live():
    situate("run", "-", stdin='{"time": "soon", "asset": "a", "text": "leak"}\n', status=1)
    assert len(corrected("soon", "2026-03-14T10:00:00Z")) == 1
    assert last_batch_was_live()
