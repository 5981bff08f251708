"""The order of pages, and what happens to those that fail."""

import contextlib
import time
from email.utils import formatdate

import httpx
import pytest
from sqlalchemy import event

from agent.messages.page_queue import retry_wait
from situate.service import Service
from situate.web.server import running
from store.delivery import outbox, pages
from streams.delivery.channels import Unreachable, Webhook
from streams.delivery.pager import Pager
from streams.runtime.destination import Delivery
from streams.runtime.runtime import Pace, Runtime
from tests.support.commands import answer, situate
from tests.support.live import clear, incident, mode, on_both, send
from tests.support.services import wait_until


def refusing(status):
    return lambda body: status if body["decision"]["incident"].startswith("bad") else 200


def stuck(store):
    with store.read() as connection:
        return [page for each in pages.stuck(connection).values() for page in each.oldest]


@on_both
def test_rule_matches_go_first_then_alerts_then_reviews(live, news):
    events = [
        incident("review", "filter changed", mode="unheard-of"),
        incident("alert"),
        incident("term", "gas leak detected"),
        incident("field", fields={"note": "smoke"}),
    ]
    assert [send(live, event) for event in events[:2]] == [["review"], ["alert"]]
    send(live, *events[2:])
    assert [id for _, id in news()] == ["term@0", "field@0", "alert@0", "review@0"]


def test_a_flood_that_is_being_sent_does_not_bury_a_new_hazard(live, news, receiver):
    def status(body):
        if body["decision"]["incident"] == "flood3":
            send(live, incident("hazard", "gas leak detected"))
        return 200

    receiver.status = status
    send(live, *(incident(f"flood{n}") for n in range(60)))
    told = [id for _, id in news()]
    assert told.index("hazard@0") <= 4 + 16
    assert [id for id in told if id != "hazard@0"] == [f"flood{n}@0" for n in range(60)]


def test_the_database_does_no_more_work_for_a_page_when_the_queue_is_long(store, live, receiver):
    ticks = []

    def count(connection, *_):
        connection.connection.driver_connection.set_progress_handler(lambda: ticks.append(1), 10)

    def work_for_a_page():
        while delivery.step() and outbox_is_behind():
            pass
        ticks.clear()
        receiver.taken.clear()
        pager.upkeep()
        return len(ticks) / len(receiver.taken)

    def outbox_is_behind():
        return outbox.position(store, pager.name) < outbox.end(store)

    with contextlib.closing(Pager(store, Webhook(receiver.url, ""), 900)) as pager:
        delivery = Delivery(store, pager)
        delivery.prepare()
        event.listen(store.engine, "before_cursor_execute", count)
        send(live, *(incident(f"few{n}") for n in range(50)))
        short = work_for_a_page()
        send(live, *(incident(f"many{n}") for n in range(2000)))
        assert work_for_a_page() < 3 * short


@on_both
def test_a_revision_that_leaves_the_action_as_it_was_is_not_sent(live, news):
    assert send(live, incident("i", "bearing vibration high", ongoing=True)) == ["alert"]
    assert news() == [("firing", "i@0")]
    for name in ("shutdown", "routine"):
        assert send(live, mode(name)) == ["alert"]
        assert news() == []
    send(live, clear("i"))
    assert news() == [("resolved", "i@0")]


def test_an_imported_alert_pages_once_however_often_it_is_revised_live(files, live, news):
    send(files, incident("i", "bearing vibration high", ago=60, ongoing=True))
    assert (send(live, mode("shutdown")), news()) == (["alert"], [("firing", "i@1")])
    assert (send(live, mode("routine")), news()) == (["alert"], [])


@pytest.mark.parametrize("status", [400, 403, 500, 503])
def test_a_page_that_always_fails_makes_no_later_one_wait(store, live, receiver, status):
    receiver.status = refusing(status)
    pager = Pager(store, Webhook(receiver.url, ""), 900)
    with Runtime(store, [Delivery(store, pager)], Pace(last_retry=3600)) as runtime:
        send(live, incident("bad", "gas leak"))
        wait_until(lambda: stuck(store), "the failure")
        # Unless the pause between attempts is cut short, it now lasts an hour.
        runtime._states[0].failures += 20
        tried = len(receiver.requests)
        wait_until(lambda: len(receiver.requests) > tried, "another attempt")
        send(live, incident("good", "zebra quartz"))
        wait_until(lambda: receiver.told() == [("firing", "good@0")], "the later page")


