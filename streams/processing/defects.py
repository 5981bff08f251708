"""Open, change and close defects, and judge their open incidents again."""

from collections.abc import Sequence
from datetime import timedelta

from agent.errors import SituateError
from agent.events import Defect, Repair, Retraction, WorkNote
from agent.policy import Policy
from agent.rulings.covering import coverage_of_defect
from agent.rulings.defects import Covered, RecordedDefect
from agent.rulings.rulebook import EVERY_MODE
from agent.rulings.standing import still_applying
from store.db.database import Connection
from store.intake.waiting import give_receipt, has_receipt
from store.journal.covering import histories
from store.ledger.entries import Entry
from store.ledger.rulings import advanced, defect_entry, repair_entry
from streams.processing.batch import Batch
from streams.processing.deciding import Decider
from streams.processing.notes import take_notes
from streams.processing.rulings import judge_again, withdraw
from streams.records import Record


class Refusal(SituateError):
    """The event cannot be taken, for the reason in the message."""


def take_defects(
    batch: Batch, decider: Decider, given: Sequence[tuple[Record, Defect | Repair]]
) -> None:
    for record, event in given:
        if has_receipt(batch.connection, receipt := f"{event.type} {event.digest()}"):
            continue
        try:
            if isinstance(event, Defect):
                changed = [_open_or_change(batch, decider.policy, event)]
            else:
                changed = _close(batch, decider.policy, record, event)
        except Refusal as refusal:
            batch.reject(record, "invalid", str(refusal))
            continue
        give_receipt(batch.connection, receipt)
        judge_again(batch, decider, {kind for one in changed for kind in one.kinds})


def as_recorded(
    connection: Connection, policy: Policy, event: Defect, old: RecordedDefect | None = None
) -> RecordedDefect:
    """Return what the event would record. A change keeps what was first covered."""
    if old:
        covers = {kind: one.covers for kind, one in old.kinds.items()}
    else:
        past = histories(connection, event.kinds, policy)
        if unknown := [kind for kind in event.kinds if kind not in past]:
            raise Refusal(f"kinds: {unknown[0]} has not been seen; `situate kinds` lists them")
        covers = {kind: coverage_of_defect(past[kind], event.time) for kind in event.kinds}
    urgent = [kind for kind, one in covers.items() if one.priority == "urgent"]
    if urgent and len(covers) > 1:
        raise Refusal(f"kinds: {urgent[0]} is urgent, so it needs a defect of its own")
    until = event.due
    if urgent:  # Recording an order's number is nobody's word that the alarm may stay quiet.
        is_renewed = not old or event.order in (None, old.order) or event.due != old.due
        longest = event.time + timedelta(hours=policy.shelve_max_hours)
        until = min(until, longest if is_renewed or not old else old.kinds[urgent[0]].until)
    return RecordedDefect(
        *(event.id, old.opened if old else event.time, event.time),
        kinds={kind: Covered(one, until) for kind, one in covers.items()},
        owner=event.owner,
        due=event.due,
        reason=event.reason,
        order=event.order or (old.order if old else None),
        by=event.by,
    )


def _open_or_change(batch: Batch, policy: Policy, event: Defect) -> RecordedDefect:
    if batch.rulebook.get(event.id):
        raise Refusal(f"id: {event.id!r} is a ruling's")
    if event.time > batch.now + timedelta(minutes=10):
        raise Refusal("time: it is in the future")
    if old := batch.rulebook.defects.get(event.id):
        if old.repaired:
            raise Refusal(f"id: {old.id} is closed; if the fault is back, open a new defect")
        if set(event.kinds) != set(old.kinds):
            raise Refusal(f"kinds: those of {old.id} cannot change; open another defect")
        if event.reason == old.reason:
            raise Refusal(f"reason: a change to {old.id} needs a new one")
        if event.time < old.time and not event.seen:
            raise Refusal(f"time: {old.id} has been changed since then")
    elif batch.rulebook.is_withdrawn(event.id):
        raise Refusal(f"id: {event.id} has been withdrawn; open a new defect")
    for kind in () if old else event.kinds:
        if other := next((one for one in batch.rulebook.standing(kind) if one.defect), None):
            raise Refusal(f"kinds: {kind} already has the defect {other.id}; change that one")
    new = as_recorded(batch.connection, policy, event, old)
    _append(batch, defect_entry(new))
    return new


def defects_meant(batch: Batch, repair: Repair) -> list[RecordedDefect]:
    """One work order may mend several defects."""
    return [
        one
        for one in batch.rulebook.defects.values()
        if repair.defect == one.id or (not repair.defect and repair.order == one.order)
    ]


def _close(batch: Batch, policy: Policy, record: Record, repair: Repair) -> list[RecordedDefect]:
    if not (meant := defects_meant(batch, repair)):
        name = "defect" if repair.defect else "order"
        raise Refusal(f"{name}: no defect has {getattr(repair, name)!r}; see `situate defect list`")
    if not (standing := [one for one in meant if not one.repaired]):
        batch.notice(record, f"defect {meant[-1].id} had already been closed")
    if early := [one for one in standing if repair.time < one.opened - timedelta(days=1)]:
        raise Refusal(f"time: it is before {early[0].id} was opened")
    repair = repair.model_copy(update={"time": min(repair.time, batch.now)})
    for defect in standing:
        _append(batch, repair_entry(defect.id, repair))
        said = {"time": repair.time, "text": (repair.note or "").strip(), "by": repair.by}
        take_notes(
            batch, [(record, WorkNote(kind=kind, **said)) for kind in defect.kinds if said["text"]]
        )
        for kind in defect.kinds:
            _end_quiet_rulings(batch, policy, record, kind, repair)
    return standing


def _end_quiet_rulings(
    batch: Batch, policy: Policy, record: Record, kind: str, repair: Repair
) -> None:
    """Whoever shelved it or called it expected saw it broken, and would not hear of its return."""
    for one in still_applying(batch.rulebook, kind, repair.time):
        is_usual = one.mode in (EVERY_MODE, policy.default_mode) and not (one.despite or one.defect)
        if is_usual and one.label in (None, *policy.quiet_labels) and one.time <= repair.time:
            signed = {"time": repair.time, "by": repair.by, "reason": "its kind was repaired"}
            withdraw(batch, record, Retraction.model_validate({"ruling": one.id} | signed))
            batch.notice(record, f"{one.noun} {one.id} has been ended, so that a return is told")


def _append(batch: Batch, entry: Entry) -> None:
    place = batch.head.size
    batch.append([entry])
    batch.rulebook = advanced(batch.connection, batch.rulebook, place, place + 1)
    batch.outcome.defects.append(place)
