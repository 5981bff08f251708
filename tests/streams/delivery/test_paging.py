"""What a destination is told, one delivery step at a time."""

import contextlib
import logging
from datetime import UTC, datetime, timedelta

import pytest

from agent.errors import SituateError
from situate.service import Service
from situate.settings import load_settings
from store.delivery import outbox
from store.queries import tallies
from store.queries.browsing import open_incidents
from streams.delivery.channels import Unreachable, Webhook
from streams.delivery.pager import Pager
from tests.support.live import ASSET, at, clear, incident, label, mode, on_both, send


def backlog(store):
    with store.read() as connection:
        return [each.waiting for each in outbox.backlogs(connection)]


def test_alerts_and_reviews_page_once_and_quiet_decisions_never(live, news):
    events = [incident("a"), incident("q", "filter changed"), incident("r", "filter changed fire")]
    assert send(live, *events) == ["alert", "quiet", "review"]
    assert news() == [("firing", "r@0"), ("firing", "a@0")]
    send(live, *events)
    assert news() == []


def test_a_page_links_to_its_audit_page(live, connect, receiver):
    deliver = connect(receiver.url)
    send(live, incident("a/b #1&"))
    deliver()
    assert receiver.taken[0]["url"] == "https://console/#/audit?incident=a%2Fb%20%231%26&revision=0"


@on_both
def test_an_ongoing_page_follows_its_incident_through_a_shutdown(store, live, news):
    send(live, incident("i", ongoing=True))
    assert news() == [("firing", "i@0")]
    send(live, mode("shutdown"))
    assert news() == [("resolved", "i@0")]
    send(live, mode("routine"))
    assert news() == [("firing", "i@2")]
    send(live, clear("i"))
    assert news() == [("resolved", "i@2")]
    assert backlog(store) == [0]


def test_a_review_that_becomes_an_alert_is_not_resolved_on_the_way(live, news):
    assert send(live, mode("startup", ago=9), incident("i", "pump offline", ongoing=True))
    send(live, mode("shutdown"), incident("j", "pump offline fire", ongoing=True))
    assert ("firing", "j@0") in news()
    send(live, mode("routine"))
    assert news() == [("firing", "j@1"), ("firing", "i@2")]


def test_importing_history_pages_nobody(files, live, news):
    window = mode("shutdown", ago=7200, until=at(-3600))
    old = [incident("a", ago=9000), incident("open", ago=7000, ongoing=True)]
    assert send(files, window, *old) == ["alert", "quiet"]
    assert send(live) == ["alert"]  # The wall clock passes the window's end.
    assert send(live, mode("startup", ago=9500, until=at(-8000)))
    assert news() == []


def test_an_imported_incident_that_is_still_open_pages_when_it_is_raised_live(files, live, news):
    send(files, mode("shutdown", ago=90), *(incident(id, ago=60, ongoing=True) for id in "ab"))
    send(live, label("a", "attention"))
    assert news() == [("firing", "a@1")]
    send(live, mode("routine"))
    assert ("firing", "b@1") in news()


def test_a_file_that_ends_a_shutdown_or_clears_counts_for_a_live_incident(files, live, news):
    send(live, mode("shutdown", ago=90), incident("i", ago=60, ongoing=True))
    send(files, mode("routine", ago=30))
    assert news() == [("firing", "i@1")]
    send(files, clear("i"))
    assert news() == [("resolved", "i@1")]


def test_a_back_fill_of_modes_pages_only_for_fresh_reports_that_had_been_quiet(files, live, news):
    send(live, mode("shutdown", ago=50, scope=ASSET, until=at(-10), id="m"))
    send(live, incident("yesterday", ago=30))
    live.now = files.now = lambda: datetime.now(UTC) + timedelta(days=1)
    send(live, incident("told"), incident("fresh", ago=30))
    assert news() == [("firing", "told@0")]
    assert send(files, mode("shutdown", ago=9000)) == ["quiet"]
    assert send(files, mode("routine", ago=8000)) == ["alert"]
    assert news() == []
    assert send(files, {"type": "retract", "change": "m"}) == ["alert", "alert"]
    assert news() == [("firing", "fresh@1")]


def test_correcting_a_past_mode_pages_only_for_what_had_been_quiet(live, news):
    past = [incident("quiet", ago=60), incident("loud", "bearing vibration high", ago=60)]
    assert send(live, mode("shutdown", ago=90, id="m"), *past) == ["quiet", "alert"]
    news()
    assert send(live, {"type": "retract", "change": "m"}) == ["alert", "alert"]
    assert news() == [("firing", "quiet@1")]


