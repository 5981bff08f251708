"""Rejected records, which wait until they are corrected or dismissed."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from hashlib import sha256
from typing import NamedTuple

from sqlalchemy import Connection, func, select, update

from agent.canonical import canonical
from agent.limits import RECORD_BYTES
from store.db.head import Head
from store.db.schema import rejects, stamp
from store.db.sql import among, insert_rows

_r = rejects.c
_WAITING = _r.resolved_at.is_(None)
_PAGE = 100  # Pages are small, because a record may be a megabyte.


class NewReject(NamedTuple):
    source: str
    position: int
    cause: str
    message: str
    raw: bytes | None
    origin: str | None = None
    """The live source whose incident it raises."""


class KeptReject(NamedTuple):
    number: int
    source: str
    position: int
    cause: str
    message: str
    received_at: datetime
    raw: bytes | None


def keep(
    connection: Connection, head: Head, new: Sequence[NewReject], now: datetime, live: bool
) -> list[tuple[int, bool]]:
    """Store the rejects, a replayed one only once. Return each number and whether it is new."""
    if not new:
        return []
    cut = [one._replace(raw=one.raw and one.raw[: RECORD_BYTES + 1]) for one in new]
    digests = [sha256(canonical(one[:2]) + (one.raw or b"")).hexdigest() for one in cut]
    query = select(_r.digest, _r.number).where(among(_r.digest, digests))
    numbers = dict(connection.execute(query).all())
    kept, rows = [], []
    for one, digest in zip(cut, digests, strict=True):
        if is_new := digest not in numbers:
            numbers[digest] = head.rejects = head.rejects + 1
            rows.append((numbers[digest], digest, *one[:-1], live, stamp(now), None, one.origin))
        kept.append((numbers[digest], is_new))
    insert_rows(connection, rejects, rows)
    return kept


def waiting_rejects(connection: Connection) -> Iterator[KeptReject]:
    """Yield the unresolved rejects, oldest first, reading a page at a time."""
    query = select(*(_r[name] for name in KeptReject._fields)).where(_WAITING).order_by(_r.number)
    after = 0
    while page := connection.execute(query.where(_r.number > after).limit(_PAGE)).all():
        yield from (KeptReject(*row) for row in page)
        after = page[-1].number


def last_from(connection: Connection, origin: str) -> datetime | None:
    """Return when a live source last gave a reject."""
    query = select(_r.received_at).where(_r.origin == origin).order_by(_r.number.desc())
    last: datetime | None = connection.scalar(query.limit(1))
    return last


def origins_waiting(connection: Connection) -> set[str]:
    query = select(_r.origin).where(_r.origin.is_not(None), _WAITING).distinct()
    return set(connection.scalars(query))


def count_waiting(connection: Connection) -> int:
    return connection.scalar(select(func.count()).select_from(rejects).where(_WAITING)) or 0


def still_waiting(connection: Connection, numbers: Iterable[int]) -> set[int]:
    return set(connection.scalars(select(_r.number).where(_WAITING, among(_r.number, numbers))))


def resolve(connection: Connection, numbers: Iterable[int] | None, now: datetime) -> int:
    """Resolve these rejects, or all if None, and return how many. Their records are kept."""
    chosen = [] if numbers is None else [among(_r.number, numbers)]
    return connection.execute(
        update(rejects).where(_WAITING, *chosen).values(resolved_at=now)
    ).rowcount


def arrived_live(connection: Connection) -> set[int]:
    """Return the waiting rejects that arrived live, and so could have paged someone."""
    query = select(_r.number).where(_r.live, _WAITING)
    return set(connection.scalars(query))
