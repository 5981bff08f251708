"""Stores, processors and receivers. A folder may give `db` a meaning of its own."""

import sqlite3
from contextlib import closing
from unittest.mock import patch

import pytest
from sqlalchemy import inspect

from situate.settings import load_settings
from store.db import migrations
from store.db.database import Store
from streams.processing.processor import Processor
from tests.support.live import HISTORY, send
from tests.support.programs import Alertmanager, receiving
from tests.support.site import Site


@pytest.fixture
def db(request, tmp_path):
    """SQLite, unless the test is marked `on_both`."""
    if getattr(request, "param", "sqlite") == "postgresql":
        return request.getfixturevalue("postgres_url")
    return str(tmp_path / "situate.db")


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    Store.open(path := tmp_path_factory.mktemp("empty") / "situate.db").close()
    return path


@pytest.fixture(scope="session", autouse=True)
def _new_stores_are_copied(empty_store):
    """Migrating each new SQLite store would take a quarter of the tests' time."""
    with closing(sqlite3.connect(empty_store)) as made:
        _begin, *statements, _commit = made.iterdump()
    migrate = migrations.upgrade

    def upgrade(connection):
        if connection.dialect.name != "sqlite" or inspect(connection).get_table_names():
            migrate(connection)
        else:
            for statement in statements:
                connection.exec_driver_sql(statement)

    with patch.object(migrations, "upgrade", upgrade):
        yield


@pytest.fixture
def store(db):
    with Store.open(db) as opened:
        yield opened


@pytest.fixture
def files(store):
    """A processor as `situate run FILE` has it, in a store that has learned the history."""
    processor = Processor(store)
    send(processor, *HISTORY)
    return processor


@pytest.fixture
def live(store, files):
    return Processor(store, clock="wall")


@pytest.fixture
def settings(db, files):
    return lambda **given: load_settings(db=db, **given)


@pytest.fixture
def receiver():
    with receiving() as started:
        yield started


@pytest.fixture
def alertmanager(tmp_path):
    server = Alertmanager(tmp_path / "alertmanager")
    yield server
    server.kill()


@pytest.fixture(params=["sqlite", "postgresql"])
def location(request, tmp_path):
    """An empty store of each kind."""
    if request.param == "sqlite":
        return str(tmp_path / "situate.db")
    return request.getfixturevalue("postgres_url")


@pytest.fixture
def site(store):
    return Site(store).taught()
