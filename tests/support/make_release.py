"""Make the store that every later release must still open, verify and explain.

    python -m tests.support.make_release tests/support/stores/1.2.0

Run it once for a release that changes what is stored, and never again for that release.
It needs the `semantic` extra. The data is simulated.
"""

import gzip
import json
import shutil
import sys
from datetime import timedelta
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from sqlalchemy import delete

from agent.kinds import kind_of
from agent.modes.signal_rules import ModeRule
from agent.policy import Policy
from agent.rulings.rulebook import RecordedRuling
from situate.cli.new_file import NewFile
from situate.demo.feed import as_records, feed
from situate.demo.plant import EPOCH, Plant, mode_change
from situate.embedding import embedder_loader, encoder_spec
from situate.settings import Settings
from store.audit.auditor import Auditor
from store.audit.bundles.writing import write_bundle
from store.audit.copying import back_up
from store.db.database import Store
from store.db.schema import outbox
from store.journal.decisions import DecisionFilter, find_decisions
from store.ledger.rulings import ruling_entry
from store.retention import pruning, redacting
from streams.processing.learning import learn
from streams.processing.processor import Processor
from tests.support.history import random_log, upload
from tests.support.trips import OIL, named, tripped

UNIT = "plant1/unit2"


def at(hour):
    return EPOCH + timedelta(hours=hour)


def incident(id, hour, text="pump offline", **more):
    return {"id": id, "time": at(hour), "asset": f"{UNIT}/pump7", "text": text} | more


def case(id, hour, text, label, **more):
    return incident(id, hour, text, type="case", label=label, **more)


def fill(store):
    """Every kind of ledger entry, cause, action and reason, with the lexical encoder."""
    processor = Processor(store, Policy(miss_budget=0.2))
    feed(processor, incident("before-any-case", 0))
    learn(processor, as_records(Plant().cases(1800)[::3]))
    mistake = learn(processor, as_records([case("mistake", -1, "pump offline", "expected")]))
    shutdown = mode_change(UNIT, "shutdown", at(9), at(17)) | {"id": "m-1"}
    fields = {"priority": 2, "flow": -0.5, "tags": ["p-7", 7], "acknowledged": False}
    for event in (
        {"type": "retract", "import": mistake.id, "by": "simulation", "reason": "wrong file"},
        incident("routine", 8, fields={"source": "alarm"}),
        incident("told-late", 9.5, "bearing greased"),
        case("from-timeline", 9.6, "scaffold erected", "expected"),
        shutdown,
        incident("ongoing", 10, "isolated under permit", ongoing=True, key="P7.OFF"),
        incident("raised", 10.1, "isolated under permit", ongoing=True),
        {"type": "label", "incident": "raised", "label": "attention", "by": "simulation"},
        {"type": "retract", "case": "raised", "time": at(10.2)},
        incident("hazard", 11, "isolated under permit, smoke"),
        incident("novel", 11.1, "scaffold erected beside unlabelled rusty drums"),
        incident("warning", 11.2, "lagging removed, isolated under permit, lifted"),
        incident("unicode", 11.3, "Überdruck, 泵停机 =1+1", fields=fields),
        incident("uncertain", 11.4, mode={"routine": 0.3, "shutdown": 0.7}),
        incident("hazard", 11.5, "isolated under permit"),
        {"type": "amend", "time": at(12), "change": "m-1", "until": at(18)},
        mode_change(UNIT, "startup", at(30), at(31)) | {"id": "m-2"},
        {"type": "retract", "change": "m-2"},
        incident("afterwards", 19),
        {"type": "clear", "time": at(20), "key": "P7.OFF"},
        {"type": "clear", "time": at(20), "incident": "raised"},
        {"type": "label", "incident": "yet-to-come", "label": "expected"},
        {"text": "no time and no asset"},
    ):
        feed(processor, event)
    processor.refit()
    for name, policy in {
        "uniform": Policy(weighting="uniform"),
        "fixed": Policy(strategy="fixed"),
        "transient": Policy(strategy="transient", miss_budget=0, never_quiet_terms=()),
    }.items():
        feed(Processor(store, policy), incident(name, 21, "bearing greased"))
    # With modes pooled, the cases disagree about this one.
    pooled = Processor(store, Policy(strategy="fixed", miss_budget=0))
    feed(pooled, incident("too-close", 21, "low flow", mode="shutdown"))


