"""Mend what a wrong clock would do, whether it is a source's or the server's own."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from agent.episodes.clocks import SLACK, believed_times, redated
from agent.episodes.episode import set_back
from agent.events import Clear, Incident
from agent.modes.revisions import trigger_at
from store.episodes.tracking import Loaded
from store.intake.waiting import first_deliveries, unseen
from store.journal import dating, forecast, ongoing
from store.journal.decisions import latest_in_pages
from streams.processing.batch import Batch
from streams.processing.deciding import Decider, PendingDecision
from streams.records import Record


def with_believed_times(batch: Batch, records: Sequence[Record]) -> Sequence[Record]:
    """Date by its arrival each new incident and clear whose own time cannot be right."""
    events = {
        place: record.event
        for place, record in enumerate(records)
        if isinstance(record.event, Incident | Clear)
    }
    given = list(events.values())
    stored = dating.raises_bearing_on(batch.connection, given)
    if not believed_times(given, stored, batch.now):
        return records
    new = _without_repeats(batch, events)
    places, mended = list(new), list(records)
    for index, time in believed_times(list(new.values()), stored, batch.now).items():
        batch.require_lock()
        record, event = records[place := places[index]], new[place]
        if isinstance(event, Incident):
            mended[place] = replace(record, event=redated(event, time))
        else:
            first_deliveries(batch.connection, [event])  # So that its repeat changes nothing.
            mended[place] = replace(record, event=event.model_copy(update={"time": time}))
    return mended


def _without_repeats(
    batch: Batch, events: dict[int, Incident | Clear]
) -> dict[int, Incident | Clear]:
    ids = {one.id for one in events.values() if isinstance(one, Incident)}
    clears = [one for one in events.values() if isinstance(one, Clear)]
    fresh = ids.difference(forecast.assets_of(batch.connection, ids))
    fresh.update(one.digest() for one in unseen(batch.connection, clears).values())
    new = {}
    for place, event in events.items():
        if (name := event.id if isinstance(event, Incident) else event.digest()) in fresh:
            fresh.remove(name)
            new[place] = event
    return new


def is_ahead(clock: datetime | None, now: datetime) -> bool:
    return clock is not None and clock > now + SLACK


def set_clock_back(batch: Batch, decider: Decider) -> None:
    """A server's clock ran ahead for a while. Judge again, as of now, all that it had judged."""
    batch.require_lock()
    connection, now = batch.connection, batch.now
    batch.confirmed.update(ongoing.closed_between(connection, now, batch.clock))
    batch.head.clock = now
    batch.head.save(connection)  # Queries for what is open go by the stored clock.
    loaded = Loaded(connection, batch.repeat_window)
    loaded.load_numbered(dating.episodes_after(connection, now))
    episodes = loaded.tracker.episodes
    episodes |= {number: set_back(one, now) for number, one in episodes.items()}
    loaded.save()
    for page in latest_in_pages(connection, dating.judged_after(connection, now)):
        pending = [
            PendingDecision.revising(
                one, trigger_at(batch.timeline, one.incident, "late_mode", now)
            )
            for one in page
            if one.cleared is None or one.cleared > now
        ]
        batch.outcome.decisions += decider.decide(batch, pending)
