import sqlite3
from contextlib import closing

import pytest
import sqlalchemy
from sqlalchemy.exc import DBAPIError

from agent.encoding.semantic import semantic_spec
from agent.errors import SituateError
from agent.kinds import kind_of
from agent.policy import Policy
from agent.search.query import HIT_TYPES, Query
from store.audit.auditor import Auditor
from store.audit.bundles.checking import verify_bundle
from store.audit.bundles.writing import write_bundle
from store.audit.verify import verify
from store.db.database import Store, StoreUnavailable
from store.models import blocks
from store.queries.kinds import kind_counts
from store.queries.search import Searcher
from store.retention import scrubbing
from store.retention.archives import open_archive
from store.retention.scrubbing import POSTGRESQL_SCRUB, scrub_sqlite
from streams.processing.processor import Processor
from tests.store.audit.test_audit import tamper
from tests.support.embeddings import WordModel
from tests.support.live import on_both
from tests.support.retention import checkpoint, files_with, prune, redact, rows, tables_with
from tests.support.site import PUMP, Site, at, case, history, incident, label, mode, tick

TEXT = 'Zoë Quillfeather said "seal spraying oil"'
FIELDS = {"caller": "Quillfeather, Z.", "bar": 2}
HURT = incident("hurt", 1, TEXT, ongoing=True, fields=FIELDS)
KIND = kind_of(PUMP, None, TEXT)


def note(id, text, **names):
    return {"type": "note", "id": id, "time": at(2), "text": text} | names


@pytest.fixture
def spread(store, monkeypatch):
    """A site with an embedding encoder, where one incident's words have got everywhere."""
    monkeypatch.setattr(blocks, "SPAN", 1)
    site, model = Site(store), WordModel()
    encoder = semantic_spec(model.spec)
    site.processor = Processor(store, Policy(), live=True, encoder=encoder, loader=lambda _: model)
    site.searcher = Searcher(store, lambda: model, 0.33)
    site.learn(*history()[::7])
    site.run(incident("before", 0))
    site.run(HURT, label("hurt", "attention"), note("n1", "tightened", incident="hurt"))
    site.run(note("n2", "checked", kind=KIND), note("early", TEXT, incident="to come"))
    site.run(HURT | {"time": "yesterday"}, *(mode(f"m{n}", 90 + n) for n in range(4)))
    site.processor.refit()
    site.run(incident("during", 3))
    return site


def search(site):
    found = site.searcher.search(Query("Quillfeather", types=frozenset(HIT_TYPES), by_words=True))
    return [hit.case.id for hit in found.hits]


@on_both
def test_the_words_leave_every_table_and_file_and_the_store_still_verifies(spread, tmp_path):
    store, kept, auditor = spread.store, checkpoint(spread.store), Auditor(spread.store)
    holders = {"incidents", "ledger", "kinds", "episodes", "blocks", "rejects", "waiting"}
    assert tables_with(store, "Quillfeather") >= holders
    assert search(spread)
    assert auditor.explain("during").reproduced
    embedded, before = len(rows(store, "embeddings")), spread.explain("before").to_dict()

    done = redact(store, "hurt")
    assert done.ids == {"incident": ["hurt"], "case": ["hurt"], "note": ["n1", "n2"]}
    assert (done.retracted, done.remaining) == (["hurt"], [])
    assert tables_with(store, "Quillfeather") == set()
    assert len(rows(store, "embeddings")) == embedded - 2
    if store.is_sqlite:
        assert files_with(store, "Quillfeather")
        assert scrub_sqlite(store) is None
        assert files_with(store, "Quillfeather") == set()
    with pytest.raises(DBAPIError, match="append-only"), store.write() as connection:
        connection.exec_driver_sql("UPDATE ledger SET text = ''")

    # What was running all along has forgotten too, and judges as an audit will.
    assert search(spread) == []
    assert "quillfeather" not in str(auditor.explain("during", top=0).to_dict()).lower()
    spread.run(incident("after", 4))
    with spread.processor.view() as view:
        words = [word for one in view.model.casebook.blocks for word in one.block.vocabulary]
    assert "quillfeather" not in words
    found = verify(store, kept, decisions=True)
    assert (found.problems, found.redacted_decisions) == ([], 3)
    assert [(one["by"], one["reason"]) for one in found.redactions] == [("ana", "asked")]
    assert spread.explain("before").to_dict() == before
    assert spread.explain("after").reproduced
    for id, said in (("hurt", "Its words were erased"), ("during", "a case in its model")):
        assert said in auditor.explain(id).redacted[0]
        write_bundle(store, id, None, bundle := tmp_path / f"{id}.zip")
        checked = verify_bundle(bundle, kept)
        assert (checked.problems, len(checked.explanation.redacted)) == ([], 1)


