"""The decisions that wait for a person, and the answers that people have given."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, exists, literal_column, select

from agent.canonical import digest
from agent.decisions import Decision
from agent.plain import shown_as
from store.db.head import Head
from store.db.packing import from_json
from store.db.schema import decisions, ledger, seals
from store.db.sql import among
from store.journal.decisions import (
    IS_LATEST,
    STORED_DECISIONS,
    StoredDecision,
    read_stored,
    revisions_of,
)
from store.journal.withdrawn import counts
from store.ledger.cases import author, case_state
from store.ledger.entries import ENTRY_COLUMNS, Entry
from store.queries.browsing import SCANNED

_d, _replacement = decisions.c, ledger.alias("replacement")

# Only cases have a label. A filter on `kind` would lead SQLite to the wrong index.
_STANDS = ledger.c.label.is_not(None) & ~exists().where(_replacement.c.replaces == ledger.c.entry)
_ANSWERED = exists().where(ledger.c.decision == _d.number, _STANDS).correlate(decisions)
# The action is a literal, because a partial index is not used for a bound parameter.
IS_REVIEW = _d.action == literal_column("'review'")
_WAITING = select(_d.number).where(IS_REVIEW, IS_LATEST, ~_ANSWERED, counts(_d.incident))
_LEAST_CERTAIN = _WAITING.order_by(_d.confidence, _d.number)


class Answer(NamedTuple):
    label: str
    by: str | None
    case: str


class GivenAnswer(NamedTuple):
    revision: int
    label: str
    by: str | None
    case: str
    submission: str | None
    seen: str
    """The state of its case, for a retraction that must withdraw no other answer."""


class Answered(NamedTuple):
    """An incident as someone who answers it should know it."""

    decision: Decision
    """The latest decision, apart from alerts that answers raised."""
    answers: list[GivenAnswer]

    @property
    @shown_as("seen")
    def seen(self) -> str:
        """For a label of this incident."""
        return digest([self.decision.id, [answer.seen for answer in self.answers]])[:20]


def least_certain(connection: Connection, limit: int, *more: ColumnElement[bool]) -> list[int]:
    """Return the unanswered latest decisions that are `review`, least confident first."""
    return list(connection.scalars(_LEAST_CERTAIN.where(*more).limit(limit)))


def current_waiting(
    connection: Connection, since: datetime, limit: int, *more: ColumnElement[bool]
) -> list[int]:
    """Return the numbers of those that came live or are from `since` on, least confident first."""
    oldest = Head.load(connection).decisions - SCANNED
    live = select(seals.c.live).where(seals.c.number == _d.seal).scalar_subquery()
    query = _LEAST_CERTAIN.where(_d.number > oldest, live | (_d.time >= since), *more)
    return list(connection.scalars(query.limit(limit)))


def still_waiting(connection: Connection, reviews: list[int]) -> list[int]:
    """Return those of these decisions that have been neither answered nor revised, in order."""
    query = select(_d.number).where(among(_d.number, reviews), IS_LATEST, ~_ANSWERED)
    waiting = set(connection.scalars(query))
    return [number for number in reviews if number in waiting]


def by_number(connection: Connection, numbers: list[int]) -> list[StoredDecision]:
    rows = map(read_stored, connection.execute(STORED_DECISIONS.where(among(_d.number, numbers))))
    found = {stored.decision.number: stored for stored in rows}
    return [found[number] for number in numbers]


def answers(connection: Connection, numbers: Iterable[int]) -> dict[int, Answer]:
    """Return the standing answers to these decisions, by decision number."""
    query = select(ledger.c.decision, ledger.c.label, ledger.c.details, ledger.c.id)
    rows = connection.execute(query.where(among(ledger.c.decision, numbers), _STANDS))
    return {
        number: Answer(label, from_json(details).get("by"), case)
        for number, label, details, case in rows
    }


def ever_answered(connection: Connection, numbers: Iterable[int]) -> set[int]:
    """Return those of these decisions that have had an answer, even one that was retracted."""
    return set(
        connection.scalars(select(ledger.c.decision).where(among(ledger.c.decision, numbers)))
    )


def answered(connection: Connection, incidents: Iterable[str]) -> dict[str, Answered]:
    found: dict[str, Answered] = {}
    numbered: dict[int, Decision] = {}
    for id, revisions in revisions_of(connection, incidents).items():
        own = [stored.decision for stored in revisions]
        found[id] = Answered([one for one in own if one.cause != "label"][-1], [])
        numbered |= {decision.number: decision for decision in own}
    query = select(*ENTRY_COLUMNS).where(among(ledger.c.decision, list(numbered)), _STANDS)
    for row in connection.execute(query.order_by(ledger.c.decision, ledger.c.id)):
        case, decision = Entry(*row), numbered[row.decision]
        submission = from_json(case.body).get("submission")
        given = GivenAnswer(
            decision.revision, row.label, author(case), case.id, submission, case_state(case)
        )
        found[decision.incident].answers.append(given)
    return found
