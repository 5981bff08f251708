"""Messages from the front doors, with real receivers and the wall clock."""

import json
import threading
from datetime import timedelta
from pathlib import Path

import httpx
import pytest

from agent.errors import SituateError
from agent.messages.routes import Route
from situate.service import Service
from situate.settings import load_settings
from situate.web.server import running
from tests.streams.delivery.test_services import address
from tests.streams.metrics.test_metrics import Scrape
from tests.support.commands import answer, answers, situate
from tests.support.live import incident, on_both, send
from tests.support.logs import whole_log
from tests.support.mail import mail_server
from tests.support.programs import receiving
from tests.support.services import wait_until


def test_the_settings_give_each_destination_its_choices(monkeypatch):
    monkeypatch.setenv("SITUATE_NOTIFY_URLS", "mailto://a.example?to=b,c,ntfy://d.example/e")
    Path("situate.toml").write_text(
        "notify_interval_seconds = 60\n[[notify]]\nname = 'boss'\nurl = 'ntfy://d.example/f'\n"
        "scopes = ['plant1/unit2']\nactions = ['alert']\nafter = '15m'\n"
    )
    mail, ntfy, boss = load_settings().recipients
    minute = timedelta(minutes=1)
    assert mail.url.get_secret_value() == "mailto://a.example?to=b,c"
    assert mail.route[:-1] == ntfy.route[:-1] == Route(interval=minute)[:-1]
    assert boss.name == "message@boss"
    assert boss.route[:4] == (("plant1/unit2",), ("alert",), 15 * minute, minute)
    assert ".example" not in repr(load_settings())


@pytest.mark.parametrize(
    ("table", "problem"),
    [
        ({"url": "s3cret"}, "url: must be an Apprise address"),
        ({"url": "json://s3cret json://b"}, "url: must be one address"),
        ({"after": "soon"}, "after: must be a time such as"),
        ({"after": "2d"}, "after: must be at most a day"),
        ({"actions": ["quiet"]}, "actions.0: Input should be 'alert' or 'review'"),
        ({"scope": "a"}, "scope: is not a known key"),
        ({"after": "1m"}, "two destinations are both"),
    ],
)
def test_a_bad_destination_is_refused_without_its_address(table, problem):
    with pytest.raises(SituateError, match=problem) as refusal:
        load_settings(notify_urls="json://s3cret", notify=[{"url": "json://s3cret"} | table])
    assert "s3cret" not in str(refusal.value)


def test_an_incident_posted_to_the_server_is_mailed_with_a_link_to_its_episode(settings):
    with (
        mail_server() as mailbox,
        Service(settings(port=0, notify_urls=mailbox.url)) as service,
        running(service) as url,
    ):
        httpx.post(f"{url}/api/v1/events", json=[incident("i")], timeout=60).raise_for_status()
        wait_until(lambda: mailbox.taken, "the mail")
    assert mailbox.taken[0]["Subject"] == "ALERT plant1/unit2/pump7: pump offline"
    assert f"{url}/#/alarms/1" in mailbox.taken[0].get_content()


@on_both
def test_a_destination_that_hangs_and_fails_holds_up_no_other_and_shows_no_secret(
    db, settings, receiver
):
    answered = threading.Event()
    with whole_log() as log, receiving() as broken:
        broken.status = lambda body: answered.wait(60) and 503
        bad = {"name": "bad", "url": address(broken, path="/s3cret")}
        with Service(settings(notify=[bad, {"name": "good", "url": address(receiver)}])) as service:
            send(service.processor, incident("i"))
            wait_until(lambda: receiver.taken, "the other's message")
            answered.set()
            wait_until(service.problems, "the failure")
            [problem], scrape = service.problems(), Scrape(service)
            shown = situate("destinations", "--db", db).output
            assert "message@bad" in problem
            assert "it answered 503" in problem
            assert "it answered 503" in shown
            assert scrape("failing_message_destinations") == 1
            assert scrape("outbox_backlog", destination="message@bad") == 1
            broken.status = lambda body: 200
            wait_until(lambda: not service.problems(), "the retry")
            wait_until(lambda: Scrape(service)("messages_total") == 2, "both to be counted")
    assert [one["title"] for one in broken.taken] == [one["title"] for one in receiver.taken]
    stored = b"".join(file.read_bytes() for file in Path().glob("situate.db*")).decode("latin-1")
    assert "message@bad: it answered 503" in log.getvalue()
    assert "s3cret" not in log.getvalue() + scrape.text + shown + stored


def test_two_processes_send_once_and_the_second_takes_over(settings, receiver):
    both = settings(notify_urls=address(receiver), notify_interval_seconds=0)
    second = Service(both)
    with Service(both) as first:
        second.__enter__()
        send(second.processor, incident("i"))
        wait_until(lambda: Scrape(first)("messages_total"), "the first message")
    try:
        send(second.processor, incident("j", "bearing vibration high"))
        wait_until(lambda: len(receiver.taken) > 1, "the second message")
    finally:
        second.__exit__()
    texts = [one["title"].partition(": ")[2] for one in receiver.taken]
    assert texts == ["pump offline", "bearing vibration high"]


def test_a_live_run_sends_what_waits_before_it_ends_and_a_file_sends_nothing(receiver, monkeypatch):
    monkeypatch.setenv("SITUATE_NOTIFY_URLS", address(receiver))
    Path("old.jsonl").write_text(json.dumps(incident("old", "imported", ongoing=True)))
    situate("run", "old.jsonl")
    for text in ("belt slipping", "door open"):
        situate("run", "-", stdin=json.dumps(incident(text, text)) + "\n")
    texts = [one["title"].partition(": ")[2] for one in receiver.taken]
    assert texts == ["belt slipping", "door open"]

    shown = answer("destinations")
    assert (shown["sent"], shown["backlog"], shown["problem"]) == (2, 0, None)
    situate("destinations", "--forget", shown["name"])
    assert "no process has started with it" in situate("destinations").stderr


def test_a_test_goes_to_each_destination_or_to_one_and_needs_no_store(receiver, monkeypatch):
    assert "set notify_urls" in situate("destinations", "--test", status=2).stderr
    monkeypatch.setenv("SITUATE_NOTIFY_URLS", "pigeon://loft")
    Path("situate.toml").write_text(f"[[notify]]\nname = 'shift'\nurl = '{address(receiver)}'")
    pigeon, shift = answers("destinations", "--test", status=1)
    assert "Apprise cannot use this address" in pigeon["problem"]
    assert shift == {"name": "message@shift", "problem": None}
    assert "message@shift  took the test" in situate("destinations", "--test", "shift").stdout
    assert "message@shift" in situate("destinations", "--test", "typo", status=2).stderr
    assert [one["title"] for one in receiver.taken] == ["Situate test"] * 2
    assert not Path("situate.db").exists()
