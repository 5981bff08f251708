"""A table's rows as a member of a zip file: JSON Lines, with bytes in hexadecimal."""

import zlib
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import islice
from typing import Any
from zipfile import BadZipFile, ZipFile

import orjson
from sqlalchemy import Connection, LargeBinary, Table
from sqlalchemy.exc import IntegrityError, ProgrammingError

from store.db.sql import insert_rows

MOST_LINE_BYTES = 256 * 2**20
UNREADABLE = (
    *(BadZipFile, zlib.error, EOFError, RuntimeError),
    *(LookupError, TypeError, ValueError, OverflowError, IntegrityError, ProgrammingError),
)
"""These are raised by a damaged zip file, or by rows of the wrong shape."""


def write_rows(
    archive: ZipFile,
    table: Table,
    rows: Generator[tuple[Any, ...], None, None],
    name: str | None = None,
) -> None:
    names = [str(column.name) for column in table.columns]
    # If the disk fills, the query must end before its connection does.
    with (
        closing(rows),
        archive.open(name or f"{table.name}.jsonl", "w", force_zip64=True) as member,
    ):
        while page := list(islice(rows, 200)):
            named = ({n: v for n, v in zip(names, r, strict=True) if v is not None} for r in page)
            member.write(b"".join(orjson.dumps(one, default=bytes.hex) + b"\n" for one in named))


def load_rows(
    archive: ZipFile, connection: Connection, table: Table, name: str | None = None
) -> int:
    """Insert a member's rows, and return how many there were."""
    columns = [(c.name, c.nullable, isinstance(c.type, LargeBinary)) for c in table.columns]

    def read(line: bytes) -> Iterator[Any]:
        named = dict(orjson.loads(line))
        for column, nullable, is_hexadecimal in columns:
            if (value := named.get(column)) is None and not nullable:
                raise ValueError(f"a row in {table.name}.jsonl has no {column}")
            yield bytes.fromhex(value) if value is not None and is_hexadecimal else value

    rows, count = (tuple(read(line)) for line in lines(archive, name or f"{table.name}.jsonl")), 0
    while page := list(islice(rows, 500)):
        insert_rows(connection, table, page)
        count += len(page)
    return count


def lines(archive: ZipFile, name: str) -> Iterator[bytes]:
    with archive.open(name) as member:
        while line := member.readline(MOST_LINE_BYTES):
            yield line
