"""Sending, checking and taking a log over HTTP, and the report that follows."""

import gzip
import http.client
import tempfile
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest

from situate.web.routes import uploads as routes
from situate.web.uploads import registry as desk
from store.db.head import Head
from streams.sources.files import history
from streams.sources.files.formats import limits
from streams.sources.files.formats.spool import Spool
from tests.support.services import wait_until
from tests.support.web import PUMP, TOKENS, at, bearer, incident, shutdown

OUTAGES = b"start,end\n2024-03-14 00:00,2024-03-15 00:00\n"


def alarm_log(rounds=30, text="pump offline", first=datetime(2024, 3, 13, 8)):  # noqa: DTZ001
    """An alarm that comes each hour for ten minutes, then one that never ends."""
    rows = ["When,Equipment,Tag,Message,Event"]
    for hour in range(rounds):
        raised = first + timedelta(hours=hour)
        for time, state in ((raised, "Raised"), (raised + timedelta(minutes=10), "Cleared")):
            rows.append(f"{time:%d/%m/%Y %H:%M},{PUMP},P{hour % 3},{text},{state}")
    rows.append(f"{first + timedelta(hours=rounds):%d/%m/%Y %H:%M},{PUMP},F1,flow at zero,Raised")
    return "\n".join(rows).encode() + b"\n"


def send(api, content, name="alarms.csv", **params):
    response = api.post("/uploads", params={"name": name, **params}, content=content)
    assert response.status_code == 201, response.text
    return response.json()["id"]


def reading(api, id, **corrections):
    response = api.post(f"/uploads/{id}/reading", json=corrections)
    assert response.status_code == 200, response.text
    return response.json()


def take(api, id, **corrections):
    assert api.post(f"/uploads/{id}/take", json=corrections).status_code == 202
    wait_until(lambda: api.read(f"/uploads/{id}")["state"] in ("taken", "failed"), "the taking")
    return api.read(f"/uploads/{id}")


def contents(api):
    with api.service.store.read() as connection:
        head = Head.load(connection)
    return head.size, head.incidents, head.decisions, head.clears, head.rejects


@pytest.fixture
def spools(monkeypatch):
    """Gives the number of temporary files that are still open."""
    made = []
    monkeypatch.setattr(routes, "Spool", lambda name: made.append(Spool(name)) or made[-1])
    return lambda: sum(not spool._file.closed for spool in made)


def test_a_reading_gives_reasons_counts_and_rows_and_stores_nothing(api):
    before = contents(api)
    bad = b"never,a,P1,b,Raised\n01/01/2999 00:00,a,P1,b,Raised\n"
    read = reading(api, send(api, gzip.compress(alarm_log() + bad), "alarms.csv.gz"))
    names = {role: one["names"] for role, one in read["columns"].items()}
    assert (names["time"], names["key"], names["state"]) == (["When"], ["Tag"], ["Event"])
    assert all(one["reason"] for one in read["columns"].values())
    counts = [read["counts"][name] for name in ("alarms", "clears", "unended", "bad_rows")]
    assert counts == [31, 30, 1, 2]
    assert [(row["file"], row["line"]) for row in read["bad_rows"]] == [
        ("alarms.csv.gz", 63),
        ("alarms.csv.gz", 64),
    ]
    assert "future" in read["bad_rows"][1]["message"]
    assert read["rows"][0]["event"]["time"] == "2024-03-13T08:00:00Z"
    assert contents(api) == before


def test_each_correction_changes_the_reading_and_what_is_taken(api):
    id = send(api, alarm_log())
    swapped = reading(api, id, state_values={"Raised": "clear", "Cleared": "ongoing"})
    assert swapped["counts"]["alarms"] == 30
    no_state = reading(api, id, columns={"state": []})
    assert no_state["counts"]["alarms"] == 61
    assert no_state["rows"][0]["event"]["fields"] == {"event": "Raised"}
    left_out = reading(api, id, columns={"state": []}, kept={"Event": False})
    assert left_out["rows"][0]["event"]["fields"] == {}
    assert reading(api, id, columns={"time": []})["problem"] == "choose a column for the time"
    assert "has no column 'Nope'" in reading(api, id, columns={"text": ["Nope"]})["problem"]
    refused = api.post(f"/uploads/{id}/reading", json={"timezone": "Mars/Base"})
    assert (refused.status_code, "is not a time zone" in refused.text) == (400, True)

    corrections = {"timezone": "Europe/Berlin", "columns": {"text": ["Tag", "Message"]}}
    shown = reading(api, id, **corrections)["rows"][0]["event"]
    assert (shown["time"], shown["text"]) == ("2024-03-13T07:00:00Z", "P0 pump offline")
    take(api, id, **corrections)
    assert api.read("/incident", id=shown["id"])["cleared_at"] == "2024-03-13T07:10:00Z"


