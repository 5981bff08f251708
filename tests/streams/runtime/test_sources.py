"""Any source is read by one process at a time, and its loss is an incident of its own."""

import time
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import select

from agent.errors import SituateError
from agent.faults import FAULT_FIELD, FAULT_RULE, fault
from agent.judging.never_quiet import rules_of
from agent.kinds import kind_of
from agent.policy import Policy
from agent.reports import Question
from agent.rulings.standing import entries_met
from store.db.schema import decisions, seals
from store.delivery import outbox
from store.delivery import source_states as sources
from streams.processing.processor import Processor
from streams.records import read_record
from streams.runtime import watching
from streams.runtime.runtime import Pace, Runtime
from streams.runtime.source import Reading
from streams.runtime.watching import SourceWatch, forget_source
from tests.support.live import ASSET, at, incident, label, mode, on_both, send
from tests.support.services import wait_until
from tests.support.sources import reader_of, state_of, still_open, stored, texts

DOWN = "Situate's source plant is down, so alarms may be missed"
SILENT = "Situate's source plant is silent, so alarms may be missed"


class Script:
    """A source that gives the readings, or raises the errors, that a test has put in its list."""

    kind, address = "script", "here"

    def __init__(self, *steps):
        self.steps, self.memories, self.acknowledged, self.connected = list(steps), [], [], 0

    def read(self, memory):
        self.memories.append(memory)
        self.connected += 1
        try:
            while True:
                step = self.steps.pop(0) if self.steps else time.sleep(0.005) or Reading()
                if isinstance(step, Exception):
                    raise step
                yield step
                self.acknowledged += [record.event.id for record in step.records if record.event]
        finally:
            self.connected -= 1


def reading(*events, **more):
    return Reading([read_record(event, "script", 1) for event in events], **more)


