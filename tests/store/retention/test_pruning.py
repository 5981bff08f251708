import json
from datetime import UTC, datetime
from zipfile import ZipFile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy.exc import DBAPIError

from agent.errors import SituateError
from agent.kinds import kind_of
from agent.messages.inbox import Inbox, Memory
from agent.messages.routes import NEVER, Route
from store.audit.auditor import Auditor, NotFound
from store.audit.bundles.checking import verify_bundle
from store.audit.bundles.writing import write_bundle
from store.audit.checkpoints import Checkpoint
from store.audit.checks.part import incident_problems
from store.audit.copying import back_up
from store.audit.verify import verify
from store.db.database import Store
from store.db.head import Head
from store.delivery import outbox, recipients
from store.retention import pruning
from store.retention.archives import open_archive
from streams.processing.processor import Processor
from tests.store.audit.test_audit import tamper
from tests.support.live import on_both
from tests.support.retention import checkpoint, prune, redact, rows
from tests.support.site import PUMP, Site, at, clear, incident, label, mode, records, tick

STORY = [
    [mode("m", 0, until=9), incident("revised", 1, ongoing=True), incident("cited", 1.5)],
    [incident("plain", 2, fields={"bar": 2.0}, mode={"routine": 0.5, "shutdown": 0.5})],
    [incident("plain", 2, "seal spraying oil")],  # This is judged under another id.
    [incident("keyed", 3, ongoing=True, key="k"), clear(4, key="k")],
    [incident("open", 5, "coupling guard broken", ongoing=True), label("cited", "expected")],
    [incident("lately cleared", 6, "lamp test done", ongoing=True), tick(10)],
    [clear(11, incident="revised"), clear(60, incident="lately cleared")],
    [incident("new", 70), tick(80)],
]
STAYING = {"cited", "open", "lately cleared", "new", "tick80"}


@pytest.fixture
def used(site):
    """Its `checkpoints` has one from after each batch."""
    site.checkpoints = []
    for batch in STORY:
        site.run(*batch)
        with site.store.read() as connection:
            site.checkpoints.append(Checkpoint.of(Head.load(connection)))
    return site


def held(store):
    return {row.id for row in rows(store, "incidents")}


def rewritten(path, member, edit):
    changed = path.with_name(f"changed-{path.name}")
    with ZipFile(path) as old, ZipFile(changed, "w") as new:
        for name in old.namelist():
            new.writestr(name, edit(old.read(name)) if name == member else old.read(name))
    return changed


@on_both
def test_old_rows_go_and_all_that_stays_is_as_it_was(used, tmp_path):
    store, then = used.store, {id: used.explain(id).to_dict() for id in held(used.store)}
    done, path = prune(store, at(50), by="ana")
    assert held(store) == STAYING
    assert done.found.kept == {"cited": 1, "open": 1, "recent": 1}
    assert (done.dropped["decisions"], done.dropped["clears"]) == (6, 2)
    assert done.dropped["seals"] > 0
    assert all(verify(store, kept).problems == [] for kept in used.checkpoints[1::2])
    found = verify(store, decisions=True)
    assert (found.problems, found.incidents) == ([], len(STAYING))
    assert [(one["by"], one["sha256"]) for one in found.archives] == [("ana", done.sha256)]
    for id in STAYING:
        assert used.explain(id).to_dict() == then[id]
        with store.read() as connection:
            assert list(incident_problems(connection, id)) == []
    with pytest.raises(NotFound, match="pruned"):
        used.explain("plain")
    write_bundle(store, "cited", 0, bundle := tmp_path / "bundle.zip")
    assert verify_bundle(bundle, used.checkpoints[-1]).problems == []
    assert back_up(store, tmp_path / "backup.db").ok
    with pytest.raises(DBAPIError, match="append-only"), store.write() as connection:
        connection.exec_driver_sql("DELETE FROM incidents")

    with open_archive(path, used.checkpoints[-1], decisions=True) as archive:
        assert archive.found.problems == []
        assert held(archive.store) == then.keys() - STAYING
        for id in held(archive.store):
            assert Auditor(archive.store).explain(id, top=0).to_dict() == then[id]


