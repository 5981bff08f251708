"""The audit page fails where `situate verify` fails, and an old decision reads the same."""

import math
import re
import sqlite3
from contextlib import closing, contextmanager

import pytest

from store.audit.checks.part import incident_problems
from store.audit.verify import verify
from store.db import schema
from store.db.database import Store
from tests.store.audit.test_audit import tamper
from tests.support.commands import answer, situate
from tests.support.web import PUMP, at, incident, label, shutdown

expect = pytest.importorskip("playwright.sync_api").expect

ASKED = {"incident": "a", "revision": 0}


def amend(**more):
    return {"type": "amend", "change": "m1", "time": at(), "until": at(hours=9)} | more


def retract(**names):
    return {"type": "retract", "time": at()} | names


def tell_story(api):
    """An incident that is quiet, raised by a cancelled shutdown, answered twice and cleared."""
    api.submit(shutdown(time=at(hours=-1), until=at(hours=5), by="ana", reason="overhaul"))
    api.submit(incident("a", ongoing=True, key="k", fields={"bar": 2}))
    then = api.read("/explanation", **ASKED)
    api.submit(amend(by="ben", reason="parts late"))
    api.submit(retract(change="m1", by="cy", reason="wrong unit"))
    api.submit(label("a", "expected", by="dee"))
    api.submit(retract(case="a#1", by="dee", reason="misread"))
    api.submit(label("a", "attention", by="eve"))
    api.submit({"type": "clear", "time": at(), "key": "k"})
    api.submit(incident("b", "filter changed"))
    return then


@pytest.fixture
def raw(api, db):
    """The store behind a story, open to edits. The server's background work is not the subject."""
    tell_story(api)
    with Store.open(db) as store:
        tamper(store)
    with closing(sqlite3.connect(db, timeout=120, isolation_level=None)) as connection:
        connection.execute("PRAGMA synchronous = OFF")
        yield connection


@contextmanager
def edited(raw, table, row, column, value):
    """Change one value of a row, or with no column delete it, and then put it back."""
    names = table.columns.keys()
    changed = dict(zip(names, row, strict=True)) | {column: value}
    insert = (
        f"INSERT INTO {table.name} {tuple(map(str, names))} VALUES ({', '.join('?' * len(row))})"
    )
    delete = f"DELETE FROM {table.name} WHERE {names[0]} = ?"
    raw.execute(delete, row[:1])
    if column:
        raw.execute(insert, list(changed.values()))
    yield
    raw.execute(delete, [changed[names[0]]])
    raw.execute(insert, row)


def edits(table, row):
    """For each column, a value that looks right and, if it can hold one, a value of no sense."""
    yield None, None
    for column, old in zip(table.columns, row, strict=True):
        if isinstance(column.type, schema.Time):
            yield column.name, "2020-01-01T00:00:00.000000Z"
        elif column.type.python_type is bool:
            yield column.name, 1 - old
        elif column.type.python_type in (int, float):
            yield column.name, (old or 0) + 1000
        else:
            yield column.name, bytes(32) if column.type.python_type is bytes else f"{old}x"
        if not column.primary_key:
            yield column.name, "?" if column.type.python_type is bytes else b"\xff"


def shown_rows(api, raw, table):
    if table is not schema.ledger:
        own = {"incidents": "id = 'a'", "decisions": "incident = 1", "seals": "number < 5"}
        query = f"SELECT {', '.join(table.columns.keys())} FROM {table.name}"
        return raw.execute(f"{query} WHERE {own.get(table.name, 1)}").fetchall()
    audit = api.read("/explanation", **ASKED)
    listed = [*audit["history"], audit["cases"][-1], audit["precedents"][-1]]
    places = {one["entry"] for one in listed} | {audit["proofs"]["fit"]["index"]}
    return [row for row in raw.execute("SELECT * FROM ledger") if row[0] in places]


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["incidents", "decisions", "clears", "seals", "policies", "ledger"]
)
def test_an_edit_to_any_column_of_any_row_shown_is_a_plain_finding(api, raw, name):
    table, unnoticed = schema.metadata.tables[name], []
    rows = shown_rows(api, raw, table)
    if name == "ledger":  # Most are imported cases, and one of each form is enough.
        rows = list({(row[1], *map(bool, row)): row for row in rows}.values())
    assert rows
    for row in rows:
        for column, value in edits(table, row):
            with edited(raw, table, row, column, value):
                response = api.get("/explanation", params=ASKED)
                others = [api.get("/incident", params={"id": "a"})]
                if name == "ledger":
                    others.append(api.get("/case", params={"id": row[2], "entry": row[0]}))
                    others.append(api.get("/explanation/cases", params=ASKED))
            gone = name == "incidents" and column in (None, "id") and response.status_code == 404
            failed = max(one.status_code for one in (response, *others)) >= 500
            if failed or not (gone or response.json().get("problems")):
                unnoticed.append((row[:3], column, value, response.status_code))
    assert unnoticed == []
    assert api.read("/explanation", **ASKED)["problems"] == []


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        ("DELETE FROM decisions WHERE revision = 1", "revision 1 of incident 'a' is missing"),
        ("UPDATE decisions SET cause = 'label' WHERE number = 1", "decision 'a@0'"),
        ("UPDATE ledger SET time = 'never' WHERE kind = 'amend'", "amend 'm1'"),
        ("UPDATE ongoing SET cleared_at = 'never'", "not open or cleared as its clears say"),
    ],
)
def test_the_api_and_the_command_name_what_verify_does(either_api, statement, named):
    tell_story(api := either_api)
    store = api.service.store
    assert api.read("/explanation", **ASKED)["problems"] == []
    tamper(store, statement)
    assert named in " ".join(api.get("/explanation", params=ASKED).json()["problems"])
    assert not verify(store).ok
    command = ("explain", "a", "--revision", "0", "--db", api.service.settings.db)
    assert named in " ".join(answer(*command, status=1)["problems"])
    assert situate(*command, status=1).stdout.startswith("Broken: ")


