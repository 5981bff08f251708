"""Alerts that end with no notification. A wrong clear would silence a real alarm."""

import contextlib
import json
from datetime import UTC, datetime, timedelta

import pytest

from agent.errors import SituateError
from situate.service import Service
from situate.settings import load_settings
from situate.web.server import running
from store.delivery import alerts
from streams.sources.alertmanager.api import NoListing, Peers
from streams.sources.alertmanager.intake import Intake
from streams.sources.alertmanager.reconciling import Reconciling
from tests.streams.sources.alertmanager.test_alertmanager import decided, notified, open_incidents
from tests.streams.sources.alertmanager.test_incoming import LABELS, MAPPING, alert
from tests.support.live import at, on_both
from tests.support.services import wait_until

START = at(-600)
FIRING = {"labels": LABELS, "startsAt": START}


class Rig:
    """Reconciles when it is asked to, on a clock that moves only then."""

    def __init__(self, processor, peers):
        self.processor, self.now = processor, datetime.now(UTC)
        processor.now = lambda: self.now
        self.intake = Intake(processor, MAPPING, peers)
        self.duty = Reconciling(processor, self.intake, peers)

    def notify(self, one, later=0):
        self.now += timedelta(seconds=later)
        self.processor.process(self.intake.read(json.dumps({"alerts": [one]})))

    def rounds(self, count=3):
        """Returns how many incidents are then open."""
        for _ in range(count):
            self.now += timedelta(seconds=10)
            self.duty.step()
        return len(open_incidents(self.processor.store))


@pytest.fixture
def rig(live):
    with contextlib.ExitStack() as stack:
        yield lambda *urls: Rig(live, stack.enter_context(contextlib.closing(Peers(urls))))


@pytest.fixture
def watching(rig, alertmanager, receiver):
    """An alert is firing in a real Alertmanager, and Situate has seen it there."""
    alertmanager.start(receiver.url)
    alertmanager.post(FIRING)
    watching = rig(alertmanager.url)
    watching.notify(alert(START))
    assert watching.rounds(1) == 1
    return watching


def test_a_page_ends_when_its_alert_resolves_in_a_silence_and_keeps_its_team(
    store, settings, alertmanager, receiver, monkeypatch
):
    monkeypatch.setattr("streams.sources.alertmanager.reconciling._BETWEEN_ROUNDS", timedelta())
    labels = LABELS | {"team": "pumps", "severity": "info", "job": "node"}
    passed = "team,severity,alertname,absent"
    given = settings(port=0, alertmanager_urls=alertmanager.url, alertmanager_pass_labels=passed)
    with Service(given) as service, running(service) as url:
        alertmanager.start(receiver.url, url)
        alertmanager.post(FIRING | {"labels": labels})
        [(_, id)] = wait_until(lambda: notified(receiver), "the page")
        assert receiver.taken[0]["alerts"][0]["labels"] == {
            "alertname": "SituateIncident",
            "situate_incident": id,
            "asset": "plant1/unit2/pump7",
            "action": "alert",
            "severity": "critical",
            "team": "pumps",
        }

        def was_listed():
            with store.read() as connection:
                return alerts.open_alerts(connection)[0].listed_in

        wait_until(was_listed, "the alert to be looked up")
        alertmanager.silence(alertname="PumpOffline")
        alertmanager.post(FIRING | {"labels": labels, "endsAt": at()})
        wait_until(lambda: ("resolved", id) in notified(receiver), "the page to end")
    assert (len(decided(store)), open_incidents(store)) == (1, [])


def test_a_name_that_no_label_can_have_is_refused_at_start_up():
    with pytest.raises(SituateError, match="'on-call' is not a label's name"):
        load_settings(alertmanager_pass_labels="team,on-call")


@on_both
def test_an_alert_is_followed_through_a_silence_and_back(watching, alertmanager):
    silence = alertmanager.silence(alertname="PumpOffline")
    assert watching.rounds() == 1, "silenced, but firing"
    alertmanager.post(FIRING | {"endsAt": at()})
    assert (watching.rounds(1), watching.rounds(1)) == (1, 0)
    alertmanager.post(FIRING)
    assert watching.rounds() == 0, "firing again, but silenced"
    alertmanager.end_silence(silence)
    assert watching.rounds() == 1
    assert len(decided(watching.processor.store)) == 2


def test_an_alertmanager_that_is_down_or_has_restarted_clears_nothing(
    watching, alertmanager, receiver
):
    alertmanager.kill()
    with pytest.raises(NoListing, match="no answer"):
        watching.rounds()
    alertmanager.start(receiver.url)
    assert watching.rounds(9) == 1
    alertmanager.post(FIRING)
    assert watching.rounds() == 1
    alertmanager.post(FIRING | {"endsAt": at()})
    assert watching.rounds() == 0


def test_an_alert_from_another_sender_is_never_cleared(watching):
    watching.notify(alert(START, labels=LABELS | {"sender": "grafana"}))
    assert watching.rounds() == 2


def test_alertmanager_says_whether_a_firing_is_a_stale_retry(store, watching, alertmanager):
    alertmanager.post(FIRING | {"endsAt": (end := at())})
    resolution = alert(START, end=end)
    watching.notify(resolution)
    watching.notify(alert(START), later=30)
    assert open_incidents(store) == []
    alertmanager.post(FIRING)
    watching.notify(alert(START))
    assert len(open_incidents(store)) == 1


def serving(listed, started="2026-01-01T00:00:00.000Z", cluster="ready", status=200):
    def get(path):
        if path.endswith("/status"):
            uptime = started() if callable(started) else started
            return 200, json.dumps({"uptime": uptime, "cluster": {"status": cluster}}).encode()
        return status, listed

    return get


LISTED = json.dumps([FIRING | {"status": {"state": "active"}}]).encode()


@pytest.mark.parametrize(
    "get",
    [
        serving(b"[]", status=500),
        serving(b"[]", status=206),
        serving(b"[]", cluster="settling"),
        serving(b"[]", started=at),
        *map(serving, [b"", b"null", b"{}", b"[{}]", b"<html>Sign in</html>", LISTED[:-9]]),
    ],
)
def test_an_answer_that_is_not_whole_clears_nothing(store, rig, receiver, get):
    receiver.get, watching = serving(LISTED), rig(receiver.url)
    watching.notify(alert(START))
    watching.rounds(1)
    receiver.get = get
    for _ in range(3):
        with pytest.raises(NoListing):
            watching.rounds(1)
    assert len(open_incidents(store)) == 1
    receiver.get = serving(b"[]")
    assert watching.rounds() == 0


def test_every_peer_must_answer_and_agree(store, rig, receiver):
    peers = {"a": serving(LISTED), "b": serving(LISTED)}
    receiver.get = lambda path: peers[path[1]](path)
    watching = rig(f"{receiver.url}/a", f"{receiver.url}/b")
    watching.notify(alert(START))
    watching.rounds(1)
    peers["a"] = serving(b"[]")
    assert watching.rounds() == 1
    peers["b"] = serving(b"", status=503)
    with pytest.raises(NoListing):
        watching.rounds()
    peers["b"] = serving(b"[]", started="2026-06-01T00:00:00.000Z")
    assert watching.rounds() == 1