def add_alarms(store):
    """Rulings, shelving, a shift's notes, signals and a recurring window."""
    rule = ModeRule(signal=f"{UNIT}/state", scope=UNIT, modes={"Stopped": "shutdown"})
    processor, pump = Processor(store, mode_rules=[rule]), f"{UNIT}/pump7"
    level, fire = kind_of(pump, "LT1", "level 81 high"), kind_of(pump, None, "fire alarm")
    ruling, signal = (
        {"type": "ruling", "label": "expected"},
        {"type": "signal", "name": rule.signal},
    )
    weekly = {"every": "FREQ=WEEKLY", "timezone": "Europe/Berlin", "kinds": [fire]}
    for event in (
        incident("level", 40, "level 81 high", key="LT1", ongoing=True),
        {"type": "ack", "time": at(40.1), "kind": level, "by": "simulation", "note": "On it."},
        {"type": "note", "time": at(40.2), "kind": level, "text": "Flushed the sensing line."},
        ruling | {"id": "r-1", "time": at(40.3), "kind": level, "mode": "*"},
        incident("out-of-range", 40.4, "level 810 high", key="LT1"),
        {"type": "retract", "ruling": "r-1", "time": at(40.5)},
        {"type": "shelve", "time": at(41), "kind": level, "until": at(42), "reason": "Faulty."},
        incident("shelved", 41.5, "level 82 high", key="LT1"),
        {"type": "mode", "mode": "test", "scope": UNIT, "time": at(43), "until": at(44)} | weekly,
        ruling
        | {"time": at(42), "kind": fire, "mode": "test", "despite": ["fire"], "reason": "Drill."},
        signal | {"time": at(45), "value": "Stopped"},
        incident("by-signal", 45.5),
        signal | {"time": at(46), "value": "Running"},
        incident("second-drill", 43.5 + 7 * 24, "fire alarm"),
    ):
        assert not feed(processor, event).rejects, event


def add_upsets_and_defects(store):
    """Diagnoses, a defect with its repair, an old ruling's bounds, a surge, and things undone."""
    processor, pump = Processor(store), f"{UNIT}/pump7"
    fan, door = kind_of(pump, "F1", "fan stopped"), kind_of(pump, None, "door open")
    (first, one), (second, other) = (tripped(at(hour), OIL) for hour in (220, 230))
    defect = {"type": "defect", "id": "d-1", "kinds": [fan], "owner": "simulation", "due": at(280)}
    feed(processor, *one, *other, incident("door", 239, "door open"))
    with processor.transaction() as batch:  # As release 1.1.0 recorded one, with no bounds.
        old = RecordedRuling("r-old", door, "routine", "expected", at(239), entry=batch.head.size)
        batch.append([ruling_entry(old)])
        batch.rulebook = batch.rulebook.after([old])
    for event in (
        named(first, OIL, at(232), note="Changed the filter."),
        named(second, "a slip", at(232), id="g-2"),
        {"type": "retract", "diagnosis": "g-2", "time": at(233)},
        incident("fan", 240, "fan stopped", key="F1", ongoing=True),
        defect | {"time": at(241), "reason": "The belt is worn.", "order": "W-7"},
        {"type": "repair", "time": at(242), "order": "W-7", "note": "Fitted a new belt."},
        {"type": "label", "incident": "fan", "label": "attention", "note": "The wrong fan."},
        {"type": "retract", "case": "fan#2", "restore": True, "time": at(243)},
        *(incident(f"door{n}", 250 + n / 600, "door open") for n in range(12)),
    ):
        assert not feed(processor, event).rejects, event
    id = upload(store, random_log(Random(1), 3))
    feed(processor, {"type": "retract", "import": id, "time": at(251)})


def erase_some(store, scratch):
    """Redact an open incident and have it judged again, and prune one that is long over."""
    processor = Processor(store)
    feed(processor, incident("ancient", -5000, "bearing greased"))
    feed(processor, incident("private", 300, "reported by a named person", ongoing=True))
    redacting.redact(store, redacting.Request("private", by="simulation", reason="A name."))
    feed(processor, mode_change(UNIT, "shutdown", at(301), at(302)))
    feed(processor, incident("last", 303))
    with store.transaction() as connection:  # No destination is waiting for these.
        connection.execute(delete(outbox))
    archive = NewFile(Path(scratch, "archive.zip"), Settings.model_construct())
    path = Path(scratch, "archive.zip")
    pruning.prune(store, at(-1000), path, archive.draft, by="simulation", reason="Old.")
    return path


def add_embeddings(store):
    settings = Settings.model_construct()
    for name in ("semantic", "hybrid"):
        spec, loader = encoder_spec(name, settings), embedder_loader(settings)
        processor = Processor(store, encoder=spec, loader=loader)
        feed(processor, incident(name, 22, "pump not running again", fields={"source": "round"}))


def record(store):
    """What each decision was, and how it was explained."""
    with store.read() as connection:
        decisions = find_decisions(connection, DecisionFilter())
    auditor = Auditor(store)
    explained = (auditor.explain(each.incident, each.revision, 3).to_dict() for each in decisions)
    kept = ("decision", "margin", "threshold", "cases", "rest", "facts", "other_modes")
    return [{key: explanation[key] for key in kept} for explanation in explained]


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as scratch, Store.open(Path(scratch, "situate.db")) as store:
        fill(store)
        add_alarms(store)
        add_upsets_and_defects(store)
        shutil.copy(erase_some(store, scratch), folder)
        add_embeddings(store)
        found = back_up(store, copy := Path(scratch, "copy.db"))
        (folder / "situate.db.gz").write_bytes(gzip.compress(copy.read_bytes(), mtime=0))
        write_bundle(store, "ongoing", None, folder / "bundle.zip")
        expected = {"checkpoint": found.checkpoint, "explanations": record(store)}
    (folder / "expected.json").write_text(json.dumps(expected) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
