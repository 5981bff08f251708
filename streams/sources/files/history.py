"""Takes a log as history, beside a service whose clock is already at the present.

Replayed row by row, an alarm whose clear is further down would count as open until today. It
would be judged again at every later change of mode, and one that came live would page for it.
So all ends go in before any alarm, and an alarm with no end is assumed to end where the log stops.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import islice

from agent.canonical import digest
from agent.events import Clear, Event, Incident, ModeChange
from agent.values import clean
from store.db.database import Store
from store.journal.imports import Import, free_id
from store.queries.overlap import Overlap, last_stored, overlap
from streams.outcome import Outcome
from streams.processing.batch import DAWN
from streams.processing.processor import Processor
from streams.records import Problem, Record, in_batches
from streams.sources.files.reader import EventFile

# Live events wait for one batch at most, so a batch is small.
_BATCH = 400
_NAMING = 200


def as_history(records: Iterable[Record], now: datetime) -> Iterator[Record]:
    """Turn into bad records the events that would act on the present."""
    for record in records:
        if record.event and (why := _not_history(record.event, now)):
            yield replace(record, event=None, problem=Problem("invalid", why))
        else:
            yield record


def _not_history(event: Event, now: datetime) -> str | None:
    if not isinstance(event, Incident | Clear | ModeChange):
        return f"type: history holds alarms and outages; give {event.type} events to `situate run`"
    if event.time > now:
        return "time: is in the future, so it is not history; check the time zone and date order"
    if isinstance(event, ModeChange) and (event.every or not event.until or event.until > now):
        return "until: this outage is not over, and would quieten live alarms; set it as a mode"
    return None


def import_of(processor: Processor, files: Sequence[EventFile], by: str | None) -> Import:
    """Name an import by its content and how that is read, so that a second try continues it."""
    told = []
    for file in files:
        start = [record.event.digest() for record in islice(file, _NAMING) if record.event]
        told.append([file.size, file.mapping.model_dump_json(), start])
        file.rewind()
    names = [clean(name) for file in files for name in getattr(file, "names", [file.name])]
    with processor.store.read() as connection:
        return Import(free_id(connection, digest(told)), names, by)


def is_read_by_choice(log: EventFile) -> bool:
    """Return whether it is another system's log. Situate's own events can be read only one way."""
    is_typed = "type" in log.columns.roles or "type" in log.mapping.defaults
    is_own = is_typed or (log.table.is_json and not log.mapping.columns)
    return not (is_own or log.columns.outages)


def overlap_of(store: Store, log: EventFile) -> Overlap:
    """Read the log only if it could clash, and leave it ready to be read again."""
    with store.read() as connection:
        if not (is_read_by_choice(log) and last_stored(connection)):
            return Overlap()
        found = overlap(connection, (one.event for one in log if isinstance(one.event, Incident)))
    log.rewind()
    return found


def take_history(
    processor: Processor, log: EventFile, outages: EventFile | None = None, by: str | None = None
) -> Iterator[tuple[Outcome, float]]:
    """Yield each committed batch with the share of the work that is done.

    `processor` must not be live, and is given over to this import. If this is cut short, taking
    the same files again completes it.
    """
    now, end = processor.now(), DAWN
    taking = processor.importing = import_of(processor, [log, *filter(None, [outages])], by)
    for batch in in_batches(as_history(outages or (), now), _BATCH):
        yield processor.process(batch), 0
    for batch in in_batches(as_history(log, now), _BATCH):
        end = max([end, *(r.event.time for r in batch if isinstance(r.event, Incident | Clear))])
        ends = [record for record in batch if not isinstance(record.event, Incident)]
        yield processor.process(ends), log.done / max(log.size, 1) / 2
    processor.importing = taking._replace(assumed_end=end)
    alarms = (record for record in as_history(log, now) if isinstance(record.event, Incident))
    for batch in in_batches(alarms, _BATCH):
        yield processor.process(batch, clock=end), (1 + log.done / max(log.size, 1)) / 2
