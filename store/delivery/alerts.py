"""Alerts that came from an Alertmanager: their incidents, and when each was last seen firing."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, func, select, text, update

from agent.episodes.firings import AlertHistory
from store.db.schema import alerts, clears, decisions, incidents, ongoing, rejects, seals, stamp
from store.db.sql import among, insert_new_rows
from store.journal.decisions import STORED_DECISIONS, read_stored
from store.journal.ongoing import IS_OPEN

KEY_PREFIX = "am-"

_a, _c, _i, _o = alerts.c, clears.c, incidents.c, ongoing.c
_ONGOING = ongoing.join(incidents, _i.number == _o.incident)
# The range ends at ".", the character after "-".
_IS_OPEN_ALERT = IS_OPEN & (_o.key > KEY_PREFIX) & (_o.key < "am.")
_UNCHECKED = text("NOT checked")


class OpenAlert(NamedTuple):
    incident: str
    key: str
    time: datetime
    asset: str
    text: str
    seen_at: datetime
    listed_in: str | None


def histories(connection: Connection, keys: Collection[str]) -> dict[str, AlertHistory]:
    newest = (
        select(_o.key, func.max(_i.time).label("time"))
        .select_from(_ONGOING)
        .where(among(_o.key, keys))
        .group_by(_o.key)
        .subquery()
    )
    # A reworded incident shares its time with the one that it rewords, which was stored first.
    latest = (
        select(func.min(_i.number))
        .select_from(_ONGOING.join(newest, (newest.c.key == _o.key) & (newest.c.time == _i.time)))
        .group_by(_o.key)
    )
    numbers = connection.scalars(latest).all()
    query = STORED_DECISIONS.where(among(_i.number, numbers), decisions.c.revision == 0)
    stored = [read_stored(row) for row in connection.execute(query)]
    by_key = _clears(connection, _c.key, keys)
    by_id = _clears(connection, _c.incident, [one.incident.id for one in stored])
    found = {}
    for one in stored:
        incident, key = one.incident, str(one.incident.key)
        time, known, resolution = by_key.get(key, (incident.time, one.decision.decided_at, None))
        if incident.id in by_id:
            known = max(known, by_id[incident.id][1])
        found[key] = AlertHistory(
            incident, one.cleared, max(time, one.cleared or time), known, resolution
        )
    return found


def _clears(
    connection: Connection, column: ColumnElement[str], names: Collection[str]
) -> dict[str, tuple[datetime, datetime, datetime | None]]:
    """Return each name's latest clear, when one was last stored, and its latest resolution."""
    resolution = func.max(_c.time).filter(_c.incident.is_not(None))
    rows = connection.execute(
        select(column, func.max(_c.time), func.max(seals.c.sealed_at), resolution)
        .join_from(clears, seals, seals.c.number == _c.seal)
        .where(among(column, names))
        .group_by(column)
    )
    return {name: (time, stored, resolved) for name, time, stored, resolved in rows}


def note_firing(
    connection: Connection, keys: Collection[str], anew: Collection[str], now: datetime
) -> None:
    """Record a notification. What was listed of an alert's last firing says nothing of the next."""
    connection.execute(delete(alerts).where(among(_a.key, anew)))
    insert_new_rows(connection, alerts, [(k, stamp(now), False, None, False) for k in sorted(keys)])
    connection.execute(update(alerts).where(among(_a.key, keys)).values(seen_at=now))


def note_listed(connection: Connection, keys: Collection[str], run: str, now: datetime) -> None:
    insert_new_rows(connection, alerts, [(k, stamp(now), True, run, False) for k in sorted(keys)])
    connection.execute(update(alerts).where(among(_a.key, keys)).values(seen_at=now, listed_in=run))


def note_checked(connection: Connection, keys: Iterable[str]) -> None:
    connection.execute(update(alerts).where(among(_a.key, keys)).values(checked=True))


def note_withdrawn(connection: Connection, keys: Iterable[str]) -> None:
    connection.execute(update(alerts).where(among(_a.key, keys)).values(withdrawn=True))


def unchecked(connection: Connection) -> set[str]:
    return set(connection.scalars(select(_a.key).where(_UNCHECKED)))


def withdrawn(connection: Connection) -> set[str]:
    return set(connection.scalars(select(_a.key).where(_a.withdrawn)))


def listed_in(connection: Connection, keys: Iterable[str]) -> dict[str, str | None]:
    return dict(connection.execute(select(_a.key, _a.listed_in).where(among(_a.key, keys))).all())


def open_alerts(connection: Connection, unseen_since: datetime | None = None) -> list[OpenAlert]:
    """Return the open incidents that came as alerts, the longest unseen first."""
    seen_at = func.coalesce(_a.seen_at, seals.c.sealed_at)
    query = (
        select(_i.id, _o.key, _i.time, _i.asset, _i.text, seen_at, _a.listed_in)
        .select_from(_ONGOING.join(seals, seals.c.number == _i.seal))
        .outerjoin(alerts, _a.key == _o.key)
        .where(_IS_OPEN_ALERT, *([seen_at < unseen_since] if unseen_since else []))
        .order_by(seen_at, _i.number)
    )
    return [OpenAlert(*row) for row in connection.execute(query)]


def prune(connection: Connection, before: datetime) -> None:
    """Forget the alerts that have no open incident and were last seen before this time."""
    still_open = select(_o.key).where(_IS_OPEN_ALERT)
    connection.execute(delete(alerts).where(_a.seen_at < before, _a.key.not_in(still_open)))


def last_left_out(connection: Connection) -> str | None:
    """Return the message of the latest waiting reject which says that alerts went unjudged."""
    waiting = text("cause = 'truncated' AND resolved_at IS NULL")
    query = select(rejects.c.message).where(waiting).order_by(rejects.c.number.desc()).limit(1)
    message: str | None = connection.scalar(query)
    return message
