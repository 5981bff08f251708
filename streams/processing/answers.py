"""An engineer's answer becomes a case, and may raise an incident that is open and quiet."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import takewhile

from agent.canonical import digest
from agent.events import Case, Label, Retraction
from agent.modes.revisions import last_instant, trigger_at
from agent.modes.timeline import Timeline
from agent.policy import Policy
from agent.values import as_time
from store.db.packing import as_json, from_json
from store.intake import names
from store.intake.waiting import first_deliveries, keep_waiting, take_waiting
from store.journal.decisions import StoredDecision, revisions_of
from store.journal.ongoing import still_open
from store.ledger import cases
from store.ledger.cases import CaseHistory
from store.ledger.entries import Entry
from streams.processing.batch import Batch
from streams.processing.cases import add_cases, case_entry, retraction_entry
from streams.processing.deciding import Decider, PendingDecision
from streams.processing.notes import carried_note_id, take_carried_notes
from streams.records import Record

_NEEDS_A_SECOND = (
    "this answer overturns an alert, so nothing goes quiet on its strength until a second report "
    "with the same words gets a quiet label in {mode}"
)


def take_labels(
    batch: Batch, decider: Decider, policy: Policy, given: Sequence[tuple[Record, Label]]
) -> None:
    admitted = [(r, label) for r, label in given if batch.admits(r, "label", label.label)]
    new = first_deliveries(batch.connection, [label for _, label in admitted])
    notices, is_new = _apply(batch, decider, policy, new), set(map(id, new))
    batch.doubt("label", (label.label for _, label in admitted if id(label) not in is_new))
    take_carried_notes(batch, [(r, label) for r, label in admitted if id(label) in is_new])
    for record, label in admitted:
        if id(label) in notices:
            batch.notice(record, notices[id(label)])
        elif id(label) not in is_new and label.time is None and label.revision is None:
            batch.notice(record, "this label was given before; to give it anew, add a time")


def take_waiting_labels(batch: Batch, decider: Decider, policy: Policy, ids: list[str]) -> None:
    """Apply the labels that were waiting for these incidents, which have just been decided."""
    labels = take_waiting(batch.connection, "incident", ids, Label)
    # An early label with no time or revision answers the incident's first decision.
    first = {"revision": 0}
    labels = [one if one.time or one.revision else one.model_copy(update=first) for one in labels]
    _apply(batch, decider, policy, labels)


def _apply(batch: Batch, decider: Decider, policy: Policy, labels: list[Label]) -> dict[int, str]:
    """Turn labels into cases. Return any notices, keyed by each label's `id()`."""
    if not labels:
        return {}
    revisions = revisions_of(batch.connection, {label.incident for label in labels})
    ids = {incident: _all_case_ids(incident, len(own)) for incident, own in revisions.items()}
    known = cases.histories(batch.connection, [id for own in ids.values() for id in own])
    latest_of = {id: own[-1] for id, own in revisions.items()}
    quiet = [one.number for one in latest_of.values() if one.decision.action == "quiet"]
    open_and_quiet = still_open(batch.connection, quiet, batch.clock)
    notices, early = {}, []
    entries: list[Entry] = []
    raised: dict[str, PendingDecision] = {}
    for label in labels:
        stored = _answered(batch.timeline, label, revisions.get(label.incident, []))
        if stored is None:
            early.append((label.incident, label))
            what = f"revision {label.revision} of incident" if label.revision else "incident"
            notices[id(label)] = (
                f"there is no {what} {label.incident!r} yet; the label waits for it"
            )
            continue
        case = _answer_case(batch, label, stored, known)
        rivals = [known[id] for id in ids[label.incident] if _rivals(known.get(id), case)]
        if _is_outranked(label, rivals):
            notices[id(label)] = f"a later answer to incident {label.incident!r} stands"
            batch.doubt("label", [label.label])
            continue
        if stored.decision.action == "alert" and label.label in policy.quiet_labels:
            # It may be a slip, so the guards will want a second case.
            case = case._replace(body=as_json(from_json(case.body) | {"overturns": True}))
            if policy.guards > 1:
                notices[id(label)] = _NEEDS_A_SECOND.format(mode=case.mode)
        batch.doubt_names_of([rival.case for rival in rivals])
        _supersede(batch.head.size, entries, known, rivals, case)
        latest = latest_of[label.incident]
        if label.label not in policy.quiet_labels and latest.number in open_and_quiet:
            time = max(batch.clock, latest.decision.time)
            now = trigger_at(batch.timeline, latest.incident, "label", time)
            raised[label.incident] = PendingDecision.revising(latest, now)._replace(
                raised_as=label.label
            )
    keep_waiting(batch.connection, "incident", early)
    # A label that waited may have lost its name meanwhile, since no case had it.
    names.note(batch.connection, "label", [entry.label for entry in entries if entry.label])
    add_cases(batch, entries)
    batch.outcome.decisions += decider.decide(batch, list(raised.values()))
    batch.outcome.labelled += [entry.id for entry in entries if entry.kind == "case"]
    return notices


