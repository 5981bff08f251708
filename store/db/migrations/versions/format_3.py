"""Migrate to format 3, without changing anything that a fingerprint covers."""

from contextlib import suppress
from typing import Any

import orjson
import sqlalchemy as sa
from alembic import op

from agent.kinds import kind_of
from agent.priorities import PRIORITIES, Priority, higher, priority_of
from store.db.schema import kind_number
from store.db.triggers import unguarded

revision = "3"
down_revision = "2"

_BYTEWISE = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    _remember_layouts()
    _give_priorities()
    _add_imports()
    _tag_episodes()
    _add_upsets()
    _give_kinds()
    _pack_tighter()
    _let_messages_wait()
    op.add_column("rejects", sa.Column("origin", _BYTEWISE))
    only = sa.text("origin IS NOT NULL")
    op.create_index(
        "rejects_by_origin",
        "rejects",
        ["origin", "number"],
        sqlite_where=only,
        postgresql_where=only,
    )
    op.create_table(
        "raise_counts",
        *(sa.Column(name, _BYTEWISE, primary_key=True) for name in ("kind", "period")),
        sa.Column("start", _BYTEWISE, nullable=False),
        sa.Column("count", sa.BigInteger, nullable=False),
        sqlite_with_rowid=False,
    )


def _give_kinds() -> None:
    op.add_column("incidents", sa.Column("kind", sa.BigInteger))
    connection, last = op.get_bind(), -1
    query = "SELECT number, asset, key, text FROM incidents WHERE number > :last ORDER BY number"
    change = sa.text("UPDATE incidents SET kind = :kind WHERE number = :number")
    with unguarded(connection, sa.Table("incidents", sa.MetaData())):
        while page := connection.execute(sa.text(f"{query} LIMIT 5000"), {"last": last}).all():
            rows, last = [], page[-1].number
            for number, *parts in page:
                with suppress(TypeError):  # A damaged row must migrate, for `verify` to name it.
                    rows.append({"number": number, "kind": kind_number(kind_of(*parts))})
            if rows:
                connection.execute(change, rows)
    op.create_index("incidents_by_kind", "incidents", ["kind"])


def _pack_tighter() -> None:
    digest = sa.Column("digest", _BYTEWISE, primary_key=True)
    _rebuild("receipts", "DISTINCT substr(digest, length(digest) - 19)", digest)
    keys = (sa.Column(name, _BYTEWISE, primary_key=True) for name in ("day", "kind"))
    count = sa.Column("count", sa.BigInteger, nullable=False)
    _rebuild("kind_days", "day, kind, count", *keys, count)


def _rebuild(table: str, selected: str, *columns: sa.Column[Any]) -> None:
    """PostgreSQL's table is changed in place, since it may carry an administrator's grants."""
    op.execute(f"CREATE TEMPORARY TABLE moved AS SELECT {selected} FROM {table}")
    names = [column.name for column in columns]
    if op.get_bind().dialect.name == "sqlite":
        op.drop_table(table)
        op.create_table(table, *columns, sqlite_with_rowid=False)
    else:
        op.execute(f"TRUNCATE {table}")
        op.drop_constraint(f"{table}_pkey", table)
        op.create_primary_key(f"{table}_pkey", table, [c.name for c in columns if c.primary_key])
    op.execute(f"INSERT INTO {table} ({', '.join(names)}) SELECT * FROM moved")
    op.execute("DROP TABLE moved")


def _add_upsets() -> None:
    """They are found from the episodes when they are first asked for."""
    op.create_index("episodes_by_time", "episodes", ["since"])
    op.create_table(
        "upsets",
        *(sa.Column(name, _BYTEWISE, primary_key=True) for name in ("since", "unit")),
        *(sa.Column(name, _BYTEWISE, nullable=False) for name in ("until", "closes")),
        sa.Column("mode", sa.Text, nullable=False),
        *(sa.Column(name, sa.BigInteger, nullable=False) for name in ("kinds", "alarms")),
        sa.Column("told", sa.Boolean, nullable=False),
        sa.Column("parts", sa.Text, nullable=False),
    )
    op.create_table(
        "upset_alarms",
        *(sa.Column(name, _BYTEWISE, primary_key=True) for name in ("name", "since", "unit")),
        sqlite_with_rowid=False,
    )
    number = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "upset_progress",
        sa.Column("id", number, primary_key=True, autoincrement=False),
        sa.Column("unit_depth", sa.Integer),
        *(sa.Column(name, sa.BigInteger, nullable=False) for name in ("decisions", "clears")),
    )
    op.execute("INSERT INTO upset_progress VALUES (1, NULL, 0, 0)")


