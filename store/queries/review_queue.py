"""The reviews that still need a person: those that no ruling has answered since they were made."""

import threading
from collections.abc import Callable
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, case, select

from agent.decisions import Decision
from agent.policy import Policy
from agent.priority_choice import Levels
from agent.reports import Question
from agent.rulings.applying import RulingJudge, Situation
from agent.rulings.rulebook import RecordedRuling, Rulebook
from agent.rulings.standing import ruling_state
from store.db.database import Store
from store.db.head import Head
from store.db.packing import from_json
from store.db.priorities import at_levels
from store.db.schema import decisions, incidents, seals
from store.db.sql import among
from store.journal.decisions import HISTORY_AGE, IS_LATEST
from store.journal.withdrawn import COUNTS
from store.ledger.rulings import read_rulebook
from store.queries.review import IS_REVIEW, by_number, current_waiting, least_certain, still_waiting

_AT_ONCE, _KEPT, _CANDIDATES = 2000, 5000, 1000
_d, _i = decisions.c, incidents.c
# Only a later ruling answers an alarm that was worse than its ruling covered.
_SIZE_THEN = select(seals.c.ledger_size).where(seals.c.number == _d.seal).scalar_subquery()
_WORSE_AT = case((_d.reason == "novel", _SIZE_THEN), else_=0)
_REVIEWS = (
    select(_d.confidence, _d.number, _i.kind, _i.asset, _i.key, _i.text, _i.fields)
    .add_columns(_d.mode, _d.modes, _i.conflict, _WORSE_AT)
    .join_from(decisions, incidents, _i.number == _d.incident)
    .where(IS_REVIEW, IS_LATEST, COUNTS)
)
_Row = tuple[Any, ...]
_START, _END = (-1.0, 0), (2.0, 0)  # Every confidence lies between these.


class Waiting(NamedTuple):
    numbers: list[int]
    current: int  # How many of them are not imported history.