@on_both
def test_a_replay_of_pruned_events_decides_nothing_but_a_new_old_incident_is_judged(used):
    prune(used.store, at(50))
    live = Processor(used.store, live=True)
    assert live.process(records(event for batch in STORY for event in batch)).made == []
    assert held(used.store) == STAYING
    late = live.process(records([incident("unseen", 2, "seal spraying oil")]))
    assert [decision.action for decision in late.made] == ["alert"]


def test_what_a_destination_has_yet_to_get_stays(site):
    site.run(incident("sent", 1))
    outbox.register(site.store, "kafka")
    site.run(incident("waiting", 2), tick(80))
    assert prune(site.store, at(50))[0].found.kept == {"undelivered": 1}
    assert held(site.store) == {"waiting", "tick80"}
    outbox.advance(site.store, "kafka", outbox.end(site.store))
    prune(site.store, at(50))
    assert held(site.store) == {"tick80"}


def test_news_that_has_yet_to_reach_someone_keeps_its_incident(store):
    with store.transaction() as connection:
        recipients.register(connection, "phone", Route(), at(0))
    Processor(store, live=True).process(records([incident("news", 1), tick(80)]))
    assert prune(store, at(50))[0].found.kept == {"undelivered": 1}
    with store.transaction() as connection:
        end = len(rows(store, "news"))
        recipients.advance(connection, "phone", end, end, NEVER, Inbox(Route(), Memory()))
    assert prune(store, at(50))[0].dropped["incidents"] == 1


def test_what_is_answered_revised_or_repeated_while_the_archive_is_written_stays(site):
    site.run(*(incident(id, 1, asset=id) for id in ("answered", "moved", "repeated", "left")))
    site.run(tick(80))
    events = [
        label("answered", "attention"),
        mode("late", 0, until=2, scope="moved"),
        incident("repeated", 1, asset="repeated"),
    ]

    def meanwhile(task, *_):
        if task.startswith("Unpacking") and events:
            with Store.open(site.store.name) as other:
                Site(other).run(*events)
            events.clear()

    prune(site.store, at(50), progress=meanwhile)
    assert held(site.store) == {"answered", "moved", "repeated", "tick80"}
    assert verify(site.store, decisions=True).problems == []


@on_both
def test_a_prune_that_stops_halfway_loses_nothing_and_can_be_repeated(used, monkeypatch, tmp_path):
    monkeypatch.setattr(pruning, "SLICE", 2)
    before, append, slices = held(used.store), pruning.append_entries, []

    def dying(*arguments):
        slices.append(append(*arguments))
        if len(slices) == 2:  # Its rows are deleted, and the triggers were lifted for that.
            raise KeyboardInterrupt

    monkeypatch.setattr(pruning, "append_entries", dying)
    with pytest.raises(KeyboardInterrupt):
        prune(used.store, at(50))
    [first] = tmp_path.glob("*.zip")
    assert len(held(used.store)) == len(before) - 2
    assert verify(used.store, used.checkpoints[-1]).problems == []
    _, second = prune(used.store, at(50))
    with open_archive(first) as whole, open_archive(second) as rest:
        assert (whole.found.ok, rest.found.ok) == (True, True)
        assert held(rest.store) < held(whole.store) == before - held(used.store)


@pytest.mark.parametrize(
    ("statements", "said"),
    [
        (["DELETE FROM stubs WHERE name = 'decisions' AND number = 1"], "are missing"),
        (["UPDATE stubs SET fingerprint = x'00' WHERE name = 'seals'"], "does not match"),
        (["UPDATE stubs SET number = 'x' WHERE name = 'clears' AND number = 1"], "missing"),
        (
            [
                "INSERT INTO stubs SELECT 'decisions', number, seal, fingerprint, "
                "(SELECT max(entry) FROM stubs) FROM decisions ORDER BY number DESC LIMIT 1",
                "DELETE FROM decisions WHERE number = (SELECT max(number) FROM decisions)",
            ],
            "are not those that ledger entry",
        ),
    ],
)
def test_a_stub_hides_no_edit(site, statements, said):
    for batch in STORY:
        site.run(*batch)
    prune(site.store, at(50))
    tamper(site.store, *statements)
    assert said in " ".join(verify(site.store).problems)


