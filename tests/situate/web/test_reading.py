import json
import math
import re
import sqlite3
from contextlib import closing

import pytest
from pydantic import TypeAdapter

from situate.web.routes import audit, cases, decisions, modes, review, session
from store.ledger import merkle
from store.queries import browsing
from tests.support.web import PUMP, UNIT, at, incident, label, shutdown


def walk(api, path, **params):
    page = api.read(path, **params)
    yield from page["items"]
    while page["next"] is not None:
        page = api.read(path, **params, cursor=page["next"])
        yield from page["items"]


def test_pages_give_every_match_once_however_little_each_may_scan(either_api, monkeypatch):
    api = either_api
    monkeypatch.setattr(browsing, "SCANNED", 4)
    rare = {0, 1, 2, 11, 19}
    texts = ["pump offline" if n in rare else "filter changed" for n in range(20)]
    api.submit(*(incident(f"i{n}", text) for n, text in enumerate(texts)))
    alerts = [f"i{n}" for n in sorted(rare)]
    for order, expected in (("oldest", alerts), ("newest", alerts[::-1])):
        found = walk(api, "/decisions", action="alert", order=order, limit=2)
        assert [one["incident"] for one in found] == expected
    assert len(api.read("/decisions", incident="i0")["items"]) == 1
    assert len({case["id"] for case in walk(api, "/cases", mode="Shutdown", limit=7)}) == 36


def test_a_scope_covers_its_children_and_not_its_neighbours(api):
    api.submit(incident("a"), incident("b", asset="plant1/unit10/pump3"))
    assert [one["incident"] for one in walk(api, "/decisions", asset=f"/{UNIT}/")] == ["a"]
    assert list(walk(api, "/decisions", asset="plant9")) == []
    assert len(api.get("/decisions?since=2020-01-01T00:00:00+02:00").json()["items"]) == 2


def test_bad_parameters_get_a_message_that_names_them(api):
    for path, status, why in [
        ("/decisions?limit=0", 400, "limit"),
        ("/decisions?since=yesterday", 400, "is not a time"),
        (f"/decisions?cursor={10**30}", 400, "cursor"),
        ("/decisions?action=loud", 400, "action"),
        ("/explanation", 400, "incident"),
        ("/explanation?incident=%00", 404, "no incident"),
        ("/case/decisions?id=nothing", 404, "no case"),
        ("/assets?since=2030-01-01&until=2020-01-01", 400, "later than"),
        ("/search?q=", 400, "phrase"),
        ("/search?role=oil", 400, "role"),
        ("/proofs/inclusion?index=9999", 400, "index"),
        ("/proofs/consistency?old_size=1&size=9999", 400, "only"),
    ]:
        response = api.get(path)
        assert (response.status_code, why in response.json()["detail"]) == (status, True), path


def test_the_stream_follows_new_decisions_and_resumes_where_it_stopped(api):
    def first_two(**options):
        with api.stream(
            "GET", "/decisions/stream", params={"action": "alert"}, **options
        ) as stream:
            api.submit(*events)
            data = (line[5:] for line in stream.iter_lines() if line.startswith("data:"))
            return [json.loads(next(data))["incident"] for _ in range(2)]

    api.submit(incident("a"), incident("b"))
    events = (
        incident("quiet", "filter changed"),
        incident("c", "pump offline\n\nid: 9"),
        incident("d"),
    )
    assert first_two() == ["c", "d"]
    assert first_two(headers={"Last-Event-ID": "1"}) == ["b", "c"]


def test_a_stream_that_is_ahead_of_the_store_goes_on_from_its_end(api):
    api.submit(incident("a"))
    with api.stream("GET", "/decisions/stream", params={"after": 50}) as stream:
        lines = stream.iter_lines()
        assert next(lines) == "id: 1"
        api.submit(incident("b"))
        data = next(line for line in lines if line.startswith("data:"))
        assert json.loads(data[5:])["incident"] == "b"


def test_held_incidents_are_the_open_quiet_ones_that_their_mode_hides(either_api):
    api, end = either_api, at(hours=2)
    api.submit(
        shutdown(until=end),
        shutdown(id="m2", scope="plant1/unit2"),
        incident("endless", ongoing=True, asset="plant1/unit2/pump3"),
        incident("held", ongoing=True),
        incident("one-off"),
        incident("harmless", "filter changed", ongoing=True),
        incident("loud", "oil leak under pump", ongoing=True),
        incident("cleared", ongoing=True),
        {"type": "clear", "incident": "cleared", "time": at()},
    )
    held = [
        (one["decision"]["incident"], one["until"], one["then"]["action"])
        for one in walk(api, "/held", limit=1)
    ]
    assert held == [("held", end.replace("+00:00", "Z"), "alert"), ("endless", None, "alert")]


