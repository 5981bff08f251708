"""What the store already has of a log that is about to be taken."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import Connection, select

from agent.episodes.twins import ZONES_DIFFER, Alarm, are_twins
from agent.events import Incident
from agent.modes.timeline import FOREVER
from store.db.packing import from_json
from store.db.schema import incidents
from store.journal import imports
from store.journal.withdrawn import COUNTS

_i = incidents.c
_DAWN = datetime.min.replace(tzinfo=UTC)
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
    first, last = min(times), max(times)
    if not connection.scalar(
        select(_i.number).where(_i.time >= first, _i.time <= last, COUNTS).limit(1)
    ):
        return Overlap()
    # Read in another zone, the log's first or last alarms lie outside its period.
    start, end = max(first, _DAWN + ZONES_DIFFER), min(last, FOREVER - ZONES_DIFFER)
    query = _ROWS.where(_i.time >= start - ZONES_DIFFER, _i.time <= end + ZONES_DIFFER, COUNTS)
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
    inside = sum(first <= one.time <= last for one in others.values())
    clashes = _clashes(connection, list(new.values()), others) if new and inside else ()
    return Overlap(total - len(new), inside, tuple(sorted(clashes)))


def _clashes(
    connection: Connection, new: list[Alarm], others: Mapping[int, Alarm]
) -> Iterator[str]:
    givers = imports.givers(connection, "incidents", others)
    givers[imports.LIVE] = set(others).difference(*(givers[id] for id in givers if id))
    for giver, numbers in givers.items():
        if are_twins(new, [others[number] for number in numbers]):
            yield giver
