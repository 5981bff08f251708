"""What is open and loud gets told, however Situate came to know of it."""

import random

import pytest

from store.audit.verify import verify
from store.episodes.tracking import Loaded
from store.journal.settled import settled_and_open
from streams.processing.processor import Processor
from tests.streams.processing.test_episodes import CLEAR, KIND, Live, ack, alarm, shelve
from tests.support.site import PUMP, STOPPED, at, mode, records


@pytest.fixture
def live(store):
    live = Live(store)
    live.site.taught()
    yield live
    assert verify(store, decisions=True).problems == []


def history(live, *events):
    Processor(live.store, now=lambda: live.now).process(records(events))


def tick(live, minute):
    live.now = at(minute / 60)
    live.site.processor.tick()


def test_a_fresh_alarm_that_history_left_standing_is_told_and_reminded_of(live):
    history(live, alarm("a", "fire detected", time=at(-0.01)))
    history(live, alarm("stale", "seal spraying oil", key="S1", time=at(-100)))
    tick(live, 1)
    assert live.news() == ["start"]
    assert [one.text for one in live.reminded(300)] == ["fire detected"]


def test_an_old_one_is_told_once_a_live_source_repeats_it(live):
    history(live, old := alarm("a", time=at(-100)))
    for minute in (1, 2):
        live.send(minute, old)
    assert live.news() == ["start"]


def test_an_alarm_that_cleared_while_quiet_is_news_when_it_returns_and_stays(live):
    live.send(0, alarm("a"), mode("stop", 2 / 60, until=6 / 60))
    live.send(3)
    live.send(4, CLEAR)
    live.send(8, alarm("b"))
    live.send(30)
    assert live.news() == ["start", "stuck"]


@pytest.mark.parametrize(
    ("minute", "value", "severity", "is_news"),
    [
        (5, 4.7, "low", False),
        (5, 460, "low", True),
        (5, 4.6, "critical", True),
        (600, 4.6, "low", True),
    ],
)
def test_an_acknowledgement_covers_only_the_alarm_as_it_was(live, minute, value, severity, is_news):
    live.send(0, alarm("a", "vibration 4.6 high", fields={"severity": "low"}))
    live.send(1, ack(kind=None, incident="a"))
    live.send(minute, alarm("b", f"vibration {value} high", fields={"severity": severity}))
    assert (len(live.news()) == 2, live.holders()) == (is_news, [None if is_news else "ana"])


def something(draw, minute, number):
    tag = draw.randrange(len(STOPPED))
    off = draw.choice([0, 0, 0, -1, -90, 90, 2000])
    key, time = f"P{tag + 1}", at((minute + off) / 60)
    start = minute + draw.choice([-30, 0, 30, 1500])
    return draw.choice(
        [
            *[alarm(f"i{number}", STOPPED[tag], key=key, time=time)] * 4,
            *[CLEAR | {"key": key, "time": time}] * 2,
            mode(f"m{number}", start / 60, until=(start + draw.choice([5, 60, 600])) / 60),
            ack(time=at(minute / 60)),
            shelve(minute + 20) | {"time": at(minute / 60)},
        ]
    )


@pytest.mark.parametrize("seed", [*range(10), 46])
def test_whatever_happened_what_is_open_is_in_the_present_mode_and_told_if_loud(live, seed):
    draw, minute = random.Random(seed), 0
    for number in range(40):
        minute += draw.choice([0.1, 1, 10, 20])
        event, roll = something(draw, minute, number), draw.random()
        if roll < 0.1:
            live.restart()
        if roll > 0.95:
            tick(live, minute + 3000)
        live.now = at(minute / 60)
        if roll < 0.3 and event["time"] <= live.now:
            history(live, event)
        else:
            live.send(minute, event)
    for later in (2, 4):
        tick(live, minute + later)
    in_force = live.site.processor.timeline().mode(PUMP, live.now)
    shelved = live.site.processor.rulebook().in_force(KIND, in_force, live.now)
    with live.store.read() as connection:
        standing = [one.decision for one in settled_and_open(connection)]
        loaded = Loaded(connection, live.site.processor.repeat_window)
        loaded.load((), [one.incident for one in standing])
    for one in standing:
        assert one.mode == in_force
        if one.action == "quiet":
            assert in_force == "shutdown" or (one.kind == KIND and shelved)
        else:
            episode = loaded.tracker.episodes[loaded.tracker.members[one.incident].episode]
            assert (bool(episode.told), episode.ended) == (True, None)