@pytest.mark.parametrize(
    ("content", "advice", "cure"),
    [
        (
            alarm_log(5, first=datetime(2024, 3, 4)),  # noqa: DTZ001
            "choose the date order",
            {"date_order": "day-first"},
        ),
        (alarm_log(5).decode().encode("utf-16"), "choose its encoding", {"encoding": "utf-16"}),
    ],
    ids=["dates", "encoding"],
)
def test_a_doubt_is_put_in_the_forms_words_and_can_be_settled(api, content, advice, cure):
    id = send(api, content)
    assert reading(api, id)["problem"].endswith(advice)
    assert take(api, id)["problem"].endswith(advice)
    assert take(api, id, **cure)["alarms"] == 6


def test_history_pages_nobody_then_or_later_and_live_events_still_do(start, receiver, monkeypatch):
    monkeypatch.setattr(history, "_BATCH", 7)
    api = start(webhook_urls=receiver.url)
    running = OUTAGES + f"2024-04-01 00:00,\n{at(hours=-1)},{at(hours=1)}\n".encode()
    outages = send(api, running, "outages.csv", purpose="outages")
    taken = take(api, send(api, alarm_log()), outages=outages)
    assert (taken["alarms"], taken["bad_rows"]) == (31, 2)
    decisions = api.read("/decisions")["items"]
    assert len(decisions) == 31
    assert sum(one["mode"] == "shutdown" for one in decisions) == 15

    # The alarm with no end is quiet in a shutdown, and would turn loud again after this one.
    api.submit(shutdown(time=at(seconds=0.01), until=at(seconds=0.3)))
    api.submit(shutdown(id="past", time="2024-03-13", until="2024-03-20", mode="routine"))
    later = at(seconds=0.4)
    wait_until(lambda: at() > later, "the shutdown's end")
    api.submit(incident("now"))
    wait_until(receiver.told, "the live page")
    assert receiver.told() == [("firing", "now@0")]


def test_the_same_log_again_changes_nothing_and_another_reading_is_warned_of(either_api):
    api, log = either_api, alarm_log() + b"never,a,P1,b,Raised\n"
    id = send(api, log)
    first, before = take(api, id), contents(api)
    assert take(api, id) == first
    assert api.post(f"/uploads/{id}/take", json={"timezone": "Asia/Tokyo"}).status_code == 409
    id = send(api, log)
    assert reading(api, id)["counts"]["stored"] == 31
    assert "would count twice" in reading(api, id, timezone="Asia/Kolkata")["cautions"][-1]
    assert take(api, id)["alarms"] == 0
    assert contents(api) == before


def test_history_buries_neither_the_feed_nor_the_review_queue(either_api):
    api = either_api
    take(api, send(api, alarm_log(text="wasps nesting in the cabinet")))
    api.submit(incident("now", "bees swarming"))
    take(api, send(api, alarm_log(text="hornets nesting").replace(b"/2024", b"/2023")))
    assert [one["incident"] for one in api.read("/decisions", history=False)["items"]] == ["now"]
    queue = [one["decision"]["incident"] for one in api.read("/review", limit=5)["items"]]
    assert (queue[0], len(set(queue))) == ("now", 5)
    session = api.read("/session")
    assert (session["current_to_review"], session["to_review"]) == (1, 61)


def test_two_users_at_once_see_only_their_own_files_and_count_each_alarm_once(start):
    secret = "second-0123456789abcdef"
    ana = start(tokens=f"{TOKENS},bo:operate:{secret}")
    for role in ("read", "send"):
        assert ana.get("/uploads", headers=bearer(role)).status_code == 403
        assert ana.post("/uploads?name=a", content=b"a", headers=bearer(role)).status_code == 403
    with type(ana)(ana.url, ana.service) as bo, ThreadPoolExecutor() as pool:
        ana.headers.update(bearer("operate"))
        bo.headers["Authorization"] = f"Bearer {secret}"
        ids = [send(ana, alarm_log(200)), send(bo, alarm_log(300))]
        assert [one["id"] for one in bo.read("/uploads")["items"]] == ids[1:]
        assert bo.delete(f"/uploads/{ids[0]}").status_code == 404
        assert sum(one["alarms"] for one in pool.map(take, (ana, bo), ids)) == 302


