"""Migration gives the rulings of release 1.1.0 their bounds, for later decisions only."""

import pytest

from agent.policy import Policy
from store.audit.verify import verify
from store.db.database import Store
from streams.processing import rulings, steps
from streams.processing.processor import Processor
from tests.store.db.test_migrations import copy_format_1
from tests.streams.processing.test_ruling_coverage import LOW, URGENT, WORSE, passing
from tests.streams.processing.test_rulings import FIRE, QUIET, alarm, outcomes, ruling
from tests.support.releases import RELEASES, unpack
from tests.support.site import Site, at, tick


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_the_released_stores_answers_get_bounds_once(tmp_path, database, request):
    location = unpack(RELEASES[1], tmp_path)
    if database == "postgresql":
        copy_format_1(location, location := request.getfixturevalue("postgres_url"), "2")
    with Store.open(location) as store:
        size = verify(store).size
        for _ in range(2):
            (processor := Processor(store)).process([])
        checked = verify(store, decisions=True)
        assert (checked.problems, checked.size) == ([], size + 2)
        assert [one.covers.priority for one in processor.rulebook().standing()] == ["medium"] * 2


@pytest.fixture
def old(store, monkeypatch):
    """It decides by version 1, and records a ruling with just the ranges that it is given."""
    monkeypatch.setattr(rulings, "bounded", lambda *given: given[-1])
    monkeypatch.setattr(steps, "bound_old_rulings", lambda *_: None)
    site = Site(store)
    site.processor = Processor(store, Policy.from_stored('{"guards": 2}'))
    site.upgrade = monkeypatch.undo
    return site


def migrated(old):
    old.upgrade()
    (new := Site(old.store)).run()
    return new


def reading(id, hour, value, **more):
    return alarm(id, hour, f"vibration {value} high", **{"fields": LOW} | more)


def test_what_was_silenced_wrongly_stays_as_decided_and_is_loud_from_now_on(old):
    old.run(*passing(fields=LOW), reading("glitch", -30, 9999), ruling(ranges=[[4.6, 9999]]))
    wrong = reading("a", 1, 400), reading("b", 2, 4.6, fields=URGENT)
    stuck = reading("stuck", 3, 4.6, ongoing=True)
    assert outcomes(old, *wrong, stuck, tick(23))[:3] == [QUIET] * 3

    new = migrated(old)
    assert verify(new.store, decisions=True).problems == []
    again = reading("c", 24, 400), reading("d", 24, 4.6, fields=URGENT), reading("e", 24, 4.7)
    assert outcomes(new, *again) == [WORSE, WORSE, WORSE, QUIET]
    assert new.story("stuck") == [("arrival", "routine", "quiet"), ("ruling", "routine", "review")]
    assert verify(new.store, decisions=True).problems == []
    assert new.explain("a").reproduced


def test_ranges_that_were_stated_still_win(old):
    old.run(reading("past", -1, 4.6), ruling(ranges=[[0, 500]]))
    assert outcomes(migrated(old), reading("a", 1, 400), reading("b", 1, 600)) == [QUIET, WORSE]


def test_version_1_still_lets_a_far_end_draw_near(old):
    old.run(ruling(kind=FIRE, until=at(1000), despite=["fire"], reason="drill"))
    assert outcomes(old, alarm("a", 990, "fire alarm")) == [QUIET]
    assert outcomes(migrated(old), alarm("b", 991, "fire alarm")) == [("review", "rule")]
    assert verify(old.store, decisions=True).problems == []
