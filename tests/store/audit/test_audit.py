import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import update
from sqlalchemy.exc import DBAPIError

from agent.errors import SituateError
from store.audit.auditor import Auditor
from store.audit.checkpoints import Checkpoint
from store.audit.verify import verify
from store.db import schema
from store.db.database import Store
from store.db.schema import incidents
from store.db.triggers import unguarded
from store.models import blocks
from tests.support.site import Site, case, clear, history, incident, label, mode, retract


@pytest.fixture
def used(site):
    site.run(mode("m", 0, until=9), incident("i", 1, ongoing=True, fields={"bar": 2.5}))
    site.run(incident("j", 2), clear(3, incident="i"), label("j", "expected", by="day shift"))
    site.run(incident("last", 4))
    return site


def tamper(store, *statements):
    """As someone with full rights on the database would."""
    with store.write() as connection:
        for table in schema.APPEND_ONLY:
            for verb in ("update", "delete") if store.is_sqlite else ("change",):
                where = "" if store.is_sqlite else f" ON {table.name}"
                connection.exec_driver_sql(f"DROP TRIGGER {table.name}_no_{verb}{where}")
        for statement in statements:
            connection.exec_driver_sql(statement)


def checkpoint(store):
    found = verify(store)
    return Checkpoint(found.size, found.root)


def test_an_old_decision_explains_the_same_whatever_happens_later(used):
    then, since = used.explain("last").to_dict(), checkpoint(used.store)
    used.learn(*(case(f"n{n}", "pump offline", "shutdown", "attention") for n in range(30)))
    used.run(retract(case=then["cases"][0]["id"]), retract(case="j"))
    used.processor.refit()
    Site(used.store, weighting="uniform", miss_budget=0.3, quiet_labels="x").run(incident("new", 5))
    assert then["reproduced"]
    assert used.explain("last").to_dict() == then
    assert verify(used.store, since, decisions=True).problems == []


def test_an_explanation_names_precedents_words_and_other_modes(used):
    shown = used.explain("j").to_dict()
    assert (shown["precedents"][0]["text"], shown["precedents"][0]["similarity"]) == (
        "pump offline",
        pytest.approx(1, abs=0.005),
    )
    assert {fact["value"] for fact in shown["facts"]} == {"pump", "offline", ""}
    assert shown["other_modes"] == {"routine": "attention"}
    assert shown["too_few_cases"]


def test_a_case_leads_to_the_decisions_that_it_shaped(used):
    used.run(incident("unlike", 5, "coupling guard broken"))
    strongest = used.explain("j").cases[0]
    shaped = {d.incident: share for d, share in Auditor(used.store).shaped_by(strongest.id)}
    assert shaped["j"] == strongest.contribution
    assert shaped["unlike"] is None


@pytest.mark.parametrize("verb", ["DELETE FROM {}", "UPDATE {} SET {} = NULL"])
def test_triggers_refuse_to_change_history(used, verb):
    for table in set(schema.APPEND_ONLY) - {schema.embeddings}:
        with pytest.raises(DBAPIError, match="append-only"), used.store.write() as connection:
            connection.exec_driver_sql(verb.format(table.name, table.columns.keys()[-1]))


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        ("UPDATE ledger SET text = 'all is well' WHERE id = 'k7'", "case 'k7'"),
        ("UPDATE ledger SET label = 'expected' WHERE id = 'k0'", "case 'k0'"),
        ("UPDATE ledger SET details = NULL WHERE id = 'j'", "case 'j'"),
        ("UPDATE ledger SET time = 'never' WHERE id = 'm'", "mode 'm'"),
        ("UPDATE ledger SET payload = NULL WHERE kind = 'fit'", "fit 'fit-"),
        ("DELETE FROM ledger WHERE entry = 5", "entries 5 to 5 are missing"),
        ("DELETE FROM ledger WHERE entry > 80", "cut short"),
        ("UPDATE incidents SET text = 'all is well' WHERE id = 'j'", "incident 'j'"),
        ("UPDATE decisions SET action = 'alert' WHERE number = 2", "decision 'j@0'"),
        ("DELETE FROM decisions WHERE number = 2", "decisions number 2 to 2 are missing"),
        ("DELETE FROM decisions WHERE number = 3", "decisions after number 2 are missing"),
        ("UPDATE seals SET sealed_at = 'earlier' WHERE ledger_size > 82", "'last@0'"),
        ("DELETE FROM seals WHERE number = 1", "does not match"),
        ("UPDATE policies SET body = '{}'", "policy"),
        ("UPDATE clears SET incident = 'j'", "clear number 1"),
        ("DELETE FROM ongoing", "incident 'i'"),
    ],
)
def test_verify_names_what_was_edited(used, statement, named):
    tamper(used.store, statement)
    assert named in " ".join(verify(used.store, decisions=True).problems)


def test_an_edited_case_does_not_reproduce(used):
    tamper(used.store, "UPDATE ledger SET text = 'all is well' WHERE text = 'pump offline'")
    assert not used.explain("j").reproduced


def test_a_checkpoint_catches_a_ledger_that_was_rewritten_or_cut_short(used, tmp_path):
    since = checkpoint(used.store)
    with Store.open(tmp_path / "forged.db") as forged:
        Site(forged).learn(*history()[1:])
        assert "cut short" in verify(forged, since).problems[0]
        Site(forged).learn(*(case(f"n{n}", "fan", "routine", "expected") for n in range(9)))
        assert "do not match the checkpoint" in verify(forged, since).problems[0]
        assert verify(forged).ok


def test_stored_hypervectors_are_checked_and_can_be_dropped(store, monkeypatch):
    monkeypatch.setattr(blocks, "SPAN", 32)
    monkeypatch.setattr(blocks, "_QUICKER_TO_ENCODE", 0)
    site = Site(store).taught()
    site.run(incident("i", 1))
    then = site.explain("i").to_dict()
    assert then["reproduced"]
    assert verify(store).ok
    with store.write() as connection:
        rows = connection.execute(schema.blocks.select()).all()
        forged = [row.data.replace(b"offline", b"on line") for row in rows]
        connection.execute(schema.blocks.update().values(data=forged[0]))
    assert "stored hypervectors" in verify(store).problems[0]
    with store.write() as connection:
        connection.execute(schema.blocks.delete())
    assert site.explain("i").to_dict() == then


def test_the_migrations_build_the_schema(store):
    with store.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


def test_a_newer_format_is_refused(store, location):
    with store.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '99'")
    with pytest.raises(SituateError, match="format 99, which is newer"):
        Store.open(location)


def test_an_incident_filed_under_another_kind_is_named(used):
    with used.store.write() as connection, unguarded(connection, incidents):
        connection.execute(update(incidents).where(incidents.c.id == "j").values(kind=None))
    found = verify(used.store).problems
    assert found == ["incident 'j' is filed under another kind than its words give"]
