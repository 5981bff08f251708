"""An import of history that is taken back stays and verifies, but counts nowhere."""

from random import Random

import pytest
from sqlalchemy import delete, insert

from agent.errors import SituateError
from store.audit.verify import verify
from store.db import schema
from store.db.database import Store
from store.intake import names
from store.journal import imports
from streams.processing.processor import Processor
from streams.sources.files import history
from tests.support.history import ends, episodes, kinds, log_of, random_log, upload
from tests.support.site import PUMP, Site, at, clear, incident, mode, retract, tick


def take_back(site, id):
    return site.run(retract(**{"import": id}))


def figures(store):
    with store.read() as connection:
        return ends(store), kinds(store), episodes(store), names.known(connection, "asset")


@pytest.mark.parametrize("seed", range(8))
def test_the_store_is_as_if_the_import_had_never_come_until_it_comes_again(store, tmp_path, seed):
    chance = Random(seed)
    right = random_log(chance, 60)
    wrong = [*random_log(chance, 60, assets=(PUMP, "elsewhere")), *right[10:20]]
    wrong.sort(key=lambda one: one.time)
    with Store.open(tmp_path / "other.db") as other:
        site = Site(store)
        for one in (store, other):
            Site(one).run(tick(500))
        upload(other, right)
        ids = {len(log): upload(store, log) for log in [right, wrong][:: 1 if seed % 2 else -1]}
        both = ends(store), kinds(store)
        take_back(site, ids[len(wrong)])
        for figure, expected in zip(figures(store), figures(other), strict=True):
            assert figure == expected
    assert verify(store).problems == []
    assert upload(store, wrong) == ids[len(wrong)] + "-2"
    assert (ends(store), kinds(store)) == both
    assert verify(store).problems == []


def test_what_another_import_or_a_live_source_gave_still_counts(store):
    site, live = Site(store), Site(store, clock="wall")
    before, after, shared, only = (incident(id, 1, f"alarm {id}") for id in "baso")
    live.run(before)
    id = upload(store, [before, after, shared, only])
    live.run(after)
    other = upload(store, [shared])
    outcome = take_back(site, id)
    assert (outcome.alarms_retracted, outcome.alarms_kept, set(ends(store))) == (1, 3, set("bas"))
    take_back(site, other)
    assert set(ends(store)) == set("ba")
    live.run(only)
    assert set(ends(store)) == set("bao")
    assert verify(store, decisions=True).problems == []


def test_its_outages_and_clears_go_with_it_and_come_back_with_it(site):
    site.run(incident("own", 1, ongoing=True, key="P1"), tick(100))
    log = [mode("stop", 0, until=10), incident("a", 2), clear(3, key="P1", asset=PUMP)]
    id = upload(site.store, log)
    assert (site.latest("own").action, ends(site.store)["own"]) == ("quiet", at(3))

    outcome = take_back(site, id)
    assert (outcome.alarms_retracted, outcome.changes_retracted) == (1, 1)
    assert (site.latest("own").action, ends(site.store)["own"]) == ("alert", None)
    assert site.processor.timeline().mode(PUMP, at(2)) == "routine"
    assert verify(site.store, decisions=True).problems == []

    upload(site.store, log)
    assert (site.latest("own").action, ends(site.store)["own"]) == ("quiet", at(3))
    assert site.story("a") == [("arrival", "shutdown", "quiet")]
    assert verify(site.store, decisions=True).problems == []


def test_an_alarm_that_comes_again_without_its_outage_is_judged_again(site):
    take_back(site, upload(site.store, [mode("stop", 0, until=10), incident("a", 2)]))
    upload(site.store, [incident("a", 2)])
    assert site.story("a") == [("arrival", "shutdown", "quiet"), ("late_mode", "routine", "alert")]
    assert [one.modes for one in kinds(site.store)[0]] == [{"routine": 1}]


def test_a_corrected_log_with_its_own_ids_is_no_conflict_and_its_clears_find_it(store):
    def read_at(hour):
        return [incident("a", hour, ongoing=True), clear(hour + 1, incident="a")]

    for hour in (0, 3):
        take_back(Site(store), upload(store, read_at(hour)))
    for _ in range(2):
        upload(store, read_at(7))
        assert ends(store) == {"a~again~again": at(8)}
    assert verify(store).problems == []


def test_an_import_that_is_taken_back_while_it_runs_stops(store, monkeypatch):
    monkeypatch.setattr(history, "_BATCH", 1)
    processor = Processor(store)
    steps = history.take_history(processor, log_of([incident("a", 1), incident("b", 2)]))
    next(outcome for outcome, _ in steps if outcome.made)
    take_back(Site(store), processor.importing.id)
    with pytest.raises(SituateError, match="taken back before it had finished"):
        next(steps)
    assert ends(store) == {}


def test_imports_are_listed_and_a_second_try_continues_the_first(store):
    log = [incident("a", 1), incident("b", 2), clear(4, key="x")]
    id = upload(store, log, "may.jsonl", by="ana")
    assert upload(store, log, "may (1).jsonl") == id
    Site(store).run(retract(**{"import": id}, by="bo", reason="wrong zone", time=at(9)))
    with store.read() as connection:
        [one] = imports.listed(connection)
        assert (
            one.taken_back == imports.taken_back(connection)[1] == (id, at(9), "bo", "wrong zone")
        )
    assert (one.files, one.by, one.alarms) == (["may.jsonl"], "ana", 2)
    assert (one.first, one.last) == (at(1), at(4))


def test_verify_notices_a_row_that_was_withdrawn_or_restored_by_hand(store):
    upload(store, [incident("kept", 1)])
    take_back(Site(store), upload(store, [incident("gone", 2)]))
    with store.write() as connection:
        connection.execute(delete(schema.withdrawn))
        connection.execute(insert(schema.withdrawn).values(name="incidents", number=1))
    assert verify(store).problems == [
        "row 1 of the incidents was never taken back, but is left out of every count",
        "row 2 of the incidents counts, although its import was taken back",
    ]