@on_both
def test_a_replay_does_not_bring_the_words_back(site):
    lesson = case("lesson", "Quillfeather burnt a hand", "routine", "attention", by="Quillfeather")
    events = [
        incident("one", 1, TEXT, fields=FIELDS),
        incident("taken", 1),
        incident("taken", 1, "Quillfeather again"),
        note("n", "Quillfeather reset it", asset=PUMP),
        {"type": "clear", "time": at(2), "incident": "taken", "by": "Z. Quillfeather"},
        tick(80),
    ]
    site.learn(lesson)
    site.run(*events)
    redact(site.store, containing="quillfeather")
    assert tables_with(site.store, "Quillfeather") == set()
    assert site.learn(lesson).duplicates == 1
    again = site.run(*events)
    assert (again.made, again.rejects) == ([], [])
    assert again.answers[0] == [site.latest("one")]
    _, path = prune(site.store, at(50))
    assert site.run(*events).made == []
    assert tables_with(site.store, "Quillfeather") == set()
    with open_archive(path, decisions=True) as archive:
        assert archive.found.problems == []


def test_an_open_incident_keeps_its_kind_and_is_never_silenced_for_want_of_its_words(site):
    site.run(mode("m", 0, until=9), incident("held", 1, ongoing=True), HURT)
    assert [site.latest(id).action for id in ("held", "hurt")] == ["quiet", "alert"]
    redact(site.store, "held")
    redact(site.store, "hurt")
    assert site.latest("hurt").kind == KIND
    ruling = {"type": "ruling", "time": at(2), "kind": KIND, "label": "expected", "mode": "*"}
    site.run(ruling, tick(10), incident("posing", 11, site.latest("hurt").text))
    latest = [site.latest(id) for id in ("held", "hurt", "posing")]
    assert [one.action for one in latest] == ["review", "alert", "review"]
    assert {one.reason for one in latest} == {"redacted"}
    assert verify(site.store, decisions=True).problems == []


def test_words_that_others_have_too_stay_with_them_and_are_reported(spread):
    spread.run(incident("twin", 5, TEXT), incident("unread", 5, TEXT) | {"time": "soon"})
    done = redact(spread.store, "hurt")
    remaining = {one.table: one for one in done.remaining}
    assert (remaining["incidents"].ids, remaining["rejects"].rows) == (["twin"], 1)
    with spread.store.read() as connection:
        assert kind_counts(connection, ids=[KIND])[0].text == TEXT
    assert spread.explain("twin").redacted, "its embedding is still there to be judged by"
    assert redact(spread.store, containing="Quillfeather").remaining == []
    assert verify(spread.store, decisions=True).problems == []


def test_a_case_that_has_the_name_only_as_its_author_stays_in_the_model(site):
    site.run(incident("i", 1), label("i", "attention", by="Quillfeather"), incident("j", 2))
    assert redact(site.store, containing="Quillfeather").retracted == []
    found = verify(site.store, decisions=True)
    assert (found.problems, found.redacted_decisions) == ([], 0)
    assert redact(site.store, "i").retracted == ["i"], "a second redaction of one entry"
    assert verify(site.store, decisions=True).problems == []
    assert redact(site.store, "i").entry is None


def test_a_store_whose_every_case_was_redacted_goes_on(store):
    site = Site(store)
    site.learn(*history()[:4])
    site.run(incident("i", 1))
    redact(store, containing="pump")
    site.run(incident("j", 2, "fan stopped"))
    assert site.latest("j").reason == "no_cases"
    assert verify(store, decisions=True).problems == []


