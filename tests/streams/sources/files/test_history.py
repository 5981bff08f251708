from datetime import UTC, datetime, timedelta

import pytest

from agent.events import Clear, Incident
from store.db.database import Store
from store.journal.decisions import revisions_of
from streams.processing.processor import Processor
from streams.records import event_record
from streams.sources.files import history
from streams.sources.files.formats.spool import Spool
from streams.sources.files.history import take_history
from streams.sources.files.reader import open_file

START = datetime(2024, 3, 1, tzinfo=UTC)


def alarm(hour, asset="a", key="x", text="low flow"):
    id, time = f"{asset}{key}{hour}", START + timedelta(hours=hour)
    return Incident(id=id, time=time, asset=asset, key=key, text=text, ongoing=True)


def event(sort, hour, asset, key):
    one = alarm(hour, asset, key)
    return {
        "raise": one,
        "by key": Clear(time=one.time, key=key, asset=asset),
        "by key anywhere": Clear(time=one.time, key=key),
        "by id": Clear(time=one.time, incident=one.id),
    }[sort]


def log_of(*events):
    spool = Spool("log.jsonl")
    for one in events:
        spool.append(one.model_dump_json(exclude_none=True).encode() + b"\n")
    return open_file(spool)


@pytest.fixture
def processor(tmp_path, monkeypatch):
    monkeypatch.setattr(history, "_BATCH", 1)
    with Store.open(tmp_path / "situate.db") as store:
        Processor(store, clock="wall").process([])
        yield Processor(store)


def ends_of(processor, *ids):
    with processor.store.read() as connection:
        found = revisions_of(connection, ids)
    return [found[id][-1].cleared for id in ids]


def test_a_log_that_was_cut_short_leaves_nothing_open_and_can_be_finished(processor):
    events = [alarm(0), alarm(1, "b"), event("by key", 2, "a", "x"), alarm(3, "c")]
    for outcome, _ in take_history(processor, log_of(*events)):
        if outcome.made:
            break
    assert ends_of(processor, "ax0") == [events[2].time]

    steps = list(take_history(processor, log_of(*events)))
    assert [one.incident for outcome, _ in steps for one in outcome.made] == ["bx1", "cx3"]
    assert ends_of(processor, "bx1", "cx3") == [events[3].time] * 2
    assert steps[-1][1] == 1


def test_an_alarm_that_came_live_stays_open_and_one_that_takes_its_id_does_not(processor):
    live = [event_record(one, "plant") for one in (alarm(0), alarm(1))]
    Processor(processor.store, clock="wall").process(live)
    other = alarm(1, text="other words")
    list(take_history(processor, log_of(alarm(0), other, alarm(2, "b"))))
    assert ends_of(processor, "ax0", "ax1", other.derived_id()) == [None, None, alarm(2).time]
