"""Convert incidents and decisions to rows, and read them back."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import orjson
from sqlalchemy import ColumnElement, Connection, Select, exists, select

from agent.decisions import Decision
from agent.events import Incident
from agent.kinds import KIND_ID, kind_of
from agent.priority_choice import EVERY_LEVEL, Levels
from agent.reports import Question
from agent.values import Mixture
from store.db.packing import as_json, from_json
from store.db.priorities import at_levels
from store.db.schema import decisions, incidents, kind_number, ledger, ongoing, seals, stamp
from store.db.sql import AnyRow, among, within
from store.journal.withdrawn import COUNTS

HISTORY_AGE = timedelta(days=1)
"""A decision that was not made live is history once its time is this long ago."""

_PAGE = 5000
_d, _i = decisions.c, incidents.c
_later = decisions.alias("later")

IS_LATEST = ~exists().where(_later.c.incident == _d.incident, _later.c.revision > _d.revision)

DECISIONS = select(
    *(_i.id, _d.revision, _d.cause, _d.time, seals.c.sealed_at, _i.asset, _i.text, _i.ongoing),
    *(_d.mode, _d.modes, _d.change, _d.label, _d.action, _d.reason, _d.confidence, _d.novel),
    *(_d.scores, seals.c.ledger_size, seals.c.ledger_root, _d.number, _i.key, _d.ruling),
    _d.priority,
).select_from(
    decisions.join(incidents, _i.number == _d.incident).join(seals, seals.c.number == _d.seal)
)
"""The base query for decisions. Add conditions, and give each row to `read_decision`."""

STORED_DECISIONS = DECISIONS.add_columns(
    *(_i.number, _i.time, _i.fields, _i.stated_mode, _i.conflict),
    *(ongoing.c.cleared_at, seals.c.fit, seals.c.policy),
).outerjoin(ongoing, ongoing.c.incident == _i.number)
"""The base query whose rows go to `read_stored`."""

_BY_ID = STORED_DECISIONS.where(among(_i.id, "ids")).order_by(_d.incident, _d.revision)
_LATEST_BY_NUMBER = STORED_DECISIONS.where(among(_i.number, "numbers"), IS_LATEST).order_by(
    _i.number
)


class StoredDecision(NamedTuple):
    """A decision, with all that it was made from."""

    decision: Decision
    number: int  # The incident's number.
    incident: Incident
    conflict: bool
    cleared: datetime | None
    fit: int | None
    policy: str

    @property
    def mode(self) -> str | Mixture:
        return self.decision.modes or self.decision.mode

    @property
    def living(self) -> Incident:
        """The incident from when its life counts. A clock that was set back makes that earlier."""
        incident, time = self.incident, self.decision.time
        is_early = time < incident.time and incident.mode is None
        return incident.model_copy(update={"time": time}) if is_early else incident

    @property
    def question(self) -> Question:
        incident = self.incident
        return Question(incident.text, incident.fields, incident.asset, self.mode, self.conflict)


def of_kinds(kinds: Iterable[str]) -> ColumnElement[bool]:
    return among(_i.kind, (kind_number(one) for one in kinds if KIND_ID.fullmatch(one)))


@dataclass(frozen=True)
class DecisionFilter:
    incident: str | None = None
    asset: str = ""  # A scope, which matches the asset and all below it.
    mode: str | None = None
    action: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    latest: bool = False  # Match only each incident's latest decision.
    past_entry: int | None = None  # Match only decisions made after this ledger entry.
    live_or_since: datetime | None = None  # Leave out imported decisions from before then.
    priorities: Levels = EVERY_LEVEL
    kind: str | None = None

    def listed(self) -> list[ColumnElement[bool]]:
        """A list leaves out what was taken back, unless it is asked for by its id."""
        return [*self.conditions(), *([] if self.incident else [COUNTS])]

    def conditions(self) -> list[ColumnElement[bool]]:
        equal = ((_i.id, self.incident), (_d.mode, self.mode), (_d.action, self.action))
        found = [column == value for column, value in equal if value is not None]
        if self.since:
            found.append(_d.time >= self.since)
        if self.until:
            found.append(_d.time < self.until)
        if self.past_entry is not None:
            found.append(seals.c.ledger_size > self.past_entry)
        if self.live_or_since:
            found.append(seals.c.live | (_d.time >= self.live_or_since))
        if self.kind is not None:
            found.append(_i.kind == self.kind)
        found.append(at_levels(_d.priority, self.priorities))
        return [*found, within(_i.asset, self.asset), *([IS_LATEST] if self.latest else [])]


def incident_row(incident: Incident, conflict: bool) -> tuple[Any, ...]:
    return (
        *(incident.id, stamp(incident.time), incident.asset, incident.text),
        *(as_json(incident.fields), as_json(incident.mode), incident.ongoing, incident.key),
        *(conflict, kind_number(incident.kind)),
    )


def decision_row(incident: int, d: Decision) -> tuple[Any, ...]:
    return (
        *(incident, d.revision, d.cause, stamp(d.time), d.mode, as_json(d.modes), d.change),
        *(d.label, d.action, d.reason, d.confidence, d.novel, orjson.dumps(d.scores).decode()),
        *(d.ruling, d.priority),
    )


def read_decision(row: AnyRow) -> Decision:
    decision = Decision(*row[:20])
    decision.key, decision.ruling, decision.priority = row[20:23]
    decision.kind = kind_of(decision.asset, decision.key, decision.text)
    decision.modes, decision.scores = from_json(row[9]) or None, from_json(row[16])
    return decision


def read_stored(row: AnyRow) -> StoredDecision:
    decision = read_decision(row)
    number, time, fields, mode, conflict, cleared, fit, policy = row[23:]
    incident = Incident.model_construct(
        id=decision.incident,
        type="incident",
        time=time,
        asset=decision.asset,
        text=decision.text,
        fields=from_json(fields),
        mode=from_json(mode) or None,
        ongoing=decision.ongoing,
        key=decision.key,
    )
    return StoredDecision(decision, number, incident, conflict, cleared, fit, policy)


def revisions_of(connection: Connection, ids: Iterable[str]) -> dict[str, list[StoredDecision]]:
    found: dict[str, list[StoredDecision]] = {}
    for stored in map(read_stored, connection.execute(_BY_ID, {"ids": ids})):
        found.setdefault(stored.incident.id, []).append(stored)
    return found


def loud_answers(
    connection: Connection, numbers: Collection[int], size: int, quiet_labels: Collection[str]
) -> dict[int, str]:
    """Return the label of each of these incidents that had a loud answer at that ledger size."""
    if not numbers:
        return {}
    later = ledger.alias("replacement")
    replaced = exists().where(later.c.replaces == ledger.c.entry, later.c.entry < size)
    rows = connection.execute(
        select(_d.incident, ledger.c.label)
        .join_from(decisions, ledger, ledger.c.decision == _d.number)
        .where(among(_d.incident, numbers), ledger.c.entry < size, ~replaced)
        .order_by(ledger.c.entry)
    )
    return {number: label for number, label in rows if label and label not in quiet_labels}


def latest_in_pages(
    connection: Connection, numbers: Iterable[int]
) -> Iterator[list[StoredDecision]]:
    ordered = sorted(numbers)
    for start in range(0, len(ordered), _PAGE):
        rows = connection.execute(_LATEST_BY_NUMBER, {"numbers": ordered[start : start + _PAGE]})
        yield [read_stored(row) for row in rows]


def find_decisions(
    connection: Connection,
    wanted: DecisionFilter,
    *,
    after: int = 0,
    before: int | None = None,
    newest_first: bool = False,
    limit: int = _PAGE,
) -> list[Decision]:
    """Return one page of decisions. `after` and `before` are decision numbers, both excluded."""
    query = _page(DECISIONS.where(*wanted.listed()), after, newest_first, limit)
    if before is not None:
        query = query.where(_d.number < before)
    return [read_decision(row) for row in connection.execute(query)]


def all_stored(
    connection: Connection, wanted: DecisionFilter, after: int = 0
) -> Iterator[StoredDecision]:
    """Yield the matching decisions, oldest first, even those that were taken back."""
    while page := find_stored(connection, wanted, after):
        yield from page
        after = page[-1].decision.number


def find_stored(
    connection: Connection, wanted: DecisionFilter, after: int = 0, limit: int = _PAGE
) -> list[StoredDecision]:
    query = STORED_DECISIONS.where(*wanted.conditions())
    rows = connection.execute(_page(query, after, False, limit))
    return [read_stored(row) for row in rows]


def _page(
    query: Select[*tuple[Any, ...]], after: int, newest_first: bool, limit: int
) -> Select[*tuple[Any, ...]]:
    order = _d.number.desc() if newest_first else _d.number
    return query.where(_d.number > after).order_by(order).limit(limit)
