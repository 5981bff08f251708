"""Migrate to format 2, without changing any row that has a fingerprint."""

import json
from collections import Counter
from typing import Any

import sqlalchemy as sa
from alembic import op

from agent.kinds import kind_of

revision = "2"
down_revision = "1"

_NUMBER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_BYTEWISE = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    _let_writers_take_turns()
    _point_pages_at_their_decisions()
    _put_pages_in_lanes()
    _list_recipients()
    _keep_track_of_alerts()
    _keep_track_of_sources()
    _list_revisions()
    _watch_signals()
    _make_room_for_pruning()
    _count_kinds()
    _list_notes_and_news()
    _start_episodes()
    # The guards need more of each case. The blocks are derived, and the next refit stores new ones.
    op.execute("DELETE FROM blocks")
    # A fingerprint leaves this column out while it is NULL, so those of old rows still match.
    op.add_column("decisions", sa.Column("ruling", sa.Text))


def _let_writers_take_turns() -> None:
    op.add_column("head", sa.Column("news", sa.BigInteger, nullable=False, server_default="0"))
    op.create_table(
        "overdue",
        sa.Column("incident", _NUMBER, primary_key=True, autoincrement=False),
        *_required(sa.BigInteger(), "ledger_size"),
        *_required(_BYTEWISE, "clock"),
        *_required(sa.Boolean(), "live closed"),
    )
    op.create_index("overdue_in_order", "overdue", ["closed", "incident"])
    op.create_table(
        "turns",
        sa.Column("token", _NUMBER, primary_key=True, autoincrement=False),
        *_required(sa.BigInteger(), "place"),
        *_required(_BYTEWISE, "began"),
        *_required(sa.Text(), "assets"),
        *_required(sa.BigInteger(), "seals incidents decisions clears"),
    )


def _watch_signals() -> None:
    op.create_table(
        "signals",
        *(sa.Column(name, _BYTEWISE, primary_key=True) for name in ("name", "scope")),
        sa.Column("rule", sa.Text),
        sa.Column("due", _BYTEWISE),
        *_required(sa.Text(), "state"),
    )
    _index("signals_due", "signals", "due", "due IS NOT NULL")
    _index("signals_by_rule", "signals", "rule", "rule IS NOT NULL")


def _keep_track_of_sources() -> None:
    op.create_table(
        "sources",
        sa.Column("name", _BYTEWISE, primary_key=True),
        *_required(sa.Text(), "kind address asset"),
        *_required(sa.Double(), "down_seconds"),
        sa.Column("silent_seconds", sa.Double),
        *_required(sa.Boolean(), "connected stopped"),
        *_required(_BYTEWISE, "working_at heard_at"),
        *_required(sa.BigInteger(), "records"),
        *(sa.Column(name, sa.Text) for name in ("problem", "warning")),
        *_required(sa.Text(), "turn"),
    )
    keys = (sa.Column(name, _BYTEWISE, primary_key=True) for name in ("source", "key"))
    op.create_table("source_memory", *keys, *_required(sa.Text(), "value"))
    name = sa.Column("name", _BYTEWISE, primary_key=True)
    op.create_table("source_signals", name, *_required(_BYTEWISE, "source"))


def _list_revisions() -> None:
    number = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    keys = ("incident", "revision")
    columns = (sa.Column(name, number, primary_key=True, autoincrement=False) for name in keys)
    op.create_table("revisions", *columns)
    op.execute("INSERT INTO revisions SELECT incident, revision FROM decisions WHERE revision > 0")


def _make_room_for_pruning() -> None:
    op.create_table(
        "stubs",
        sa.Column("name", _BYTEWISE, primary_key=True),
        sa.Column("number", sa.BigInteger, primary_key=True),
        *_required(sa.BigInteger(), "seal"),
        *_required(sa.LargeBinary(), "fingerprint"),
        *_required(sa.BigInteger(), "entry"),
        sqlite_with_rowid=False,
    )
    mark = sa.Column("mark", _BYTEWISE, primary_key=True)
    op.create_table("forgotten", mark, sqlite_with_rowid=False)


def _point_pages_at_their_decisions() -> None:
    """Replace the JSON copy of a decision, which a page held in format 1, with its number."""
    connection = op.get_bind()
    find = sa.text(
        "SELECT d.number FROM decisions d JOIN incidents i ON i.number = d.incident "
        "WHERE i.id = :incident AND d.revision = :revision"
    )
    point = sa.text(
        "UPDATE pages SET decision = :number "
        "WHERE destination = :destination AND incident = :incident AND action = :action"
    )
    for page in connection.execute(sa.text("SELECT * FROM pages")).mappings().all():
        number = connection.scalar(find, json.loads(page["decision"]))
        connection.execute(point, {**page, "number": str(number or 0)})
    with op.batch_alter_table("pages") as pages:
        pages.alter_column("decision", type_=sa.BigInteger, postgresql_using="decision::bigint")


