"""The tables. A change here needs a migration, and a released format always keeps opening."""

from collections.abc import Callable
from datetime import datetime
from functools import lru_cache
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
    false,
    text,
)
from sqlalchemy.types import TypeEngine

from agent.canonical import show_time
from agent.kinds import KIND_ID

FORMAT = 3  # The store's format, which is also the revision of its last migration.

# SQLite uses a key as its row id only if the type is INTEGER, which has 64 bits there.
Number = BigInteger().with_variant(Integer(), "sqlite")
# Keys compare byte by byte, as in SQLite, so that a range finds all paths below a scope.
Key = Text().with_variant(Text(collation="C"), "postgresql")


@lru_cache(maxsize=4096)  # An incident's time goes into several tables.
def stamp(time: datetime) -> str:
    """Format a UTC time at a fixed width, so that any client can read it and it sorts as text."""
    shown = show_time(time)
    return shown if time.microsecond else shown[:19] + ".000000Z"


class Time(TypeDecorator[datetime]):
    """An aware UTC datetime, stored as its `stamp`."""

    impl = Text
    cache_ok = True

    def load_dialect_impl(self, dialect: Dialect) -> TypeEngine[str]:
        return Text(collation="C") if dialect.name == "postgresql" else Text()

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> str | None:
        return stamp(value) if value else None

    def result_processor(self, dialect: Dialect, coltype: object) -> Callable[[Any], Any]:
        return lambda value: datetime.fromisoformat(value) if value else None


def kind_number(kind: str) -> int:
    """Read a kind's id as a signed 64-bit number, which is how incidents and indexes hold it."""
    return int.from_bytes(bytes.fromhex(kind[2:]), signed=True)


class Kind(TypeDecorator[str]):
    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> int | None:
        return kind_number(value) if value and KIND_ID.fullmatch(value) else None

    def process_result_value(self, value: object, dialect: Dialect) -> str | None:
        return f"k-{value % 2**64:016x}" if isinstance(value, int) else None


def _number(name: str = "number") -> Column[int]:
    return Column(name, Number, primary_key=True, autoincrement=False)


def _partial(name: str, *columns: str, where: str) -> Index:
    return Index(name, *columns, sqlite_where=text(where), postgresql_where=text(where))


metadata = MetaData()

# This table has one row. Every writer locks it, so numbers run without gaps in commit order.
head = Table(
    "head",
    metadata,
    _number("id"),
    Column("size", BigInteger, nullable=False),
    Column("root", Text, nullable=False),
    Column("frontier", LargeBinary, nullable=False),
    Column("clock", Time),
    Column("seal", LargeBinary, nullable=False),
    *(
        Column(name, BigInteger, nullable=False)
        for name in ("seals", "incidents", "decisions", "clears", "rejects", "outbox")
    ),
    Column("news", BigInteger, nullable=False, server_default="0"),
    # This rises whenever `withdrawn` changes.
    Column("recounts", BigInteger, nullable=False, server_default="0"),
)

# The ledger's tables are append-only.

ledger = Table(
    "ledger",
    metadata,
    _number("entry"),
    Column("kind", Text, nullable=False),
    Column("id", Key, nullable=False),
    Column("time", Time),
    Column("asset", Key),
    Column("mode", Text),
    Column("label", Text),
    Column("from_timeline", Time),
    Column("replaces", BigInteger),
    Column("import_id", Text),
    Column("decision", BigInteger),
    Column("body", Text),
    Column("text", Text),
    Column("details", Text),
    Column("payload", LargeBinary),
    Column("fingerprint", LargeBinary, nullable=False),
    Index("ledger_by_id", "id"),
    Index("ledger_by_kind", "kind", "entry"),
    _partial("ledger_by_replaced", "replaces", where="replaces IS NOT NULL"),
    _partial("ledger_replacements", "entry", where="replaces IS NOT NULL"),
    _partial("ledger_by_timeline", "from_timeline", where="from_timeline IS NOT NULL"),
    _partial("ledger_by_decision", "decision", where="decision IS NOT NULL"),
)

embeddings = Table(
    "embeddings",
    metadata,
    Column("model", Text, primary_key=True),
    Column("digest", LargeBinary, primary_key=True),
    Column("vector", LargeBinary, nullable=False),
)

# The journal is append-only. Each row belongs to a seal, and each seal covers the one before.

