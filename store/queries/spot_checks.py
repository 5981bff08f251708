"""Quiet decisions drawn at random for a person to check, and the miss rate that they give.

People label what went wrong far more readily than what went right. So ordinary labels overstate
misses, and so would a round of which only some were answered: a round counts only once each
of its checks has had an answer. A retraction then takes out that one answer, and asks for it again.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Collection
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, exists, func, select

from store.db.head import Head
from store.db.schema import decisions, spot_checks, stamp
from store.db.sql import insert_rows
from store.journal.withdrawn import counts
from store.queries.review import answers, ever_answered

ROUND = 5
DRAWN_FROM = 10_000  # A round is drawn from the quiet ones among this many latest decisions.
OPEN_FOR = timedelta(days=1)
COUNTED_FOR = timedelta(days=30)

_d, _s = decisions.c, spot_checks.c
_later = decisions.alias("later")
# A decision whose mode has been corrected was never in force, so there is nothing to ask of it.
_STANDS = ~exists().where(
    _later.c.incident == _d.incident,
    _later.c.revision == _d.revision + 1,
    _later.c.cause == "late_mode",
)
_CHECKS = (
    select(_s.round, _s.decision)
    .join_from(spot_checks, decisions, _d.number == _s.decision)
    .where(counts(_d.incident), _STANDS)
)


class Interval(NamedTuple):
    rate: float
    low: float
    high: float


class MissRate(NamedTuple):
    checked: int
    missed: int
    of_quiet: Interval | None  # The share of quiet decisions that needed attention.
    of_attention: Interval | None
    """The share of what needed attention that went quiet, counting each alert as a true catch."""


def interval(hits: int, trials: int) -> Interval:
    """Return Clopper and Pearson's 95% interval, which holds even when misses are rare.

    >>> round(interval(0, 20).high, 3)
    0.168
    """
    from scipy.special import betaincinv

    low = betaincinv(hits, trials - hits + 1, 0.025) if hits else 0.0
    high = betaincinv(hits + 1, trials - hits, 0.975) if hits < trials else 1.0
    return Interval(hits / trials, float(low), float(high))


def unanswered(connection: Connection, now: datetime) -> list[int]:
    """Return the open round's unanswered checks, and the checks whose answer was retracted."""
    drawn = [number for own in _counted_rounds(connection, now) for number in own]
    retracted = ever_answered(connection, drawn).difference(answers(connection, drawn))
    return sorted(retracted.union(_left_of_open_round(connection, now)))


def _left_of_open_round(connection: Connection, now: datetime) -> list[int]:
    latest = _s.round == select(func.max(_s.round)).correlate(None).scalar_subquery()
    query = _CHECKS.where(latest, _s.drawn_at > now - OPEN_FOR).order_by(_s.decision)
    drawn = [number for _, number in connection.execute(query)]
    answered = answers(connection, drawn)
    return [number for number in drawn if number not in answered]


def draw(connection: Connection, now: datetime, chance: random.Random | None = None) -> int:
    """Start a round and return its size, or 0 if one is open. Requires the write lock."""
    if _left_of_open_round(connection, now):
        return 0
    # Decisions that already have a label are drawn too, or known misses would be left out.
    fresh = ~exists().where(_s.decision == _later.c.number, _later.c.incident == _d.incident)
    query = select(func.max(_d.number)).group_by(_d.incident)
    query = query.where(_recent(connection), _d.action == "quiet", fresh, _STANDS)
    quiet = sorted(connection.scalars(query))
    drawn = (chance or random.Random()).sample(quiet, min(ROUND, len(quiet)))
    next_round = (connection.scalar(select(func.max(_s.round))) or 0) + 1
    insert_rows(connection, spot_checks, [(number, next_round, stamp(now)) for number in drawn])
    return len(drawn)


def _counted_rounds(connection: Connection, now: datetime) -> list[list[int]]:
    rounds = defaultdict(list)
    query = _CHECKS.where(_s.drawn_at > now - COUNTED_FOR)
    for place, number in connection.execute(query):
        rounds[place].append(number)
    once = ever_answered(connection, [number for drawn in rounds.values() for number in drawn])
    return [drawn for drawn in rounds.values() if once.issuperset(drawn)]


def miss_rate(connection: Connection, now: datetime, quiet_labels: Collection[str]) -> MissRate:
    counted = [number for drawn in _counted_rounds(connection, now) for number in drawn]
    labels = [given.label for given in answers(connection, counted).values()]
    if not labels:
        return MissRate(0, 0, None, None)
    missed = sum(label not in quiet_labels for label in labels)
    of_quiet = interval(missed, len(labels))
    return MissRate(len(labels), missed, of_quiet, _of_attention(connection, of_quiet))


def _of_attention(connection: Connection, of_quiet: Interval) -> Interval | None:
    # An alert that a label raised is a miss that a person found, not a catch.
    own = _recent(connection) & (_d.cause != "label")
    actions = Counter(connection.scalars(select(_d.action).where(own)))
    quiet, alerts = actions["quiet"], actions["alert"]
    if not quiet or not alerts:
        return None
    return Interval(*(share * quiet / (share * quiet + alerts) for share in of_quiet))


def _recent(connection: Connection) -> ColumnElement[bool]:
    return (_d.number > Head.load(connection).decisions - DRAWN_FROM) & counts(_d.incident)
