"""Note who gave each row of the journal, and take an import of history back.

A row counts for as long as a standing import or a live source has given it. So it is withdrawn
with the last of its imports, and restored when anything gives it again.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import get_args

from agent.episodes.tracking import Cleared
from agent.errors import SituateError
from agent.events import Amendment, Clear, Incident, ModeChange, Retraction
from store.episodes.finding_upsets import forget_progress
from store.episodes.recounting import UntoldEpisodes, uncount_arrivals
from store.episodes.tracking import Loaded
from store.intake import names
from store.journal import imports, ongoing, withdrawn
from store.journal.decisions import StoredDecision, latest_in_pages, revisions_of
from store.journal.kinds import as_raised, count_arrivals
from store.journal.withdrawn import Name
from streams.outcome import Outcome
from streams.processing import ends
from streams.processing.batch import Batch
from streams.processing.deciding import Decider
from streams.processing.episodes import Episodes
from streams.processing.rejudging import correct, edit_timeline
from streams.processing.rulings import judge_again
from streams.records import Record, event_record


def admit(batch: Batch, records: Sequence[Record]) -> Sequence[Record]:
    """List the batch's import, and return the records as they are to be taken."""
    if one := batch.importing:
        if imports.is_taken_back(batch.connection, one.id):
            raise SituateError(f"the import {one.id} was taken back before it had finished")
        events = (record.event for record in records)
        if times := [e.time for e in events if isinstance(e, Incident | Clear | ModeChange)]:
            imports.note_import(batch.connection, one, batch.now, times)
    if not batch.head.recounts:
        return records
    taken = list(records)
    places = list(range(len(taken)))
    while places:
        places = _rename(batch, taken, places)
    return taken


def _rename(batch: Batch, records: list[Record], places: list[int]) -> list[int]:
    """Give a new id to what cannot have its own, since a withdrawn row holds it. Return where."""
    connection, events = batch.connection, {place: records[place].event for place in places}
    alarms = {e.id for e in events.values() if isinstance(e, Incident)}
    alarms |= {e.incident for e in events.values() if isinstance(e, Clear) and e.incident}
    stored = revisions_of(connection, withdrawn.withdrawn_ids(connection, alarms))
    named = {e.id for e in events.values() if isinstance(e, ModeChange)}
    named |= {e.change for e in events.values() if isinstance(e, Amendment)}
    changes = imports.places_of_changes(connection, ids=named) if named else {}
    gone = withdrawn.withdrawn_among(connection, "ledger", changes.values())
    renamed = []
    for place, event in events.items():
        if isinstance(event, Clear) and event.incident in stored:
            # It cannot say which of the two it is for, and only one of them counts.
            copy = Clear.model_construct(time=event.time, incident=imports.heir(event.incident))
            renamed.append(len(records))
            records.append(replace(records[place], event=copy))
            continue
        if isinstance(event, Incident) and event.id in stored:
            if vars(stored[event.id][0].incident) == vars(event):
                continue
        elif not isinstance(event, ModeChange | Amendment):
            continue
        field = "change" if isinstance(event, Amendment) else "id"
        if isinstance(event, Incident) or changes.get(getattr(event, field)) in gone:
            new = event.model_copy(update={field: imports.heir(getattr(event, field))})
            records[place] = replace(records[place], event=new)
            renamed.append(place)
    return renamed


def gave_new(batch: Batch, name: Name, last: int, count: int) -> None:
    if batch.importing:
        numbers = range(last - count + 1, last + 1)
        imports.note_rows(batch.connection, batch.importing.id, name, numbers)


def gave_changes(batch: Batch, events: Sequence[object], size: int) -> None:
    """`size` is the ledger's size before these events were taken."""
    if ids := {event.id for event in events if isinstance(event, ModeChange)}:
        places = set(imports.places_of_changes(batch.connection, ids=ids).values())
        new = {place for place in places if place >= size}
        if batch.importing:
            imports.note_rows(batch.connection, batch.importing.id, "ledger", new)
        _gave_again(batch, "ledger", places - new)


def gave_clears_again(batch: Batch, decider: Decider, clears: Sequence[Clear]) -> None:
    if _gave_again(batch, "clears", imports.numbers_of_clears(batch.connection, clears)):
        ends.settle(batch, decider, ongoing.named_by(batch.connection, clears))


def gave_incidents_again(
    batch: Batch,
    decider: Decider,
    given: Sequence[Incident],
    stored: Mapping[str, list[StoredDecision]],
) -> dict[str, list[StoredDecision]]:
    """Return the revisions of those that had been withdrawn, since they may have gained some."""
    again = [stored[one.id][0] for one in given if one.id in stored]
    restored = _gave_again(batch, "incidents", {one.number for one in again})
    if back := {one.number: one.incident for one in again if one.number in restored}:
        connection = batch.connection
        names.note(connection, "asset", [one.asset for one in back.values()])
        raised = {one.number: as_raised(one, batch.timeline) for one in again if one.number in back}
        count_arrivals(connection, list(raised.values()))
        keys = {number: one.key for number, one in back.items() if one.ongoing}
        ongoing.open_incidents(connection, keys)
        ends.settle(batch, decider, keys, dict.fromkeys(keys, batch.assumed_end))
        ends.catch_up(batch, decider, back)
        batch.outcome.alarms_restored += len(back)
    return revisions_of(batch.connection, [one.id for one in back.values()]) if back else {}