seals = Table(
    "seals",
    metadata,
    _number(),
    Column("sealed_at", Time, nullable=False),
    Column("live", Boolean, nullable=False),
    Column("ledger_size", BigInteger, nullable=False),
    Column("ledger_root", Text, nullable=False),
    Column("fit", BigInteger),
    Column("policy", Text, nullable=False),
    Column("digest", LargeBinary, nullable=False),
)

policies = Table(
    "policies",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("body", Text, nullable=False),
)

incidents = Table(
    "incidents",
    metadata,
    _number(),
    Column("seal", BigInteger, nullable=False),
    Column("id", Key, nullable=False),
    Column("time", Time, nullable=False),
    Column("asset", Key, nullable=False),
    Column("text", Text, nullable=False),
    Column("fields", Text),
    Column("stated_mode", Text),
    Column("ongoing", Boolean, nullable=False),
    Column("key", Key),
    Column("conflict", Boolean, nullable=False),
    Column("kind", Kind),  # It follows from the asset, the key and the text, so no hash covers it.
    Column("fingerprint", LargeBinary, nullable=False),
    UniqueConstraint("id", name="incidents_by_id"),
    Index("incidents_by_time", "time"),
    Index("incidents_by_kind", "kind"),
)

decisions = Table(
    "decisions",
    metadata,
    _number(),
    Column("seal", BigInteger, nullable=False),
    Column("incident", BigInteger, nullable=False),
    Column("revision", Integer, nullable=False),
    Column("cause", Text, nullable=False),
    Column("time", Time, nullable=False),
    Column("mode", Text, nullable=False),
    Column("modes", Text),
    Column("change", Text),
    Column("label", Text),
    Column("action", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("confidence", Double, nullable=False),
    Column("novel", Boolean, nullable=False),
    Column("scores", Text, nullable=False),
    Column("ruling", Text),
    Column("priority", Text),  # It follows from the incident and the policy, so no hash covers it.
    Column("fingerprint", LargeBinary, nullable=False),
    UniqueConstraint("incident", "revision", name="decisions_by_incident"),
    _partial("decisions_to_review", "confidence", "number", where="action = 'review'"),
)

clears = Table(
    "clears",
    metadata,
    _number(),
    Column("seal", BigInteger, nullable=False),
    Column("time", Time, nullable=False),
    Column("incident", Key),
    Column("key", Key),
    Column("asset", Key),
    Column("fingerprint", LargeBinary, nullable=False),
    _partial("clears_by_incident", "incident", where="incident IS NOT NULL"),
    _partial("clears_by_key", "key", "time", where="key IS NOT NULL"),
)

# A pruned row leaves a stub, so that the chain of seals can still be followed.
stubs = Table(
    "stubs",
    metadata,
    Column("name", Key, primary_key=True),  # The table that the row was in.
    Column("number", BigInteger, primary_key=True),
    Column("seal", BigInteger, nullable=False),
    Column("fingerprint", LargeBinary, nullable=False),
    Column("entry", BigInteger, nullable=False),  # The pruning that vouches for it.
    sqlite_with_rowid=False,
)

# This table has a hash of each event that was pruned or redacted.
forgotten = Table(
    "forgotten", metadata, Column("mark", Key, primary_key=True), sqlite_with_rowid=False
)

APPEND_ONLY = (ledger, embeddings, seals, policies, incidents, decisions, clears)

# These tables are derived from those above.

ongoing = Table(
    "ongoing",
    metadata,
    _number("incident"),
    Column("key", Key),
    Column("cleared_at", Time),
    # Whether it has no clear, and `cleared_at` is only where its log stopped.
    Column("assumed", Boolean, nullable=False, server_default=false()),
    Index("ongoing_by_clear", "cleared_at"),
    _partial("ongoing_assumed", "key", where="assumed"),
    _partial("ongoing_by_key", "key", "cleared_at", where="key IS NOT NULL"),
)

# These rows were given only by imports that have been taken back, so they count nowhere.
withdrawn = Table(
    "withdrawn",
    metadata,
    Column("name", Key, primary_key=True),  # The table that the row is in.
    Column("number", BigInteger, primary_key=True),
    sqlite_with_rowid=False,
)

# Each revision after an incident's first, so that an audit notices a deleted one with no scan.
revisions = Table("revisions", metadata, _number("incident"), _number("revision"))

kinds = Table(
    "kinds",
    metadata,
    Column("kind", Key, primary_key=True),
    Column("mode", Key, primary_key=True),
    Column("asset", Key, nullable=False),
    Column("key", Key),
    Column("text", Text, nullable=False),
    Column("count", BigInteger, nullable=False),
    Column("first", Time, nullable=False),
    Column("last", Time, nullable=False),
    Column("priority", Text),  # The highest that it has had.
    sqlite_with_rowid=False,
)
kind_days = Table(
    "kind_days",
    metadata,
    Column("day", Key, primary_key=True),  # In UTC, as 2026-03-02. A batch then fills few pages.
    Column("kind", Key, primary_key=True),
    Column("count", BigInteger, nullable=False),
    sqlite_with_rowid=False,
)
names = Table(
    "names",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("name", Key, primary_key=True),
)

# This lists the ledger's notes.
notes = Table(
    "notes",
    metadata,
    _number("entry"),
    Column("kind", Key),
    Column("asset", Key),
    Column("time", Time, nullable=False),
    Index("notes_by_kind", "kind", "time"),
    Index("notes_by_time", "time"),
)

tiles = Table("tiles", metadata, _number(), Column("hash", LargeBinary, nullable=False))

blocks = Table(
    "blocks",
    metadata,
    Column("encoder", Text, primary_key=True),
    Column("number", BigInteger, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

# The remaining tables hold working state.

# All but `due` and `latest` are the fields of `agent.episodes.episode.Episode`, in order.
episodes = Table(
    "episodes",
    metadata,
    _number(),
    *(Column(name, Key, nullable=False) for name in ("kind", "asset")),
    *(Column(name, Text, nullable=False) for name in ("text", "incident", "mode")),
    *(Column(name, Time, nullable=False) for name in ("since", "last_raised", "last_loud")),
    *(Column(name, BigInteger, nullable=False) for name in ("rank", "told", "raises", "open")),
    *(Column(name, Boolean, nullable=False) for name in ("has_cleared", "expected")),
    *(Column(name, Time) for name in ("back_since", "one_off_alert", "risen", "ended")),
    Column("acknowledged_at", Time),
    Column("acknowledged_by", Text),
    Column("due", Time),  # When time alone will next change it.
    Column("latest", Boolean, nullable=False),  # Whether its kind's next raise may join it.
    Column("key", Key),
    *(Column(name, Text) for name in ("priority", "covers", "worse")),
    Column("one_off", Boolean, nullable=False, server_default=false()),
    Index("episodes_by_time", "since"),
    Index("episodes_by_kind", "kind", "latest", "since"),
    Index("episodes_by_asset", "asset", "since"),
    _partial("episodes_due", "due", where="due IS NOT NULL"),
    _partial("episodes_unended", "ended", where="ended IS NULL"),
    _partial("episodes_one_off", "one_off_alert", where="one_off_alert IS NOT NULL"),
)

upsets = Table(
    "upsets",
    metadata,
    Column("since", Time, primary_key=True),
    Column("unit", Key, primary_key=True),
    *(Column(name, Time, nullable=False) for name in ("until", "closes")),
    Column("mode", Text, nullable=False),
    *(Column(name, BigInteger, nullable=False) for name in ("kinds", "alarms")),
    Column("told", Boolean, nullable=False),
    Column("parts", Text, nullable=False),  # JSON of its first out, its episodes and its traces.
)

# This leads from an alarm's name below its unit to the upsets that it was raised in.
upset_alarms = Table(
    "upset_alarms",
    metadata,
    Column("name", Key, primary_key=True),
    Column("since", Time, primary_key=True),
    Column("unit", Key, primary_key=True),
    sqlite_with_rowid=False,
)

# This has one row: how far the upsets have been found, and for which units.
upset_progress = Table(
    "upset_progress",
    metadata,
    _number("id"),
    Column("unit_depth", Integer),
    *(Column(name, BigInteger, nullable=False) for name in ("decisions", "clears")),
)

# How often each ruled kind has been raised in the period that began at `start`.
raise_counts = Table(
    "raise_counts",
    metadata,
    Column("kind", Key, primary_key=True),
    Column("period", Key, primary_key=True),
    Column("start", Time, nullable=False),
    Column("count", BigInteger, nullable=False),
    sqlite_with_rowid=False,
)

# This table has a row for each open incident that is loud, or has been.
episode_members = Table(
    "episode_members",
    metadata,
    Column("incident", Key, primary_key=True),
    Column("episode", BigInteger, nullable=False),
    Column("loud", Boolean, nullable=False),
    Column("told", Boolean, nullable=False),
    Index("members_by_episode", "episode"),
)

news = Table(
    "news",
    metadata,
    _number(),
    Column("time", Time, nullable=False),
    Column("sort", Text, nullable=False),
    Column("episode", BigInteger, nullable=False),
    Column("kind", Text, nullable=False),
    Column("incident", Text, nullable=False),
    Column("rank", Integer, nullable=False),
    Index("news_by_episode", "episode"),
)

# This table has a row for each signal and each scope that a mode rule sets from it.
signals = Table(
    "signals",
    metadata,
    Column("name", Key, primary_key=True),
    Column("scope", Key, primary_key=True),
    Column("rule", Text),  # The rule's fingerprint, while a mode or an incident rests on it.
    Column("due", Time),  # When it will have settled or gone stale.
    Column("state", Text, nullable=False),  # An `agent.modes.signals.Watch`, as JSON.
    _partial("signals_due", "due", where="due IS NOT NULL"),
    _partial("signals_by_rule", "rule", where="rule IS NOT NULL"),
)

imports = Table(
    "imports",
    metadata,
    Column("id", Key, primary_key=True),
    Column("files", Text, nullable=False),
    Column("taken_by", Text),
    *(Column(name, Time, nullable=False) for name in ("time", "first", "last")),
    Column("assumed_end", Time),
    Column("retraction", BigInteger),  # The ledger entry that took it back.
)

# These are runs of rows that an import gave. An empty `giver` is anything but an import.
import_rows = Table(
    "import_rows",
    metadata,
    Column("name", Key, primary_key=True),  # The table that the rows are in.
    Column("last", BigInteger, primary_key=True),
    Column("first", BigInteger, primary_key=True),
    Column("giver", Key, primary_key=True),
    sqlite_with_rowid=False,
)

# This table has the end of the hash of each event that has no id to know its repeats by.
receipts = Table(
    "receipts", metadata, Column("digest", Key, primary_key=True), sqlite_with_rowid=False
)

waiting = Table(
    "waiting",
    metadata,
    _number(),
    Column("kind", Text, nullable=False),
    Column("target", Key, nullable=False),
    Column("event", Text, nullable=False),
    Index("waiting_by_target", "kind", "target"),
)

layouts = Table(
    "layouts",
    metadata,
    Column("header", Key, primary_key=True),
    Column("mapping", Text, nullable=False),
    Column("section", Text),
    Column("confirmed_at", Time, nullable=False),
)

rejects = Table(
    "rejects",
    metadata,
    _number(),
    Column("digest", Key, nullable=False),
    Column("source", Text, nullable=False),
    Column("position", BigInteger, nullable=False),
    Column("cause", Text, nullable=False),
    Column("message", Text, nullable=False),
    Column("raw", LargeBinary),
    Column("live", Boolean, nullable=False),
    Column("received_at", Time, nullable=False),
    Column("resolved_at", Time),
    Column("origin", Key),  # The live source that it came from.
    UniqueConstraint("digest", name="rejects_by_digest"),
    _partial("rejects_left_out", "number", where="cause = 'truncated' AND resolved_at IS NULL"),
    _partial("rejects_by_origin", "origin", "number", where="origin IS NOT NULL"),
)

# The outbox has one row for each batch. The last five columns are JSON lists.
outbox = Table(
    "outbox",
    metadata,
    _number(),
    Column("created_at", Time, nullable=False),
    Column("live", Boolean, nullable=False),
    Column("decisions", Text, nullable=False),
    Column("repeated", Text, nullable=False),
    Column("rejects", Text, nullable=False),
    Column("cleared", Text, nullable=False),
    Column("defects", Text, nullable=False, server_default="[]"),  # Places in the ledger.
)

# These incidents wait to be judged again. Each is up to date as of that ledger size and time.
overdue = Table(
    "overdue",
    metadata,
    _number("incident"),
    Column("ledger_size", BigInteger, nullable=False),
    Column("clock", Time, nullable=False),
    Column("live", Boolean, nullable=False),
    Column("closed", Boolean, nullable=False),
    Index("overdue_in_order", "closed", "incident"),
)

# This table has a row for each batch that is being written beside others, on PostgreSQL.
turns = Table(
    "turns",
    metadata,
    _number("token"),
    Column("place", BigInteger, nullable=False),
    Column("began", Time, nullable=False),
    Column("assets", Text, nullable=False),
    # These are what the head's counts will be once the batch is committed.
    *(
        Column(name, BigInteger, nullable=False)
        for name in ("seals", "incidents", "decisions", "clears")
    ),
)

leases = Table(
    "leases",
    metadata,
    Column("name", Text, primary_key=True),
    Column("holder", Text, nullable=False),
    Column("expires", Double, nullable=False),
)

# This table has a row for each live source that any process has been set up to read.
sources = Table(
    "sources",
    metadata,
    Column("name", Key, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("address", Text, nullable=False),
    Column("asset", Text, nullable=False),
    Column("down_seconds", Double, nullable=False),
    Column("silent_seconds", Double),
    Column("connected", Boolean, nullable=False),
    Column("stopped", Boolean, nullable=False),
    Column("working_at", Time, nullable=False),
    Column("heard_at", Time, nullable=False),
    Column("records", BigInteger, nullable=False),
    Column("problem", Text),
    Column("warning", Text),
    Column("turn", Text, nullable=False),  # Only the latest reader to connect may commit.
)

# What each source needs to carry on where it left off. A value is JSON.
source_memory = Table(
    "source_memory",
    metadata,
    Column("source", Key, primary_key=True),
    Column("key", Key, primary_key=True),
    Column("value", Text, nullable=False),
)

# The signals that each source has given since it was last lost.
source_signals = Table(
    "source_signals",
    metadata,
    Column("name", Key, primary_key=True),
    Column("source", Key, nullable=False),
)

cursors = Table(
    "cursors",
    metadata,
    Column("destination", Text, primary_key=True),
    Column("position", BigInteger, nullable=False),
    Column("paused_until", Double),  # The destination has asked to be left alone until then.
)

pages = Table(
    "pages",
    metadata,
    Column("destination", Text, primary_key=True),
    Column("incident", Text, primary_key=True),
    Column("action", Text, primary_key=True),
    Column("decision", BigInteger, nullable=False),
    Column("ongoing", Boolean, nullable=False),
    Column("ended", Boolean, nullable=False),
    Column("queued_at", Double, nullable=False),
    Column("sent_at", Double),
    Column("first_lane", Integer, nullable=False),
    Column("lane", Integer, nullable=False),
    Column("failures", Integer, nullable=False),
    Column("due_at", Double),  # NULL while the page fires and there is nothing to send.
    Column("problem", Text),
    _partial("pages_due", "destination", "lane", "due_at", "decision", where="due_at IS NOT NULL"),
    _partial("pages_stuck", "destination", "queued_at", where="problem IS NOT NULL"),
)

# This table has a row for each destination of messages, with its place in the news.
recipients = Table(
    "recipients",
    metadata,
    Column("name", Text, primary_key=True),
    Column("position", BigInteger, nullable=False),
    Column("patience", Double, nullable=False),  # The seconds for which news may rightly wait.
    Column("sent", BigInteger, nullable=False),
    Column("sent_at", Time),
    Column("only_reviews", Boolean, nullable=False),
    Column("reminded_at", Time),
    Column("failures", BigInteger, nullable=False),
    Column("failed_at", Time),
    Column("problem", Text),
    Column("memory", Text),  # An `agent.messages.inbox.Memory`, as JSON.
    Column("looked", BigInteger, nullable=False, server_default="0"),  # The last news weighed.
    Column("due", Time),  # When what it has weighed makes its next message due.
)

# This table has a row for each alert that an Alertmanager has lately said is firing.
alerts = Table(
    "alerts",
    metadata,
    Column("key", Key, primary_key=True),
    Column("seen_at", Time, nullable=False),
    Column("checked", Boolean, nullable=False),  # Whether it has been looked for in the API.
    Column("listed_in", Text),  # The run of the Alertmanagers that last listed it.
    Column("withdrawn", Boolean, nullable=False),  # Whether it was cleared for being unlisted.
    _partial("alerts_unchecked", "key", where="NOT checked"),
)

spot_checks = Table(
    "spot_checks",
    metadata,
    _number("decision"),
    Column("round", Integer, nullable=False),
    Column("drawn_at", Time, nullable=False),
    Index("spot_checks_by_round", "round"),
)
