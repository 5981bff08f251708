"""Decide whether a batch can be written beside others, and reserve what it will need.

It can if it only adds incidents and clears on assets that no other batch has in hand, and nothing
else falls due. The batch then goes through the usual steps. A wrong forecast costs only time:
the batch is rolled back, and done again under the lock.
"""

from collections.abc import Sequence
from datetime import datetime

from agent.episodes.ends import Ends
from agent.events import Clear, Incident
from agent.modes.revisions import trigger_at
from agent.modes.timeline import Timeline
from agent.rulings.rulebook import Rulebook
from agent.rulings.triggers import triggers_until
from store.db.database import NeedsLock
from store.intake.waiting import unseen
from store.journal import forecast
from store.journal.covering import outstaying
from store.journal.turns import Counts, take_turn
from streams.processing.batch import Batch
from streams.records import Record


def may_share(records: Sequence[Record]) -> bool:
    """Return whether the records alone allow it. A live reject may raise an incident."""
    return all(
        type(one.event) is Incident or _is_plain(one) or (one.problem and not one.origin)
        for one in records
    )


def changes_between(timeline: Timeline, rulebook: Rulebook, since: datetime, to: datetime) -> bool:
    """Return whether a mode or a ruling starts or ends, so that open incidents need judging."""
    return bool([*timeline.scopes_changing(since, to), *rulebook.kinds_changing(since, to)])


def reserve(batch: Batch, records: Sequence[Record]) -> None:
    """Give the batch its turn and move its clock on, or else raise `NeedsLock`."""
    connection, now = batch.connection, max(batch.clock, batch.now)
    if changes_between(batch.timeline, batch.rulebook, batch.clock, now):
        raise NeedsLock
    if outstaying(connection, batch.rulebook, batch.clock, now):
        raise NeedsLock
    batch.head.clock = now
    events = [record.event for record in records if not record.problem]
    given = {event.id: event for event in events if type(event) is Incident}
    clears = list(unseen(connection, [event for event in events if type(event) is Clear]).values())
    named = {clear.incident for clear in clears if clear.incident}
    stored = forecast.assets_of(connection, {*given, *named})
    new = {id: incident for id, incident in given.items() if id not in stored}
    # A clear's missing incident could be in another batch, and each would then miss the other.
    if named - stored.keys() - new.keys() or any(clear.time > now for clear in clears):
        raise NeedsLock
    if forecast.sets_off_more(connection, new, now):
        raise NeedsLock

    assets = {incident.asset for incident in new.values()}
    assets.update(stored[id] for id in named & stored.keys())
    assets.update(clear.asset for clear in clears if clear.asset)
    decisions = len(new) + _revisions(batch, list(new.values()), clears)
    wanted = Counts(bool(clears) + 2 * bool(new), len(new), decisions, len(clears))
    batch.turn = take_turn(connection, batch.head, wanted, assets, batch.now)


def _is_plain(record: Record) -> bool:
    """A note goes into the ledger, and a key with no asset may end an incident anywhere."""
    clear = record.event
    if type(clear) is not Clear or clear.note or clear.by:
        return False
    return clear.key is None or clear.asset is not None


def _revisions(batch: Batch, new: Sequence[Incident], clears: Sequence[Clear]) -> int:
    """Count the changes of mode and ruling that late incidents have been open through."""

    def count(incident: Incident, cleared: datetime | None) -> int:
        mode = trigger_at(batch.timeline, incident, "arrival", incident.time).mode
        state = (batch.timeline, batch.rulebook, incident, mode)
        return len(triggers_until(*state, since=incident.time, clock=batch.clock, cleared=cleared))

    late = [incident for incident in new if incident.ongoing and count(incident, None)]
    ends = Ends[datetime]()
    for clear in (*clears, *forecast.clears_that_may_end(batch.connection, late)):
        ends.add(clear.time, clear.incident, clear.key, clear.asset)
    return sum(count(one, ends.of(one.time, one.id, one.key, one.asset)) for one in late)