def _let_messages_wait() -> None:
    op.add_column(
        "episodes", sa.Column("one_off", sa.Boolean, nullable=False, server_default=sa.false())
    )
    op.execute(
        "UPDATE episodes SET one_off = TRUE "
        "WHERE incident IN (SELECT id FROM incidents WHERE NOT ongoing)"
    )
    op.add_column("outbox", sa.Column("defects", sa.Text, nullable=False, server_default="[]"))
    op.add_column("recipients", sa.Column("memory", sa.Text))
    op.add_column(
        "recipients", sa.Column("looked", sa.BigInteger, nullable=False, server_default="0")
    )
    op.add_column("recipients", sa.Column("due", _BYTEWISE))


def _add_imports() -> None:
    op.add_column("head", sa.Column("recounts", sa.BigInteger, nullable=False, server_default="0"))
    assumed = sa.Column("assumed", sa.Boolean, nullable=False, server_default=sa.false())
    op.add_column("ongoing", assumed)
    only = sa.text("assumed")
    op.create_index("ongoing_assumed", "ongoing", ["key"], sqlite_where=only, postgresql_where=only)
    op.create_table(
        "withdrawn",
        sa.Column("name", _BYTEWISE, primary_key=True),
        sa.Column("number", sa.BigInteger, primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "imports",
        sa.Column("id", _BYTEWISE, primary_key=True),
        sa.Column("files", sa.Text, nullable=False),
        sa.Column("taken_by", sa.Text),
        *(sa.Column(name, _BYTEWISE, nullable=False) for name in ("time", "first", "last")),
        sa.Column("assumed_end", _BYTEWISE),
        sa.Column("retraction", sa.BigInteger),
    )
    op.create_table(
        "import_rows",
        sa.Column("name", _BYTEWISE, primary_key=True),
        *(sa.Column(name, sa.BigInteger, primary_key=True) for name in ("last", "first")),
        sa.Column("giver", _BYTEWISE, primary_key=True),
        sqlite_with_rowid=False,
    )


def _remember_layouts() -> None:
    op.create_table(
        "layouts",
        sa.Column("header", _BYTEWISE, primary_key=True),
        sa.Column("mapping", sa.Text, nullable=False),
        sa.Column("section", sa.Text),
        sa.Column("confirmed_at", _BYTEWISE, nullable=False),
    )


def _give_priorities() -> None:
    """Earlier releases had no `priority_values`, so the known words alone decide."""
    op.add_column("decisions", sa.Column("priority", sa.Text))
    op.add_column("kinds", sa.Column("priority", sa.Text))
    connection, by_incident = op.get_bind(), []
    by_kind: dict[str, Priority | None] = {}
    query = sa.text("SELECT number, asset, key, text, fields FROM incidents WHERE fields > ''")
    for number, *parts in connection.execute(query, execution_options={"yield_per": 5000}):
        # A damaged row may hold anything, and must still migrate so that `verify` can name it.
        with suppress(ValueError, TypeError, AttributeError):
            asset, key, text, fields = parts
            if priority := priority_of(orjson.loads(fields), key=key):
                by_incident.append({"number": number, "priority": priority})
                kind = kind_of(asset, key, text)
                by_kind[kind] = higher(priority, by_kind.get(kind))
    if by_incident:
        with unguarded(connection, sa.Table("decisions", sa.MetaData())):
            change = "UPDATE decisions SET priority = :priority WHERE incident = :number"
            connection.execute(sa.text(change), by_incident)
        rows = [{"kind": kind, "priority": priority} for kind, priority in by_kind.items()]
        connection.execute(
            sa.text("UPDATE kinds SET priority = :priority WHERE kind = :kind"), rows
        )


def _tag_episodes() -> None:
    """Only an episode's first, latest and open incidents are known, so they give its priority."""
    op.add_column("episodes", sa.Column("key", _BYTEWISE))
    for name in ("priority", "covers", "worse"):
        op.add_column("episodes", sa.Column(name, sa.Text))
    op.create_index("members_by_episode", "episode_members", ["episode"])
    op.execute("UPDATE episodes SET key = (SELECT min(key) FROM kinds WHERE kind = episodes.kind)")
    named = (
        "SELECT number AS episode, incident FROM episodes "
        "UNION ALL SELECT episode, incident FROM episode_members"
    )
    for priority in reversed(PRIORITIES):
        own = f"SELECT number, incident FROM decisions WHERE priority = '{priority}'"
        op.execute(
            f"UPDATE episodes SET priority = '{priority}' WHERE number IN ("
            f"SELECT number FROM ({own}) d UNION SELECT n.episode FROM ({named}) n "
            f"JOIN incidents i ON i.id = n.incident JOIN ({own}) d ON d.incident = i.number)"
        )
