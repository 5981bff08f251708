"""The recent past in outline, for rankings, previews and the evidence of a repair."""

from collections.abc import Collection
from datetime import date, datetime

from sqlalchemy import Connection, select

from agent.episodes.episode import Episode
from agent.episodes.repairs import Span
from store.db.schema import episodes, incidents, kind_days, ongoing
from store.episodes.tracking import EPISODES, read_episode
from store.journal.decisions import of_kinds
from store.journal.withdrawn import COUNTS

MOST_EPISODES = 30_000
_i = incidents.c


def latest_episodes(connection: Connection) -> list[Episode]:
    """Return the newest, oldest first."""
    query = EPISODES.order_by(episodes.c.since.desc(), episodes.c.number.desc()).limit(
        MOST_EPISODES
    )
    return list(map(read_episode, connection.execute(query)))[::-1]


def days_with_alarms(connection: Connection, since: datetime) -> set[date]:
    query = select(kind_days.c.day).where(kind_days.c.day >= since.date().isoformat()).distinct()
    return set(map(date.fromisoformat, connection.scalars(query)))


def alarm_spans(
    connection: Connection, wanted: Collection[str] | None, since: datetime, now: datetime
) -> dict[str, list[Span]]:
    """Return when each kind's alarms were raised and ended, quiet or not. Open ones end `now`."""
    cleared = ongoing.c.cleared_at
    query = select(_i.kind, _i.time, _i.ongoing, cleared).where(COUNTS)
    query = query.outerjoin_from(incidents, ongoing, ongoing.c.incident == _i.number)
    if wanted is not None:
        query = query.where(of_kinds(wanted))
    stood = (_i.time < since) & ongoing.c.incident.is_not(None)
    parts = (_i.time >= since, stood & cleared.is_(None), stood & (cleared > since))
    found: dict[str, list[Span]] = {}
    for part in parts:
        for kind, time, lasts, end in connection.execute(query.where(part)):
            until = max(time, min(end or now, now)) if lasts else time
            found.setdefault(kind, []).append((time, until))
    return found
