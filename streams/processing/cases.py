from collections.abc import Callable, Sequence
from operator import attrgetter

from agent.events import Case, Retraction
from agent.policy import Policy
from store.db.packing import as_json, from_json
from store.intake import names
from store.intake.waiting import first_deliveries, keep_waiting, take_waiting
from store.ledger import cases
from store.ledger.cases import CaseHistory
from store.ledger.changes import signature
from store.ledger.entries import Entry, read_entries
from streams.processing.batch import Batch
from streams.processing.erased import unredacted_cases
from streams.processing.rejudging import moved_case
from streams.records import Record


def case_entry(case: Case, mode: str, *, from_timeline: bool, **body: object) -> Entry:
    details = {"fields": case.fields, "by": case.by}
    return Entry(
        "case",
        case.id,
        case.time,
        case.asset,
        mode,
        case.label,
        from_timeline=case.time if from_timeline else None,
        body=as_json(body),
        text=case.text,
        details=as_json({name: value for name, value in details.items() if value}),
    )


def take_cases(
    batch: Batch, given: Sequence[tuple[Record, Case]], import_id: str | None = None
) -> None:
    given = unredacted_cases(batch, given)
    known = cases.histories(batch.connection, [case.id for _, case in given])
    entries: list[Entry] = []
    for record, case in given:
        mode = case.mode or batch.timeline.mode(case.asset, case.time)
        entry = case_entry(case, mode, from_timeline=not case.mode)._replace(import_id=import_id)
        history = known.get(case.id)
        if history and _is_repeat(entry, history):
            batch.outcome.cases_repeated += 1
        elif history and not history.retraction:
            advice = "retract that case first to correct it"
            batch.reject(record, "conflict", f"id: {case.id!r} already has other content; {advice}")
        elif batch.admits(record, "label", case.label) and batch.admits(record, "mode", mode):
            known[case.id] = CaseHistory(batch.head.size + len(entries), [entry])
            entries.append(entry)
    names.note(batch.connection, "asset", [str(entry.asset) for entry in entries])
    add_cases(batch, entries)


def add_cases(batch: Batch, entries: Sequence[Entry]) -> None:
    if entries:
        batch.append(entries)
        ids = [entry.id for entry in entries if entry.kind == "case"]
        batch.outcome.cases_added += len(ids)
        _retract_cases(batch, take_waiting(batch.connection, "case", ids, Retraction))


def take_retractions(
    batch: Batch,
    policy: Policy,
    given: Sequence[tuple[Record, Retraction]],
    take_back: Callable[[Retraction], bool],
) -> None:
    """`take_back` retracts an import of history, and says whether there is such an import."""
    connection = batch.connection
    new = first_deliveries(connection, [retraction for _, retraction in given])
    undone = cases.histories(connection, [str(one.case) for one in new if one.restore])
    early = _retract_cases(batch, [retraction for retraction in new if retraction.case])
    for history in undone.values():
        if not history.retraction:
            _restore_what_it_replaced(batch, policy, history.case)
            if note := from_json(history.case.body).get("note"):
                batch.append([Entry("retract_note", note, None)])
    keep_waiting(connection, "case", [(str(retraction.case), retraction) for retraction in early])
    for retraction in new:
        if not retraction.import_id or take_back(retraction):
            continue
        if not retract_import(batch, retraction):
            keep_waiting(connection, "import", [(retraction.import_id, retraction)])
            early.append(retraction)
    waiting = set(map(id, early))
    for record, retraction in given:
        if id(retraction) in waiting:
            kind = "case" if retraction.case else "import"
            name = retraction.case or retraction.import_id
            batch.notice(record, f"there is no {kind} {name!r} yet; the retraction waits for it")
    _tell_of_ignored(batch, given, new)


def _tell_of_ignored(
    batch: Batch, given: Sequence[tuple[Record, Retraction]], new: Sequence[Retraction]
) -> None:
    """Without a time, a new retraction of a corrected case looks like a repeat of the first."""
    taken = set(map(id, new))
    repeats = [
        (r, one.case) for r, one in given if one.case and not one.time and id(one) not in taken
    ]
    known = cases.histories(batch.connection, [case for _, case in repeats])
    for record, case in repeats:
        if case in known and not known[case].retraction:
            advice = "to retract it anew, add a time"
            batch.notice(
                record, f"this retraction was sent before, so case {case!r} stands; {advice}"
            )


def _restore_what_it_replaced(batch: Batch, policy: Policy, answer: Entry) -> None:
    replaced = read_entries(batch.connection, from_json(answer.body).get("replaced", []))
    known = cases.histories(batch.connection, [case.id for case in replaced.values()])
    for place, case in sorted(replaced.items()):
        if known[case.id].retraction:
            moved = moved_case(batch.timeline, policy, place, case) if case.from_timeline else None
            restored = (moved or case)._replace(replaces=None)
            names.note(batch.connection, "label", [str(restored.label)])
            names.note(batch.connection, "mode", [str(restored.mode)])
            add_cases(batch, [restored])


def retract_import(batch: Batch, retraction: Retraction) -> bool:
    """Retract an import's standing cases. Return False if there is no such import."""
    import_id = str(retraction.import_id)
    if not cases.import_exists(batch.connection, import_id):
        return False
    for page in cases.standing_in_import(batch.connection, import_id):
        entries = [retraction_entry(retraction, place, case.id) for place, case in page.items()]
        batch.append(entries)
        batch.doubt_names_of(list(page.values()))
        batch.outcome.cases_retracted += len(entries)
    batch.forget_unused_names()
    return True


def _retract_cases(batch: Batch, retractions: Sequence[Retraction]) -> list[Retraction]:
    """Retract the cases, and return the retractions whose case has not arrived."""
    if not retractions:
        return []
    by_case = {str(retraction.case): retraction for retraction in retractions}
    known = cases.histories(batch.connection, by_case)
    standing = {id: history for id, history in known.items() if not history.retraction}
    batch.append(
        [retraction_entry(by_case[id], history.place, id) for id, history in standing.items()]
    )
    batch.doubt_names_of([history.case for history in standing.values()])
    batch.outcome.cases_retracted += len(standing)
    return [retraction for retraction in retractions if retraction.case not in known]


def retraction_entry(retraction: Retraction, place: int, case: str) -> Entry:
    return Entry(
        "retract_case",
        case,
        retraction.time,
        replaces=place,
        import_id=retraction.import_id,
        details=signature(retraction),
    )


def _is_repeat(entry: Entry, history: CaseHistory) -> bool:
    """Return whether the case is known, even if retracted. An undone import can be redone."""
    if entry.import_id and history.retraction and history.retraction.import_id:
        return False
    return any(_says_the_same(entry, version) for version in history.versions)


def _says_the_same(one: Entry, other: Entry) -> bool:
    same_mode = one.mode == other.mode or bool(one.from_timeline and other.from_timeline)
    content = attrgetter("time", "asset", "label", "text")
    same_details = from_json(one.details) == from_json(other.details)
    return same_mode and same_details and content(one) == content(other)
