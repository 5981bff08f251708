"""What a destination is sent and when, on a live site whose clock the tests move."""

import random
import re
from contextlib import suppress
from datetime import timedelta

import pytest

from agent.encoding.embeddings import ModelUnavailableError
from agent.messages.hours import read_hours
from agent.messages.routes import DIGEST_AT, Route
from agent.messages.writing import Writer
from agent.policy import Policy
from situate.reports.alarms.history import Request
from situate.reports.alarms.messages import Listener
from situate.reports.alarms.of_store import report_of_store
from store.delivery import recipients
from store.queries.last_time import suggesting
from store.queries.search import Searcher
from store.queries.similar_notes import SimilarNotes
from streams.delivery.channels import Refused, Undelivered, Unreachable
from streams.delivery.messenger import Messenger
from tests.streams.processing.test_episodes import CLEAR, KIND, Live, ack, alarm, shelve
from tests.support.live import on_both
from tests.support.naive_alarms import naive_news
from tests.support.naive_inbox import history_with_priorities, naive_interruptions
from tests.support.site import at, clear, incident, mode

MINUTE = timedelta(minutes=1)


def no_model():
    raise ModelUnavailableError("there is no model")


class Phone:
    """A destination. Its messenger is made anew by `restart`, as in another process."""

    def __init__(self, live, name, digest_at=(), **route):
        self.name, self._live, self._route = name, live, Route(digest_at=digest_at, **route)
        self.letters, self.minutes, self.attempts = [], [], 0
        self.on_send = lambda letter: None
        self.restart()

    def restart(self):
        live = self._live
        recall = suggesting(live.store, SimilarNotes(Searcher(live.store, no_model, 0)))
        self.messenger = Messenger(
            live.store, self, self._route, Writer(""), recall, lambda: live.now
        )
        self.messenger.prepare()

    def fits(self, letter):
        return True

    def send(self, letter):
        self.attempts += 1
        self.on_send(letter)
        self.letters.append(letter)
        self.minutes.append((self._live.now - at(0)) / MINUTE)

    def catch_up(self):
        with suppress(Undelivered):
            while self.messenger.step():
                pass

    @property
    def told(self):
        return [
            (minute, re.sub(r" works/east/pump1(, P1)?", "", letter.title))
            for minute, letter in zip(self.minutes, self.letters, strict=True)
        ]


class Plant(Live):
    def __init__(self, store):
        super().__init__(store)
        self.phones = []

    def phone(self, name="phone", **route):
        self.phones.append(phone := Phone(self, name, **route))
        phone.catch_up()
        return phone

    def at(self, minute, *events):
        self.send(minute, *events)
        for phone in self.phones:
            phone.catch_up()

    def through(self, *minutes):
        for minute in minutes:
            self.at(minute)


@pytest.fixture
def plant(store):
    return Plant(store)


def other(text, **more):
    return alarm(text, text, key=text, **more)


def history_by_minute(seed):
    (raises, priorities), events = history_with_priorities(seed), {}
    for id, minute, kind, _, until in raises:
        more = {"fields": {"priority": priorities[kind]}, "ongoing": until != minute}
        events.setdefault(minute, []).append(incident(id, minute / 60, kind, asset=kind, **more))
        if until != minute:
            events.setdefault(until, []).insert(0, clear(until / 60, incident=id))
    return raises, priorities, events


def down(letter):
    raise Unreachable("no answer")


@pytest.mark.parametrize("seed", range(5))
def test_live_messages_are_those_of_a_naive_model_and_of_the_report_despite_restarts(plant, seed):
    (raises, priorities, events), draw = history_by_minute(seed), random.Random(seed)
    wanted = naive_interruptions(raises, priorities)
    plant.send(min(events))
    phone = plant.phone(remind_after=timedelta(0), digest_at=DIGEST_AT)
    digests = range(7 * 60, max(events), 12 * 60)
    for minute in sorted({*events, *wanted, *digests, *(one[0] for one in naive_news(raises))}):
        if draw.random() < 0.3:
            phone.restart()
        plant.at(minute, *events.get(minute, ()))
    assert [minute for minute, title in phone.told if "Digest" not in title] == wanted
    replayed = []
    report_of_store(plant.store, Request(Policy(), listener=Listener(take=replayed.append)))
    assert [one["title"] for one in replayed if not one["digest"]] == [
        title for _, title in phone.told if "Digest" not in title
    ]