def _all_case_ids(incident: str, revisions: int) -> list[str]:
    return [id for revision in range(revisions) for id in _case_ids(incident, revision)]


def _rivals(history: CaseHistory | None, case: Entry) -> bool:
    """Return whether a case has this id, or answers the same report and moved to this mode."""
    if history is None:
        return False
    other = history.case
    if other.id == case.id:
        return True
    return _incident_of(other) == _incident_of(case) and _same_report(other, case)


def _incident_of(case: Entry) -> str | None:
    incident: str | None = from_json(case.body).get("incident")
    return incident


def _is_outranked(label: Label, rivals: list[CaseHistory]) -> bool:
    """An author who saw the standing answer has the last word, whatever their clock says."""
    if label.time is None or label.seen:
        return False
    return any(label.time < (_answered_at(rival.case) or label.time) for rival in rivals)


def _same_report(one: Entry, other: Entry) -> bool:
    return (one.time, one.mode, one.text) == (other.time, other.mode, other.text)


def _supersede(
    size: int,
    entries: list[Entry],
    known: dict[str, CaseHistory],
    rivals: list[CaseHistory],
    case: Entry,
) -> None:
    if standing := [rival for rival in rivals if not rival.retraction]:
        replaced = {"replaced": [rival.place for rival in standing]}  # An undo restores these.
        case = case._replace(body=as_json(from_json(case.body) | replaced))
    for rival in standing:
        if rival.case.id == case.id:
            case = case._replace(replaces=rival.place)
        else:
            why = Retraction(case=rival.case.id, reason=f"superseded by {case.id}")
            entries.append(retraction_entry(why, rival.place, rival.case.id))
            known[rival.case.id] = rival._replace(retraction=entries[-1])
    known[case.id] = CaseHistory(size + len(entries), [case])
    entries.append(case)


def _case_ids(incident: str, revision: int) -> list[str]:
    """Return the id for an answer's case, then the fallbacks for when that id is taken."""
    numbered = f"{incident}#{revision}"
    ids = [numbered, f"{numbered}-{digest([incident, revision])[:8]}"]
    return ids if revision else [incident, *ids]


def _case_id(stored: StoredDecision, known: Mapping[str, CaseHistory]) -> str:
    """Choose an id under which the answer replaces no case but one of this very report."""
    decision = stored.decision
    ids = _case_ids(decision.incident, decision.revision)
    taken = {id: known[id].case for id in ids if id in known}
    report = (None, decision.asset, decision.mode, decision.text)
    own = [id for id, case in taken.items() if case.decision == decision.number]
    alike = [id for id, c in taken.items() if (c.decision, c.asset, c.mode, c.text) == report]
    return next((id for id in [*own, *ids] if id in own + alike or id not in taken), ids[-1])


def _answered(
    timeline: Timeline, label: Label, revisions: list[StoredDecision]
) -> StoredDecision | None:
    """Return the decision that the label answers, or None if it has yet to be made."""
    if len(revisions) <= (label.revision or 0):
        return None
    latest = revisions[-1]
    if label.revision is not None:
        # A mode that has since been corrected never applied, so it must learn nothing.
        fixes = takewhile(
            lambda one: one.decision.cause == "late_mode", revisions[label.revision + 1 :]
        )
        revisions = [*revisions[: label.revision + 1], *fixes]
    elif label.time and label.time < latest.decision.time:
        # Applying it to the latest decision would teach one mode what was said of another.
        then = last_instant(latest.incident, label.time, latest.cleared)
        mode = trigger_at(timeline, latest.incident, "label", then).mode
        revisions = [stored for stored in revisions if stored.mode == mode] or revisions[:1]
    # Skip alerts that a label raised, so that a change of mind supersedes the first answer.
    by_model = [stored for stored in revisions if stored.decision.cause != "label"]
    return (by_model or revisions)[-1]


def _answer_case(
    batch: Batch, label: Label, stored: StoredDecision, known: Mapping[str, CaseHistory]
) -> Entry:
    decision, incident = stored.decision, stored.incident
    case = Case.model_construct(
        id=_case_id(stored, known),
        time=decision.time,
        asset=incident.asset,
        text=incident.text,
        label=label.label,
        fields=incident.fields,
        by=label.by,
    )
    stated = incident.mode == stored.mode and decision.change is None
    agrees = batch.timeline.mode(incident.asset, decision.time) == decision.mode
    entry = case_entry(
        case,
        decision.mode,
        from_timeline=agrees and not stated,
        incident=incident.id,
        revision=decision.revision,
        # One answer with a wrong date must not outrank all that follow it.
        answered=label.time and min(label.time, batch.now),
        **({"submission": label.submission} if label.submission else {}),
        **({"note": carried_note_id(label)} if (label.note or "").strip() else {}),
    )
    return entry._replace(decision=decision.number)


def _answered_at(case: Entry) -> datetime | None:
    time = from_json(case.body).get("answered")
    return as_time(time) if time else None