def test_a_damaged_archive_says_so_and_a_damaged_store_is_not_pruned(used):
    _, path = prune(used.store, at(50))
    for member, edit, said in [
        ("incidents.jsonl", lambda data: data.replace(b"offline", b"is fine"), "fingerprint"),
        ("decisions.jsonl", lambda data: data.partition(b"\n")[2], "was written with 6"),
        ("ledger.jsonl", lambda data: data.replace(b"offline", b"is fine"), "fingerprint"),
    ]:
        with open_archive(rewritten(path, member, edit)) as archive:
            assert said in archive.found.problems[0]
    with open_archive(path, used.checkpoints[-1]._replace(seal="0" * 64)) as archive:
        assert "do not match the checkpoint" in archive.found.problems[0]
    newer = rewritten(path, "archive.json", lambda _: json.dumps({"format": 99}))
    path.write_bytes(path.read_bytes()[:500])
    for unreadable, said in ((newer, "upgrade Situate"), (path, "not a readable archive")):
        with pytest.raises(SituateError, match=said), open_archive(unreadable):
            pass

    tamper(used.store, "UPDATE incidents SET text = 'fine' WHERE id = 'lately cleared'")
    with pytest.raises(SituateError, match="nothing was pruned: incident 'lately cleared'"):
        prune(used.store, at(65))
    assert held(used.store) == STAYING


def test_a_ruling_on_a_kind_that_was_pruned_still_has_a_range(site):
    site.run(incident("old", 1, "vibration 4.6 high", key="v"), tick(80))
    prune(site.store, at(50))
    kind = kind_of(PUMP, "v", "vibration 4.6 high")
    site.run({"type": "ruling", "time": at(81), "kind": kind, "label": "expected", "mode": "*"})
    site.run(incident("usual", 82, "vibration 4.7 high", key="v"))
    site.run(incident("worse", 82, "vibration 46 high", key="v"))
    assert site.latest("usual").action == "quiet" != site.latest("worse").action


_hours, _ids = st.integers(0, 9), st.sampled_from("abcd")
_steps = st.one_of(
    st.tuples(st.just("raise"), _ids, _hours, st.booleans()),
    st.tuples(st.sampled_from(["clear", "mode", "prune", "redact"]), _ids, _hours, st.booleans()),
)


@settings(max_examples=3)
@given(steps=st.lists(_steps, min_size=10, max_size=14))
def test_every_checkpoint_and_archive_holds_whatever_is_pruned_and_redacted(tmp_path, steps):
    with Store.open(tmp_path / f"{datetime.now(UTC):%H%M%S%f}.db") as store:
        site, kept, archived, seen = Site(store), [], set(), set()
        for place, (step, id, hour, flag) in enumerate(steps):
            hour += 3 * place
            if step == "raise":
                site.run(*(incident(f"{id}{place}{n}", hour, ongoing=flag, key=id) for n in "xy"))
            elif step == "clear":
                site.run(clear(hour, key=id))
            elif step == "mode":
                site.run(mode(f"m{place}", hour - 9, until=hour if flag else None))
            elif step == "redact" and held(store):
                redact(store, min(held(store)))
            elif (done := prune(store, at(hour)))[0].sha256:
                with open_archive(done[1], kept[-1], decisions=True) as archive:
                    assert archive.found.problems == []
                    archived |= held(archive.store)
            seen |= held(store)
            kept.append(checkpoint(store))
        assert archived | held(store) == seen
        assert all(verify(store, one).problems == [] for one in kept[::3])
