"""Episodes, news, acknowledgements and notes, on a live site whose clock the tests move."""

import random
from datetime import timedelta

import pytest

from agent.episodes.episode import Rank
from agent.events import parse_event
from agent.kinds import kind_of
from agent.messages.inbox import reminder
from agent.messages.routes import REMIND_AFTER
from agent.plain import plain
from store.audit.verify import verify
from store.episodes import reading as queries
from tests.support.naive_alarms import naive_news, random_history
from tests.support.site import PUMP, Site, at, clear, incident, label, mode, records

TEXT = "pump offline"
KIND = kind_of(PUMP, "P1", TEXT)


class Live:
    """All times here are in minutes."""

    def __init__(self, store):
        self.store, self.now = store, at(0)
        self.restart()

    def restart(self):
        self.site = Site(self.store, "wall", lambda: self.now)

    def send(self, minute, *events):
        self.now = at(minute / 60)
        dated = [event | {"time": event.get("time") or self.now} for event in events]
        return self.site.processor.process(records(dated))

    def ask(self, query, *arguments, **options):
        with self.store.read() as connection:
            return query(connection, *arguments, **options)

    def news(self):
        return [item.news.sort for item in self.ask(queries.news_after, 0)]

    def open(self):
        return self.ask(queries.open_episodes, self.now)

    def holders(self):
        return [shown.acknowledged and shown.acknowledged.by for shown in self.open()]

    def reminded(self, minute):
        self.send(minute)
        return reminder(self.ask(queries.to_remind_of, self.now, 99), None, self.now, REMIND_AFTER)


@pytest.fixture
def live(store):
    yield Live(store)
    assert verify(store, decisions=True).problems == []


def alarm(id, text=TEXT, **more):
    return {"id": id, "asset": PUMP, "text": text, "key": "P1", "ongoing": True} | more


def ack(**more):
    return {"type": "ack", "kind": KIND, "by": "ana"} | more


def shelve(until):
    return {"type": "shelve", "kind": KIND, "until": at(until / 60), "reason": "loose wire"}


CLEAR = {"type": "clear", "key": "P1"}


def test_an_acknowledgement_survives_repeats_a_short_window_and_a_restart(live):
    live.site.taught()
    live.send(0, alarm("first"), ack())
    live.send(2, *(alarm(f"again{n}", time=at(n / 3600)) for n in range(100)))
    live.send(3, mode("test", 3 / 60, until=13 / 60))
    assert live.open() == []
    live.restart()
    live.send(14)
    assert (live.holders(), live.news(), live.open()[0].episode.raises) == (["ana"], ["start"], 101)
    assert live.reminded(300) == []
    live.send(301, ack(undo=True))
    assert (live.holders(), len(live.reminded(302))) == ([None], 1)


def test_an_acknowledgement_just_after_the_clear_reopens_nothing(live):
    live.send(0, alarm("a"))
    live.send(1, CLEAR)
    assert live.send(1.01, ack()).rejects == []
    live.send(17)
    assert (live.open(), live.news()) == ([], ["start"])
    live.send(20, alarm("b"), ack(time=at(2 / 60)), ack(kind=None, incident="a"))
    assert (live.holders(), live.news()) == ([None], ["start", "start"])


def test_an_acknowledgement_lapses_at_a_rise_and_after_a_day(live):
    live.send(0, alarm("a"), ack())
    live.send(1, alarm("b", fields={"cause": "fire"}), ack(time=at(0.5 / 60)))
    assert (live.holders(), live.news()) == ([None], ["start", "rise"])
    assert live.open()[0].episode.rank == Rank.NEVER_QUIET
    live.send(2, ack())
    assert (len(live.reminded(1441)), len(live.reminded(1443))) == (0, 1)


def test_the_second_of_two_people_is_told_who_has_it(live):
    live.send(0, alarm("a"))
    seen = live.open()[0].episode.seen
    first, second = ack(seen=seen, submission="1", note="on my way"), ack(seen=seen, by="bo")
    outcome = live.send(1, first, first, second)
    assert [result.status for result in outcome.results] == ["taken", "repeat", "conflict"]
    assert outcome.rejects[0].message == "seen: ana has acknowledged this alarm"
    assert plain(live.open()[0])["last_note"]["text"] == "on my way"


@pytest.mark.parametrize("order", [(CLEAR, shelve(60)), (shelve(60), CLEAR)])
def test_a_shelving_of_what_clears_tells_nobody(live, order):
    live.send(0, alarm("a"))
    for minute, event in enumerate(order, 1):
        live.send(minute, event)
    live.send(61)
    assert (live.news(), live.reminded(400)) == (["start"], [])


def test_what_is_still_open_at_the_end_of_a_shelving_is_news(live):
    live.send(0, alarm("a"))
    live.send(1, shelve(5), alarm("b"))
    live.send(6)
    assert live.news() == ["start", "unexpected"]


