"""A real Alertmanager on both sides of Situate."""

import contextlib
import json
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from situate.service import Service
from situate.web.server import running
from store.delivery import outbox
from store.journal.decisions import DecisionFilter, all_stored, find_decisions
from streams.delivery.pager import Pager
from streams.runtime.destination import Delivery
from streams.runtime.runtime import Pace, Runtime
from streams.sources.alertmanager.outgoing import Alertmanager
from tests.streams.sources.alertmanager.test_incoming import LABELS, alert
from tests.support.commands import run_situate
from tests.support.live import at, clear, incident, mode, on_both, send
from tests.support.programs import DASHBOARDS, program
from tests.support.services import wait_until


def decided(store):
    with store.read() as connection:
        return find_decisions(connection, DecisionFilter())


def open_incidents(store):
    with store.read() as connection:
        latest = all_stored(connection, DecisionFilter(latest=True))
        return [judged.incident.id for judged in latest if not judged.cleared]


def notified(people):
    alerts = (one for body in list(people.taken) for one in body["alerts"])
    return {(one["status"], one["labels"]["situate_incident"]) for one in alerts}


@pytest.fixture
def paging(store, files, alertmanager):
    def paging(hold=900):
        pager = Pager(store, Alertmanager(alertmanager.url, "http://console"), hold, resend=0.2)
        return Runtime(store, [Delivery(store, pager)], Pace(last_retry=0.2))

    return paging


@pytest.fixture
def serving(settings, alertmanager):
    with contextlib.ExitStack() as stack:
        given = settings(port=0, alertmanager_urls=alertmanager.url)
        service = stack.enter_context(Service(given))
        yield service, stack.enter_context(running(service))


@pytest.mark.service
def test_amtool_accepts_the_configuration():
    config = DASHBOARDS / "alertmanager/alertmanager.yml"
    subprocess.run([program("amtool"), "check-config", config], check=True, capture_output=True)


@pytest.mark.parametrize("misrouted", [False, True])
def test_an_alert_goes_in_and_reaches_people_once_its_shutdown_ends_with_no_loop(
    store, serving, alertmanager, receiver, misrouted
):
    service, url = serving
    posts, read = [], service.read_alerts
    service.read_alerts = lambda body: (posts.append(body), read(body))[1]

    def posted(text):
        return sum(text.encode() in body for body in list(posts))

    alertmanager.start(receiver.url, url, everything_to_situate=misrouted)
    send(service.processor, mode("shutdown", ago=60))
    firing = {"labels": LABELS, "startsAt": at(-5)}
    alertmanager.post(firing)
    [first] = wait_until(lambda: decided(store), "the decision")
    assert (first.asset, first.mode, first.action) == ("plant1/unit2/pump7", "shutdown", "quiet")
    assert alertmanager.firing() == set()

    alertmanager.post(firing | {"annotations": {"summary": "for 93 seconds"}})
    send(service.processor, mode("routine"))
    wait_until(lambda: notified(receiver) == {("firing", first.incident)}, "people to be told")
    [told] = receiver.taken[0]["alerts"]
    assert told["generatorURL"].endswith(f"/#/audit?incident={first.incident}&revision=1")
    wait_until(lambda: posted("93 seconds") >= 2, "repeats with another annotation")
    wait_until(lambda: not misrouted or posted("situate_incident") >= 2, "its own alert")

    alertmanager.post(firing | {"endsAt": at()})
    wait_until(lambda: ("resolved", first.incident) in notified(receiver), "the resolution")
    assert [one.id for one in decided(store)] == [first.id, f"{first.incident}@1"]

    alertmanager.post({"labels": LABELS})
    [(second, action)] = wait_until(alertmanager.firing, "the new firing")
    assert (action, open_incidents(store)) == ("alert", [second])
    assert second != first.incident


def test_a_group_that_alertmanager_truncates_is_reported(serving, alertmanager, receiver):
    service, url = serving
    alertmanager.start(receiver.url, url, max_alerts=2)
    alertmanager.post(*({"labels": LABELS | {"asset": f"pump{n}"}} for n in range(5)))
    count = service.metrics.registry.get_sample_value
    wait_until(lambda: count("situate_rejects_total", {"cause": "truncated"}), "the reject")


