"""A small simulated site, and short ways to write its events."""

from datetime import UTC, datetime, timedelta

from agent.policy import Policy
from store.audit.auditor import Auditor
from store.journal.decisions import DecisionFilter, find_decisions
from streams.processing.learning import learn
from streams.processing.processor import Processor
from streams.records import read_record
from streams.runtime.source import replay

PUMP, UNIT = "works/east/pump1", "works/east"
STOPPED = ("pump offline", "suction valve shut", "discharge pressure zero")
RUNNING = ("drive energised", "flow through cooler")
TROUBLE = ("seal spraying oil", "coupling guard broken")
HARMLESS = ("lamp test done",)
ENDINGS = ("", " at the panel", " on night shift", " per the historian", " again")


def at(hour):
    return datetime(2025, 5, 6, tzinfo=UTC) + timedelta(hours=hour)


def case(id, text, mode, label, hour=-100, **more):
    given = {"type": "case", "id": id, "time": at(hour), "asset": PUMP, "text": text}
    return given | {"mode": mode, "label": label} | more


def history():
    expected = {"routine": RUNNING + HARMLESS, "shutdown": STOPPED + HARMLESS}
    rows = [
        (text + ending, mode, "expected" if text in expected[mode] else "attention")
        for text in STOPPED + RUNNING + TROUBLE + HARMLESS
        for ending in ENDINGS
        for mode in expected
    ]
    return [case(f"k{number}", *row) for number, row in enumerate(rows)]


def incident(id, hour, text="pump offline", asset=PUMP, **more):
    return {"id": id, "time": at(hour), "asset": asset, "text": text} | more


def tick(hour):
    return incident(f"tick{hour}", hour, "lamp test done", "office")


def mode(id, hour, name="shutdown", until=None, scope=UNIT):
    given = {"type": "mode", "id": id, "time": at(hour), "mode": name, "scope": scope}
    return given | {"until": None if until is None else at(until)}


def amend(change, hour, until):
    return {"type": "amend", "change": change, "time": at(hour), "until": at(until)}


def clear(hour, **names):
    return {"type": "clear", "time": at(hour)} | names


def label(id, answer, hour=None, **more):
    return {"type": "label", "incident": id, "label": answer, "time": hour and at(hour)} | more


def retract(**names):
    return {"type": "retract"} | names


def records(events):
    return [read_record(event, "test", line) for line, event in enumerate(events, 1)]


class Site:
    def __init__(self, store, clock="events", now=None, **policy):
        self.store = store
        timing = {"now": now} if now else {}
        self.processor = Processor(store, Policy(**policy), clock=clock, **timing)

    def taught(self):
        self.imported = self.learn(*history())
        return self

    def learn(self, *events, **options):
        return learn(self.processor, records(events), **options)

    def run(self, *events):
        """As one file. Returns the outcome of its one batch."""
        first, *_ = replay(self.processor, [records(events)])
        return first

    def decisions(self, id=None):
        with self.store.read() as connection:
            return find_decisions(connection, DecisionFilter(incident=id))

    def story(self, id):
        return [(d.cause, d.mode, d.action) for d in self.decisions(id)]

    def latest(self, id):
        return self.decisions(id)[-1]

    def explain(self, id, revision=None, top=0):
        return Auditor(self.store).explain(id, revision, top)
