import contextlib
import csv
import itertools
import json
from datetime import datetime

import pytest

from situate.settings import load_settings
from situate.wiring import open_processor
from streams.processing.learning import learn
from streams.records import in_batches, read_record
from streams.runtime.source import replay
from streams.sources.files.reader import open_file
from tests.streams.sources.kafka.conftest import only
from tests.support.commands import ROOT, shared
from tests.support.kafka import faults
from tests.support.kafka.rig import START, at, incident, latest, write_lines

SCENARIOS = sorted(path.stem for path in (ROOT.parent / "shared/scenarios").glob("*.json"))

MODE_EVENTS = ("mode", "amend", "retract")


def table(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def outcomes(decisions, *keys):
    return {name: [decision[key] for key in keys] for name, decision in latest(decisions).items()}


def records(events):
    return [read_record(event, "scenario", line) for line, event in enumerate(events)]


@contextlib.contextmanager
def taught(db, scenario):
    modes = scenario.get("modes")
    rows = [r for r in table(shared("scenarios/cases.csv")) if not modes or r["mode"] in modes]
    with open_processor(load_settings(db=str(db), **scenario.get("settings", {}))) as processor:
        learn(processor, records({"type": "case", **row} for row in rows))
        yield processor


# The engines only fetch, so they take turns at the scenarios.
@pytest.mark.parametrize(
    ("name", "engine"), list(zip(SCENARIOS or ["absent"], itertools.cycle(["faust", "direct"])))
)
def test_a_scenario_gives_the_same_latest_modes_and_labels_as_through_files(rig, name):
    """The worker's wall clock is kept at the scenario's own time, as if it were played live.

    On today's clock its windows would all be over, and what is ongoing rightly judged again.
    """
    scenario = json.loads(shared(f"scenarios/{name}.json").read_text())
    faults.set_clock(rig.folder, START)
    with taught(rig.settings["db"], scenario):
        rig.worker(faults.follow_the_set_clock, **scenario.get("settings", {}))
    through_files, clock = [], START
    with taught(rig.folder / "files.db", scenario) as files:
        for number, events in enumerate(scenario["steps"]):
            step = open_file(write_lines(rig.folder / f"{number}.jsonl", events))
            for outcome in replay(files, in_batches(step)):
                through_files += [decision.to_dict() for decision in outcome.made]
            with files.view() as view:
                end = view.head.clock or START
            for event in events:
                # An incident from the future would be dated anew, so the clock goes just ahead.
                if event.get("type", "incident") == "incident":
                    clock = max(clock, min(end, datetime.fromisoformat(event["time"])))
                    faults.set_clock(rig.folder, clock)
                rig.send([event])
                if event.get("type") in MODE_EVENTS:
                    rig.wait_for_modes()
                rig.drain()
            faults.set_clock(rig.folder, clock := max(clock, end))
            rig.wait_for_modes()  # any batch moves the stored clock
    through_kafka = outcomes(rig.published_of_sent(), "mode", "label")
    assert through_kafka == outcomes(through_files, "mode", "label")
    assert through_kafka.keys() >= scenario["expect"].keys()


@only("faust")
def test_with_one_frozen_fit_reactor_events_gets_identical_scores_both_ways(rig):
    rows = table(shared("data/reactor-events.csv"))
    cut = len(rows) * 7 // 10
    rig.settings["quiet_labels"] = "can_wait"
    write_lines(rig.folder / "cases.jsonl", rows[:cut])
    write_lines(rig.folder / "incidents.jsonl", rows[cut:])
    rig.run("learn", "cases.jsonl")
    rig.run("learn", "cases.jsonl", db="files.db")
    through_files = rig.run("run", "incidents.jsonl", db="files.db")
    rig.run("send", "incidents.jsonl")
    rig.worker()
    rig.drain()
    keys = ("mode", "scores", "confidence", "label", "action", "reason")
    assert len(through_files) == len(rows) - cut
    assert outcomes(rig.published_of_sent(), *keys) == outcomes(through_files, *keys)


@only("direct")
def test_a_file_is_history_and_is_published_only_where_it_revises_a_live_decision(rig):
    rig.learn()
    rig.send([{"type": "mode", "mode": "shutdown", "time": at(0)}, incident("live", 20)])
    rig.worker()
    rig.drain()
    rig.run("run", write_lines(rig.folder / "old.jsonl", [incident("history", 20)]))
    over = {"type": "mode", "mode": "routine", "time": at(10)}
    assert len(rig.run("run", write_lines(rig.folder / "late.jsonl", [over]))) == 2
    rig.wait_for_modes()
    published = [(each["incident"], each["mode"]) for each in rig.published_of_sent()]
    assert published == [("live", "shutdown"), ("live", "routine")]