def test_the_tree_gives_each_assets_mode_its_source_and_its_timeline(either_api):
    api = either_api
    planned = shutdown(id="m2", scope="plant1/unit2", time=at(hours=1), until=at(hours=2))
    api.submit(shutdown(by="ana"), planned)
    units = {node["path"]: node for node in walk(api, "/assets", scope="plant1", limit=2)}
    assert list(units) == [UNIT, "plant1/unit2", "plant1/unit10"]
    assert [[span["mode"] for span in unit["spans"]] for unit in units.values()] == [
        ["routine", "shutdown"],
        ["routine", "shutdown", "routine"],
        ["routine"],
    ]
    [pump] = api.read("/assets", scope=UNIT)["items"]
    assert (pump["path"], pump["mode"], pump["has_children"]) == (PUMP, "shutdown", False)
    assert (pump["change"]["scope"], pump["change"]["by"]) == (UNIT, "ana")
    assert [change["id"] for change in walk(api, "/modes", state="planned")] == ["m2"]


def test_an_explanation_adds_up_and_its_proofs_hold_against_the_decisions_root(either_api):
    api, id = either_api, "WO/17#2 ü?"
    [decision] = api.submit(shutdown(), incident(id))
    api.submit(label(id, "expected"))
    found = api.read("/explanation", incident=id)
    assert found["reproduced"]
    assert math.fsum(fact["contribution"] for fact in found["facts"]) == pytest.approx(
        found["margin"]
    )
    assert set(found["proofs"]) == {"mode", "fit", "case"}
    for proof in found["proofs"].values():
        leaf, path = (
            merkle.leaf_hash(proof["leaf"].encode()),
            list(map(bytes.fromhex, proof["path"])),
        )
        size, root = decision["ledger"]["size"], bytes.fromhex(decision["ledger"]["root"])
        assert merkle.verify_inclusion(leaf, proof["index"], size, path, root)

    grown = api.read("/proofs/consistency", old_size=size)
    new, path = api.read("/ledger"), list(map(bytes.fromhex, grown["path"]))
    assert new["size"] > size
    assert merkle.verify_consistency(size, root, new["size"], bytes.fromhex(new["root"]), path)


def test_a_case_edited_behind_the_products_back_fails_its_proof(api, db):
    assert api.read("/case", id="c1")["proof"]["valid"]
    with closing(sqlite3.connect(db, timeout=120)) as connection, connection:
        triggers = connection.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'")
        for (name,) in triggers.fetchall():
            connection.execute(f"DROP TRIGGER {name}")
        connection.execute("UPDATE ledger SET text = 'all is well' WHERE id = 'c1'")
    assert not api.read("/case", id="c1")["proof"]["valid"]


def test_a_case_lists_the_decisions_that_list_it(api, monkeypatch):
    monkeypatch.setattr("situate.app.cases._TRACING_SECONDS", 0)
    monkeypatch.setattr("situate.app.cases._TRACED_AT_ONCE", 2)
    texts = ["pump offline", "filter changed", "motor running"] * 2 + ["pump offline again"]
    ids = [one["incident"] for one in api.submit(*map(incident, "abcdefg", texts))]
    shapers = {id: [c["id"] for c in api.read("/explanation", incident=id)["cases"]] for id in ids}
    case = shapers["a"][0]
    expected = [id for id in reversed(ids) if case in shapers[id]]
    assert [one["incident"] for one in walk(api, "/case/decisions", id=case)] == expected


def test_search_takes_negative_evidence_and_filters(api):
    query = {"q": "pump", "not": "offline", "mode": "shutdown", "by_words": True}
    hits = api.read("/search", **query)["hits"]
    assert hits[0]["text"].startswith("oil leak under pump")
    assert {hit["mode"] for hit in hits} == {"shutdown"}
    assert api.read("/search", q="cake recipe", by_words=True)["hits"] == []


def test_every_answer_has_the_shape_that_openapi_gives_it(api):
    doubtful = incident("b", "wasps nesting in the cabinet")
    api.submit(shutdown(), incident("a", ongoing=True), doubtful, label("a", "expected"))
    api.post("/spot-checks")
    params = {"id": "a", "index": 1, "old_size": 1, "q": "pump", "by_words": True}
    own = {"/explanation": {"incident": "a"}, "/explanation/cases": {"incident": "a"}, "/modes": {}}
    for part in (audit, cases, decisions, modes, review, session):
        for route in part.router.routes:
            if route.response_model and route.methods == {"GET"}:
                answer = api.read(route.path, **own.get(route.path, params))
                shape = TypeAdapter(route.response_model)
                assert (
                    shape.dump_python(
                        shape.validate_python(answer), mode="json", exclude_unset=True
                    )
                    == answer
                ), route.path

    document = api.get(f"{api.url}/openapi.json")
    named = set(re.findall(r'"#/components/schemas/([^"]+)"', document.text))
    assert {"IncidentEvent", "Decision"} <= named <= set(document.json()["components"]["schemas"])
    assert not [name for name in named if "__" in name], "two records have the same name"