@on_both
def test_each_page_has_its_own_retry_time(store, live, news, receiver, clock):
    receiver.status = refusing(422)
    send(live, incident("bad-old"))
    for _ in range(8):
        clock.now += 10
        news()
    send(live, incident("bad-new"))
    news()
    waits = [(page.decision, page.failures, page.retry_at - clock.now) for page in stuck(store)]
    assert waits == [("bad-old@0", 8, 10), ("bad-new@0", 1, 0.25)]
    receiver.status = lambda body: 200
    clock.now += 1
    assert news() == [("firing", "bad-new@0")]
    clock.now += 9
    assert (news(), stuck(store)) == ([("firing", "bad-old@0")], [])


def test_a_page_that_keeps_hanging_is_tried_less_often():
    assert [retry_wait(n, took=10) for n in (1, 2, 3, 99)] == [0.25, 0.5, 50, 50]


@pytest.mark.parametrize(
    ("asked", "wait"),
    [
        pytest.param(lambda: "120", 120, id="seconds"),
        pytest.param(lambda: formatdate(time.time() + 600, usegmt=True), 600, id="date"),
        pytest.param(lambda: "9" * 400, 3600, id="endless"),
    ],
)
def test_retry_after_holds_every_page_even_after_a_restart(
    live, news, connect, receiver, clock, asked, wait
):
    receiver.status, receiver.headers = lambda body: 429, {"Retry-After": asked()}
    send(live, incident("a"), incident("b"))
    with pytest.raises(Unreachable, match="429"):
        news()
    receiver.status = lambda body: 200
    send(live, incident("c"))
    clock.now += wait * 0.8
    connect(receiver.url)()
    assert len(receiver.requests) == 1
    clock.now += wait * 0.2 + 1
    assert sorted(news()) == [("firing", f"{id}@0") for id in "abc"]


@pytest.mark.parametrize("asked", ["soon", "-5", "1e9", "Mon, 99 Foo 2026"])
def test_a_retry_after_that_makes_no_sense_is_passed_over(live, news, receiver, clock, asked):
    receiver.status, receiver.headers = lambda body: 503, {"Retry-After": asked}
    send(live, incident("a"))
    with pytest.raises(Unreachable):
        news()
    receiver.status = lambda body: 200
    clock.now += 1
    assert news() == [("firing", "a@0")]


def test_a_redirect_is_named_without_its_secret_and_not_followed(live, news, receiver):
    receiver.status, receiver.headers = lambda body: 302, {"Location": "/s3cret?key=s3cret"}
    send(live, incident("a"))
    with pytest.raises(Unreachable, match="redirects to another path") as error:
        news()
    assert "s3cret" not in str(error.value)
    assert len(receiver.requests) == 1


def test_a_stuck_page_is_shown_everywhere_until_it_is_taken(db, store, settings, receiver):
    receiver.status = refusing(422)
    with Service(settings(port=0, webhook_urls=receiver.url)) as service, running(service) as url:
        send(service.processor, incident("bad"), incident("good"))
        wait_until(lambda: stuck(store) and receiver.taken, "the refusal")
        assert receiver.taken[0]["url"].startswith(f"{url}/#/audit")
        [problem] = httpx.get(f"{url}/api/v1/session", timeout=30).json()["problems"]
        assert "1 page is stuck" in problem
        assert "bad@0: it answered 422" in problem
        assert answer("status", "--db", db)["problems"] == [problem]
        assert "stuck: bad@0" in situate("destinations", "--db", db).output
        shown = answer("destinations", "--db", db)
        assert (shown["stuck"], shown["stuck_pages"][0]["decision"]) == (1, "bad@0")
        gauge = service.metrics.registry.get_sample_value
        assert gauge("situate_stuck_pages", {"destination": shown["name"]}) == 1
        receiver.status = lambda body: 200
        wait_until(lambda: not service.problems(), "the problem to go")


@pytest.mark.parametrize(
    ("given", "link"),
    [
        ({"port": 8123}, "http://127.0.0.1:8123/#"),
        ({"port": 8123, "host": "::"}, "http://[::1]:8123/#"),
        ({"port": 8123, "public_url": "http://127.0.0.1:8000"}, "http://127.0.0.1:8000/#"),
    ],
)
def test_links_name_the_servers_port_unless_an_address_is_set(settings, receiver, given, link):
    with Service(settings(webhook_urls=receiver.url, **given)) as service:
        send(service.processor, incident("i"))
        wait_until(lambda: receiver.taken, "the page")
    assert receiver.taken[0]["url"].startswith(link)
