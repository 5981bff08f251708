"""Who set, amended, answered or retracted something, when and why, as the ledger records it."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, select

from agent.decisions import Decision
from agent.modes.series import series_id
from agent.modes.timeline import Span, Timeline
from agent.values import as_time
from store.db.packing import from_json
from store.db.schema import decisions, incidents, ledger
from store.db.sql import among
from store.ledger.changes import timeline_events
from store.ledger.entries import ENTRY_COLUMNS, Entry
from store.ledger.erasures import Redaction
from store.ledger.rulings import DEFECT_ENTRIES, RULING_ENTRIES

_l = ledger.c
_CHANGES = ("mode", "amend", "retract_change")


class Act(NamedTuple):
    """One ledger entry, as something that a person or a program did."""

    entry: int
    kind: str
    id: str
    time: datetime | None  # None if its event gave no time.
    by: str | None
    reason: str | None
    until: datetime | None
    mode: str | None
    label: str | None
    text: str | None
    signal: str | None = None
    rule: str | None = None


def change_history(connection: Connection, id: str) -> list[Act]:
    """Return what made and edited a change. An occurrence's includes its recurring window's."""
    acts = _acts(connection, among(_l.id, {id, series_id(id)}))
    return [act for act in acts if act.kind in _CHANGES]


def ruling_history(connection: Connection, ids: Iterable[str]) -> list[Act]:
    acts = _acts(connection, among(_l.id, ids))
    return [act for act in acts if act.kind in (*RULING_ENTRIES, *DEFECT_ENTRIES)]


def case_history(connection: Connection, id: str) -> list[Act]:
    return [act for act in _acts(connection, _l.id == id) if act.kind in ("case", "retract_case")]


def answer_history(connection: Connection, incident: str) -> list[Act]:
    """Return every answer to any of an incident's decisions, and their retractions."""
    numbers = connection.scalars(
        select(decisions.c.number)
        .join_from(incidents, decisions, decisions.c.incident == incidents.c.number)
        .where(incidents.c.id == incident)
    )
    answers = _acts(connection, among(_l.decision, numbers))
    replacing = _acts(connection, among(_l.replaces, [act.entry for act in answers]))
    return sorted([*answers, *(act for act in replacing if act.kind == "retract_case")])


def change_then(connection: Connection, decision: Decision, default_mode: str) -> Span | None:
    """Return a decision's mode change as the ledger had it then, whatever became of it later."""
    if decision.change is None:
        return None
    known = _l.entry < decision.ledger_size
    named = among(_l.id, {decision.change, series_id(decision.change)})
    own = connection.execute(select(_l.kind, _l.asset, _l.time).where(named).order_by(_l.id.desc()))
    starts = [(scope, time) for kind, scope, time in own if kind == "mode"]
    if not starts:
        return None
    # Only later changes at its own scope can end it, and those include occurrences.
    scope, time = starts[0]
    recurs = _l.body.like('%"every":%')
    there = select(_l.id, recurs).where(_l.kind == "mode", known, _l.asset == scope)
    later = connection.execute(there.where((_l.time >= time) | recurs)).all()
    occurrences = ((_l.id > f"{id}@") & (_l.id < f"{id}A") for id, is_series in later if is_series)
    places = [
        place
        for condition in (among(_l.id, [id for id, _ in later]), *occurrences)
        for place in connection.scalars(select(_l.entry).where(condition, known)).all()
    ]
    events = [
        event
        for place in sorted(set(places))
        for event in timeline_events(connection, place, place + 1)
    ]
    return Timeline(default_mode).after(events).span(decision.change)


def say_redaction(record: Redaction) -> str:
    by = f" by {record.by}" if record.by else ""
    return f"on {record.time:%Y-%m-%d}{by}{f' ({record.reason})' if record.reason else ''}"


def _acts(connection: Connection, condition: ColumnElement[bool]) -> list[Act]:
    rows = connection.execute(select(_l.entry, *ENTRY_COLUMNS).where(condition))
    return sorted(_act(place, Entry(*columns)) for place, *columns in rows)


def _act(place: int, entry: Entry) -> Act:
    body, details = from_json(entry.body), from_json(entry.details)
    answered, until = (
        as_time(body[key]) if body.get(key) else None for key in ("answered", "until")
    )
    # An answer's own time is that of the decision that it answers.
    time = entry.time if entry.decision is None else answered
    signed = (details.get("by"), details.get("reason"))
    label = entry.label or body.get("label")
    act = Act(place, entry.kind, entry.id, time, *signed, until, entry.mode, label, entry.text)
    return act._replace(signal=body.get("signal"), rule=body.get("rule"))
