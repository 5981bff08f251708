"""Stream cases, rulings and decisions as plain objects, oldest first."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Connection, select

from agent.canonical import show_time
from agent.plain import plain
from store.db.packing import from_json
from store.db.schema import ledger
from store.episodes.diagnoses import recorded_diagnoses
from store.journal.decisions import DecisionFilter, all_stored
from store.journal.imports import taken_back
from store.ledger.cases import STANDING
from store.ledger.rulings import read_rulebook

_c = ledger.c
_CASES = select(_c.id, _c.time, _c.asset, _c.mode, _c.text, _c.label, _c.details)
_WITHDRAWALS = (
    select(_c.id, _c.time, _c.details).where(_c.kind == "retract_ruling").order_by(_c.entry)
)
_RULING_KEYS = ("id", "time", "kind", "until", "despite", "covers", "by", "reason")


def exported_cases(connection: Connection) -> Iterator[dict[str, Any]]:
    """Yield the cases in force, as events that another store can learn."""
    query = _CASES.where(STANDING).order_by(_c.entry)
    with connection.execute(query, execution_options={"yield_per": 5000}) as rows:
        for row in rows:
            details = from_json(row.details)
            yield {
                "type": "case",
                "id": row.id,
                "time": show_time(row.time),
                "asset": row.asset,
                "mode": row.mode,
                "text": row.text,
                "label": row.label,
                "by": details.get("by"),
                "fields": details.get("fields", {}),
            }


def exported_rulings(connection: Connection, *, ended: bool) -> Iterator[dict[str, Any]]:
    """Yield rulings and shelvings as events. With `ended`, withdrawn ones and their retractions."""
    rulebook = read_rulebook(connection)
    # Retractions go first, so that the other store never decides by a ruling that has ended.
    for row in connection.execute(_WITHDRAWALS) if ended else ():
        time = row.time and show_time(row.time)
        yield {"type": "retract", "ruling": row.id, "time": time} | from_json(row.details)
    for ruling in rulebook.recorded():
        if ended or not rulebook.is_withdrawn(ruling.id):
            keys = [*_RULING_KEYS, *(("label", "mode") if ruling.label else ())]
            keys += ["ranges"] if ruling.ranges else []  # Only stated ones, since they are exact.
            event = {key: value for key, value in plain(ruling).items() if key in keys and value}
            yield {"type": "ruling" if ruling.label else "shelve"} | event


def exported_defects(connection: Connection) -> Iterator[dict[str, Any]]:
    """Yield each as it now stands, and then its repair, for a store that has seen its kinds."""
    for one in read_rulebook(connection).defects.values():
        said = {"id": one.id, "kinds": list(one.kinds), "owner": one.owner, "order": one.order}
        times = {"time": show_time(one.time), "due": show_time(one.due)}
        yield {"type": "defect", "reason": one.fault, "by": one.opened_by} | said | times
        if one.repaired:
            done = {"time": show_time(one.repaired), "note": one.done, "by": one.repaired_by}
            yield {"type": "repair", "defect": one.id} | done


def exported_diagnoses(connection: Connection) -> Iterator[dict[str, Any]]:
    """Yield those that stand, as events for a store that has the same log."""
    for one, stands in recorded_diagnoses(connection):
        said = {name: getattr(one, name) for name in ("id", "upset", "name", "note", "by")}
        yield from [{"type": "diagnosis", "time": show_time(one.time)} | said] * stands


def exported_decisions(connection: Connection, wanted: DecisionFilter) -> Iterator[dict[str, Any]]:
    imports = {number: one.import_id for number, one in taken_back(connection).items()}
    for stored in all_stored(connection, wanted):
        more = {"fields": stored.incident.fields, "taken_back": imports.get(stored.number)}
        yield stored.decision.to_dict() | more
