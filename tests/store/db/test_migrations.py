"""A store of format 1 becomes one of today's format, with nothing lost."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy
from alembic import command
from alembic.config import Config

from store.audit.verify import verify
from store.db import migrations
from store.db.database import Store, StoreUnavailable
from store.db.engines import make_engine, read_location
from store.delivery.pages import Pages
from tests.support.commands import answer
from tests.support.releases import RELEASES, unpack


def copy_format_1(file, url, format="1"):
    """Make the tables as release 1.0.0 did, or in another format, and fill them from a file."""
    source, target = make_engine(read_location(file)), make_engine(read_location(url))
    with source.connect() as reading, target.begin() as writing:
        config = Config(attributes={"connection": writing})
        config.set_main_option("script_location", str(Path(migrations.__file__).parent))
        command.upgrade(config, format)
        writing.exec_driver_sql("DELETE FROM head")
        tables = sqlalchemy.MetaData()
        tables.reflect(writing)
        for table in tables.sorted_tables:
            rows = reading.execute(table.select()).mappings().all()
            if rows and table.name != "alembic_version":
                writing.execute(table.insert(), rows)
    source.dispose()
    target.dispose()


@pytest.fixture
def old_file(tmp_path):
    """Release 1.0.0's store, with a page that is firing for its latest revised decision."""
    path = unpack(RELEASES[0], tmp_path)
    with closing(sqlite3.connect(path)) as connection, connection:
        id, revision = connection.execute(
            "SELECT id, revision FROM decisions d JOIN incidents i ON i.number = d.incident "
            "ORDER BY revision DESC, d.number"
        ).fetchone()
        copy = json.dumps({"id": f"{id}@{revision}", "incident": id, "revision": revision})
        connection.execute(
            "INSERT INTO pages VALUES ('hook', ?, 'alert', ?, 1, 0, 1, 2)", (id, copy)
        )
    return path, f"{id}@{revision}"


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_pages_and_fingerprints_survive(old_file, database, request):
    location, paged = old_file
    if database == "postgresql":
        copy_format_1(location, location := request.getfixturevalue("postgres_url"))
    with Store.open(location) as store, store.read() as connection:
        assert [page.decision.id for page in Pages(connection, "hook").firing()] == [paged]
        assert verify(store, decisions=True).problems == []


def test_an_old_file_is_left_as_it_is_by_a_backup_and_by_a_restore(old_file):
    path, _ = old_file
    before = path.read_bytes()
    assert answer("backup", "copy.db", "--db", path)["ok"]
    assert answer("restore", path, "--db", "new.db")["ok"]
    assert path.read_bytes() == before


def test_a_migrated_copy_takes_no_write_that_would_be_lost(old_file):
    with (
        Store.open(old_file[0], only_read=True) as store,
        pytest.raises(StoreUnavailable, match="readonly"),
        store.write() as connection,
    ):
        connection.exec_driver_sql("DELETE FROM pages")
