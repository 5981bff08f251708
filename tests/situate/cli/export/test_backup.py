import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from agent.plain import plain
from situate.demo.feed import feed
from store.audit.copying import back_up, pages_of
from store.db import schema
from store.db.database import Store
from streams.processing.processor import Processor
from tests.support.commands import answer, situate, write_lines

REPORT = {"id": "new", "time": "2026-02-01", "asset": "plant1", "text": "high vibration"}


def contents(location):
    with Store.open(location, create=False) as store, store.read() as connection:
        return {
            table.name: sorted(
                (row for page in pages_of(connection, table) for row in page), key=repr
            )
            for table in schema.metadata.sorted_tables
        }


def edit_a_case(db):
    with closing(sqlite3.connect(db)) as connection, connection:
        triggers = "SELECT name FROM sqlite_master WHERE type = 'trigger' AND tbl_name = 'ledger'"
        for (trigger,) in connection.execute(triggers).fetchall():
            connection.execute(f"DROP TRIGGER {trigger}")
        connection.execute("UPDATE ledger SET text = 'all is well' WHERE id = 'c-1'")


def test_a_restored_backup_has_every_row(db):
    made = answer("backup", "monday.db")
    assert answer("restore", "monday.db", "--db", "new.db") == made == answer("verify")
    assert contents("new.db") == contents(db)
    assert {path.name for path in Path().iterdir()} == {"situate.db", "monday.db", "new.db"}


def test_a_store_moves_to_postgresql_and_back_with_the_same_root(db, postgres_url, tmp_path):
    before = answer("verify")
    assert answer("restore", db, "--db", postgres_url) == before
    assert answer("verify", "--decisions", "--db", postgres_url) == before
    assert answer("backup", "back.db", "--db", postgres_url) == before
    assert contents("back.db") == contents(postgres_url) == contents(db)

    write_lines(tmp_path / "new.jsonl", [REPORT])
    assert answer("run", "new.jsonl", "--db", postgres_url, "--encoder", "lexical")["label"]
    situate("bundle", "create", "hybrid", "audit.zip", "--db", postgres_url)
    assert answer("bundle", "verify", "audit.zip")["ok"]
    exported = [situate("export", "cases", "--db", at).stdout for at in (db, postgres_url)]
    assert exported[1].startswith(exported[0])


def test_a_backup_holds_up_no_writer_and_is_of_one_instant(db):
    before, written = answer("verify"), []
    with Store.open(db) as store, Store.open(db) as other:
        feed(Processor(other))  # A store in use has a write-ahead log, from its first write on.

        def write_meanwhile(task, done, total):
            if task == "Copying" and len(written) < 3:
                clear = {"type": "clear", "time": "2026-02-01", "incident": f"i-{len(written)}"}
                change = {"type": "mode", "time": f"2026-02-0{len(written) + 1}", "mode": "startup"}
                written.append(feed(Processor(other), clear, change))

        found = back_up(store, Path("copy.db"), write_meanwhile)
    assert plain(found) == before
    assert answer("verify")["size"] == before["size"] + 3


def test_a_backup_replaces_no_file(db):
    before = db.read_bytes()
    assert "a store's own file" in situate("backup", db, status=2).stderr
    assert db.read_bytes() == before
    assert "no folder" in situate("backup", "missing/copy.db", status=2).stderr


@pytest.mark.parametrize("source", ["monday.db", "situate.db"])
def test_a_restore_replaces_no_store(db, source):
    situate("backup", "monday.db")
    before = contents(db)
    assert "not empty" in situate("restore", source, status=2).stderr
    assert contents(db) == before


def test_a_damaged_store_is_backed_up_with_a_warning_but_never_restored(db):
    edit_a_case(db)
    assert "'c-1'" in situate("backup", "evidence.db", status=1).stderr
    assert "'c-1'" in situate("restore", "evidence.db", "--db", "new.db", status=2).stderr
    assert answer("verify", "--db", "new.db")["size"] == 0


def test_a_restore_from_nothing_makes_no_store():
    assert "monday.db" in situate("restore", "monday.db", status=2).stderr
    assert list(Path().iterdir()) == []