def test_a_double_raise_is_one_episode_and_one_that_sticks_is_told_again(live):
    live.send(1, alarm("a", time=at(0)), alarm("b", time=at(0) + timedelta(milliseconds=5)))
    live.send(2, CLEAR)
    live.send(3, alarm("c"))
    live.send(17.9)
    assert (live.news(), [shown.episode.raises for shown in live.open()]) == (["start"], [3])
    live.restart()
    live.send(18)
    live.send(90)
    assert live.news() == ["start", "stuck"]


def test_a_shutdown_marks_waiting_news_as_expected_and_no_reminder_follows(live):
    live.site.taught()
    live.send(1, alarm("a"))
    live.send(2, mode("stop", 2 / 60))
    assert [item.episode.expected for item in live.ask(queries.news_after, 0)] == [True]
    assert live.reminded(300) == []


def test_a_one_off_alert_is_outstanding_until_it_is_acknowledged(live):
    live.send(0, alarm("a", "gas leak", ongoing=False), alarm("b"))
    live.send(1, CLEAR)
    assert (len(live.reminded(239)), len(live.reminded(241)), live.holders()) == (0, 1, [None])
    live.send(242, ack(kind=None, incident="a"))
    assert (live.reminded(600), live.open()) == ([], [])


def test_imported_history_is_no_news_and_hides_none(live):
    Site(live.store).run(alarm("old", time=at(-1)))
    assert (len(live.open()), live.news(), live.reminded(300)) == (1, [], [])
    live.send(301, alarm("new"))
    assert live.news() == ["start"]
    Site(live.store).run(alarm("older", time=at(-90)), clear(-89, key="P1"))
    assert [one.raises for one in live.ask(queries.history, kind=KIND).episodes] == [2, 1]


def test_notes_come_from_each_sort_of_event_once(live):
    order = {"type": "note", "asset": PUMP, "about": "seal leak", "text": "new seal"}
    events = [
        order | {"time": at(-9)},
        {"type": "note", "incident": "a", "text": "early", "time": at(0)},
        incident("a", 0, key="P1", ongoing=True),
        label("a", "attention", 0.1, note="breaker tripped"),
        clear(0.2, key="P1", by="bo"),
    ]
    for _ in range(2):
        assert live.send(60, *events).rejects == []
    notes = live.ask(queries.history, scope="works").notes
    assert [(note.text, note.by, note.kind == KIND) for note in notes] == [
        ("Cleared by hand.", "bo", True),
        ("breaker tripped", None, True),
        ("early", None, True),
        ("new seal", None, False),
    ]
    assert live.ask(queries.find_notes, since=at(0), until=at(0.2)) == notes[1:3]


def test_a_clear_without_a_note_keeps_its_digest():
    given = {"type": "clear", "time": "2025-05-06T00:00:00Z", "key": "P1"}
    assert (
        parse_event(given).digest()
        == "6d93197f2143fd40fe3c6f5def191d0f6e0ec446081bc52c79ac40e137efce72"
    )


@pytest.mark.parametrize("seed", range(4))
def test_the_store_has_the_news_of_a_naive_model_however_events_are_batched(live, seed):
    raises, events, draw = random_history(seed, ranks=(1, 1, 1, 3)), [], random.Random(seed)
    for id, minute, kind, rank, until in raises:
        more = {"fields": {"cause": "fire"} if rank == 3 else {}, "ongoing": until != minute}
        events.append(incident(id, minute / 60, key=kind, **more))
        if until not in (None, minute):
            events.append(clear(until / 60, incident=id))
    events.sort(key=lambda event: (event["time"], "type" not in event))
    while events:
        batch, events = events[: (size := draw.randint(1, 12))], events[size:]
        live.send((batch[-1]["time"] - at(0)) / timedelta(minutes=1), *batch)
    live.send(raises[-1].minute + 200)
    found = [(news.kind, news.sort, news.rank) for news, _ in live.ask(queries.news_after, 0)]
    wanted = [(kind_of(PUMP, kind, TEXT), *rest) for _, kind, *rest in naive_news(raises)]
    assert sorted(found) == sorted(wanted)


def test_an_episode_has_its_tag_and_the_highest_priority_of_its_raises(live):
    for minute, priority in enumerate(["low", "major", "warning"]):
        live.send(minute, alarm(priority, fields={"priority": priority}))
    assert [(one.episode.key, one.episode.priority) for one in live.open()] == [("P1", "high")]


@pytest.mark.parametrize("one_off", [False, True], ids=["between two raises", "a one-off"])
def test_shelving_an_alarm_that_is_not_open_takes_it_off_the_list(live, one_off):
    live.site.taught()
    live.send(1, alarm("a", ongoing=not one_off))
    live.send(2, *[CLEAR] * (not one_off))
    assert len(live.open()) == 1
    live.send(3, shelve(60))
    live.send(4, alarm("b", ongoing=not one_off))
    assert live.open() == []