def _gave_again(batch: Batch, name: Name, numbers: set[int]) -> set[int]:
    """Note the giver of rows that were stored already, and return those that count anew."""
    if not numbers:
        return set()
    connection, head = batch.connection, batch.head
    imported = imports.imported_among(connection, name, numbers)
    if batch.importing:  # A row that no import has given yet came live, and must outlast this one.
        imports.note_rows(connection, imports.LIVE, name, numbers - imported)
        imports.note_rows(connection, batch.importing.id, name, numbers)
    else:
        imports.note_rows(connection, imports.LIVE, name, imported)
    if restored := withdrawn.withdrawn_among(connection, name, imported if head.recounts else ()):
        batch.require_lock()
        withdrawn.restore(connection, head, name, restored)
    return restored


def take_back(batch: Batch, decider: Decider, retraction: Retraction) -> bool:
    """Withdraw all that only this import gave. Return False if there is no such import."""
    connection, id = batch.connection, str(retraction.import_id)
    if (was_taken_back := imports.is_taken_back(connection, id)) is not False:
        return bool(was_taken_back)
    imports.mark_taken_back(connection, id, batch.head.size)
    own: dict[Name, set[int]] = {n: imports.given_by(connection, id, n) for n in get_args(Name)}
    gone = {n: own[n].difference(*imports.givers(connection, n, own[n]).values()) for n in own}
    changes = imports.places_of_changes(connection, places=gone["ledger"])
    # A change that someone had cancelled stays cancelled, even if the log is taken again.
    for span in batch.timeline.withdrawn():
        changes.pop(span.change.id, None)
    gone["ledger"] = set(changes.values())
    batch.append([imports.retraction_entry(retraction, gone)])
    for name, numbers in gone.items():
        withdrawn.withdraw(connection, batch.head, name, numbers)

    _uncount(batch, gone["incidents"])
    batch.outcome.alarms_kept += len(own["incidents"]) - len(gone["incidents"])
    _cancel(batch, decider, retraction, changes)
    unended = ongoing.ended_by(connection, gone["clears"])
    batch.retold.update(unended)
    ends.settle(batch, decider, unended, imports.assumed_ends(connection, unended))
    # A live alarm that one of its clears had ended is standing after all, and must be told again.
    batch.confirmed |= imports.live_among(
        connection, ongoing.still_open(connection, unended, batch.clock)
    )
    return True


def _uncount(batch: Batch, numbers: set[int]) -> None:
    found = [one for page in latest_in_pages(batch.connection, numbers) for one in page]
    if not found:
        return
    uncount_arrivals(batch.connection, [as_raised(one, batch.timeline) for one in found])
    ids = [one.incident.id for one in found if one.incident.ongoing]
    # An episode that people were told of stays, but these no longer keep it open.
    told = Loaded(batch.connection, batch.repeat_window)
    told.load((), ids)
    for id in (was_open := list(told.tracker.members)):
        told.tracker.clear(Cleared(batch.clock, id))
    told.save()
    ongoing.forget(batch.connection, numbers)
    batch.retold |= numbers
    batch.outcome.cleared += was_open
    batch.outcome.alarms_retracted += len(found)


def _cancel(batch: Batch, decider: Decider, retraction: Retraction, ids: Collection[str]) -> None:
    if not ids:
        return
    signed = retraction.model_dump(include={"time", "by", "reason"})
    events = [Retraction(change=id, **signed) for id in sorted(ids)]
    before, size = batch.timeline, batch.head.size
    edit_timeline(batch, decider.policy, [(event_record(one, "retract"), one) for one in events])
    correct(batch, decider, before, size, batch.clock)
    judge_again(batch, decider, {one.kind for one in batch.rulebook.standing() if one.despite})
    batch.outcome.changes_retracted += len(ids)


def retell(batch: Batch, decider: Decider) -> None:
    """Work out again the episodes of history around the incidents in `batch.retold`."""
    if not batch.retold:
        return
    untold = UntoldEpisodes(batch.connection, batch.retold, batch.repeat_window)
    batch.retold.clear()
    forget_progress(batch.connection)
    untold.drop()
    history = replace(batch, live=False, outcome=Outcome(), news=[], never_quiet=set())
    episodes = Episodes(history, decider.policy)
    for decision, _, incident, *_ in untold.decisions():
        history.outcome.made.append(decision)
        if decision.action != "quiet" and decider.meets_a_rule(incident):
            history.never_quiet.add(decision.number)
    episodes.keep_up()
    untold.finish()