@pytest.mark.parametrize("seed", range(4))
def test_a_destination_that_fails_at_times_still_hears_of_all_that_goes_on(plant, seed):
    (raises, priorities, events), draw = history_by_minute(seed), random.Random(seed)
    phone = plant.phone(remind_after=timedelta(0), digest_at=DIGEST_AT)
    outages = {m + n for m in events if draw.random() < 0.2 for n in range(4)}
    steps = {m + n for m in events for n in range(0, 50, 2)}
    for minute in sorted(steps):
        phone.on_send = down if minute in outages else lambda letter: None
        if draw.random() < 0.1:
            phone.restart()
        plant.at(minute, *events.get(minute, ()))
    plant.at(max(steps) + 13 * 60)
    assert plant.ask(recipients.health)[0].waiting == 0
    for since, kind, *_ in (one for one in naive_news(raises) if one[2] == "start"):
        lasts = any(r.kind == kind and r.minute <= since + 30 < r.until - 20 for r in raises)
        named = [
            minute
            for minute, letter in zip(phone.minutes, phone.letters, strict=True)
            if minute >= since and f" {kind}: {kind}" in letter.title + letter.body
        ]
        failing = len(outages.intersection(range(since, named[0].__ceil__())))
        if priorities[kind] == "urgent" or (lasts and priorities[kind] != "low"):
            assert named[0] - since <= (6 if priorities[kind] == "urgent" else 36) + 2 * failing


def test_a_familiar_alarm_waits_for_the_digest_unless_it_goes_on(plant):
    phone = plant.phone(digest_at=DIGEST_AT, remind_after=timedelta(0))
    for minute in (0, 60, 120):
        plant.at(minute, alarm(f"a{minute}"))
        plant.at(minute + 1, CLEAR)
    plant.through(200, 420, 1140)
    plant.at(1200, alarm("stays"))
    plant.through(1229, 1230)
    assert phone.told == [
        (0, "ALARM: pump offline"),
        (420, "Digest: 2 waited"),
        (1230, "ALARM: pump offline"),
    ]


def test_a_hazard_gets_an_all_clear_which_is_not_the_last_word_if_it_comes_back(plant):
    phone = plant.phone()
    plant.at(0, other("gas leak"))
    plant.at(1, {"type": "clear", "key": "gas leak"})
    plant.at(2, other("gas leak") | {"id": "again"})
    assert phone.told == [(0, "ALERT: gas leak"), (1, "CLEARED: gas leak"), (2, "ALERT: gas leak")]
    assert "back after its all-clear" in phone.letters[-1].body


def test_news_goes_by_priority_and_hours_and_none_falls_between_them(plant):
    day = Route(hours=read_hours("07:00-17:00"))
    night = Route(hours=read_hours("22:00-06:00"), priorities=("urgent",))
    phones = [
        plant.phone(
            name,
            hours=own.hours,
            priorities=own.priorities,
            others=(rest,),
            remind_after=timedelta(0),
        )
        for name, own, rest in (("day", day, night), ("night", night, day))
    ]
    for hour, text, level in ((1, "trip", "urgent"), (2, "belt", "high"), (8, "stall", "urgent")):
        plant.at(60 * hour, other(text, asset=text, ongoing=False, fields={"priority": level}))
    assert [phone.minutes for phone in phones] == [[120, 480], [60]]
    assert "URGENT trip" in phones[0].letters[0].body


def test_guidance_comes_with_an_alarms_message(plant):
    phone = plant.phone()
    plant.at(0, {"type": "note", "kind": KIND, "text": "Start the spare.", "guidance": True})
    plant.at(1, alarm("a"))
    assert "Guidance: Start the spare." in phone.letters[0].body


def test_only_a_rule_match_and_the_first_alert_after_reviews_skip_the_interval(plant):
    plant.site.taught()
    phone = plant.phone()
    plant.at(0, other("drive energised", mode="unheard-of"))
    plant.at(1, alarm("a"))
    plant.at(2, other("coupling guard broken"))
    plant.at(3, other("gas leak"))
    plant.at(4, other("seal spraying oil"))
    plant.through(7.9, 8)
    assert phone.told == [
        (0, "ALARM: drive energised"),
        (1, "ALERT: pump offline"),
        (3, "ALERT: gas leak (and 1 more)"),
        (8, "ALERT: seal spraying oil"),
    ]


