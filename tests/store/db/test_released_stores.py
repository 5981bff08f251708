"""Whatever a release stored, every later one opens, verifies and explains the same.

If one of these fails, mend the code. A released store is never made again.
"""

import json
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from typing import get_args

import pytest
import sqlalchemy

from agent.decisions import Action, Cause, Reason
from store.db.database import Store
from store.db.engines import make_engine, read_location
from store.db.schema import APPEND_ONLY
from store.ledger.entries import EntryKind
from tests.store.db.test_migrations import copy_format_1
from tests.support.commands import answer, environment, write_lines
from tests.support.make_release import record
from tests.support.releases import RELEASES, unpack

SINCE_THE_LATEST = set()
"""The next release's store must have these, and this set is then emptied."""

# It dies with every change made and none committed. The small cache has SQLite write them out.
KILLED_MIGRATION = """
import os, signal, sys
from sqlalchemy import Engine, event
from store.db.database import Store

@event.listens_for(Engine, "after_cursor_execute")
def die(connection, cursor, statement, *_):
    if statement == "BEGIN IMMEDIATE":
        cursor.execute("PRAGMA cache_size = 1")
    if statement.startswith("UPDATE alembic_version"):
        os.kill(os.getpid(), signal.SIGKILL)

Store.open(sys.argv[1])
"""


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def release(request, tmp_path):
    unpack(request.param, tmp_path)
    return request.param


@pytest.fixture(params=["sqlite", "postgresql"])
def unmigrated(request, tmp_path):
    """Where release 1.0.0's store is, in each database, as that release left it."""
    path = unpack(RELEASES[0], tmp_path)
    if request.param == "sqlite":
        return str(path)
    copy_format_1(path, url := request.getfixturevalue("postgres_url"))
    return url


def contents(location):
    """Every table's columns and rows, read without opening the store, which would migrate it."""
    engine, tables = make_engine(read_location(location)), sqlalchemy.MetaData()
    with engine.connect() as connection:
        tables.reflect(connection)
        found = {
            table.name: [
                table.columns.keys(),
                sorted(index.name for index in table.indexes),
                connection.execute(table.select().order_by(*table.primary_key)).mappings().all(),
            ]
            for table in tables.sorted_tables
        }
    engine.dispose()
    return found


def expected(release):
    return json.loads((release / "expected.json").read_text(encoding="utf-8"))


def leaves(value, path=""):
    if not isinstance(value, dict | list):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {at: leaf for key, item in items for at, leaf in leaves(item, f"{path}/{key}").items()}


def test_it_verifies_and_every_decision_recomputes(release):
    checkpoint = expected(release)["checkpoint"]
    found = answer("verify", "--decisions", "--checkpoint", checkpoint)
    assert found["checkpoint"].startswith(checkpoint)


def assert_explained_as_it_was(release, location):
    with Store.open(location) as store:
        today = leaves(json.loads(json.dumps(record(store))))
    then = leaves(expected(release)["explanations"])
    assert {path: today.get(path) for path in then} == pytest.approx(then, abs=1e-9)


def test_every_decision_is_explained_as_it_was(release):
    assert_explained_as_it_was(release, "situate.db")


def test_a_killed_migration_changes_nothing_and_the_next_keeps_every_proof(unmigrated):
    before, release = contents(unmigrated), RELEASES[0]
    killed = subprocess.run(
        [sys.executable, "-c", KILLED_MIGRATION, unmigrated], env=environment(), timeout=300
    )
    assert killed.returncode == -signal.SIGKILL
    assert contents(unmigrated) == before

    checkpoint = expected(release)["checkpoint"]
    assert answer("verify", "--decisions", "--checkpoint", checkpoint, "--db", unmigrated)["ok"]
    after = contents(unmigrated)
    for table in (*(table.name for table in APPEND_ONLY), "head"):
        columns, _, rows = before[table]
        assert [{name: row[name] for name in columns} for row in after[table][2]] == rows
    assert_explained_as_it_was(release, unmigrated)


def test_its_audit_bundle_verifies(release):
    checkpoint = expected(release)["checkpoint"]
    assert answer("bundle", "verify", release / "bundle.zip", "--checkpoint", checkpoint)["ok"]


@pytest.mark.parametrize("release", RELEASES[1:], ids=lambda release: release.name)
def test_its_archive_verifies(release):
    assert answer("archive", "verify", release / "archive.zip")["ok"]


def test_it_goes_on_judging_and_learning(release, tmp_path):
    report = {
        "id": "yet-to-come",
        "time": "2026-02-01",
        "asset": "plant1",
        "text": "high vibration",
    }
    write_lines(tmp_path / "new.jsonl", [report])
    assert answer("run", "new.jsonl", "--encoder", "lexical")["action"] == "alert"
    found = answer("verify", "--checkpoint", checkpoint := expected(release)["checkpoint"])
    assert found["size"] > int(checkpoint.partition(":")[0]), "the label that waited was taken"


def test_the_latest_has_every_kind_of_entry_and_decision(tmp_path):
    with closing(sqlite3.connect(unpack(RELEASES[-1], tmp_path))) as connection:

        def values(what, table):
            return {value for (value,) in connection.execute(f"SELECT {what} FROM {table}")}

        assert values("kind", "ledger") == set(get_args(EntryKind)) - SINCE_THE_LATEST
        for column, kind in {"action": Action, "cause": Cause, "reason": Reason}.items():
            assert values(column, "decisions") == set(get_args(kind)) - SINCE_THE_LATEST
        encoders = values("json_extract(body, '$.recipe.encoder.name')", "ledger")
        assert encoders == {None, "lexical", "semantic", "hybrid"}
        assert all(values("1", table) for table in ("clears", "waiting", "rejects", "embeddings"))