def test_stopping_alertmanager_for_a_while_loses_no_alert(paging, live, alertmanager, receiver):
    alertmanager.start(receiver.url)
    with paging() as runtime:
        send(live, incident("before", ongoing=True), incident("one-off-before"))
        wait_until(lambda: len(alertmanager.firing()) == 2, "the first alerts")
        alertmanager.kill()
        wait_until(runtime.problems, "the outage to be noticed")
        send(live, incident("one-off"), incident("lasting", ongoing=True))
        send(live, incident("came-and-went", ongoing=True))
        send(live, clear("came-and-went"))
        alertmanager.start(receiver.url)
        ids = ("before", "one-off-before", "one-off", "lasting", "came-and-went")
        wait_until(lambda: notified(receiver) == {("firing", id) for id in ids}, "every alert")
        assert alertmanager.firing() == {(id, "alert") for id in ids}


def test_an_alert_whose_end_is_further_on_in_a_backlog_still_reaches_people(
    store, live, alertmanager, receiver
):
    alertmanager.start(receiver.url)
    with contextlib.closing(Pager(store, Alertmanager(alertmanager.url, ""), 900)) as pager:
        pager.prepare()
        live.now = lambda: datetime.now(UTC) - timedelta(minutes=30)
        send(live, incident("i", ago=3600, ongoing=True))
        send(live, clear("i"))
        for entry in outbox.pending(store, pager.name):
            pager.deliver([entry])
            pager.upkeep()
    assert alertmanager.firing() == {("i", "alert")}


@on_both
def test_only_an_ongoing_alert_outlasts_the_hold_and_it_follows_its_action(
    paging, live, alertmanager, receiver
):
    def firing(*wanted):
        wait_until(lambda: alertmanager.firing() == set(wanted), wanted)

    alertmanager.start(receiver.url)
    with paging():
        events = incident("lasting", "pump offline fire", ongoing=True), incident("one-off")
        assert send(live, *events) == ["alert", "alert"]
        firing(("lasting", "alert"), ("one-off", "alert"))
    with paging(hold=0):
        firing(("lasting", "alert"))
        assert send(live, mode("shutdown")) == ["review"]
        firing(("lasting", "review"))
        send(live, clear("lasting"))
        firing()


def test_standard_input_pages_and_a_file_does_not(db, files, tmp_path, receiver):
    (tmp_path / "history.jsonl").write_text(json.dumps(incident("imported")))
    lines = json.dumps(incident("streamed")) + "\n"
    arguments = ("run", "history.jsonl", "-")
    done = run_situate(*arguments, cwd=tmp_path, stdin=lines, db=db, webhook_urls=receiver.url)
    assert done.returncode == 0, done.stderr
    assert receiver.told() == [("firing", "streamed@0")]


@pytest.fixture
def notify(settings):
    """Gives Situate one notification, `later` minutes from now."""
    with Service(settings()) as service:
        began = datetime.now(UTC)

        def notify(*alerts, later=0):
            service.processor.now = lambda: began + timedelta(minutes=later)
            records = service.read_alerts(json.dumps({"alerts": alerts}).encode())
            assert not service.processor.process(records).rejects

        yield notify


def test_a_new_firing_ends_one_whose_resolution_was_lost(store, notify):
    notify(alert(at(-600)))
    notify(alert(at(-60)))
    assert open_incidents(store) == [decided(store)[1].incident]


def test_a_firing_that_its_resolution_overtook_stays_cleared(store, notify):
    start = at(-600)
    notify(alert(start, end=at(-300)))
    notify(alert(start))
    assert (len(decided(store)), open_incidents(store)) == (1, [])


@on_both
def test_an_alert_that_fires_again_with_its_old_start_is_not_silenced(store, notify):
    start, cut_off = at(-600), at(-300)
    notify(alert(start))
    notify(alert(start, end=cut_off))
    for minutes in (2, 7):
        notify(alert(start), later=minutes)
    _, again = decided(store)
    assert again.time == datetime.fromisoformat(cut_off)
    assert open_incidents(store) == [again.incident]
    notify(alert(start, end=at(480)), later=9)
    assert (len(decided(store)), open_incidents(store)) == (2, [])
