"""Rulings and shelvings as ledger entries, with their withdrawals, bounds and surges."""

from typing import Any

from sqlalchemy import Connection, bindparam, select

from agent.coverage import Coverage
from agent.events import Repair, Retraction
from agent.redaction import REDACTED
from agent.rulings.defects import Covered, RecordedDefect
from agent.rulings.rulebook import RecordedRuling, Rulebook, Surge
from agent.values import as_time
from store.db.head import Head
from store.db.packing import as_json, from_json
from store.db.schema import ledger, stamp
from store.ledger.changes import signature
from store.ledger.entries import ENTRY_COLUMNS, Entry, append_entries

RULING_ENTRIES = ("ruling", "retract_ruling")
DEFECT_ENTRIES = ("defect", "repair")
RULEBOOK_ENTRIES = (*RULING_ENTRIES, *DEFECT_ENTRIES, "bounds", "surge")
"""Situate itself appends the last two."""
_BETWEEN = (
    select(ledger.c.entry, *ENTRY_COLUMNS)
    .where(ledger.c.kind.in_(RULEBOOK_ENTRIES))
    .where(ledger.c.entry >= bindparam("start"), ledger.c.entry < bindparam("end"))
    .order_by(ledger.c.entry)
)


def ruling_entry(ruling: RecordedRuling) -> Entry:
    body = {name: getattr(ruling, name) for name in ("kind", "waits", "despite")} | _bounds(ruling)
    # The label stays out of its column, since only cases have one there.
    body |= {"label": ruling.label, "until": ruling.until and stamp(ruling.until)}
    signed = {"by": ruling.by, "reason": ruling.reason}
    return Entry(
        "ruling",
        ruling.id,
        ruling.time,
        mode=ruling.mode,
        body=as_json({name: value for name, value in body.items() if value}),
        details=as_json({name: value for name, value in signed.items() if value}),
    )


def bounds_entry(ruling: RecordedRuling) -> Entry:
    """Say what a ruling from before format 3 covers from now on."""
    return Entry("bounds", ruling.id, ruling.bounded_at, body=as_json(_bounds(ruling)))


def surge_entry(surge: Surge) -> Entry:
    body = as_json({"period": surge.period, "raises": surge.raises})
    return Entry("surge", surge.ruling, surge.time, body=body)


def withdrawal_entry(retraction: Retraction) -> Entry:
    id = str(retraction.ruling)
    return Entry("retract_ruling", id, retraction.time, details=signature(retraction))


def defect_entry(defect: RecordedDefect) -> Entry:
    kinds = {
        kind: {"covers": covers.model_dump(exclude_none=True), "until": stamp(until)}
        for kind, (covers, until) in defect.kinds.items()
    }
    body = as_json({"kinds": kinds, "due": stamp(defect.due), "order": defect.order})
    details = as_json({name: getattr(defect, name) for name in ("owner", "reason", "by")})
    return Entry("defect", defect.id, defect.time, body=body, details=details)


def repair_entry(id: str, repair: Repair) -> Entry:
    details = repair.model_dump(include={"by", "note"}, exclude_none=True)
    return Entry("repair", id, repair.time, details=as_json(details))


def _defect_after(old: RecordedDefect | None, place: int, entry: Entry) -> RecordedDefect:
    body, words, time = from_json(entry.body), from_json(entry.details), as_time(entry.time)
    if old and entry.kind == "repair":
        return old._replace(repaired=time, repaired_by=words.get("by"), done=words.get("note"))
    kinds = {
        kind: Covered(Coverage.model_validate(one["covers"]), as_time(one["until"]))
        for kind, one in body["kinds"].items()
    }
    owner, reason = (words.get(name, REDACTED) for name in ("owner", "reason"))
    return RecordedDefect(
        *(entry.id, old.opened if old else time, time, kinds, owner, as_time(body["due"]), reason),
        *(body["order"], words.get("by"), old.fault if old else reason, place),
        opened_by=old.opened_by if old else words.get("by"),
    )


def advanced(connection: Connection, rulebook: Rulebook, start: int, end: int) -> Rulebook:
    """Return the rulebook after the ledger's entries from `start` up to `end`."""
    entries = _between(connection, start, end)
    if not entries:
        return rulebook
    rulings: dict[str, RecordedRuling] = {}
    withdrawn, surges, defects = [], [], dict(rulebook.defects)
    for place, entry in entries.items():
        body = from_json(entry.body)
        if entry.kind == "ruling":
            rulings[entry.id] = _with_bounds(_ruling(place, entry), body)
        elif entry.kind == "retract_ruling":
            withdrawn.append(entry.id)
        elif entry.kind in DEFECT_ENTRIES:
            defects[entry.id] = _defect_after(defects.get(entry.id), place, entry)
        elif entry.kind == "surge":
            surges.append(Surge(entry.id, body["period"], as_time(entry.time), body["raises"]))
        elif old := rulings.get(entry.id) or rulebook.get(entry.id):
            rulings[entry.id] = _with_bounds(old, body)._replace(bounded_at=entry.time)
    return rulebook.after(rulings.values(), withdrawn, surges, defects.values())


def defect_as_of(connection: Connection, place: int) -> tuple[RecordedDefect, str]:
    """Return a defect as one of its entries left it, and what that entry did."""
    id = select(ledger.c.id).where(ledger.c.entry == place).scalar_subquery()
    own = _BETWEEN.where(ledger.c.id == id, ledger.c.kind.in_(DEFECT_ENTRIES))
    rows, defect = connection.execute(own, {"start": 0, "end": place + 1}).all(), None
    for at, *columns in rows:
        defect = _defect_after(defect, at, Entry(*columns))
    assert defect is not None
    if rows[-1].entry != place:
        return defect, "withdrawn"
    return defect, "closed" if defect.repaired else "changed" if rows[1:] else "opened"


def read_rulebook(connection: Connection) -> Rulebook:
    return advanced(connection, Rulebook(), 0, Head.load(connection).size)


def copy_rulings(source: Connection, target: Connection) -> None:
    """Give a scratch store a site's rulings as they were recorded. `target` must be writing."""
    head = Head.load(target)
    entries = _between(source, 0, Head.load(source).size).values()
    append_entries(target, head, (entry for entry in entries if entry.kind != "surge"))
    head.save(target)


def _between(connection: Connection, start: int, end: int) -> dict[int, Entry]:
    rows = connection.execute(_BETWEEN, {"start": start, "end": end})
    return {place: Entry(*columns) for place, *columns in rows}


def _bounds(ruling: RecordedRuling) -> dict[str, Any]:
    covers = ruling.covers.model_dump(exclude_none=True) if ruling.covers else None
    return {"ranges": ruling.ranges, "covers": covers}


def _with_bounds(ruling: RecordedRuling, body: dict[str, Any]) -> RecordedRuling:
    covers = Coverage.model_validate(body["covers"]) if "covers" in body else None
    ranges = tuple((low, high) for low, high in body.get("ranges", ()))
    return ruling._replace(ranges=ranges, covers=covers)


def _ruling(place: int, entry: Entry) -> RecordedRuling:
    body, signed = from_json(entry.body), from_json(entry.details)
    return RecordedRuling(
        id=entry.id,
        kind=body["kind"],
        mode=str(entry.mode),
        label=body.get("label"),
        time=as_time(entry.time),
        until=as_time(body["until"]) if "until" in body else None,
        waits="waits" in body,
        despite=tuple(body.get("despite", ())),
        by=signed.get("by"),
        reason=signed.get("reason"),
        entry=place,
    )
