"""Counts over the whole store, which are the same whichever process asks."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Table, case, func, select

from store.db.schema import decisions, head, incidents, ledger, ongoing, seals, waiting
from store.journal import withdrawn
from store.journal.ongoing import IS_OPEN
from store.ledger.cases import STANDING

_d = decisions.c


class AnswerCount(NamedTuple):
    mode: str
    predicted: str | None
    action: str
    actual: str
    given: int
    recent: int  # Of those given, the ones that still stand and answer a recent decision.


def answers(connection: Connection, since: datetime) -> list[AnswerCount]:
    alike = (_d.mode, _d.label, _d.action, ledger.c.label)
    # A corrected mode supersedes a case with a copy of itself, which is no new answer.
    earlier = ledger.alias("earlier")
    given = func.count(case((earlier.c.label.is_distinct_from(ledger.c.label), 1)))
    recent = func.count(case((STANDING & (seals.c.sealed_at >= since), 1)))
    rows = connection.execute(
        select(*alike, given, recent)
        .join_from(ledger, decisions, _d.number == ledger.c.decision)
        .join(seals, seals.c.number == _d.seal)
        .outerjoin(earlier, earlier.c.entry == ledger.c.replaces)
        .where(ledger.c.decision.is_not(None), ledger.c.label.is_not(None))
        .group_by(*alike)
        .order_by(func.min(ledger.c.entry))
    )
    return [AnswerCount(*row) for row in rows]


def cases(connection: Connection) -> list[tuple[str, str, int]]:
    alike = (ledger.c.mode, ledger.c.label)
    query = select(*alike, func.count()).where(STANDING).group_by(*alike)
    rows = connection.execute(query.order_by(func.count().desc()))
    return [(mode, label, count) for mode, label, count in rows]


def last_arrival(connection: Connection) -> datetime | None:
    """Return when the newest incident was stored, since its own time may be from a bad clock."""
    found: datetime | None = connection.scalar(
        select(seals.c.sealed_at)
        .join_from(incidents, seals, seals.c.number == incidents.c.seal)
        .where(incidents.c.number == select(head.c.incidents).scalar_subquery())
    )
    return found


def incident_count(connection: Connection) -> int:
    """Return how many incidents were ever stored, apart from those that were taken back."""
    stored: int = connection.execute(select(head.c.incidents)).scalar_one()
    return stored - withdrawn.how_many(connection)


def counts(connection: Connection) -> dict[str, int]:
    def count(table: Table, *conditions: ColumnElement[bool]) -> int:
        return connection.scalar(select(func.count()).select_from(table).where(*conditions)) or 0

    return {
        "mode_changes": count(ledger, ledger.c.kind == "mode"),
        "ongoing": count(ongoing, IS_OPEN),
        "waiting": count(waiting),
    }


def actions_by_mode(connection: Connection) -> list[tuple[str, str, int]]:
    query = select(_d.mode, _d.action, func.count()).where(withdrawn.counts(_d.incident))
    query = query.group_by(_d.mode, _d.action)
    return [(mode, action, count) for mode, action, count in connection.execute(query)]
