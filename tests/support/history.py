"""Random alarm logs, ways to take them as history, and all that a store then says of them."""

from datetime import timedelta

from sqlalchemy import select

from agent.events import Clear, Incident, parse_event
from store.db import schema
from store.journal.withdrawn import COUNTS
from store.queries.kinds import daily_counts, kind_counts
from streams.processing.processor import Processor
from streams.sources.files.formats.spool import Spool
from streams.sources.files.history import take_history
from streams.sources.files.reader import open_file
from tests.support.site import PUMP, UNIT, at

TAGS = {"P1": "pump offline", "S1": "seal spraying oil", "L1": "lamp test done"}


def random_log(chance, rows, start=0, assets=(PUMP, f"{UNIT}/pump2")):
    """Return raises and clears of every form, oldest first. Some clears are lost."""
    events, time = [], at(start)
    for _ in range(rows):
        time += timedelta(minutes=chance.choice([0, 1, 5, 40, 200]))
        asset, key = chance.choice(assets), chance.choice(list(TAGS))
        raised = [one for one in events if isinstance(one, Incident)]
        sort = chance.random()
        if sort < 0.55 or not raised:
            own = {"asset": asset, "key": key, "text": TAGS[key], "ongoing": sort < 0.45}
            events.append(Incident(time=time, **own))
        elif sort < 0.9:
            events.append(Clear(time=time, key=key, asset=asset if sort < 0.85 else None))
        else:
            events.append(Clear(time=time, incident=chance.choice(raised).id))
    return events


def log_of(events, name="log.jsonl"):
    spool = Spool(name)
    for one in events:
        event = parse_event(one) if isinstance(one, dict) else one
        spool.append(event.model_dump_json(exclude_none=True).encode() + b"\n")
    return open_file(spool)


def upload(store, events, name="log.jsonl", by=None):
    """Take the events as the console takes a log, and return the import's id."""
    processor = Processor(store)
    for outcome, _ in take_history(processor, log_of(events, name), by=by):
        assert not outcome.rejects
    return processor.importing.id


def ends(store):
    """Return each incident that counts with its end, which is "assumed" if no clear gave it."""
    i, o = schema.incidents.c, schema.ongoing.c
    query = select(i.id, o.cleared_at, o.assumed).where(COUNTS)
    query = query.outerjoin_from(schema.incidents, schema.ongoing, o.incident == i.number)
    with store.read() as connection:
        return {id: "assumed" if assumed else end for id, end, assumed in connection.execute(query)}


def kinds(store):
    with store.read() as connection:
        found = kind_counts(connection)
        return found, daily_counts(connection, [one.kind for one in found])


def episodes(store):
    e = schema.episodes.c
    query = select(e.kind, e.since, e.last_raised, e.last_loud, e.raises, e.open, e.rank, e.latest)
    with store.read() as connection:
        return sorted(map(tuple, connection.execute(query)))
