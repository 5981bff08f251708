"""Each message destination's place in the news, and its health. No address is ever stored."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import Connection, bindparam, delete, func, or_, select, update

from agent.episodes.episode import DAY, Rank
from agent.messages.inbox import Inbox, Memory
from agent.messages.routes import NEVER, Place, Route, Sent
from store.db.schema import episodes, news, recipients
from store.db.sql import AnyRow, among, insert_new_rows
from store.episodes.tracking import last_news

_r = recipients.c
_MEMORY = TypeAdapter(Memory)
_PLACES = select(*(column for column in _r if column.name != "memory"))
_PLACE = _PLACES.where(_r.name == bindparam("name"))
_WORKING = {"failures": 0, "failed_at": None, "problem": None}


class Health(NamedTuple):
    name: str
    place: Place
    sent: int
    waiting: int  # The news past its position, some of which may turn out not to be for it.
    since: datetime | None  # The time of the oldest of that.
    due: datetime | None  # When it should next be sent something, or have weighed the latest news.

    def overdue(self, now: datetime) -> timedelta:
        return max(timedelta(0), now - self.due) if self.due else timedelta(0)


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
    row = (name, start, patience, 0, None, False, None, 0, None, None, None, start, None)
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


def memory_of(connection: Connection, name: str) -> Memory:
    stored = connection.scalar(select(_r.memory).where(_r.name == name))
    return _MEMORY.validate_json(stored) if stored else Memory()


def advance(
    connection: Connection, name: str, position: int, looked: int, due: datetime, inbox: Inbox
) -> None:
    """Move forwards only, so that a process that has lost its lease cannot rewind the place."""
    values: dict[str, Any] = {"position": position, "looked": looked}
    values["due"] = None if due == NEVER else due
    values["memory"] = _MEMORY.dump_json(inbox.memory).decode()
    if inbox.last:
        values |= {"sent_at": inbox.last.time, "only_reviews": inbox.last.only_reviews}
    changed = or_(*(_r[column].is_distinct_from(value) for column, value in values.items()))
    behind = update(recipients).where(_r.name == name, _r.position <= position, changed)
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
    firsts = (
        select(news.c.time).where(news.c.number == last + 1) for last in (_r.position, _r.looked)
    )
    query = _PLACES.add_columns(*(one.scalar_subquery() for one in firsts)).order_by(_r.name)
    rows, end = connection.execute(query).all(), last_news(connection)
    found = []
    for row in rows:
        since, unweighed = row[-2:]
        times = (
            row.due if since else None,
            unweighed and unweighed + timedelta(seconds=row.patience),
        )
        due = min(filter(None, times), default=None)
        found.append(Health(row.name, _read_place(row), row.sent, end - row.position, since, due))
    return found


def forget(connection: Connection, name: str) -> bool:
    return connection.execute(delete(recipients).where(_r.name == name)).rowcount == 1
