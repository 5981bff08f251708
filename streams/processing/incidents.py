"""Take in incidents and clears: each is stored once, and each new incident is judged."""

from collections.abc import Sequence
from typing import NamedTuple

from agent.episodes.clocks import as_sent
from agent.events import Clear, Incident
from agent.modes.revisions import trigger_at
from agent.rulings.triggers import triggers_until
from store.intake import names
from store.intake.waiting import first_deliveries
from store.journal import ongoing
from store.journal.decisions import StoredDecision, revisions_of
from store.journal.kinds import count_arrivals
from store.journal.seals import Seal
from streams.processing import ends, imports
from streams.processing.batch import Batch
from streams.processing.deciding import Decider, PendingDecision
from streams.processing.erased import pass_over_incidents
from streams.records import Record


class IncomingIncident(NamedTuple):
    place: int
    """Its index among the batch's records."""
    record: Record
    incident: Incident
    conflict: bool = False


def take_clears(batch: Batch, decider: Decider, clears: Sequence[Clear]) -> None:
    if new := first_deliveries(batch.connection, clears):
        seal = Seal(batch.head)
        seal.add_clears(new)
        decider.write(batch, seal)
        imports.gave_new(batch, "clears", batch.head.clears, len(new))
        ends.settle(batch, decider, ongoing.named_by(batch.connection, new))
    if len(new) < len(clears):
        imports.gave_clears_again(batch, decider, clears)


def take_incidents(batch: Batch, decider: Decider, arrivals: Sequence[IncomingIncident]) -> None:
    if erased := pass_over_incidents(batch, [(one.place, one.incident) for one in arrivals]):
        arrivals = [arrival for arrival in arrivals if arrival.place not in erased]
    stored = revisions_of(batch.connection, [arrival.incident.id for arrival in arrivals])
    arrivals = _renamed_where_in_conflict(batch, decider, arrivals, stored)
    stored |= imports.gave_incidents_again(batch, decider, [a.incident for a in arrivals], stored)
    new: dict[str, IncomingIncident] = {}
    for arrival in arrivals:
        if arrival.incident.id not in stored:
            new.setdefault(arrival.incident.id, arrival)

    latest = {id: revisions[-1].decision for id, revisions in stored.items()}
    if batch.live:
        batch.confirmed.update(id for id, one in latest.items() if one.ongoing)
    answers = batch.outcome.answers
    made = decider.decide(batch, _store(batch, decider, list(new.values())))
    count_arrivals(batch.connection, [one for one in made if not one.revision])
    for decision in made:
        latest[decision.incident] = decision
        answers.setdefault(new[decision.incident].place, []).append(decision)
    for place, _, incident, _ in arrivals:
        batch.outcome.decisions += answers.setdefault(place, [latest[incident.id]])


def _renamed_where_in_conflict(
    batch: Batch,
    decider: Decider,
    arrivals: Sequence[IncomingIncident],
    stored: dict[str, list[StoredDecision]],
) -> list[IncomingIncident]:
    """Reject other content under a taken id, but give it a new id so that it is still judged."""
    first = {id: revisions[0].incident for id, revisions in stored.items()}
    checked, renamed = [], []
    for arrival in arrivals:
        place, record, incident, _ = arrival
        standing = first.setdefault(incident.id, incident)
        if standing is incident or vars(incident) in (vars(standing), vars(as_sent(standing))):
            pass
        elif not record.first_stands:
            other = incident.model_copy(update={"id": incident.derived_id()})
            problem = f"id: {incident.id!r} already has other content; judged as {other.id}"
            batch.reject(record, "conflict", problem)
            arrival = IncomingIncident(place, record, other, conflict=True)
            renamed.append(other.id)
        elif decider.meets_a_rule(incident) and not decider.meets_a_rule(standing):
            # A rewording is ignored, unless it newly breaks a `never_quiet` rule.
            other = incident.model_copy(update={"id": f"{incident.id}-reworded"})
            arrival = IncomingIncident(place, record, other)
            renamed.append(other.id)
        checked.append(arrival)
    if renamed:
        stored |= revisions_of(batch.connection, renamed)
    return checked


def _store(batch: Batch, decider: Decider, new: list[IncomingIncident]) -> list[PendingDecision]:
    """Store new incidents, and return their pending decisions from arrival up to the clock."""
    if not new:
        return []
    seal = Seal(batch.head)
    first = seal.add_incidents((one.incident, one.conflict) for one in new)
    decider.write(batch, seal)
    imports.gave_new(batch, "incidents", batch.head.incidents, len(new))
    names.note(batch.connection, "asset", [arrival.incident.asset for arrival in new])
    keys = {number: a.incident.key for number, a in enumerate(new, first) if a.incident.ongoing}
    ongoing.open_incidents(batch.connection, keys)
    cleared = ends.settle(batch, decider, keys, dict.fromkeys(keys, batch.assumed_end))

    pending, timeline = [], batch.timeline
    for number, (_, _, incident, conflict) in enumerate(new, first):
        own = number, incident, conflict, incident.kind
        arrival = trigger_at(timeline, incident, "arrival", incident.time)
        pending.append(PendingDecision(*own, 0, arrival))
        if incident.ongoing:
            later = triggers_until(
                timeline,
                batch.rulebook,
                incident,
                arrival.mode,
                since=incident.time,
                clock=batch.clock,
                cleared=cleared.get(incident.id),
            )
            pending += [PendingDecision(*own, *each) for each in enumerate(later, 1)]
    return pending
