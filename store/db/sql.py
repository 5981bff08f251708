"""The few statements that differ between SQLite and PostgreSQL, or that must be fast in bulk."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import chain
from operator import itemgetter
from typing import Any, Literal

import orjson
from sqlalchemy import (
    BindParameter,
    Boolean,
    ColumnElement,
    Connection,
    Dialect,
    Row,
    Table,
    Text,
    TypeDecorator,
    and_,
    bindparam,
    or_,
    true,
)
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from agent.priorities import PRIORITIES

AnyRow = Row[*tuple[Any, ...]]

# One statement that went on for very long would look like the work of a frozen writer.
_ROWS_IN_A_COPY = 10_000
_FEW_ROWS = 4
# SQLite then keeps its places in the indexes from row to row, which saves a quarter of the time.
_ROWS_IN_AN_INSERT = 100
_MARKS = {"sqlite": "?", "postgresql": "%s"}


def insert_rows(connection: Connection, table: Table, rows: Sequence[tuple[Any, ...]]) -> None:
    """Insert rows that give every column in order, in the driver's form: a time is its `stamp`."""
    if not rows:
        return
    driver: Any = connection.connection.driver_connection
    if connection.dialect.name == "sqlite" or len(rows) < _FEW_ROWS or driver.info.pipeline_status:
        _insert(connection, table, rows)
        return
    with psycopg_connection(connection), driver.cursor() as cursor:
        for start in range(0, len(rows), _ROWS_IN_A_COPY):
            with cursor.copy(f"COPY {_with_columns(table)} FROM STDIN") as copy:
                for row in rows[start : start + _ROWS_IN_A_COPY]:
                    copy.write_row(row)


@contextmanager
def psycopg_connection(connection: Connection) -> Iterator[Any]:
    """Yield the driver's own connection, and raise its errors as SQLAlchemy would."""
    failure = connection.dialect.loaded_dbapi.Error
    try:
        yield connection.connection.driver_connection
    except failure as error:
        raise DBAPIError.instance(None, None, error, failure) from error


def insert_new_rows(connection: Connection, table: Table, rows: Iterable[tuple[Any, ...]]) -> None:
    _insert(connection, table, list(rows), "ON CONFLICT DO NOTHING")


def put_rows(connection: Connection, table: Table, rows: Sequence[tuple[Any, ...]]) -> None:
    """Insert rows, each in place of any that has its key."""
    _insert(connection, table, rows, _replacing(table))


@cache
def _replacing(table: Table) -> str:
    others = (f'"{one.name}" = excluded."{one.name}"' for one in table.c if not one.primary_key)
    key = ", ".join(f'"{column.name}"' for column in table.primary_key)
    return f"ON CONFLICT ({key}) DO UPDATE SET {', '.join(others)}"


def add_to_rows(
    connection: Connection,
    table: Table,
    rows: Iterable[tuple[Any, ...]],
    **merges: Literal["sum", "least", "greatest", "most urgent"],
) -> None:
    """Insert rows. Where a key is taken, merge the named columns and leave the others."""
    # Rows in order of their first column share pages, which are then read and written only once.
    _insert(connection, table, sorted(rows, key=itemgetter(0)), _merging(table, **merges))


@cache
def _merging(table: Table, **merges: str) -> str:
    ways = {
        "sum": "{old} + {new}",
        "least": "CASE WHEN {new} < {old} THEN {new} ELSE {old} END",
        "greatest": "CASE WHEN {new} > {old} THEN {new} ELSE {old} END",
        "most urgent": "CASE {} END".format(
            " ".join(f"WHEN '{one}' IN ({{old}}, {{new}}) THEN '{one}'" for one in PRIORITIES)
        ),
    }
    merged = ", ".join(
        f'"{name}" = ' + ways[way].format(old=f'{table.name}."{name}"', new=f'excluded."{name}"')
        for name, way in merges.items()
    )
    key = ", ".join(column.name for column in table.primary_key)
    return f"ON CONFLICT ({key}) DO UPDATE SET {merged}"


