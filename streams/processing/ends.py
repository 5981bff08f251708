"""Give ongoing incidents their ends, and revise those that turn out to have lasted longer."""

from collections.abc import Collection, Mapping
from datetime import datetime

from agent.modes.revisions import trigger_at
from agent.modes.timeline import FOREVER
from agent.rulings.triggers import triggers_until
from store.journal import ongoing
from store.journal.decisions import StoredDecision, latest_in_pages
from streams.processing.batch import Batch
from streams.processing.deciding import Decider, PendingDecision


def settle(
    batch: Batch,
    decider: Decider,
    numbers: Collection[int],
    otherwise: Mapping[int, datetime | None] | None = None,
) -> dict[str, datetime]:
    """Store each incident's end, and return those that changed, by the incident's id.

    The end is its earliest clear. With no clear, it is the assumed end that `otherwise` gives, or
    else the one that it has. If `otherwise` gives None, the incident is open.
    """
    moves = ongoing.apply_clears(batch.connection, numbers, otherwise or {}) if numbers else []
    ends = {one.id: one.end for one in moves if one.end}
    # An incident with a later clear is closed when the clock reaches that time.
    if any(time > batch.clock for time in ends.values()):
        batch.require_lock()  # Another batch could be moving the clock past it, unaware.
    batch.outcome.cleared += [id for id, time in ends.items() if time <= batch.clock]
    if batch.importing:  # The parts of a log may come in any order.
        batch.retold.update(one.number for one in moves if one.was)
    if longer := [one.number for one in moves if one.was and (one.end or FOREVER) > one.was]:
        batch.require_lock()
        catch_up(batch, decider, longer)
    return ends


def catch_up(batch: Batch, decider: Decider, numbers: Collection[int]) -> None:
    """Make the revisions that incidents missed while taken to be over, or not to count."""
    batch.retold.update(numbers)
    for page in latest_in_pages(batch.connection, numbers):
        pending = [revision for latest in page for revision in _missed(batch, latest)]
        batch.outcome.decisions += decider.decide(batch, pending)


def _missed(batch: Batch, latest: StoredDecision) -> list[PendingDecision]:
    incident, since, clock = latest.incident, latest.decision.time, batch.clock
    then = trigger_at(batch.timeline, incident, "late_mode", since)
    due = [] if then.mode == latest.mode else [then]
    state = (batch.timeline, batch.rulebook, incident, then.mode)
    due += triggers_until(*state, since=since, clock=clock, cleared=latest.cleared)
    is_open = incident.ongoing and (latest.cleared is None or latest.cleared > clock)
    # A ruling that was made or ended meanwhile judged only the incidents that were open.
    ruling = latest.decision.ruling
    if is_open and not due and ruling and batch.rulebook.is_withdrawn(ruling):
        due.append(trigger_at(batch.timeline, incident, "ruling", max(clock, since)))
    return [PendingDecision.revising(latest, each, n) for n, each in enumerate(due, 1)]
