"""Workers on PostgreSQL write at the same time, and the store ends as if they had taken turns."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from sqlalchemy import select

from store.audit.verify import verify
from store.db import schema
from store.db.database import Store
from streams.processing.processor import Processor
from tests.support.services import wait_until
from tests.support.site import PUMP, UNIT, Site, at, clear, incident, label, mode, records

NOW = 100
FAN = "works/west/fan1"


class Worker(Processor):
    """It notes how each batch was written, and can be held once a batch's rows are in."""

    def __init__(self, store, clock):
        super().__init__(store, clock="wall", now=clock)
        self.shared, self.has_written, self.go_on = [], threading.Event(), threading.Event()
        self.go_on.set()
        self.then = lambda: None

    def take(self, batch, given, clock=None):
        self.shared.append(batch.is_shared)
        super().take(batch, given, clock)
        self.has_written.set()
        assert self.go_on.wait(60)
        self.then()

    def send(self, *events):
        return self.process(records(events), share=True)


class Crew:
    def __init__(self, url, stack):
        self.hour = NOW
        self.site = Site(stack.enter_context(Store.open(url))).taught()
        stores = [stack.enter_context(Store.open(url)) for _ in range(4)]
        self.workers = [Worker(store, lambda: at(self.hour)) for store in stores]
        self.pool = stack.enter_context(ThreadPoolExecutor(4))
        for worker in self.workers:
            stack.callback(worker.go_on.set)

    def hold(self, worker, *events):
        worker.go_on.clear()
        worker.has_written.clear()
        sent = self.pool.submit(worker.send, *events)
        assert worker.has_written.wait(60)
        return sent

    def blocked(self, worker, *events):
        sent = self.pool.submit(worker.send, *events)
        wait_until(self._waiters, "the batch to wait for the other")
        return sent

    def _waiters(self):
        with self.site.store.read() as connection:
            return connection.exec_driver_sql("SELECT 1 FROM pg_locks WHERE NOT granted").all()

    def rows(self, *columns):
        return rows(self.site.store, *columns)

    def assert_whole(self):
        assert verify(self.site.store, decisions=True).problems == []


def rows(store, *columns):
    with store.read() as connection:
        return sorted(map(tuple, connection.execute(select(*columns))))


@pytest.fixture
def crew(postgres_url):
    with ExitStack() as stack:
        yield Crew(postgres_url, stack)


def test_two_batches_write_at_once_and_commit_in_the_order_of_their_numbers(crew):
    one, two, *_ = crew.workers
    first = crew.hold(one, incident("a", 99), b"not an event")
    second = crew.blocked(two, incident("b", 99, asset=FAN), b"nor is this")
    assert two.has_written.is_set()
    assert crew.site.decisions() == []
    one.go_on.set()
    assert [sent.result().made[0].number for sent in (first, second)] == [1, 2]
    assert one.shared == two.shared == [True]
    assert crew.rows(schema.outbox.c.number, schema.outbox.c.decisions)[-1][1] == "[2]"
    assert crew.rows(schema.news.c.number, schema.news.c.incident) == [(1, "a"), (2, "b")]
    assert crew.rows(schema.rejects.c.number) == [(1,), (2,)]
    crew.assert_whole()


def test_a_batch_that_fails_leaves_no_gap_before_the_next(crew):
    one, two, *_ = crew.workers
    one.then = lambda: 1 / 0
    first = crew.hold(one, incident("a", 99))
    second = crew.blocked(two, incident("b", 99, asset=FAN))
    one.go_on.set()
    assert isinstance(first.exception(), ZeroDivisionError)
    assert second.result().made[0].number == 1
    assert two.shared == [True, False]
    crew.assert_whole()


def test_a_change_waits_for_the_decision_that_it_outdates_and_revises_it(crew):
    one, two, *_ = crew.workers
    one.send(mode("m", 90))
    first = crew.hold(one, incident("a", 99))
    second = crew.blocked(two, mode("over", 98, "routine"))
    one.go_on.set()
    first.result(), second.result()
    assert [action for *_, action in crew.site.story("a")] == ["quiet", "alert"]


def test_the_end_of_a_shutdown_raises_what_another_worker_was_still_writing(crew):
    one, two, *_ = crew.workers
    one.send(mode("m", 90, until=NOW + 1))
    first = crew.hold(one, incident("a", 99, ongoing=True))
    crew.hour += 2
    second = crew.blocked(two, incident("b", 99, asset=FAN))
    one.go_on.set()
    first.result(), second.result()
    assert [action for *_, action in crew.site.story("a")] == ["quiet", "alert"]