def update_rows(
    connection: Connection, table: Table, names: Sequence[str], rows: list[tuple[Any, ...]]
) -> None:
    """Set the named columns. Each row gives their values in the driver's form, and then its key."""
    if rows:
        mark, [key] = _MARKS[connection.dialect.name], table.primary_key
        changes = ", ".join(f'"{name}" = {mark}' for name in names)
        statement = f'UPDATE {table.name} SET {changes} WHERE "{key.name}" = {mark}'
        connection.exec_driver_sql(statement, rows)


@cache
def _with_columns(table: Table) -> str:
    """Name the columns, since one that a migration added is stored after all the others."""
    names = ", ".join(f'"{column.name}"' for column in table.columns)
    return f"{table.name} ({names})"


def _insert(
    connection: Connection, table: Table, rows: Sequence[tuple[Any, ...]], ending: str = ""
) -> None:
    dialect, size = connection.dialect.name, _ROWS_IN_AN_INSERT
    if dialect == "postgresql" and len(rows) >= _FEW_ROWS:
        _insert_as_json(connection, table, rows, ending)
        return
    whole = len(rows) - len(rows) % size
    if groups := [tuple(chain(*rows[at : at + size])) for at in range(0, whole, size)]:
        connection.exec_driver_sql(_insertion(dialect, table, size, ending), groups)
    if rest := list(rows[whole:]):
        connection.exec_driver_sql(_insertion(dialect, table, 1, ending), rest)


def _insert_as_json(
    connection: Connection, table: Table, rows: Sequence[tuple[Any, ...]], ending: str
) -> None:
    """Give PostgreSQL many rows in one statement. Its COPY has no `ON CONFLICT`."""
    types = (column.type.compile(connection.dialect) for column in table.columns)
    cells = ", ".join(f"(r ->> {place})::{name}" for place, name in enumerate(types))
    source = f"SELECT {cells} FROM jsonb_array_elements(%s::jsonb) AS r"
    statement = f"INSERT INTO {_with_columns(table)} {source} {ending}"
    for start in range(0, len(rows), _ROWS_IN_A_COPY):
        written = orjson.dumps(rows[start : start + _ROWS_IN_A_COPY], _as_cell)
        connection.exec_driver_sql(statement, (written.decode(),))


def _as_cell(value: bytes | tuple[Any, ...]) -> object:
    return list(value) if isinstance(value, tuple) else f"\\x{value.hex()}"


@cache
def _insertion(dialect: str, table: Table, rows: int, ending: str) -> str:
    # A failure undoes the whole transaction, so SQLite need not be ready to undo one statement.
    verb = "INSERT OR FAIL" if dialect == "sqlite" else "INSERT"
    row = f"({', '.join([_MARKS[dialect]] * len(table.columns))})"
    return f"{verb} INTO {_with_columns(table)} VALUES {', '.join([row] * rows)} {ending}"


class _List(TypeDecorator[Iterable[Any]]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Iterable[Any] | None, dialect: Dialect) -> str:
        return orjson.dumps(list(value or ())).decode()


class _Among(FunctionElement[bool]):
    type = Boolean()
    inherit_cache = True


def among(column: ColumnElement[Any], values: Iterable[Any] | str) -> ColumnElement[bool]:
    """Build an `IN` test that binds any number of values as one parameter. A string names it."""
    listed: BindParameter[Any] = (
        bindparam(values, type_=_List())
        if isinstance(values, str)
        else bindparam(None, list(values), type_=_List())
    )
    return _Among(column, listed).as_comparison(1, 2)


@compiles(_Among)
def _compile_among(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    column, values = (compiler.process(clause, **options) for clause in element.clauses)
    if compiler.dialect.name == "sqlite":
        return f"{column} IN (SELECT value FROM json_each({values}))"
    stored = next(iter(element.clauses)).type
    kind = "bigint" if getattr(stored, "impl_instance", stored).python_type is int else "text"
    return f"{column} = ANY(ARRAY(SELECT json_array_elements_text({values}::json)::{kind}))"


def within(column: ColumnElement[str], scope: str) -> ColumnElement[bool]:
    """Match paths at or below the scope. The range ends at "0", the character after "/"."""
    if not scope:
        return true()
    return or_(column == scope, and_(column > f"{scope}/", column < f"{scope}0"))
