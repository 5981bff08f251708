"""Each message destination's place in the news, and its health. No address is ever stored."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, func, select, update

from agent.episodes.episode import DAY, Rank
from agent.messages.routes import Place, Route
from agent.messages.timing import Sent
from store.db.schema import episodes, news, recipients
from store.db.sql import AnyRow, among, insert_new_rows
from store.episodes.tracking import last_news

_r = recipients.c
_PLACE = select(recipients).where(_r.name == bindparam("name"))
_WORKING = {"failures": 0, "failed_at": None, "problem": None}


class Health(NamedTuple):
    name: str
    place: Place
    sent: int
    waiting: int  # The news past its position, some of which may turn out not to be for it.
    since: datetime | None  # The time of the oldest of that.
    patience: timedelta  # How long its interval and its `after` may rightly keep news waiting.

    def overdue(self, now: datetime) -> timedelta:
        return max(timedelta(0), now - self.since - self.patience) if self.since else timedelta(0)


def register(connection: Connection, name: str, route: Route, now: datetime) -> None:
    """Add a destination if it is new. It takes over a day of what others have yet to get."""
    patience = (route.after + route.interval).total_seconds()
    if place_of(connection, name):
        connection.execute(update(recipients).where(_r.name == name).values(patience=patience))
        return
    start = _last_by(connection, now - route.after) if route.after else last_news(connection)
    # An address that has been put right, or has a new password, comes back under another name.
    has_run = _r.reminded_at.is_not(None) | _r.problem.is_not(None)
    stranded = connection.scalar(select(func.min(_r.position)).where(has_run))
    if stranded is not None:
        start = min(start, max(stranded, _last_by(connection, now - DAY)))
    row = (name, start, patience, 0, None, False, None, 0, None, None)
    insert_new_rows(connection, recipients, [row])


def _last_by(connection: Connection, time: datetime) -> int:
    query = select(news.c.number).where(news.c.time <= time).order_by(news.c.number.desc())
    return connection.scalar(query.limit(1)) or 0


def place_of(connection: Connection, name: str) -> Place | None:
    row = connection.execute(_PLACE, {"name": name}).first()
    return _read_place(row) if row else None


def _read_place(row: AnyRow) -> Place:
    last = Sent(row.sent_at, row.only_reviews) if row.sent_at else None
    return Place(row.position, last, row.reminded_at, row.failures, row.failed_at, row.problem)


def advance(connection: Connection, name: str, position: int, sent: Sent | None = None) -> None:
    """Move forwards only, so that a process that has lost its lease cannot rewind the place."""
    values: dict[str, Any] = {"position": position}
    if sent:
        values |= {"sent_at": sent.time, "only_reviews": sent.only_reviews}
    behind = update(recipients).where(_r.name == name, _r.position < position)
    connection.execute(behind.values(values))


def count_as_untold(connection: Connection, numbers: Collection[int]) -> bool:
    """Make these episodes' next loud decisions news. Return False if any has already had one.

    This changes the processor's rows, so it needs the lock of `Store.write`.
    """
    still_quiet = update(episodes).where(among(episodes.c.number, numbers), episodes.c.expected)
    return connection.execute(still_quiet.values(told=int(Rank.QUIET))).rowcount == len(numbers)


def note_reminder(connection: Connection, name: str, now: datetime) -> None:
    connection.execute(update(recipients).where(_r.name == name).values(reminded_at=now))


def note_success(connection: Connection, name: str) -> None:
    own = update(recipients).where(_r.name == name)
    connection.execute(own.values(sent=_r.sent + 1, **_WORKING))


def note_failure(connection: Connection, name: str, now: datetime, problem: str) -> None:
    own = update(recipients).where(_r.name == name)
    connection.execute(own.values(failures=_r.failures + 1, failed_at=now, problem=problem))


def health(connection: Connection) -> list[Health]:
    query = select(recipients, news.c.time).order_by(_r.name)
    query = query.outerjoin_from(recipients, news, news.c.number == _r.position + 1)
    rows, end = connection.execute(query).all(), last_news(connection)
    return [
        Health(
            *(row.name, _read_place(row), row.sent, end - row.position, row.time),
            timedelta(seconds=row.patience),
        )
        for row in rows
    ]


def forget(connection: Connection, name: str) -> bool:
    return connection.execute(delete(recipients).where(_r.name == name)).rowcount == 1
