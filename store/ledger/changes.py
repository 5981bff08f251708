"""Mode changes, amendments and withdrawals as ledger entries."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection, bindparam, select

from agent.events import Amendment, ModeChange, Retraction
from agent.modes.spans import RULES, ChangeUnderFirstRules, depends_on_rules
from agent.modes.timeline import TimelineEvent
from store.db.packing import as_json, from_json
from store.db.schema import ledger, stamp
from store.db.sql import among
from store.ledger.entries import ENTRY_COLUMNS, Entry

_OPTIONAL = ("spares", "signal", "rule", "every", "timezone", "kinds")
_BETWEEN = (
    select(*ENTRY_COLUMNS)
    .where(ledger.c.kind.in_(("mode", "amend", "retract_change")))
    .where(ledger.c.entry >= bindparam("start"), ledger.c.entry < bindparam("end"))
)


def signature(event: TimelineEvent) -> str | None:
    """Return who made the change and why, as JSON."""
    given = {"by": event.by, "reason": event.reason}
    return as_json({name: value for name, value in given.items() if value})


def change_entry(event: TimelineEvent) -> Entry:
    details = signature(event)
    if isinstance(event, Retraction):
        return Entry("retract_change", str(event.change), event.time, details=details)
    body = as_json(event.until and {"until": stamp(event.until)})
    if isinstance(event, Amendment):
        return Entry("amend", event.change, event.time, body=body, details=details)
    given = {name: value for name in _OPTIONAL if (value := getattr(event, name))}
    if depends_on_rules(event):
        given["rules"] = RULES
    if given:
        body = as_json(from_json(body) | given)
    return Entry("mode", event.id, event.time, event.scope, event.mode, body=body, details=details)


def _event(entry: Entry) -> TimelineEvent:
    given: dict[str, Any] = {"time": entry.time} | from_json(entry.body) | from_json(entry.details)
    if entry.kind == "mode":
        given |= {"id": entry.id, "scope": entry.asset, "mode": entry.mode}
        version = given.pop("rules", 1)
        change = ModeChange.model_validate(given)
        is_old = version == 1 and depends_on_rules(change)
        return ChangeUnderFirstRules.model_validate(given) if is_old else change
    kind = Amendment if entry.kind == "amend" else Retraction
    return kind.model_validate(given | {"change": entry.id})


def timeline_events(connection: Connection, start: int, end: int) -> list[TimelineEvent]:
    rows = connection.execute(_BETWEEN, {"start": start, "end": end})
    return [_event(Entry(*row)) for row in rows]


def recorded_changes(connection: Connection, ids: Iterable[str]) -> dict[str, Entry]:
    """Return the entries as they would be made today, so that a repeat of an old one is equal."""
    query = select(*ENTRY_COLUMNS).where(among(ledger.c.id, ids))
    entries = (Entry(*row) for row in connection.execute(query))
    return {entry.id: change_entry(_event(entry)) for entry in entries if entry.kind == "mode"}
