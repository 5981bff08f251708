"""Prune and redact in few words, and look for what should be gone."""

from contextlib import nullcontext
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

import sqlalchemy

from store.audit.checkpoints import Checkpoint
from store.audit.verify import verify
from store.retention import pruning, redacting


def prune(store, before=None, **options):
    """Returns what was done, and the archive's path."""
    path = Path(f"{uuid4().hex}.zip")
    before = before or datetime.now(UTC)
    return pruning.prune(store, before, path, lambda: nullcontext(path), **options), path


def redact(store, id=None, **more):
    return redacting.redact(store, redacting.Request(id, **{"by": "ana", "reason": "asked"} | more))


def checkpoint(store):
    found = verify(store)
    assert found.problems == []
    return Checkpoint.parse(found.checkpoint)


def rows(store, table):
    with store.read() as connection:
        return connection.exec_driver_sql(f'SELECT * FROM "{table}"').all()


def tables_with(store, word):
    """Asks the database for its tables, so that it finds those that are added later too."""

    def has(value):
        stored = bytes(value) if isinstance(value, bytes | memoryview) else str(value).encode()
        return word.lower().encode() in stored.lower()

    with store.read() as connection:
        names = sqlalchemy.inspect(connection).get_table_names()
    return {name for name in names if any(has(v) for row in rows(store, name) for v in row)}


def files_with(store, word):
    own = Path(store.name)
    files = own.parent.glob(f"{own.name}*")
    return {file.name for file in files if word.lower().encode() in file.read_bytes().lower()}
