"""What fingerprints alone cannot show: a journal wound back, a moved clock and a wrong mode."""

import pytest

from agent.kinds import kind_of
from agent.modes.timeline import Timeline
from store.audit.checkpoints import Checkpoint
from store.audit.copying import restore
from store.audit.verify import verify
from store.db.database import Store
from store.db.head import Head
from store.db.schema import stamp
from tests.store.audit.test_audit import tamper
from tests.support.retention import checkpoint
from tests.support.site import Site, at, incident, mode, records, tick


def wind_back(store, head):
    tables = ("seals", "incidents", "decisions", "outbox")
    tamper(store, *(f"DELETE FROM {name} WHERE number > {getattr(head, name)}" for name in tables))
    with store.write() as connection:
        head.save(connection)


def head_of(store):
    with store.read() as connection:
        return Head.load(connection)


def move_clock(store, hour):
    with store.write() as connection:
        connection.exec_driver_sql(f"UPDATE head SET clock = '{stamp(at(hour))}'")


def test_a_checkpoint_catches_a_journal_that_was_wound_back_or_rewritten(site):
    site.run(incident("first", 1))
    earlier = head_of(site.store)
    site.run(incident("awkward", 2))
    kept = checkpoint(site.store)
    wind_back(site.store, earlier)
    assert verify(site.store, Checkpoint.parse(f"{kept.size}:{kept.root}")).ok
    assert "the journal was cut short" in verify(site.store, kept).problems[0]
    site.run(incident("harmless", 2, "lamp test done"), tick(3))
    assert "seals do not match the checkpoint" in verify(site.store, kept).problems[0]


def test_the_checkpoint_of_an_empty_store_holds_as_it_grows(store):
    empty = checkpoint(store)
    Site(store).run(incident("i", 1))
    assert verify(store, empty).ok


def test_an_incident_whose_decision_was_wound_back_is_named(site):
    site.run(incident("i", 1))
    head = head_of(site.store)
    with site.store.read() as connection:
        digest = connection.exec_driver_sql("SELECT digest FROM seals WHERE number = 1").scalar()
    head.seals, head.seal, head.decisions = 1, digest, 0
    wind_back(site.store, head)
    assert verify(site.store).problems == ["incident 'i' has no decision"]


def test_a_clock_moved_past_the_end_of_a_shutdown_or_a_shelving_is_noticed(site, tmp_path):
    kind = kind_of("office", None, "seal spraying oil")
    shelving = {"type": "shelve", "time": at(0), "until": at(20), "kind": kind, "reason": "known"}
    site.run(mode("m", 0, until=9), shelving, incident("i", 1, ongoing=True))
    site.run(incident("j", 1, "seal spraying oil", "office", ongoing=True))
    assert [site.latest(id).action for id in "ij"] == ["quiet", "quiet"]
    move_clock(site.store, 8)
    assert verify(site.store).ok
    move_clock(site.store, 21)
    by_mode, by_shelving = verify(site.store).problems
    assert "'i' is open and was not judged again" in by_mode
    assert "from shutdown to routine" in by_mode
    assert "'j' is open and was not judged again" in by_shelving
    with Store.open(tmp_path / "restored.db") as new:
        assert restore(site.store, new).ok, "a service can mend this only once it is restored"


@pytest.mark.parametrize(
    ("lost", "said"),
    [
        (mode("lost", 0), "in shutdown (change 'lost'), but the timeline then gave routine"),
        (mode("lost", 0, "routine"), "in routine (change 'lost'), but"),
    ],
)
def test_a_decision_made_by_a_change_that_the_store_never_had_is_named(site, lost, said):
    remembered = Timeline("routine").after([record.event for record in records([lost])])
    with site.processor.transaction() as batch:
        real, batch.timeline = batch.timeline, remembered
        site.processor.take(batch, records([incident("i", 1)]))
        batch.timeline = real
    site.run(mode("lost", 0))
    [problem] = verify(site.store, decisions=True).problems
    assert f"decision 'i@0' was made {said}" in problem


def test_renaming_the_default_mode_breaks_nothing(site):
    site.run(incident("i", 1, ongoing=True), mode("m", 2, "normal", until=3), tick(2.5))
    Site(site.store, default_mode="normal").run(incident("j", 4, ongoing=True), tick(5))
    assert verify(site.store).problems == []