def test_a_refit_that_a_redaction_overtakes_stores_no_words(site, monkeypatch):
    monkeypatch.setattr(blocks, "SPAN", 1)
    site.run(case("lesson", TEXT, "routine", "attention"), mode("m", 0))
    done = []

    def meanwhile(task, *_):
        if not task.startswith("Encoding") and not done:
            done.append(redact(site.store, "lesson"))

    site.processor.refit(meanwhile)
    assert done
    assert tables_with(site.store, "Quillfeather") == set()


@pytest.mark.parametrize(
    ("statement", "said"),
    [
        ("UPDATE incidents SET asset = 'elsewhere' WHERE id = 'hurt'", "incident 'hurt'"),
        ("UPDATE ledger SET label = 'expected' WHERE id = 'k0' AND kind = 'case'", "case 'k0'"),
        ("UPDATE ledger SET text = '[redacted]' WHERE id = 'k1'", "case 'k1'"),
        ("UPDATE ledger SET details = NULL WHERE kind = 'redaction'", "redaction 'redaction-"),
        ("UPDATE ledger SET body = '[' WHERE kind = 'redaction'", "incident 'hurt'"),
    ],
)
def test_a_redaction_hides_no_edit(site, statement, said):
    site.run(HURT)
    redact(site.store, "hurt")
    redact(site.store, "k0")
    tamper(site.store, statement)
    assert said in " ".join(verify(site.store).problems)


def test_it_refuses_what_is_unknown_unclear_or_already_edited(site):
    site.run(HURT, incident("k0", 2))
    tamper(site.store, "UPDATE incidents SET asset = 'elsewhere' WHERE id = 'hurt'")
    for request, said in [
        ({"id": "nobody"}, "there is no case, incident or note 'nobody'"),
        ({"id": "k0"}, "add --type"),
        ({"id": "hurt"}, "nothing was redacted: incident 'hurt'"),
        ({"containing": " a "}, "at least 3"),
        ({"containing": "Zoë", "reason": "ZOË asked"}, "must not hold the words"),
    ]:
        with pytest.raises(SituateError, match=said):
            redact(site.store, **request)
    assert redact(site.store, "k0", type="incident").ids == {"incident": ["k0"]}


def test_scrubbing_says_when_a_reader_holds_it_up(site, monkeypatch):
    monkeypatch.setattr(scrubbing, "PATIENCE_SECONDS", 0)
    site.run(HURT)
    with closing(sqlite3.connect(site.store.name)) as reader:
        reader.executescript("BEGIN; SELECT * FROM head")
        redact(site.store, "hurt")
        assert "busy" in scrub_sqlite(site.store)
    assert scrub_sqlite(site.store) is None
    assert files_with(site.store, "Quillfeather") == set()


def test_postgresql_needs_the_owner_and_then_the_statements_that_are_printed(postgres_url):
    url = sqlalchemy.make_url(postgres_url)
    in_files = sqlalchemy.text(
        "SELECT relname FROM pg_class WHERE position('Quillfeather' IN "
        "pg_read_binary_file(pg_relation_filepath(oid), 0, 100000000, true)) > 0"
    )
    admin = sqlalchemy.create_engine(
        url, isolation_level="AUTOCOMMIT", poolclass=sqlalchemy.NullPool
    )
    with Store.open(postgres_url) as store, admin.connect() as connection:
        Site(store).run(HURT, incident("other", 2), incident("third", 3, "fan"))
        role = f"service_{url.database}"
        connection.exec_driver_sql(f"CREATE ROLE {role}")
        connection.exec_driver_sql(f"GRANT ALL ON ALL TABLES IN SCHEMA public TO {role}")
        with Store.open(f"{postgres_url}?options=-crole%3D{role}") as service:
            for erase in (lambda: redact(service, "hurt"), lambda: prune(service)):
                with pytest.raises(StoreUnavailable, match="must be owner"):
                    erase()
        connection.exec_driver_sql("ANALYZE incidents; CHECKPOINT")
        redact(store, "hurt")
        assert {"incidents", "pg_statistic"} <= set(connection.scalars(in_files))
        for statement in POSTGRESQL_SCRUB:
            connection.exec_driver_sql(statement)
        assert connection.scalars(in_files).all() == []