@pytest.mark.parametrize("names", [{"incident": "a"}, {"key": "k"}, {"key": "k", "asset": PUMP}])
@pytest.mark.parametrize("clear_first", [False, True])
def test_a_clear_finds_its_incident_on_another_worker(crew, names, clear_first):
    one, two, *_ = crew.workers
    events = [incident("a", 98, ongoing=True, key="k"), clear(99, **names)]
    first = crew.hold(one, events[clear_first])
    second = crew.blocked(two, events[not clear_first])
    one.go_on.set()
    assert first.result().cleared + second.result().cleared == ["a"]
    assert crew.rows(schema.episodes.c.open) == [(0,)]


@pytest.mark.parametrize("label_first", [False, True])
def test_a_label_finds_its_incident_on_another_worker(crew, label_first):
    one, two, *_ = crew.workers
    events = [incident("a", 98), label("a", "attention", 99)]
    first = crew.hold(one, events[label_first])
    second = crew.blocked(two, events[not label_first])
    one.go_on.set()
    assert len(first.result().labelled + second.result().labelled) == 1


def test_one_id_on_two_workers_is_stored_once_and_the_other_content_is_still_judged(crew):
    one, two, *_ = crew.workers
    first = crew.hold(one, incident("a", 99))
    second = crew.blocked(two, incident("a", 99, asset=FAN))
    one.go_on.set()
    assert first.result().made[0].incident == "a"
    assert [reject.cause for reject in second.result().rejects] == ["conflict"]
    assert len(crew.site.decisions()) == 2
    crew.assert_whole()


def test_a_backlog_that_lived_through_changes_of_mode_is_still_shared(crew):
    one, *_ = crew.workers
    one.send(mode("m", 50, until=60), clear(55, key="early"))
    late = [incident(key, 40, ongoing=True, key=key) for key in ("open", "early", "soon")]
    made = one.send(*late, clear(45, key="soon", asset=PUMP)).made
    assert [d.incident for d in made] == ["open", "open", "open", "early", "early", "soon"]
    assert one.shared == [False, True]
    crew.assert_whole()


def test_the_timers_leave_busy_workers_alone_unless_a_window_ends(crew):
    timers, busy, *_ = crew.workers
    second = 1 / 3600
    timers.send(mode("m", 90, until=NOW + 3.5 * second))
    ran = []
    for count in range(17):
        crew.hour = NOW + count * second
        timers.shared.clear()
        timers.tick()
        ran += [count] * len(timers.shared)
        crew.hour += second / 4
        busy.send(incident(f"i{count}", 99))
    assert ran == [0, 4, 14]


def history(draw):
    events = [mode(f"m{n}", at := draw.uniform(0, 90), until=at + 9, scope=UNIT) for n in range(3)]
    for n in range(240):
        asset, key, hour = f"{UNIT}/pump{n % 8}", f"k{draw.randrange(4)}", draw.uniform(0, 90)
        names = draw.choices([{"key": key, "asset": asset}, {"incident": f"i{n}"}], [30, 1])[0]
        key = names.get("key", f"own{n}")
        events.append(incident(f"i{n}", hour, asset=asset, key=key, ongoing=draw.random() < 0.8))
        if draw.random() < 0.5:
            events.append(clear(hour + draw.uniform(0.1, 9), **names))
    # Each tag's events come in order, or its clock would be taken to have gone back.
    return sorted(events, key=lambda event: event["time"])


@pytest.mark.parametrize("seed", range(3))
def test_four_workers_end_as_one_would(crew, tmp_path, seed):
    draw = random.Random(seed)
    events = history(draw)
    partitions = [[], [], [], []]
    for event in events + draw.sample(events, 20):
        partitions[int(event.get("asset", str(draw.randrange(4)))[-1]) % 4].append(event)

    def work(worker, own):
        for start in range(0, len(own), 8):
            worker.send(*own[start : start + 8])

    list(crew.pool.map(work, crew.workers, partitions))
    crew.assert_whole()
    assert sum(sum(worker.shared) for worker in crew.workers) > 20

    def ending(site):
        i, o = schema.incidents.c, schema.ongoing.c
        with site.store.read() as connection:
            query = select(i.id, o.cleared_at).where(i.number == o.incident)
            cleared = dict(connection.execute(query).all())
        latest = {d.incident: (d.mode, d.action) for d in site.decisions()}
        return cleared, {id: one for id, one in latest.items() if not cleared.get(id)}

    with Store.open(tmp_path / "alone.db") as store:
        alone = Site(store, "wall", lambda: at(NOW)).taught()
        alone.processor.process(records(events))
        assert ending(crew.site) == ending(alone)