def _list_recipients() -> None:
    op.create_table(
        "recipients",
        sa.Column("name", sa.Text, primary_key=True),
        *_required(sa.BigInteger(), "position sent failures"),
        *_required(sa.Double(), "patience"),
        *_required(sa.Boolean(), "only_reviews"),
        *(sa.Column(name, _BYTEWISE) for name in ("sent_at", "reminded_at", "failed_at")),
        sa.Column("problem", sa.Text),
    )


def _put_pages_in_lanes() -> None:
    """Give each page its place in the queue, as `agent.messages.page_queue.Lane` numbers them."""
    counts = ("first_lane", "lane", "failures")
    for name in counts:
        op.add_column("pages", sa.Column(name, sa.Integer))
    op.add_column("pages", sa.Column("due_at", sa.Double))
    op.add_column("pages", sa.Column("problem", sa.Text))
    op.add_column("cursors", sa.Column("paused_until", sa.Double))
    op.execute(
        "UPDATE pages SET failures = 0, first_lane = CASE action WHEN 'alert' THEN 2 ELSE 4 END"
    )
    op.execute(
        "UPDATE pages SET "
        "lane = CASE WHEN sent_at IS NULL THEN first_lane WHEN ended THEN 6 ELSE 8 END, "
        "due_at = CASE WHEN sent_at IS NULL OR ended THEN queued_at "
        "WHEN NOT ongoing THEN sent_at END"
    )
    with op.batch_alter_table("pages") as pages:
        for name in counts:
            pages.alter_column(name, nullable=False)
    _index("pages_due", "pages", "destination lane due_at decision", "due_at IS NOT NULL")
    _index("pages_stuck", "pages", "destination queued_at", "problem IS NOT NULL")


def _keep_track_of_alerts() -> None:
    bytewise = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
    op.create_table(
        "alerts",
        sa.Column("key", bytewise, primary_key=True),
        sa.Column("seen_at", bytewise, nullable=False),
        sa.Column("checked", sa.Boolean, nullable=False),
        sa.Column("listed_in", sa.Text),
        sa.Column("withdrawn", sa.Boolean, nullable=False),
    )
    _index("alerts_unchecked", "alerts", "key", "NOT checked")
    _index("rejects_left_out", "rejects", "number", "cause = 'truncated' AND resolved_at IS NULL")


def _count_kinds() -> None:
    bytewise = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
    kinds = op.create_table(
        "kinds",
        sa.Column("kind", bytewise, primary_key=True),
        sa.Column("mode", bytewise, primary_key=True),
        sa.Column("asset", bytewise, nullable=False),
        sa.Column("key", bytewise),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("count", sa.BigInteger, nullable=False),
        sa.Column("first", bytewise, nullable=False),
        sa.Column("last", bytewise, nullable=False),
        sqlite_with_rowid=False,
    )
    kind_days = op.create_table(
        "kind_days",
        sa.Column("kind", bytewise, primary_key=True),
        sa.Column("day", bytewise, primary_key=True),
        sa.Column("count", sa.BigInteger, nullable=False),
        sqlite_with_rowid=False,
    )
    arrivals = sa.text(
        "SELECT i.asset, i.key, i.text, i.time, (SELECT d.mode FROM decisions d "
        "WHERE d.incident = i.number AND d.cause IN ('arrival', 'late_mode') "
        "ORDER BY d.revision DESC LIMIT 1) FROM incidents i ORDER BY i.time"
    )
    rows: dict[tuple[str, str], dict[str, Any]] = {}
    days: Counter[tuple[str, str]] = Counter()
    for row in op.get_bind().execute(arrivals, execution_options={"yield_per": 5000}):
        # A damaged row may hold any type, and must still migrate so that `verify` can name it.
        asset, key, text, time, mode = (value and str(value) for value in row)
        kind, mode = kind_of(asset, key, text or ""), mode or ""
        new = {"kind": kind, "mode": mode, "asset": asset, "key": key, "text": text[:500]}
        own = rows.setdefault((kind, mode), new | {"count": 0, "first": time})
        own["count"], own["last"] = own["count"] + 1, time
        days[kind, time[:10]] += 1
    op.bulk_insert(kinds, list(rows.values()))
    op.bulk_insert(kind_days, [{"kind": k, "day": d, "count": n} for (k, d), n in days.items()])