class ReviewQueue:
    """SQL cannot apply a ruling, so ruled reviews are passed over here, and each only once.

    It remembers the reviews that no ruling answers, as far into the queue as it has looked.
    """

    def __init__(self, policy: Policy, *conditions: ColumnElement[bool]) -> None:
        self._policy, self._lock = policy, threading.Lock()
        self._conditions, self._reviews = conditions, _REVIEWS.where(*conditions)
        self._rulings: frozenset[RecordedRuling] = frozenset()
        self._is_ruled: Callable[..., bool] = lambda *_: False
        self._kept: list[_Row] = []
        self._reached, self._latest, self._recounts = _START, 0, 0

    def first(self, store: Store, rulebook: Rulebook, now: datetime, limit: int) -> Waiting:
        """Return the least certain decisions that wait for a person, with imported history last."""
        # The store is read under the lock, so that no call sees an older state than the last did.
        with self._lock, store.read() as connection:
            numbers = self.first_in(connection, rulebook, now, limit)
            # Thousands of imported reviews must not bury one that has just come.
            current = (
                current_waiting(connection, now - HISTORY_AGE, _CANDIDATES, *self._conditions)
                if numbers
                else []
            )
            if self._rulings:
                rows = connection.execute(self._reviews.where(among(_d.number, current)))
                ruled = {row[1] for row in rows if self._is_ruled(*row[2:])}
                current = [number for number in current if number not in ruled]
        return Waiting(list(dict.fromkeys(current + numbers))[:limit], min(len(current), limit))

    def first_in(
        self, connection: Connection, rulebook: Rulebook, now: datetime, limit: int
    ) -> list[int]:
        """Return the numbers by confidence alone, for a queue that only one thread uses."""
        self._follow(rulebook, now)
        if not self._rulings:
            return least_certain(connection, limit, *self._conditions)
        self._catch_up(connection)
        found: list[int] = []
        checked = 0
        while len(found) < limit and (checked < len(self._kept) or self._reached != _END):
            if checked == len(self._kept):
                self._look_further(connection)
            some = [row[1] for row in self._kept[checked : checked + _AT_ONCE]]
            found += still_waiting(connection, some) if some else []
            checked += len(some)
        return found[:limit]

    def _follow(self, rulebook: Rulebook, now: datetime) -> None:
        """A shelving answers nothing, and `despite` says nothing of what was raised before it."""
        rulings = frozenset(
            one._replace(despite=())
            for one in rulebook.standing()
            if one.label and ruling_state(rulebook, one, now) == "in_force"
        )
        if rulings == self._rulings:
            return
        if not self._rulings or not self._rulings <= rulings:
            self._kept, self._reached = [], _START
        self._rulings, self._is_ruled = rulings, _ruled_by(rulings, self._policy, now)
        self._kept = [row for row in self._kept if not self._is_ruled(*row[2:])]

    def _catch_up(self, connection: Connection) -> None:
        head = Head.load(connection)
        if (latest := head.decisions) - self._latest > _KEPT or head.recounts != self._recounts:
            self._kept, self._reached = [], _START
        elif self._reached != _START:
            since = _d.number.between(self._latest + 1, latest)
            rows = connection.execute(self._reviews.where(since))
            new = [tuple(row) for row in rows if not self._is_ruled(*row[2:])]
            self._kept = sorted(self._kept + [row for row in new if row[:2] <= self._reached])
        self._latest, self._recounts = latest, head.recounts
        if len(self._kept) > _KEPT:
            del self._kept[_KEPT:]
            self._reached = self._kept[-1][:2]

    def _look_further(self, connection: Connection) -> None:
        # SQLite would pass over all rows of an equal confidence if this were one comparison.
        confidence, number = self._reached
        equal = (_d.confidence == confidence) & (_d.number > number)
        for further in (equal, _d.confidence > confidence):
            query = self._reviews.where(further).order_by(_d.confidence, _d.number).limit(_AT_ONCE)
            if rows := list(map(tuple, connection.execute(query))):
                known = (row for row in rows if row[1] <= self._latest)
                self._kept += [row for row in known if not self._is_ruled(*row[2:])]
                self._reached = rows[-1][:2]
                return
        self._reached = _END


def queue_at(policy: Policy, levels: Levels) -> ReviewQueue:
    """Return a queue of the reviews that have one of these priorities."""
    return ReviewQueue(policy, at_levels(_d.priority, levels))


def _ruled_by(
    rulings: frozenset[RecordedRuling], policy: Policy, now: datetime
) -> Callable[..., bool]:
    rulebook = Rulebook().after(rulings)
    ruler = RulingJudge(rulebook, policy, None)

    @lru_cache(maxsize=4096)
    def is_ruled(
        kind: str,
        asset: str,
        key: str | None,
        text: str,
        fields: str,
        mode: str,
        modes: str,
        conflict: bool,
        worse_at: int,
    ) -> bool:
        if kind not in rulebook:
            return False
        question = Question(text, from_json(fields), asset, from_json(modes) or mode, conflict)
        findings = ruler.findings(question, Situation(kind, now, key=key)).values()
        return all(one and not one.obstacle and one.ruling.entry >= worse_at for one in findings)

    return is_ruled


def worth_labelling(
    connection: Connection, policy: Policy, now: datetime, most: int
) -> list[Decision]:
    """Return the least certain reviews that wait, with each text once for each mode."""
    # A rule sends an incident to review whatever the cases say, so its label changes nothing.
    queue = ReviewQueue(policy, _d.reason.not_in(("rule", "conflict")))
    numbers = queue.first_in(connection, read_rulebook(connection), now, _CANDIDATES)
    distinct: dict[tuple[str, str], Decision] = {}
    for decision, *_ in by_number(connection, numbers):
        distinct.setdefault((decision.mode, decision.text.casefold()), decision)
    return list(distinct.values())[:most]
