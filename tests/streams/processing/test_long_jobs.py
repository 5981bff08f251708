"""A job that is too long for one transaction goes in slices, and ends as it would have at once."""

import asyncio
import random
import re
import threading

import pytest
from sqlalchemy import select

from agent.kinds import kind_of
from store.audit.verify import verify
from store.db import schema
from store.db.database import Store
from store.db.head import Head
from store.delivery import leases
from streams.processing import learning as importing
from streams.processing import processor, rejudging
from streams.processing.batcher import Batcher
from streams.processing.processor import Processor
from streams.runtime.duties import Refits
from tests.support.live import on_both
from tests.support.site import (
    PUMP,
    UNIT,
    Site,
    amend,
    at,
    case,
    clear,
    incident,
    mode,
    records,
    retract,
)

OPEN = 10


@pytest.fixture(autouse=True)
def _small_slices(monkeypatch):
    monkeypatch.setattr(rejudging, "SLICE", 3)
    monkeypatch.setattr(processor, "SLICE", 3)
    monkeypatch.setattr(processor, "PAUSE_SECONDS", 0)
    monkeypatch.setattr(importing, "_SLICE", 4)


class Plant(Site):
    """A unit with ten incidents that a shutdown holds quiet until hour 20."""

    def __init__(self, store):
        self.hour = 10
        super().__init__(store, "wall", lambda: at(self.hour))
        self.taught()
        self.processor.process(records([mode("m", 0, until=20)]))
        held = [incident(f"i{n}", 1 + n / 2, ongoing=True) for n in range(OPEN)]
        self.processor.process(records(held))

    def service(self):
        now = self.processor.now
        return Processor(self.store, clock="wall", background_refits=True, now=now)

    def loud(self):
        latest = {d.incident: d.action for d in self.decisions() if d.incident.startswith("i")}
        return sum(action == "alert" for action in latest.values())


@pytest.fixture
def plant(store):
    return Plant(store)


@on_both
def test_the_one_who_ends_a_shutdown_hears_of_every_revision(plant):
    made = plant.processor.process(records([amend("m", 10, 9)])).decisions
    assert sorted(d.incident for d in made) == [f"i{n}" for n in range(OPEN)]
    assert plant.loud() == OPEN
    with plant.store.read() as connection:
        assert len(connection.execute(select(schema.decisions.c.seal).distinct()).all()) == 1 + 4
        assert connection.scalar(select(schema.episodes.c.open)) == OPEN
    assert verify(plant.store, decisions=True).problems == []


def test_an_incident_that_comes_as_a_shutdown_runs_out_leaves_the_rest_to_the_timers(plant):
    service, plant.hour = plant.service(), 21
    assert [d.incident for d in service.process(records([incident("new", 21)])).made] == ["new"]
    assert plant.loud() == 0
    while service.tick():
        pass
    assert plant.loud() == OPEN
    assert {d.time for d in plant.decisions() if d.revision} == {at(20)}


@on_both
@pytest.mark.parametrize("by", ["a service", "a command"])
def test_what_a_kill_left_halfway_is_still_raised(plant, by):
    killed = plant.service()
    killed.commit(records([amend("m", 10, 9)]))
    killed.tick()
    assert 0 < plant.loud() < OPEN
    assert verify(plant.store, decisions=True).problems == []
    if by == "a command":
        Site(plant.store).run(incident("other", 10))
    else:
        while plant.service().tick():
            pass
    assert plant.loud() == OPEN


def test_a_preview_in_slices_shows_it_all_and_keeps_nothing(plant):
    shown = plant.processor.preview(records([amend("m", 10, 9)])).made
    assert plant.loud() == 0
    made = plant.processor.process(records([amend("m", 10, 9)])).made
    told = [[(d.id, d.cause, d.time, d.action) for d in each] for each in (shown, made)]
    assert told[0] == told[1] != []


def test_a_request_is_answered_while_another_one_is_being_completed(plant):
    service, answered = plant.service(), threading.Event()

    def complete(outcome):
        assert answered.wait(60)
        service.complete(outcome)

    async def both():
        batcher = Batcher(service.commit, complete)
        long = asyncio.ensure_future(batcher.submit(records([amend("m", 10, 9)])))
        await asyncio.sleep(0)
        await batcher.submit(records([incident("new", 10)]))
        answered.set()
        reply = await long
        await batcher.close()
        return reply

    assert len(asyncio.run(both()).decisions) == OPEN


