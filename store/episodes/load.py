"""How hard alarms have lately pressed on people, for the metrics."""

from datetime import datetime, timedelta

from sqlalchemy import Connection, Text, func, literal_column, select, type_coerce

from agent.report.periods import SLOT, microseconds
from store.db.schema import episodes, incidents
from store.journal.withdrawn import COUNTS

_e, _i = episodes.c, incidents.c
# A stored time's first 15 characters name its ten minutes. PostgreSQL cannot group by parameters.
_TEN_MINUTES = func.substr(type_coerce(_i.time, Text), literal_column("1"), literal_column("15"))


def alarms_by_slot(connection: Connection, since: datetime, until: datetime) -> dict[int, int]:
    """Count the incidents in each ten minutes of the clock that has any, in time order."""
    query = select(func.min(_i.time), func.count()).where(_i.time >= since, _i.time <= until)
    rows = connection.execute(query.where(COUNTS).group_by(_TEN_MINUTES).order_by(_TEN_MINUTES))
    return {microseconds(time) // SLOT: count for time, count in rows}


def episodes_since(connection: Connection, since: datetime) -> int:
    return connection.scalar(select(func.count()).where(_e.since >= since)) or 0


def waits_for_acknowledgement(connection: Connection, since: datetime) -> list[timedelta]:
    """Return how long each episode that was taken on since then had waited, from its last rise."""
    query = select(_e.acknowledged_at, _e.risen, _e.since).where(_e.acknowledged_at >= since)
    return [taken - (risen or began) for taken, risen, began in connection.execute(query)]
