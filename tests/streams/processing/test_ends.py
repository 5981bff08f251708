"""Which raise a clear ends, in the store, whatever the order in which a log's parts come."""

import itertools
from random import Random

import pytest
from sqlalchemy import update

from agent.episodes.ends import Ends
from agent.events import Clear, Incident
from store.audit.verify import verify
from store.db import schema
from store.db.database import Store
from streams.processing.processor import Processor
from streams.records import event_record, in_batches
from tests.support.history import ends, episodes, kinds, random_log, upload
from tests.support.site import PUMP, Site, at, clear, incident, mode, tick


def test_the_store_ends_each_alarm_where_the_pure_rule_does(store):
    chance, rule, events = Random(1), Ends(), []
    for turn in range(12):
        log = random_log(chance, 50, start=turn * 20)
        chance.shuffle(log)
        for batch in in_batches((event_record(one, "test") for one in log), chance.randint(1, 30)):
            Processor(store).process(batch)
        events += log
        for one in log:
            if isinstance(one, Clear):
                rule.add(one.time, one.incident, one.key, one.asset)
        assert ends(store) == {
            one.id: rule.of(one.time, one.id, one.key, one.asset) if one.ongoing else None
            for one in events
            if isinstance(one, Incident)
        }
    assert len(set(ends(store).values())) > 50


@pytest.mark.parametrize("seed", range(8))
def test_a_log_in_overlapping_parts_in_any_order_gives_the_figures_of_the_whole(
    store, tmp_path, seed
):
    chance = Random(seed)
    log, outages = random_log(chance, 80), [mode("m1", 10, until=25), mode("m2", 40, until=44)]
    cuts = [0, *sorted(chance.sample(range(1, 80), 4)), 80]
    parts = [log[max(a - chance.randint(0, 8), 0) : b] for a, b in itertools.pairwise(cuts)]
    chance.shuffle(parts)
    with Store.open(tmp_path / "whole.db") as whole:
        for one, logs in ((whole, [log]), (store, parts)):
            Site(one).run(*outages, *[tick(500)] * (seed % 2))
            for part in logs:
                upload(one, part)
        assert (ends(store), kinds(store)) == (ends(whole), kinds(whole))
    assert verify(store).problems == []


def test_the_real_clear_in_the_next_file_replaces_an_assumed_end(site):
    site.run(mode("stop", 0, until=10), tick(100))
    alarm = incident("a", 1, ongoing=True, key="P1")
    upload(site.store, [alarm, incident("b", 5, "lamp test done")])
    assert (ends(site.store)["a"], len(site.story("a"))) == ("assumed", 1)
    assert verify(site.store).problems == []

    upload(site.store, [clear(20, key="P1", asset=PUMP)])
    assert ends(site.store)["a"] == at(20)
    assert site.story("a") == [
        ("arrival", "shutdown", "quiet"),
        ("mode_change", "routine", "alert"),
    ]
    [(_, since, _, last_loud, raises, still_open, *_)] = episodes(site.store)
    assert (since, last_loud, raises, still_open) == (at(10), at(20), 1, 0)
    assert verify(site.store, decisions=True).problems == []


def test_an_assumed_end_on_an_alarm_that_came_live_does_not_verify(store):
    Site(store, clock="wall").run(incident("a", 1, ongoing=True))
    with store.write() as connection:
        connection.execute(update(schema.ongoing).values(cleared_at=at(2), assumed=True))
    assert verify(store).problems == ["incident 'a' is not open or cleared as its clears say"]
