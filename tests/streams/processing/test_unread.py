"""A live record that is rejected raises one ongoing incident for its source."""

from datetime import UTC, datetime, timedelta
from functools import partial

import pytest

from agent.episodes.episode import Rank
from agent.faults import Origin
from agent.policy import Policy
from store.audit.auditor import Auditor
from store.db.schema import news
from store.intake.rejects import resolve
from streams.processing.processor import Processor
from streams.processing.unread import end_unread
from streams.records import coming_from, read_record
from tests.support.live import at, clear, incident, mode, send
from tests.support.sources import rejected, stored, unread


class Feed:
    def __init__(self, store, **policy):
        self.store, self.time, self.position = store, datetime.now(UTC), 0
        self.processor = Processor(store, Policy(**policy), clock="wall", now=lambda: self.time)

    def send(self, *raws, name="plant", after=1, **options):
        self.time += timedelta(seconds=after)
        records = [read_record(raw, name, n) for n, raw in enumerate(raws, self.position)]
        self.position += len(raws)
        return self.processor.process(coming_from(Origin.named(name), records), **options)

    def told(self):
        with self.store.read() as connection:
            return [one.rank for one in connection.execute(news.select().order_by(news.c.number))]

    def dismiss(self, *numbers):
        with self.processor.transaction() as batch:
            resolve(batch.connection, numbers, batch.now)
            end_unread(batch, partial(self.processor.take, batch))


@pytest.fixture
def feed(store, files):
    return Feed(store)


def test_many_rejects_are_one_loud_incident_that_is_no_part_of_the_reply(feed):
    send(feed.processor, mode("shutdown", ago=60, scope=""))
    outcome = feed.send(incident("good"), b"pump offline", b"{", share=True)
    assert [(one.action, one.ongoing) for one in outcome.made[1:]] == [("review", True)]
    assert [one.incident for one in outcome.decisions + outcome.answers[0]] == ["good"] * 2
    feed.send(b"more", incident("good too"))
    feed.send(b"", name="other")
    assert unread(feed.store) == ["other: (nothing)", "plant: pump offline"]
    assert (len(rejected(feed.store)), len(feed.told())) == (4, 2)
    assert not [one for *_, wrong in Auditor(feed.store).unreproduced() for one in wrong]


@pytest.mark.parametrize(
    ("raw", "rule"),
    [
        (b"\xff fire detected", 'the term "fire"'),
        ("fire detected".encode("utf-16"), 'the term "fire"'),
        (b'{"note": "' + b"x " * 9000 + b'\\nfire"}', 'the term "fire"'),
        ({"fields": {"class": "trip"}}, 'the field value "class=trip"'),
        ({"asset": "plant1/flare/p1", "time": 0}, 'the scope "plant1/flare"'),
    ],
    ids=["bytes", "UTF-16", "past the quote", "field", "scope"],
)
def test_a_reject_that_meets_a_never_quiet_rule_is_told_behind_harmless_ones(store, raw, rule):
    feed = Feed(store, never_quiet_fields=("class=trip",), never_quiet_scopes=("plant1/flare",))
    feed.send(b"noise")
    feed.send(b"noise", raw)
    feed.send(raw, b"noise")
    [text] = unread(store)
    assert text.startswith(f"plant, which has {rule}: ")
    assert feed.told() == [Rank.NEVER_QUIET] * 2


def test_a_reject_after_a_pause_or_a_clear_by_hand_is_told_anew(feed):
    for _ in range(4):
        feed.send(b"first", after=600)
    assert (unread(feed.store), len(feed.told())) == (["plant: first"], 1)
    feed.send(b"second", after=3600)
    assert (unread(feed.store), len(feed.told())) == (["plant: second"], 2)
    send(feed.processor, clear(stored(feed.store, "id")[-1][0]) | {"time": feed.time})
    assert unread(feed.store) == []
    feed.send(b"third")
    assert unread(feed.store) == ["plant: third"]


def test_it_ends_with_its_sources_last_reject_and_a_redelivery_does_not_bring_it_back(feed):
    feed.send(b"a", b"b")
    feed.send(b"c", name="other")
    feed.dismiss(1)
    assert len(unread(feed.store)) == 2
    feed.dismiss(2)
    feed.position = 0
    feed.send(b"a", b"b")
    assert unread(feed.store) == ["other: c"]


def test_what_loses_no_alarm_raises_nothing(feed, files):
    feed.send(incident("a"), incident("a", "other words"), mode("shutdown", seen="old"))
    feed.processor.process([read_record(b"{", "the command line", 1)])
    files.process(coming_from(Origin.named("history"), [read_record(b"{", "a file", 1)]))
    assert (len(rejected(feed.store)), unread(feed.store)) == (4, [])
    feed.send({"type": "ack", "time": at(), "incident": "unknown"})
    assert len(unread(feed.store)) == 1


def test_a_refused_repair_or_defect_hides_no_alarm_and_raises_none(feed):
    outcome = feed.send({"type": "repair", "time": at(), "order": "7"}, b'{"type": "defect"}')
    assert (len(outcome.rejects), outcome.made) == (2, [])