def test_each_destination_hears_only_of_its_scopes_and_actions(plant):
    east, alerts = plant.phone(scopes=("works/east",)), plant.phone("b", actions=("alert",))
    plant.at(0, alarm("a"), other("gas leak", asset="works/eastern"))
    plant.at(240)
    assert [title for _, title in east.told] == [
        f"{lead}ALARM: pump offline" for lead in ("", "Reminder: ")
    ]
    assert [title for _, title in alerts.told] == [
        f"{lead}ALERT works/eastern: gas leak" for lead in ("", "Reminder: ")
    ]


@on_both
def test_what_nobody_has_is_repeated_in_one_reminder_every_four_hours(plant):
    phone = plant.phone()
    plant.at(0, alarm("a"), other("belt slipping"), other("door open"))
    plant.at(10, ack())
    plant.through(239, 240)
    phone.restart()
    plant.through(241, 479, 480)
    assert phone.told[1:] == [(n, "Reminder: ALARM: door open (and 1 more)") for n in (240, 480)]


def test_a_destination_with_after_hears_only_of_what_is_still_outstanding(plant):
    boss = plant.phone(after=15 * MINUTE)
    plant.at(0, alarm("a"), other("gas leak"), other("door open"))
    plant.at(5, ack(), {"type": "clear", "key": "door open"})
    boss.restart()
    plant.through(14.9, 15, 60)
    assert boss.told == [(15, "ALERT: gas leak")]


def test_a_message_says_what_was_done_last_time_or_for_a_similar_alarm(plant):
    phone = plant.phone(patience=timedelta(0))
    plant.at(0, alarm("a"), ack(note="Reset the breaker."))
    plant.at(1, CLEAR)
    plant.at(60, alarm("b"), alarm("c", asset="works/west/pump2"), other("door open"))
    notes = [line for line in phone.letters[-1].body.splitlines() if "breaker" in line]
    assert notes == [
        "Last time (ana, 6 May 2025): Reset the breaker.",
        'For a similar alarm, "pump offline" (ana, 6 May 2025): Reset the breaker.',
    ]


@on_both
def test_an_outage_and_a_restart_lose_no_news_even_if_it_has_cleared(plant):
    phone = plant.phone()
    phone.on_send = down
    plant.at(0, alarm("a"))
    plant.at(1, CLEAR, other("belt slipping"))
    [health] = plant.ask(recipients.health)
    assert (health.waiting, health.place.failures, health.place.problem) == (2, 2, "no answer")
    phone.on_send = lambda letter: None
    phone.restart()
    plant.through(90, 91)
    assert phone.told == [(90, "ALARM: pump offline (and 1 more)")]
    assert "cleared at" in phone.letters[0].body
    assert plant.ask(recipients.health)[0].place.problem is None


def test_retries_back_off_but_a_new_hazard_is_tried_at_once(plant):
    phone = plant.phone()
    phone.on_send = down
    plant.at(0, alarm("a"))
    plant.through(*(seconds / 60 for seconds in range(1, 21)))
    assert phone.attempts == 4  # After 0, 2, 6 and 14 seconds.
    phone.on_send = lambda letter: None
    plant.at(0.4, other("gas leak"))
    assert phone.told == [(0.4, "ALERT: gas leak (and 1 more)")]


def test_a_crash_after_sending_repeats_that_one_message(plant):
    def crash(letter):
        phone.letters.append(letter)
        raise KeyboardInterrupt

    phone = plant.phone()
    phone.on_send = crash
    with pytest.raises(KeyboardInterrupt):
        plant.at(0, alarm("a"))
    phone.on_send = lambda letter: None
    phone.restart()
    plant.through(1, 10)
    assert len(phone.letters) == 2
    assert phone.letters[0] == phone.letters[1]


@on_both
def test_a_process_that_lost_its_lease_while_sending_rewinds_nothing(plant):
    old, new = plant.phone(), Phone(plant, "phone")

    def taken_over(letter):
        plant.send(1, other("belt slipping"))
        new.catch_up()

    old.on_send = taken_over
    plant.at(0, alarm("a"))
    plant.phones.append(new)
    plant.through(10, 20)
    assert (old.attempts, new.told) == (1, [(1, "ALARM: pump offline (and 1 more)")])