def _list_notes_and_news() -> None:
    op.create_table(
        "notes",
        sa.Column("entry", _NUMBER, primary_key=True, autoincrement=False),
        *(sa.Column(name, _BYTEWISE) for name in ("kind", "asset")),
        *_required(_BYTEWISE, "time"),
    )
    op.create_index("notes_by_kind", "notes", ["kind", "time"])
    op.create_index("notes_by_time", "notes", ["time"])
    op.create_table(
        "news",
        sa.Column("number", _NUMBER, primary_key=True, autoincrement=False),
        *_required(_BYTEWISE, "time"),
        *_required(sa.Text(), "sort"),
        *_required(sa.BigInteger(), "episode"),
        *_required(sa.Text(), "kind incident"),
        *_required(sa.Integer(), "rank"),
    )
    op.create_index("news_by_episode", "news", ["episode"])


def _start_episodes() -> None:
    """Give an episode to each kind that has something open and loud. None of it is news."""
    times = ("back_since", "one_off_alert", "risen", "ended", "acknowledged_at")
    episodes = op.create_table(
        "episodes",
        sa.Column("number", _NUMBER, primary_key=True, autoincrement=False),
        *_required(_BYTEWISE, "kind asset"),
        *_required(sa.Text(), "text incident mode"),
        *_required(_BYTEWISE, "since last_raised last_loud"),
        *_required(sa.BigInteger(), "rank told raises open"),
        *_required(sa.Boolean(), "has_cleared expected"),
        *(sa.Column(name, _BYTEWISE) for name in times),
        sa.Column("acknowledged_by", sa.Text),
        sa.Column("due", _BYTEWISE),
        *_required(sa.Boolean(), "latest"),
    )
    op.create_index("episodes_by_kind", "episodes", ["kind", "latest", "since"])
    op.create_index("episodes_by_asset", "episodes", ["asset", "since"])
    _index("episodes_due", "episodes", "due", "due IS NOT NULL")
    _index("episodes_unended", "episodes", "ended", "ended IS NULL")
    _index("episodes_one_off", "episodes", "one_off_alert", "one_off_alert IS NOT NULL")
    members = op.create_table(
        "episode_members",
        sa.Column("incident", _BYTEWISE, primary_key=True),
        *_required(sa.BigInteger(), "episode"),
        *_required(sa.Boolean(), "loud told"),
    )
    open_and_loud = sa.text(
        "SELECT d.number, s.live, i.id, i.asset, i.key, i.text, i.time, d.mode, d.action, d.reason "
        "FROM ongoing o JOIN incidents i ON i.number = o.incident "
        "JOIN seals s ON s.number = i.seal JOIN decisions d ON d.incident = i.number "
        "WHERE (o.cleared_at IS NULL OR o.cleared_at > (SELECT coalesce(clock, '') FROM head)) "
        "AND d.revision = (SELECT max(revision) FROM decisions WHERE incident = i.number) "
        "AND d.action <> 'quiet' ORDER BY i.time"
    )
    rows: dict[str, dict[str, Any]] = {}
    joined = []
    for number, live, *others in op.get_bind().execute(open_and_loud).all():
        id, asset, key, text, time, mode, action, reason = (one and str(one) for one in others)
        kind = kind_of(asset, key, text or "")
        rank = 3 if reason == "rule" else 2 if action == "alert" else 1
        new = {"number": number, "kind": kind, "asset": asset, "since": time, "latest": True}
        counts = {"rank": 0, "told": 0, "open": 0, "has_cleared": False, "expected": False}
        own = rows.setdefault(kind, new | counts)
        own |= {"text": text, "incident": id, "mode": mode, "last_raised": time, "last_loud": time}
        own["rank"], own["told"] = max(own["rank"], rank), max(own["told"], rank if live else 0)
        own["raises"] = own["open"] = own["open"] + 1
        joined.append({"incident": id, "episode": own["number"], "loud": True, "told": bool(live)})
    op.bulk_insert(episodes, list(rows.values()))
    op.bulk_insert(members, joined)


def _required(of: sa.types.TypeEngine[Any], names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, of, nullable=False) for name in names.split()]


def _index(name: str, table: str, columns: str, where: str) -> None:
    only = sa.text(where)
    op.create_index(name, table, columns.split(), sqlite_where=only, postgresql_where=only)
