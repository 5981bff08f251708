"""What the store already has of a log that is about to be taken."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from operator import attrgetter
from typing import NamedTuple

from sqlalchemy import Connection, select

from agent.alarms.twins import FEWEST, ZONES_DIFFER, Alarm, are_twins
from agent.events import Incident
from store.db.packing import from_json
from store.db.schema import incidents
from store.journal import imports
from store.journal.withdrawn import COUNTS

_i = incidents.c
_NEW_TRIED, _STORED_TRIED = 200, 5000
_TIME = attrgetter("time")
_ROWS = select(_i.number, _i.id, _i.conflict, _i.time, _i.asset, _i.key, _i.text, _i.fields)


class Overlap(NamedTuple):
    stored: int = 0
    """How many of the log's alarms the store has already."""
    others: int = 0
    """How many other alarms it has from the log's period."""
    clashes: tuple[str, ...] = ()
    """The imports that seem to be this log, read in another way. `LIVE` stands for no import."""

    @property
    def imports(self) -> list[str]:
        return [giver for giver in self.clashes if giver != imports.LIVE]

    def warning(self) -> str:
        source = f"the import {', '.join(self.imports[:5])}" if self.imports else "the store"
        source += f" and {len(self.imports) - 5:,} more" if len(self.imports) > 5 else ""
        return (
            f"{source} seems to have this log already, read with another time zone or other "
            "columns, so its alarms would count twice"
        )


def last_stored(connection: Connection) -> datetime | None:
    """Return the time of the latest alarm that counts. No later one can be stored, or clash."""
    time: datetime | None = connection.scalar(
        select(_i.time).where(COUNTS).order_by(_i.time.desc()).limit(1)
    )
    return time


def overlap(connection: Connection, log: Iterable[Incident]) -> Overlap:
    """Compare a log's alarms with those stored for its period."""
    new = {one.id: Alarm(one.time, one.asset, one.key, one.text, one.fields) for one in log}
    if not new:
        return Overlap()
    total, times = len(new), [one.time for one in new.values()]
    query = _ROWS.where(_i.time >= min(times), _i.time <= max(times), COUNTS).order_by(_i.time)
    others: dict[int, Alarm] = {}
    renamed: list[tuple[int, Alarm]] = []
    for number, id, conflict, *own, fields in connection.execute(query):
        alarm, id = Alarm._make([*own, from_json(fields)]), id.partition(imports.HEIR)[0]
        if new.get(id) == alarm:
            del new[id]
        elif conflict:
            renamed.append((number, alarm))
        else:
            others[number] = alarm
    # An alarm whose id was taken is stored under another, so only its content can show it.
    by_content = {alarm[:4]: id for id, alarm in new.items()} if renamed else {}
    for number, alarm in renamed:
        if not new.pop(by_content.get(alarm[:4], ""), None):
            others[number] = alarm
    clashes = _clashes(connection, sorted(new.values(), key=_TIME), others)
    return Overlap(total - len(new), len(others), tuple(sorted(clashes)))


def _clashes(
    connection: Connection, new: list[Alarm], others: Mapping[int, Alarm]
) -> Iterator[str]:
    if min(len(new), len(others)) < FEWEST:
        return
    givers = imports.givers(connection, "incidents", others)
    givers[imports.LIVE] = set(others).difference(*(givers[id] for id in givers if id))
    for giver, numbers in givers.items():
        stored = sorted((others[number] for number in numbers), key=_TIME)
        if tried := stored and _between(new, stored[0].time, stored[-1].time)[:_NEW_TRIED]:
            near = _between(stored, stored[0].time, tried[-1].time + ZONES_DIFFER)
            if are_twins(tried, near[:_STORED_TRIED]):
                yield giver


def _between(alarms: list[Alarm], first: datetime, last: datetime) -> list[Alarm]:
    return alarms[bisect_left(alarms, first, key=_TIME) : bisect_right(alarms, last, key=_TIME)]
