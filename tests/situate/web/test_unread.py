"""What a real server cannot use raises an incident, until someone deals with the reject."""

from datetime import UTC, datetime
from pathlib import Path

from situate.web import bodies
from tests.support.commands import situate
from tests.support.live import at
from tests.support.services import wait_until
from tests.support.sources import rejected, unread


def test_a_programs_bad_event_raises_an_incident_until_it_is_resent(start, db, receiver):
    api = start(webhook_urls=receiver.url)
    bad = {"time": "soon", "asset": "works/p1", "text": "seal leaking"}
    assert api.post("/preview", json=bad).json()["changed"] == 0
    assert api.post("/events", json=bad, headers={"Origin": api.url}).json()["rejected"]
    assert unread(api.service.store) == []
    assert api.post("/events", json=bad).json()["decisions"] == []
    wait_until(lambda: receiver.taken, "the page")
    assert "seal leaking" in receiver.taken[0]["decision"]["text"]

    exported = situate("rejects", "export", "--db", db).stdout
    Path("mended.jsonl").write_text(exported.replace('"time": "soon"', f'"time": "{at()}"'))
    situate("rejects", "resend", "mended.jsonl", "--db", db)
    assert unread(api.service.store) == []
    wait_until(lambda: any(one["status"] == "resolved" for one in receiver.taken), "its end")


def test_a_bad_alert_raises_an_incident_until_it_is_dismissed(api, db):
    alert = {"status": "firing", "labels": {"alertname": "PumpDown"}, "startsAt": "never"}
    api.post("/alertmanager", json={"alerts": [alert]})
    [text] = unread(api.service.store)
    assert (text.startswith("alertmanager: "), "PumpDown" in text) == (True, True)
    situate("rejects", "dismiss", "--all", "--db", db)
    assert unread(api.service.store) == []


def test_a_followed_logs_bad_row_raises_an_incident_but_its_history_does_not(start):
    (log := Path("alarms.csv")).write_text("time,asset,text\nlong ago,works/p1,old\n")
    api = start(follow=[{"name": "dcs", "path": log}])
    wait_until(lambda: rejected(api.service.store), "the history")
    assert unread(api.service.store) == []
    with log.open("a") as file:
        file.write("just now,works/p1,fire detected\n")
    [text] = wait_until(lambda: unread(api.service.store), "the incident")
    assert text.startswith('dcs, which has the term "fire": ')
    assert "cannot be used" in api.get("/sources").text


def test_arrival_settles_the_repeated_hour(start, monkeypatch):
    api, event = start(timezone="Europe/Berlin"), {"asset": "works/p1", "text": "tripped"}
    for hour in (0, 1):
        now = datetime(2025, 10, 26, hour, 31, tzinfo=UTC)
        monkeypatch.setattr(bodies, "datetime", type("Clock", (), {"now": lambda _, at=now: at}))
        [decision] = api.submit(event | {"time": "2025-10-26T02:30"})
        assert decision["time"] == f"2025-10-26T0{hour}:30:00Z"
