"""What each type of event is about, and how that stands now."""

from typing import NamedTuple

from agent.events import (
    Acknowledgement,
    Amendment,
    Defect,
    Diagnosis,
    Label,
    ModeChange,
    Repair,
    Retraction,
    Ruling,
    Shelving,
    Submitted,
)
from agent.modes.outlook import Outlook, change_of, outlook, scope_state, what_changed
from agent.modes.timeline import Timeline, TimelineEvent
from agent.rulings.defects import RecordedDefect
from store.episodes.diagnoses import diagnoses_of, diagnosis_state, recogniser_as_of
from store.episodes.reading import ShownEpisode, episode
from store.episodes.upsets import find_upset
from store.ledger import cases
from store.queries.review import Answered, answered
from streams.processing.acknowledging import episode_meant
from streams.processing.batch import Batch
from streams.processing.defects import defects_meant

_NOTHING = "nothing"


class State(NamedTuple):
    seen: str
    """The value that an event's `seen` must have."""
    summary: str
    """What to tell an author who saw something else."""
    shown: Answered | Outlook | ShownEpisode | None = None


def state_of(batch: Batch, event: Submitted, earlier: Timeline) -> State:
    """Return the state of the event's subject. `earlier` is the timeline without the event."""
    match event:
        case Acknowledgement():
            return _of_episode(batch, event)
        case Label():
            return _of_incident(batch, event.incident)
        case Retraction(case=str(id)):
            return _of_case(batch, id)
        case Ruling() | Shelving():
            return _of_kind(batch, event.kind)
        case Retraction(ruling=str(id)) if ruling := batch.rulebook.get(id):
            return _of_kind(batch, ruling.kind)
        case Retraction(ruling=str(id)) if id in batch.rulebook.defects:
            return _of_defect(batch.rulebook.defects[id])
        case Diagnosis():
            return _of_upset(batch, event.upset)
        case Defect() if event.id not in batch.rulebook.defects:
            states = [_of_kind(batch, kind) for kind in event.kinds]
            return State(joint_state([one.seen for one in states]), states[0].summary)
        case Defect():
            return _of_defect(batch.rulebook.defects[event.id])
        case Repair() if meant := defects_meant(batch, event):
            return _of_defect(meant[-1])
        case ModeChange() | Amendment() | Retraction(change=str()):
            return _of_scope(batch, event, earlier)
    return State(_NOTHING, "this has no state to compare")


def _of_incident(batch: Batch, id: str) -> State:
    if (found := answered(batch.connection, [id]).get(id)) is None:
        return State(_NOTHING, f"there is no incident {id!r}")
    summary = f"incident {id!r} has changed; it is now judged in {found.decision.mode}"
    if found.answers:
        last = found.answers[-1]
        summary = f"{last.by or 'someone'} has answered incident {id!r} with {last.label!r}"
    return State(found.seen, summary, found)


def _of_episode(batch: Batch, ack: Acknowledgement) -> State:
    meant = episode_meant(batch, ack)
    if (shown := episode(batch.connection, meant.number, batch.now) if meant else None) is None:
        return State(_NOTHING, "this alarm has no episode")
    summary = f"this alarm has changed; nobody has it, and its action is {shown.episode.action}"
    if shown.acknowledged:
        summary = f"{shown.acknowledged.by or 'someone'} has acknowledged this alarm"
    return State(shown.episode.seen, summary, shown)


def _of_case(batch: Batch, id: str) -> State:
    history = cases.histories(batch.connection, [id]).get(id)
    if history is None or history.retraction:
        return State(_NOTHING, f"case {id!r} {'is already retracted' if history else 'is unknown'}")
    case = history.case
    summary = f"{cases.author(case) or 'someone'} has since labelled case {id!r} {case.label!r}"
    return State(cases.case_state(case), summary)


def _of_kind(batch: Batch, kind: str) -> State:
    summary = "the rulings for this alarm have been ended"
    if standing := batch.rulebook.standing(kind):
        last = max(standing, key=lambda ruling: ruling.entry)
        deed = (
            f"ruled it {last.label!r} in {last.mode}"
            if last.label
            else "opened a defect"
            if last.defect
            else "shelved it"
        )
        summary = f"the rulings for this alarm have changed; {last.by or 'someone'} has {deed}"
    return State(batch.rulebook.state(kind), summary)


def joint_state(states: list[str]) -> str:
    """Return what a new defect sends as `seen`, from that of each of its kinds in turn."""
    return states[0] if len(states) == 1 else "".join(one[:2] for one in states)


def _of_defect(defect: RecordedDefect) -> State:
    who = (defect.repaired_by if defect.repaired else defect.by) or "someone"
    return State(
        defect.seen, f"{who} has since {'closed' if defect.repaired else 'changed'} this defect"
    )


def _of_upset(batch: Batch, id: str) -> State:
    if (upset := find_upset(batch.connection, id)) is None:
        return State(_NOTHING, f"there is no upset {id!r}")
    own = diagnoses_of(upset, recogniser_as_of(batch.connection, None).diagnoses)
    named = (
        f"{own[-1].by or 'someone'} has named it {own[-1].name!r}" if own else "it has no name now"
    )
    return State(diagnosis_state(own), f"this upset has changed; {named}")


def _of_scope(batch: Batch, event: TimelineEvent, earlier: Timeline) -> State:
    timeline, now = batch.timeline, batch.now
    summary = what_changed(timeline, event, now)
    if (change := change_of(timeline, event)) is None:
        return State(_NOTHING, summary)
    shown = outlook(earlier, timeline, event, now)
    return State(scope_state(timeline, change.scope, now), summary, shown)