@on_both
def test_an_incident_that_comes_and_goes_in_an_outage_is_still_told(
    store, live, news, receiver, clock
):
    receiver.status = lambda body: 503
    for event in (incident("i", ongoing=True), clear("i")):
        send(live, event)
        with pytest.raises(Unreachable, match="503"):
            news()
        clock.now += 10
    assert backlog(store) == [1]
    receiver.status = lambda body: 200
    assert news() == [("firing", "i@0"), ("resolved", "i@0")]
    *firings, resolution = (headers["Idempotency-Key"] for _, headers in receiver.requests)
    assert len(set(firings)) == 1
    assert resolution not in firings


def test_pages_that_the_webhook_refuses_hold_up_no_other_and_are_kept(
    store, live, news, receiver, clock
):
    receiver.status = lambda body: 200 if body["decision"]["incident"] == "good" else 422
    send(live, *(incident(f"bad{n}") for n in range(20)), incident("good"))
    assert news() == [("firing", "good@0")]
    assert backlog(store) == [20]
    receiver.status = lambda body: 200
    clock.now += 10
    assert len(news()) == 20


def test_a_one_off_page_runs_out_without_a_word(store, live, connect, receiver):
    deliver = connect(receiver.url, hold=0)
    send(live, incident("i", ago=30))
    deliver()
    send(live, mode("shutdown", ago=60))
    deliver()
    assert receiver.told() == [("firing", "i@0")]


def test_a_process_that_lost_its_lease_cannot_revive_a_resolved_page(store, live, news, receiver):
    with contextlib.closing(Pager(store, Webhook(receiver.url, "http://console"), 900)) as late:
        send(live, incident("i", ongoing=True))
        read_long_ago = outbox.pending(store, late.name)
        send(live, clear("i"))
        assert len(news()) == 2
        late.deliver(read_long_ago)
    assert news() == []


@on_both
def test_two_holders_that_read_overlapping_batches_lose_no_page(store, live, news, receiver):
    with contextlib.closing(Pager(store, Webhook(receiver.url, "http://console"), 900)) as rival:
        send(live, incident("a"))
        send(live, incident("b"))
        entries = outbox.pending(store, rival.name)
        rival.deliver(entries[:1])
        rival.deliver(entries)
        outbox.advance(store, rival.name, entries[-1].number)
    assert news() == [("firing", "a@0"), ("firing", "b@0")]


@on_both
def test_a_new_address_hears_of_what_is_open_or_never_arrived(files, live, connect, receiver):
    send(files, incident("imported", ago=60, ongoing=True))
    send(live, incident("open", ongoing=True), incident("long-past"))
    receiver.status = lambda body: 404
    mistyped = connect(f"{receiver.url}/hoook")
    send(live, incident("stranded"))
    with pytest.raises(Unreachable):
        mistyped()
    receiver.status = lambda body: 200
    connect(f"{receiver.url}/hook")()
    assert receiver.told() == [("firing", "open@0"), ("firing", "stranded@0")]


def test_no_part_of_an_address_that_may_be_secret_is_shown(settings, receiver, caplog):
    caplog.set_level(logging.INFO)
    receiver.status = lambda body: 500
    url = receiver.url.replace("//", "//me:s3cret@") + "/s3cret?key=s3cret,2"
    with Service(settings(webhook_urls=url)) as service:
        send(service.processor, incident("i"))
        shown = service.metrics.render().decode()
    path, headers = receiver.requests[0]
    assert (path, headers["Authorization"]) == ("/s3cret?key=s3cret,2", "Basic bWU6czNjcmV0")
    assert "500" in caplog.text
    assert "s3cret" not in caplog.text + shown + repr(service.settings)


@pytest.mark.parametrize(
    "url", ["localhost:9093", "ftp://s3cret", "http://", "http://a:s3cret", "http://a..b/s3cret"]
)
def test_a_bad_address_is_refused_at_start_up(url):
    with pytest.raises(SituateError, match=r"webhook_urls.*such as http://") as error:
        load_settings(webhook_urls=url)
    assert "s3cret" not in str(error.value)


@on_both
@pytest.mark.parametrize("clear_comes_first", [False, True])
def test_a_clear_dated_ahead_closes_nothing_until_the_clock_reaches_it(
    store, live, news, clear_comes_first
):
    def counted_open():
        with store.read() as connection:
            return tallies.counts(connection)["ongoing"], len(open_incidents(connection, 9))

    events = [incident("i", ongoing=True), clear("i") | {"time": at(8 * 3600)}]
    for event in events[::-1] if clear_comes_first else events:
        send(live, event)
    assert (news(), counted_open()) == ([("firing", "i@0")], (1, 1))
    live.now = lambda: datetime.now(UTC) + timedelta(hours=8, seconds=1)
    send(live)
    assert (news(), counted_open()) == ([("resolved", "i@0")], (0, 0))
