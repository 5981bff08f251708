"""What each type of event is about, and how that stands now."""

from typing import NamedTuple

from agent.events import (
    Acknowledgement,
    Amendment,
    Label,
    ModeChange,
    Retraction,
    Ruling,
    Shelving,
    Submitted,
)
from agent.modes.outlook import Outlook, change_of, outlook, scope_state, what_changed
from agent.modes.timeline import Timeline, TimelineEvent
from store.episodes.reading import Shown, episode
from store.ledger import cases
from store.queries.review import Answered, answered
from streams.processing.acknowledging import episode_meant
from streams.processing.batch import Batch

_NOTHING = "nothing"


class State(NamedTuple):
    seen: str
    """The value that an event's `seen` must have."""
    summary: str
    """What to tell an author who saw something else."""
    shown: Answered | Outlook | Shown | None = None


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
        deed = f"ruled it {last.label!r} in {last.mode}" if last.label else "shelved it"
        summary = f"the rulings for this alarm have changed; {last.by or 'someone'} has {deed}"
    return State(batch.rulebook.state(kind), summary)


def _of_scope(batch: Batch, event: TimelineEvent, earlier: Timeline) -> State:
    timeline, now = batch.timeline, batch.now
    summary = what_changed(timeline, event, now)
    if (change := change_of(timeline, event)) is None:
        return State(_NOTHING, summary)
    shown = outlook(earlier, timeline, event, now)
    return State(scope_state(timeline, change.scope, now), summary, shown)