@pytest.mark.parametrize("seed", range(6))
def test_changes_that_come_halfway_end_as_if_nothing_had_waited(tmp_path, monkeypatch, seed):
    def ending(name):
        draw = random.Random(seed)
        with Store.open(tmp_path / name) as store:
            plant = Plant(store)
            service = plant.service()
            for step in range(8):
                plant.hour += draw.choice([0, 1, 4])
                hour = draw.uniform(0, plant.hour)
                choices = [
                    mode(f"m{step}", hour, draw.choice(["shutdown", "routine"]), hour + 5, UNIT),
                    amend("m", plant.hour, hour + 3),
                    retract(change=f"m{draw.randrange(8)}"),
                    clear(plant.hour, incident=f"i{draw.randrange(OPEN)}"),
                ]
                service.commit(records([draw.choice(choices)]))
                if draw.random() < 0.4:
                    service.tick()
            while service.tick():
                pass
            assert verify(store, decisions=True).problems == []
            with store.read() as connection:
                o, k = schema.ongoing.c, schema.kinds.c
                still_open = connection.scalars(select(o.incident).where(o.cleared_at.is_(None)))
                modes = [plant.latest(f"i{number - 1}").mode for number in sorted(still_open)]
                return modes, sorted(connection.execute(select(k.mode, k["count"])))

    in_slices = ending("slices.db")
    monkeypatch.setattr(rejudging, "SLICE", 1000)
    assert in_slices == ending("whole.db")


def new_cases(count):
    return [case(f"n{n}", f"kettle {n} descaled", "routine", "expected") for n in range(count)]


@pytest.fixture
def served(plant):
    leases.claim(plant.store, "a service", ["timers"], 600)
    return plant


def size(store):
    with store.read() as connection:
        return Head.load(connection).size


def test_a_large_import_lets_a_service_judge_between_its_slices_and_holds_off_its_refits(served):
    service, seen = served.service(), []

    def progress(task, done, total):
        if task == "Adding" and done:
            seen.append(size(served.store))
            assert Refits(service).step() is False
            assert size(served.store) == seen[-1]

    before = size(served.store)
    imported = served.learn(*new_cases(10), progress=progress)
    assert (imported.added, seen) == (10, [before + 4, before + 8])
    assert not service.refit_due()
    assert leases.holders(served.store) == {"timers": "a service"}
    assert served.run(retract(**{"import": imported.id})).cases_retracted == 10


@pytest.mark.parametrize(
    "bad",
    [
        {"type": "case", "text": "no label"},
        case("k0", "other words than the stored case's", "routine", "expected"),
        case("n0", "other words than in the first slice", "routine", "expected"),
    ],
)
def test_a_bad_row_in_the_last_slice_still_adds_nothing(served, bad):
    before = size(served.store)
    refused = served.learn(*new_cases(10), bad)
    assert (refused.id, [reject.position for reject in refused.rejects]) == (None, [11])
    assert size(served.store) == before
    assert served.learn(*new_cases(10), bad, skip_bad=True).added == 10


def test_an_import_that_is_stopped_halfway_says_how_to_take_it_back(served, caplog):
    def interrupt(task, done, total):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        served.learn(*new_cases(10), progress=interrupt)
    [name] = re.findall(r"8 cases in.*--import (import-\w+)", caplog.text)
    assert served.run(retract(**{"import": name})).cases_retracted == 8


def ruled(type, **more):
    return {"type": type, "time": at(0), "kind": kind_of(PUMP, None, "pump offline")} | more


def test_a_late_change_does_not_hide_the_end_of_a_shelving(store):
    first = Site(store, "wall", lambda: at(1))
    first.run(ruled("shelve", until=at(5), reason="test"), incident("a", 1, ongoing=True))
    Site(store, "wall", lambda: at(6)).run(mode("m", 0.5, until=2))
    assert first.latest("a").action == "review"


def test_an_incident_that_was_raised_while_overdue_is_not_taken_back_in_time(plant):
    plant.processor.process(records([ruled("shelve", until=at(15), reason="test")]))
    service, plant.hour = plant.service(), 21
    service.commit([])
    service.commit(records([ruled("ruling", label="attention", mode="routine")]))
    while service.tick():
        pass
    assert plant.loud() == OPEN


def test_people_are_told_even_if_a_replay_of_files_makes_the_revisions(store):
    files = Site(store, now=lambda: at(2)).taught()
    files.run(mode("m", 0, until=7), *(incident(f"i{n}", 1, ongoing=True) for n in range(OPEN)))
    Processor(store, clock="wall", background_refits=True, now=lambda: at(8)).commit([])
    files.run(incident("other", 1, asset="office"))
    with store.read() as connection:
        assert Head.load(connection).news == OPEN


def test_open_incidents_are_raised_before_history_is_put_right(plant):
    history = [incident(f"h{n}", -5, "lamp test done") for n in range(12)]
    plant.processor.process(
        records([*history, incident("i", 9, ongoing=True, asset=f"{UNIT}/fan")])
    )
    service = plant.service()
    service.commit(records([mode("old", -6, "startup", until=-4), amend("m", 10, 9.5)]))
    for _ in range(4):
        service.tick()
    assert plant.loud() == OPEN + 1