def test_words_that_a_service_refuses_hold_up_no_news(plant):
    def filtering(letter):
        if "offline" in letter.title:
            raise Refused("it answered 400")

    phone = plant.phone()
    phone.on_send = filtering
    plant.at(0, alarm("a"))
    plant.at(6, other("belt slipping"))
    assert phone.told == [(0, "ALARM: open Situate"), (6, "ALARM: belt slipping")]


def test_a_new_destination_hears_what_is_outstanding_and_what_its_forerunner_never_got(plant):
    plant.phone("old")
    plant.at(0, alarm("a"), other("door open", ongoing=False))
    plant.at(1, other("belt slipping", ongoing=False))
    plant.phones.clear()
    plant.send(30)
    assert plant.phone("new").told == [
        (30, "Reminder: ALARM: pump offline"),
        (30, "ALARM: belt slipping"),
    ]


def test_a_clock_that_was_set_back_delays_no_message(plant):
    phone = plant.phone()
    plant.at(600, alarm("a"))
    plant.at(10, other("belt slipping"))
    assert phone.told[-1] == (10, "ALARM: belt slipping")


def test_an_acknowledged_alarm_tells_nobody_again_until_that_is_undone(plant):
    plant.site.taught()
    phone = plant.phone()
    plant.at(0, alarm("first"))
    plant.at(1, ack())
    plant.at(2, *(alarm(f"again{n}", time=at((61 + n / 2) / 3600)) for n in range(100)))
    plant.at(3, mode("test", 3 / 60, until=13 / 60))
    plant.through(14, 30, 300)
    plant.at(301, ack(undo=True))
    assert phone.told == [(0, "ALERT: pump offline"), (301, "Reminder: ALERT: pump offline")]
    assert "101 times since 00:00 UTC" in phone.letters[1].body


@pytest.mark.parametrize(
    "order", [(CLEAR, shelve(60)), (shelve(60), CLEAR), (CLEAR, ack(kind=KIND))]
)
def test_shelving_or_acknowledging_what_clears_sends_nothing_then_or_later(plant, order):
    phone = plant.phone()
    plant.at(0, alarm("a"))
    for minute, event in enumerate(order, 1):
        plant.at(minute, event)
    plant.through(20, 61, 300, 1500)
    assert phone.told == [(0, "ALARM: pump offline")]


def test_a_double_raise_is_one_message_and_one_that_flaps_and_sticks_is_told_again(plant):
    phone = plant.phone(patience=timedelta(0))
    plant.at(0, alarm("a"))
    plant.at(0.005 / 60, alarm("b"))
    plant.at(2, CLEAR)
    plant.at(3, alarm("c"))
    plant.through(17.9, 18, 90)
    assert phone.minutes == [0, 18]
    assert "3 times since 00:00 UTC, in routine, came back and stayed" in phone.letters[1].body


def test_a_shutdown_marks_waiting_news_as_now_expected_and_no_reminder_follows(plant):
    plant.site.taught()
    phone = plant.phone()
    plant.at(0, other("suction valve shut"))
    plant.at(1, alarm("a"))
    plant.at(2, mode("stop", 2 / 60))
    plant.through(5, 300, 1500)
    assert phone.told == [(0, "ALERT: suction valve shut"), (5, "NOW EXPECTED: pump offline")]


@on_both
@pytest.mark.parametrize("again", [False, True], ids=["still open", "raised again"])
def test_what_was_told_only_as_now_expected_is_news_when_a_short_window_ends(plant, again):
    plant.site.taught()
    phone = plant.phone()
    plant.at(0, other("suction valve shut"))
    plant.at(1, alarm("a"))
    plant.at(2, mode("test", 2 / 60, until=12 / 60))
    plant.at(5)
    plant.at(6, *[CLEAR] * again)
    plant.at(12, *[alarm("b")] * again)
    plant.at(60)
    assert phone.told[1:] == [(5, "NOW EXPECTED: pump offline"), (12, "ALERT: pump offline")]
    replayed = []
    report_of_store(plant.store, Request(Policy(), listener=Listener(take=replayed.append)))
    assert [one["title"] for one in replayed] == [one.title for one in phone.letters]


def test_a_short_window_at_the_moment_of_escalation_only_puts_it_off(plant):
    plant.site.taught()
    boss = plant.phone(after=15 * MINUTE)
    plant.at(0, alarm("a"))
    plant.at(14, mode("test", 14 / 60, until=16 / 60))
    plant.through(15, 16, 31)
    assert boss.told == [(31, "ALERT: pump offline")]