def begin(api, size):
    connection = http.client.HTTPConnection(api.url.removeprefix("http://"), timeout=60)
    connection.putrequest("POST", "/api/v1/uploads?name=big.csv")
    connection.putheader("Content-Length", str(size))
    connection.endheaders()
    return connection


def test_what_cannot_be_taken_is_refused_early_and_leaves_no_file(api, spools, monkeypatch):
    unsent = begin(api, limits.UNPACKED_BYTES + 1)
    assert unsent.getresponse().status == 413
    unsent.close()
    broken_off = begin(api, 10_000)
    broken_off.send(b"time,asset")
    wait_until(spools, "the first bytes")
    broken_off.close()
    wait_until(lambda: not spools(), "the file to go")

    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1000)
    for content, why in ((iter([b"a" * 600] * 2), "limit"), (b"%PDF-1.7", "a PDF"), (b"", "empty")):
        assert why in api.post("/uploads?name=log", content=content).json()["detail"]
    assert (spools(), api.read("/uploads")["items"]) == (0, [])
    assert "unpacks past" in reading(api, send(api, gzip.compress(b"a" * 2000)))["problem"]


def test_a_file_has_no_name_on_disk_and_goes_once_taken_removed_or_old(
    api, spools, monkeypatch, tmp_path
):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setattr(desk, "MOST_FILES", 3)
    log, outages, spare = send(api, alarm_log()), send(api, OUTAGES), send(api, b"a")
    assert api.post("/uploads?name=a", content=b"a").status_code == 429
    assert (spools(), list(folder.iterdir())) == (3, [])
    take(api, log, outages=outages)
    assert api.delete(f"/uploads/{spare}").status_code == 204
    wait_until(lambda: not spools(), "the files to go")

    with desk.UploadRegistry(api.service) as own:
        old, new = (own.add(routes.Spool(name), "log", None) for name in "ab")
        old.touched -= desk.KEPT_SECONDS + 1
        own.forget_old()
        assert (own.of(None), spools()) == ([new], 1)
    assert spools() == 0


def test_the_report_covers_the_log_and_not_the_years_since(api):
    assert api.read("/report")["alarms"] == 0
    take(api, send(api, alarm_log()))
    report = api.read("/report")
    assert (report["alarms"], report["kinds"], report["per_day"]["mean"]) == (31, 4, 15.5)
    assert api.read("/report", since="2024-03-14")["alarms"] == 15
    assert api.read("/report", since="2025-01-01")["alarms"] == 0
    assert api.read("/report", asset="plant2")["alarms"] == 0
    page = api.get("/report/page")
    assert "31 alarms" in page.text
    assert page.headers["Content-Security-Policy"].startswith("sandbox; default-src 'none'")


def test_a_log_in_many_files_is_one_upload_and_its_mapping_is_remembered(api):
    header, *rows = alarm_log(60).splitlines(keepends=True)
    id = send(api, header + b"".join(rows[:5]))
    for start in range(5, 100, 5):
        send(api, header + b"".join(rows[start : start + 5]), f"{start}.csv", part_of=id)
    assert reading(api, id)["counts"]["alarms"] == 50
    taken = take(api, id, timezone="Asia/Tokyo", columns={"text": ["Message", "Tag"]})
    assert (taken["name"], taken["alarms"]) == ("alarms.csv and 19 more", 50)

    again = reading(api, send(api, alarm_log(60), "copy.csv"))
    assert (again["remembered"], again["timezone"]) == (True, "Asia/Tokyo")
    assert (again["counts"]["stored"], again["clash"]) == (50, None)


def test_files_with_other_columns_are_not_taken_as_parts_of_one_log(api):
    id = send(api, alarm_log())
    send(api, b"time,asset,text\n2024-01-01,a,b\n", "other.csv", part_of=id)
    assert "other.csv is not laid out as alarms.csv is" in reading(api, id)["problem"]


def test_a_column_called_priority_is_shown_as_the_priority(api):
    head, *rows = alarm_log().decode().splitlines()
    log = "\n".join([f"{head},Priority", *(f"{row},high" for row in rows)])
    assert reading(api, send(api, log.encode()))["columns"]["priority"]["names"] == ["Priority"]
