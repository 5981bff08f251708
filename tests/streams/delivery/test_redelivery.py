"""A service tells people of an open alert that an edit of the store had hidden from them."""

from situate.service import Service
from store.audit.verify import verify
from store.db.schema import stamp
from store.delivery import outbox
from streams.delivery.channels import Webhook
from streams.delivery.redelivery import Mending
from streams.processing import rejudging
from streams.processing.processor import Processor
from streams.records import read_record
from tests.support.live import at, clear, incident, mode, on_both, send
from tests.support.retention import rows
from tests.support.services import wait_until


@on_both
def test_an_open_alert_that_a_destination_skipped_is_paged_once(store, live, news, caplog):
    mending = Mending(live, [Webhook])
    send(live, incident("skipped", ongoing=True), incident("over", ongoing=True), clear("over"))
    outbox.advance(store, rows(store, "cursors")[0].destination, outbox.end(store))
    assert news() == []
    mending.step()
    [told] = news()
    assert "skipped" in str(told)
    assert "'skipped'" in caplog.text
    mending.step()
    assert news() == []


def test_what_is_quiet_imported_told_or_on_its_way_is_left_alone(store, files, live, news):
    send(files, incident("imported", ago=60, ongoing=True))
    send(live, incident("told", ongoing=True), incident("calm", "filter changed", ongoing=True))
    assert len(news()) == 1
    send(live, incident("on its way", ongoing=True))
    Mending(live, [Webhook]).step()
    assert [row.incident for row in rows(store, "pages")] == ["told"]


def test_revisions_that_only_wait_their_turn_have_not_been_missed(store, live, monkeypatch):
    monkeypatch.setattr(rejudging, "SLICE", 0)
    send(live, mode("shutdown", ago=600), incident("held", ago=300, ongoing=True))
    assert live.commit([read_record(mode("routine"), "test", 1)]).put_off
    Mending(live, []).step()
    assert verify(store).problems == []
    assert len(rows(store, "decisions")) == 1


def test_many_open_incidents_are_all_checked_a_slice_at_a_time(store, files, live, monkeypatch):
    monkeypatch.setattr("streams.delivery.redelivery._AT_ONCE", 2)
    held = [incident(f"i{n}", ago=300, ongoing=True) for n in range(5)]
    send(Processor(store, live=True), mode("shutdown", ago=600, until=at(-60)), *held)
    with store.write() as connection:
        connection.exec_driver_sql(f"UPDATE head SET clock = '{stamp(live.now())}'")
    mending = Mending(live, [])
    steps = [(mending.step(), len(rows(store, "decisions"))) for _ in range(3)]
    assert steps == [(True, 7), (True, 9), (False, 10)]


@on_both
def test_a_service_raises_what_a_moved_clock_had_skipped(store, files, settings, receiver):
    earlier = Processor(store, live=True)
    shutdown = mode("shutdown", ago=600, until=at(-60))
    assert send(earlier, shutdown, incident("held", ago=300, ongoing=True)) == ["quiet"]
    with store.write() as connection:
        connection.exec_driver_sql(f"UPDATE head SET clock = '{stamp(earlier.now())}'")
    assert not verify(store).ok
    with Service(settings(webhook_urls=[receiver.url])):
        wait_until(lambda: [row for row in rows(store, "pages") if row.sent_at], "the page")
    assert verify(store, decisions=True).problems == []
    assert [row.incident for row in rows(store, "news")] == ["held"]