class Plant:
    """One source, its reader and its watcher, on a clock that the test moves."""

    def __init__(self, store, monkeypatch, **limits):
        self.store, self.source, self.passed, self.start = store, Script(), 0, datetime.now(UTC)
        clock = type("Clock", (), {"monotonic": staticmethod(lambda: self.passed)})
        monkeypatch.setattr(watching, "time", clock)
        monkeypatch.setattr("streams.runtime.reading.time", clock)
        self.processor = Processor(store, clock="wall", now=self.now)
        self.reader = reader_of(self.processor, self.source, **limits)
        self.reader.prepare()
        self.watch = SourceWatch(self.processor)

    def now(self):
        return self.start + timedelta(seconds=self.passed)

    def run(self, seconds, *steps, reading=True):
        """Each 3 seconds, the source takes the next of these steps, and then starts over."""
        for turn in range(seconds // 3):
            self.passed += 3
            self.source.steps = [steps[turn % len(steps)]] if steps else []
            if reading:
                sources.leases.claim(self.store, "here", [self.reader.name], 600)
                try:
                    self.reader.step()
                except SituateError:
                    assert self.source.connected == 0
            self.watch.step()
        return state_of(self.store, self.now())


@pytest.fixture
def plant(store, monkeypatch):
    return lambda **limits: Plant(store, monkeypatch, **limits)


@on_both
def test_a_reading_is_acknowledged_only_once_it_and_its_memory_are_committed(live, monkeypatch):
    first, second = (reading(incident(id), remember={"at": id}) for id in "ab")
    reader = reader_of(live, source := Script(first, second, second))
    reader.step()
    assert source.acknowledged == []
    with monkeypatch.context() as patched:
        patched.setattr(outbox, "add_batch", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            reader.step()
    assert (source.acknowledged, source.connected) == (["a"], 0)
    reader.step()
    assert source.memories == [{}, {"at": "a"}]
    assert stored(live.store, "id") == [("a",), ("b",)]


@on_both
def test_a_reader_that_has_been_replaced_commits_nothing_more(live):
    old = reader_of(live, Script(Reading(), reading(incident("late"))))
    old.step()
    reader_of(live, Script()).step()
    with pytest.raises(SituateError, match="taken the source over"):
        old.step()
    assert texts(live.store) == []


@on_both
def test_one_server_at_a_time_holds_a_source_and_the_next_takes_over(live):
    first, second, pace = Script(), Script(), Pace(renewal=0.05)
    with Runtime(live.store, [reader_of(live, first)], pace) as one:
        other = Runtime(live.store, [reader_of(live, second)], pace).__enter__()
        wait_until(lambda: state_of(live.store) == "up", "the first to connect")
        assert (one.held, other.held, second.memories) == ({"source plant"}, set(), [])
    wait_until(lambda: second.connected, "the second to take over")
    other.__exit__()
    assert first.connected == second.connected == 0


@on_both
def test_a_source_that_stays_down_has_one_incident_until_it_is_back(plant):
    plant, refused = plant(), SituateError("refused")
    assert plant.run(9) == "up"
    assert (plant.run(24, refused), texts(plant.store)) == ("connecting", [])
    assert (plant.run(30, refused), still_open(plant.store)) == ("down", [DOWN])
    assert "refused" in stored(plant.store, "fields")[0][0]
    assert (plant.run(9), still_open(plant.store), texts(plant.store)) == ("up", [], [DOWN])


def test_a_source_that_drops_each_connection_at_once_is_down(plant):
    assert plant().run(45, Reading(), SituateError("dropped")) == "down"


def test_a_source_whose_server_has_died_is_noticed_by_another(plant):
    plant = plant()
    plant.run(9)
    sources.leases.claim(plant.store, "here", [], 1)
    assert (plant.run(45, reading=False), still_open(plant.store)) == ("down", [DOWN])
    assert "--forget plant" in stored(plant.store, "fields")[0][0]
    forget_source(plant.processor, "plant")
    assert (plant.run(9, reading=False), still_open(plant.store)) == (None, [])


def test_silence_past_the_limit_is_an_incident_that_clearing_by_hand_does_not_end(plant):
    plant = plant(silent=20)
    assert plant.run(60, Reading(heard=True)) == "up"
    assert (plant.run(30), still_open(plant.store)) == ("silent", [SILENT])
    [(id,)] = stored(plant.store, "id")
    send(plant.processor, {"type": "clear", "time": plant.now(), "incident": id})
    assert (plant.run(12), still_open(plant.store)) == ("silent", [SILENT])
    assert (plant.run(6, Reading(heard=True)), still_open(plant.store)) == ("up", [])


def test_rejects_are_no_sign_of_life(plant):
    plant, bad = plant(silent=20), Reading([read_record(b"{", "script", 1)], heard=True)
    assert plant.run(45, bad) == "silent"
    assert still_open(plant.store) == ["Situate cannot use this from plant: {", SILENT]
    sources.leases.claim(plant.store, "here", [], 1)
    forget_source(plant.processor, "plant")
    assert still_open(plant.store) == []


def test_history_is_not_live_but_what_falls_due_meanwhile_is(plant, files):
    plant = plant()
    send(
        plant.processor,
        mode("shutdown", ago=60, until=plant.now() + timedelta(seconds=2)),
        incident("held", ago=9, ongoing=True),
    )
    plant.run(3, reading(incident("old", ago=900), history=True))
    with plant.store.read() as connection:
        query = select(decisions.c.action, seals.c.live).join(
            seals, seals.c.number == decisions.c.seal
        )
        made = connection.execute(query.order_by(decisions.c.number)).all()
    assert made == [("quiet", True), ("alert", True), ("alert", False)]


def test_a_gap_is_a_one_off_incident(live):
    reader_of(live, Script(Reading(gap="The queue was lost"))).step()
    [(fields, ongoing)] = stored(live.store, "fields", "ongoing")
    assert (FAULT_FIELD in fields, "queue was lost" in fields, ongoing) == (True, True, False)


@pytest.mark.parametrize("guards", [1, 2])
def test_no_case_ruling_shelving_or_answer_makes_a_fault_quiet(store, files, guards):
    no_rules = Policy(
        guards=guards, never_quiet_terms=(), never_quiet_fields=(f"{FAULT_FIELD}=true",)
    )
    live = Processor(store, no_rules, clock="wall")
    assert send(live, mode("shutdown", ago=60, until=at(600)), incident("usual")) == ["quiet"]
    own = fault(datetime.now(UTC), ASSET, "lost", "pump offline")
    answer = {"time": at(-1), "until": at(600), "kind": kind_of(ASSET, "lost", own.text)}
    answer |= {"despite": [f"{FAULT_FIELD}=true"], "reason": "known"}
    actions = send(live, own.model_dump())
    actions += send(live, answer | {"type": "ruling", "label": "expected", "mode": "*"})
    actions += send(live, answer | {"type": "shelve"})
    actions += send(live, label(own.id, "expected"))
    actions += send(live, fault(datetime.now(UTC), ASSET, "lost", own.text).model_dump())
    assert len(actions) >= 2
    assert "quiet" not in actions


def test_the_field_of_a_fault_meant_nothing_to_decisions_of_the_first_release():
    question = Question("pump offline", {FAULT_FIELD: True}, ASSET, "routine")
    first, newer = Policy.from_stored("{}"), Policy.from_stored('{"guards": 1}')
    assert rules_of(newer).broken_by(question, ASSET) == FAULT_RULE
    assert rules_of(first).broken_by(question, ASSET) is None
    assert entries_met(newer, question) == []
