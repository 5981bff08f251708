"""Which rows of the journal may be pruned. An incident goes with all its decisions, or stays."""

from array import array
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from sqlalchemy import ColumnElement, Connection, Select, case, exists, func, select, union_all

from agent.encoding.hypervectors import Ints
from agent.episodes.episode import DAY
from store.db.head import Head
from store.db.schema import (
    clears,
    decisions,
    episodes,
    incidents,
    ledger,
    news,
    ongoing,
    overdue,
    pages,
    recipients,
    spot_checks,
)
from store.db.sql import among
from store.delivery.owed import named_after, slowest_cursor
from store.journal.ongoing import IS_OPEN
from store.journal.seals import SEALED

_c, _d, _e, _i, _o = clears.c, decisions.c, episodes.c, incidents.c, ongoing.c
_PAGE = 5000


@dataclass(frozen=True)
class Prunable:
    """What could be pruned when the store's head row was `head`."""

    before: datetime
    head: Head
    incidents: Ints
    decisions: int
    clears: Ints
    kept: Counter[str]  # How many old incidents stay, for each reason.

    def __bool__(self) -> bool:
        return bool(len(self.incidents) or len(self.clears))


def find_prunable(connection: Connection, before: datetime, now: datetime) -> Prunable:
    owed = named_after(connection, slowest_cursor(connection))
    numbers, kept = array("q"), Counter[str]()
    query = _old(before, now).order_by(_i.number).execution_options(yield_per=_PAGE)
    for number, reason in connection.execute(query):
        if reason or number in owed:
            kept[reason or "undelivered"] += 1
        else:
            numbers.append(number)
    leaving = np.array(numbers, np.int64)
    old = select(_c.number).where(_c.time < before).order_by(_c.number)
    old_clears = np.fromiter(connection.scalars(old.execution_options(yield_per=_PAGE)), np.int64)
    spare = [n for page in in_pages(old_clears) for n in spare_clears(connection, page, leaving)]
    made = sum(len(decisions_of(connection, page)) for page in in_pages(leaving))
    return Prunable(before, Head.load(connection), leaving, made, np.array(spare, np.int64), kept)


def still_prunable(
    connection: Connection, found: Prunable, numbers: Sequence[int], now: datetime
) -> list[int]:
    """Return those of these incidents that nothing has happened to since they were found."""
    revised = exists().where(_d.incident == _i.number, _d.number > found.head.decisions)
    query = _old(found.before, now).where(among(_i.number, numbers), ~revised)
    return [number for number, reason in connection.execute(query) if not reason]


def spare_clears(connection: Connection, numbers: Sequence[int], leaving: Ints) -> list[int]:
    """Return those of these clears that end no incident, apart from any that are `leaving`."""
    chosen = among(_c.number, numbers)
    by_id = select(_c.number, _i.number).where(chosen, _i.id == _c.incident)
    by_key = select(_c.number, _o.incident).where(
        chosen, _o.key == _c.key, _o.cleared_at == _c.time
    )
    pairs = connection.execute(union_all(by_id, by_key)).all()
    gone = holds(leaving, [incident for _, incident in pairs])
    needed = {clear for (clear, _), is_gone in zip(pairs, gone, strict=True) if not is_gone}
    return [number for number in numbers if number not in needed]


def bare_seals(connection: Connection, candidates: range) -> Ints:
    """Return the seals with no row left. One before a seal with rows stays, to check those by."""
    options = {"yield_per": _PAGE}
    used = [
        np.fromiter(connection.scalars(select(t.c.seal).distinct(), execution_options=options), int)
        for t in SEALED
    ]
    numbers, taken = np.arange(candidates.start, candidates.stop), np.concatenate(used)
    return numbers[~np.isin(numbers, taken) & ~np.isin(numbers + 1, taken)]


def decisions_of(connection: Connection, numbers: Collection[int]) -> list[int]:
    return sorted(connection.scalars(select(_d.number).where(among(_d.incident, numbers))))


def in_pages(numbers: Ints, size: int = _PAGE) -> Iterator[list[int]]:
    for start in range(0, len(numbers), size):
        yield numbers[start : start + size].tolist()


def holds(ascending: Ints, numbers: Sequence[int]) -> list[bool]:
    """Return whether each number is in the array.

    >>> holds(np.array([2, 5]), [5, 1, 9, 2])
    [True, False, False, True]
    """
    wanted = np.array(numbers, np.int64)
    found = np.searchsorted(ascending, wanted, "right") > np.searchsorted(ascending, wanted)
    return list(map(bool, found))


def _old(before: datetime, now: datetime) -> Select[int, str | None]:
    """Select the incidents that were raised before the time, each with any reason to keep it."""
    own, own_decision = _o.incident == _i.number, _d.incident == _i.number
    shown = select(_e.incident).where(_e.ended.is_(None))
    outstanding = select(_e.incident).where(_e.one_off_alert > now - DAY)
    slowest = select(func.min(recipients.c.position)).scalar_subquery()
    unsent = select(news.c.incident).where(news.c.number > slowest)
    reasons: dict[str, ColumnElement[bool]] = {
        "open": exists().where(own, IS_OPEN),
        "recent": exists().where(own, _o.cleared_at >= before)
        | exists().where(own_decision, _d.time >= before)
        | exists().where(overdue.c.incident == _i.number),
        "cited": exists().where(own_decision, ledger.c.decision == _d.number),
        "spot_check": exists().where(own_decision, spot_checks.c.decision == _d.number),
        "undelivered": _i.id.in_(select(pages.c.incident).union_all(unsent)),
        "episode": _i.id.in_(shown.union_all(outstanding)),
    }
    reason = case(*((condition, name) for name, condition in reasons.items()))
    return select(_i.number, reason).where(_i.time < before)