def test_the_work_of_checking_does_not_grow_with_the_journal(api, db):
    def steps():
        counted = []
        with Store.open(db) as store, store.read() as connection:
            driver = connection.connection.driver_connection
            driver.set_progress_handler(lambda: counted.append(1), 10)
            assert list(incident_problems(connection, "a")) == []
        return len(counted)

    tell_story(api)
    before = steps()
    api.submit(*(incident(f"n{n}", ongoing=True) for n in range(1000)))
    api.submit(*(incident(f"m{n}", ongoing=True) for n in range(1000)))
    assert steps() < 2 * before


def test_an_old_decision_reads_the_same_and_says_who_changed_what_since(api, db):
    then = tell_story(api)
    now = api.read("/explanation", **ASKED)
    history = [(act["kind"], act["by"], act["reason"]) for act in now["history"]]
    assert history == [
        ("mode", "ana", "overhaul"),
        ("amend", "ben", "parts late"),
        ("retract_change", "cy", "wrong unit"),
        ("case", "dee", None),
        ("retract_case", "dee", "misread"),
        ("case", "eve", None),
    ]
    assert now | {"history": None} == then | {"history": None}
    assert now["change"]["by"] == "ana"
    printed = situate("explain", "a", "--revision", "0", "--db", db).stdout
    assert re.search("since .* mode change cancelled by cy: wrong unit", printed)


def test_pages_of_cases_hold_each_case_once_and_add_up(api):
    twin = {"type": "case", "time": at(), "asset": PUMP, "mode": "routine", "label": "expected"}
    api.submit(*(twin | {"id": f"t{n}", "text": "Pump offline!"} for n in range(5)))
    api.submit(incident("a"))
    whole = api.read("/explanation", incident="a", top=0)

    def walk(**more):
        page = {"next": 0}
        while page["next"] is not None:
            page = api.read("/explanation/cases", incident="a", cursor=page["next"], **more)
            yield from page["items"]

    first, groups = api.read("/explanation/cases", incident="a"), list(walk(limit=7))
    shares = [first["rest"], *(one["contribution"] for one in first["items"])]
    assert math.fsum(shares) == pytest.approx(whole["margin"])
    assert max(one["count"] for one in groups) > 1
    members = [case for one in groups for case in walk(group=one["group"], limit=2)]
    assert sorted((one["entry"], one["contribution"]) for one in members) == sorted(
        (one["entry"], one["contribution"]) for one in whole["cases"]
    )


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def test_the_page_puts_a_failure_first_even_if_nothing_else_can_be_shown(page, api, raw):
    page.goto(f"{api.url}/#/audit?incident=a&revision=0")
    expect(region(page, "Details")).to_contain_text(re.compile("Mode set on.*ana.*overhaul"))
    expect(region(page, "History")).to_contain_text(re.compile("Cancelled.*cy.*wrong unit"))
    first = page.locator("main .findings")
    expect(first).to_be_hidden()
    raw.execute("UPDATE incidents SET asset = 'elsewhere' WHERE id = 'a'")
    expect(first).to_contain_text("Incident 'a' does not match its fingerprint")
    assert first.bounding_box()["y"] < page.locator("h1").bounding_box()["y"]
    for damage in ("action = 'x', cause = 'y'", "scores = '['"):
        raw.execute(f"UPDATE decisions SET {damage} WHERE number = 1")
        page.reload()
        expect(first).to_contain_text(re.compile("fails its checks.*does not match"))


def test_an_auditor_opens_the_other_cases_and_a_corrected_one_as_it_was(page, api):
    twin = {"type": "case", "time": at(), "asset": PUMP, "mode": "routine", "label": "expected"}
    api.submit(*(twin | {"id": f"t{n}", "text": "Pump offline!"} for n in range(5)))
    api.submit(incident("a"))
    api.submit(*(retract(case=f"t{n}", by="ana", reason="typo") for n in range(5)))
    api.submit(*(twin | {"id": f"t{n}", "text": "pump online"} for n in range(5)))
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(f"{api.url}/#/audit?incident=a")
    cases = region(page, "Cases")
    expect(region(page, "Words and fields")).to_contain_text("The baseline is")
    expect(cases.get_by_role("link")).to_have_count(10)
    cases.get_by_role("button", name="other cases").click()
    expect(cases.get_by_role("link")).not_to_have_count(10)
    cases.get_by_role("button", expanded=False).first.click()
    members = cases.locator(".members").first
    expect(members).to_contain_text(re.compile(r"t\d · "))
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    members.get_by_role("link").first.click()
    expect(page.get_by_text("has since been corrected")).to_be_visible()
    expect(page.locator("h1")).to_have_text("Pump offline!")
    expect(region(page, "History")).to_contain_text(re.compile("Retracted.*ana.*typo"))
    page.get_by_role("link", name="Open the latest").click()
    expect(page.locator("h1")).to_have_text("pump online")
