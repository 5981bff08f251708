"""An incident's decisions, and those that some events would lead to."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from agent.decisions import Action, Decision
from agent.events import ModeChange
from agent.modes.outlook import deeper_remark
from agent.modes.timeline import FOREVER, Span
from agent.plain import Flat, shown_as
from agent.values import Fields
from situate.app.window_kinds import unmatched_kinds
from store.audit.auditor import NotFound
from store.db.database import Connection
from store.intake import names
from store.journal.decisions import revisions_of
from store.queries import review
from streams.outcome import Reject, Result
from streams.processing.processor import Processor
from streams.records import Record

_LISTED = 100


class Numbered(NamedTuple):
    decision: Flat[Decision]

    @shown_as("number")
    def number(self) -> int:
        """Its place among the store's decisions, from 1."""
        return self.decision.number


class AnswerTo(NamedTuple):
    revision: int
    answer: Flat[review.Answer]


class IncidentInFull(NamedTuple):
    id: str
    fields: Fields
    cleared_at: datetime | None
    decisions: list[Decision]
    answers: list[AnswerTo]


class Revised(NamedTuple):
    before: Action | None
    after: Decision


class Preview(NamedTuple):
    changed: int
    """How many incidents would get another action."""
    items: list[Revised]
    rejected: list[Reject]
    warnings: list[str]
    results: list[Result]


def show_incident(connection: Connection, id: str) -> IncidentInFull:
    if not (revisions := revisions_of(connection, [id]).get(id)):
        raise NotFound(f"there is no incident {id!r}")
    made = [stored.decision for stored in revisions]
    given = review.answers(connection, [one.number for one in made])
    answers = [AnswerTo(one.revision, given[one.number]) for one in made if one.number in given]
    return IncidentInFull(id, revisions[0].incident.fields, revisions[0].cleared, made, answers)


def preview(processor: Processor, records: list[Record]) -> Preview:
    outcome = processor.preview(records)
    after = {decision.incident: decision for decision in outcome.made}
    with processor.store.read() as connection:
        stored = revisions_of(connection, after)
    before = {id: revisions[-1].decision.action for id, revisions in stored.items()}
    changed = [one for id, one in after.items() if one.action != before.get(id)]
    changed.sort(key=lambda decision: decision.action != "quiet")  # New silence matters most.
    changes = [record.event for record in records if isinstance(record.event, ModeChange)]
    warnings = [notice.message for notice in outcome.notices]
    warnings += (one for change in changes[:_LISTED] for one in _surprises(processor, change))
    items = [Revised(before.get(one.incident), one) for one in changed[:_LISTED]]
    return Preview(len(changed), items, outcome.rejects, warnings, outcome.results)


def _surprises(processor: Processor, change: ModeChange) -> Iterator[str]:
    timeline = processor.timeline()
    with processor.store.read() as connection:
        if change.scope and not names.covers_an_asset(connection, change.scope):
            yield f"{change.scope} covers no known asset."
        yield from unmatched_kinds(connection, change)
    if deeper := deeper_remark(timeline, Span(change, change.until or FOREVER)):
        yield deeper
