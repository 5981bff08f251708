"""An engineer's label becomes a case, and may raise an incident that is open and quiet."""

from collections.abc import Sequence

from agent.events import Case, Label
from agent.policy import Policy
from agent.revisions import occasion
from agent.values import as_time
from store import cases, journal
from store.cases import CaseHistory
from store.journal import Judged
from store.ledger import Entry
from store.sql import from_json
from store.waiting import first_deliveries, keep_waiting, take_waiting
from streams.batch import Batch
from streams.casework import add_cases, case_entry
from streams.deciding import Decider, Matter
from streams.records import Record


def case_id(incident: str, revision: int) -> str:
    return f"{incident}#{revision}" if revision else incident


def take_labels(
    batch: Batch, decider: Decider, policy: Policy, given: Sequence[tuple[Record, Label]]
) -> None:
    admitted = [label for record, label in given if batch.admits(record, "label", label.label)]
    new = first_deliveries(batch.connection, admitted)
    waiting = set(map(id, _apply(batch, decider, policy, new)))
    for record, label in given:
        if id(label) in waiting:
            revision = f"revision {label.revision} of " if label.revision else ""
            missing = f"{revision}incident {label.incident!r}"
            batch.notice(record, f"there is no {missing} yet; the label waits for it")


def take_waiting_labels(batch: Batch, decider: Decider, policy: Policy, ids: list[str]) -> None:
    """For incidents that have just had a decision."""
    if ids:
        _apply(batch, decider, policy, take_waiting(batch.connection, "incident", ids, Label))


def _apply(batch: Batch, decider: Decider, policy: Policy, labels: list[Label]) -> list[Label]:
    """Returns those that must wait for their decision."""
    if not labels:
        return []
    revisions = journal.revisions(batch.connection, {label.incident for label in labels})
    answered = [(label, _answered(label, revisions.get(label.incident, []))) for label in labels]
    early = [label for label, judged in answered if judged is None]
    keep_waiting(batch.connection, "incident", [(label.incident, label) for label in early])

    answers = [(label, _case(batch, label, judged)) for label, judged in answered if judged]
    known = cases.histories(batch.connection, {case.id for _, case in answers})
    entries: list[Entry] = []
    raised: dict[str, Matter] = {}
    for label, case in answers:
        history = known.get(case.id)
        if history and _is_overtaken(label, history.case):
            continue
        if history and not history.retraction:
            case = case._replace(replaces=history.place)
        known[case.id] = CaseHistory(batch.head.size + len(entries), [case])
        entries.append(case)
        latest = revisions[label.incident][-1]
        if label.label not in policy.quiet_labels and _is_open_and_quiet(batch, latest):
            time = max(batch.clock, latest.decision.time)
            now = occasion(batch.timeline, latest.incident, "label", time)
            raised[label.incident] = Matter.revising(latest, now)._replace(raised_as=label.label)
    batch.outcome.decisions += decider.decide(batch, list(raised.values()))
    add_cases(batch, entries)
    batch.outcome.labelled += [entry.id for entry in entries]
    return early


def _answered(label: Label, revisions: list[Judged]) -> Judged | None:
    """The decision that a label answers.

    An answer cannot be about an instant later than itself: taking it so would teach one mode
    what the engineer said of another. And an engineer's own alert stands for the decision
    that it overruled, so that a change of mind supersedes the first answer.
    """
    if len(revisions) <= (label.revision or 0):
        return None
    if label.revision is not None:
        revisions = revisions[: label.revision + 1]
    elif label.time:
        latest_then = max(label.time, revisions[0].decision.time)
        revisions = [judged for judged in revisions if judged.decision.time <= latest_then]
    return next(judged for judged in reversed(revisions) if judged.decision.cause != "label")


def _case(batch: Batch, label: Label, judged: Judged) -> Entry:
    decision, incident = judged.decision, judged.incident
    case = Case.model_construct(
        id=case_id(incident.id, decision.revision),
        time=decision.time,
        asset=incident.asset,
        text=incident.text,
        label=label.label,
        fields=incident.fields,
        by=label.by,
    )
    stated = incident.mode == judged.mode and decision.change is None
    agrees = batch.timeline.mode(incident.asset, decision.time) == decision.mode
    entry = case_entry(
        case,
        decision.mode,
        from_timeline=agrees and not stated,
        incident=incident.id,
        revision=decision.revision,
        answered=label.time,
    )
    return entry._replace(decision=decision.number)


def _is_overtaken(label: Label, case: Entry) -> bool:
    """Whether a later answer arrived before this one."""
    answered = from_json(case.body).get("answered")
    return bool(answered and label.time and label.time < as_time(answered))


def _is_open_and_quiet(batch: Batch, latest: Judged) -> bool:
    is_open = latest.incident.ongoing and (latest.cleared is None or latest.cleared > batch.clock)
    return is_open and latest.decision.action == "quiet"
