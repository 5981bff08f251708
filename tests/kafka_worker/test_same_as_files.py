import csv
import json

import pytest

from tests.kafka_worker import faults
from tests.kafka_worker.rig import latest, write_lines
from tests.support import ROOT, shared

SCENARIOS = sorted(path.stem for path in (ROOT.parent / "shared/scenarios").glob("*.json"))
THROUGH_FILES = {}  # the same for both engines


def table(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def outcomes(decisions, *keys):
    return {name: [decision[key] for key in keys] for name, decision in latest(decisions).items()}


@pytest.mark.parametrize("name", SCENARIOS or ["absent"])
def test_a_scenario_gives_the_same_latest_modes_and_labels_as_through_files(rig, name):
    scenario = json.loads(shared(f"scenarios/{name}.json").read_text())
    rig.settings |= scenario.get("settings", {})
    modes = scenario.get("modes")
    cases = [r for r in table(shared("scenarios/cases.csv")) if not modes or r["mode"] in modes]
    write_lines(rig.folder / "cases.jsonl", cases)
    steps = [write_lines(rig.folder / f"{n}.jsonl", s) for n, s in enumerate(scenario["steps"])]

    rig.run("learn", "cases.jsonl")
    rig.worker(faults.commit_often)
    for step, events in zip(steps, scenario["steps"], strict=True):
        rig.run("send", step)
        if any(event.get("type") in ("mode", "amend", "retract") for event in events):
            rig.wait_for_modes()
        rig.drain()
    through_kafka = outcomes(rig.decisions(), "mode", "label")

    if name not in THROUGH_FILES:
        rig.run("learn", "cases.jsonl", db="files.db")
        for step in steps:
            rig.spawn("run", step, db="files.db").wait()
        THROUGH_FILES[name] = outcomes(rig.decisions(db="files.db"), "mode", "label")
    assert through_kafka == THROUGH_FILES[name]
    assert through_kafka.keys() >= scenario["expect"].keys()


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
    assert outcomes(rig.published(), *keys) == outcomes(through_files, *keys)
