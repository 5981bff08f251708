"""Imports of history, and the rows that each gave, whether they were new or stored already."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import count, groupby
from typing import Annotated, NamedTuple

from sqlalchemy import ColumnElement, Connection, select, update

from agent.events import Clear, Retraction
from agent.plain import Renamed
from store.db.packing import as_json, from_json
from store.db.schema import clears, import_rows, imports, incidents, ledger, seals, stamp
from store.db.sql import add_to_rows, among, insert_new_rows
from store.journal.withdrawn import Name, withdrawn_among
from store.ledger.changes import signature
from store.ledger.entries import Entry

LIVE = ""
"""This stands for every giver that is no import, and that therefore cannot be taken back."""
HEIR = "~again"

_c, _i, _m, _r = clears.c, incidents.c, imports.c, import_rows.c
_STANDS = _r.giver.not_in(select(_m.id).where(_m.retraction.is_not(None)))


class Import(NamedTuple):
    id: str
    files: Sequence[str]
    by: str | None
    assumed_end: datetime | None = None
    """Where its alarms end until a clear says otherwise. With None, they stay open."""


class TakenBack(NamedTuple):
    import_id: Annotated[str, Renamed("import")]
    time: datetime | None
    by: str | None
    reason: str | None

    def __str__(self) -> str:
        when = f" at {self.time:%Y-%m-%d %H:%M:%S}Z" if self.time else ""
        by, why = f" by {self.by}" if self.by else "", f": {self.reason}" if self.reason else ""
        return f"taken back{when}{by}{why}"


class Listed(NamedTuple):
    id: Annotated[str, Renamed("import")]
    """What a `retract` event names."""
    files: list[str]
    by: str | None
    time: datetime
    first: datetime
    last: datetime
    alarms: int
    taken_back: TakenBack | None


def runs_of(numbers: Iterable[int]) -> list[tuple[int, int]]:
    """Return the first and the last of each unbroken run.

    >>> runs_of([7, 1, 2, 3])
    [(1, 3), (7, 7)]
    """
    groups = groupby(enumerate(sorted(set(numbers))), key=lambda pair: pair[1] - pair[0])
    return [(run[0][1], run[-1][1]) for run in (list(group) for _, group in groups)]


def numbers_in(runs: Iterable[Sequence[int]]) -> set[int]:
    return {number for first, last in runs for number in range(first, last + 1)}


def heir(id: str) -> str:
    """Return the id for new content, where a withdrawn row holds the id that it came with."""
    return id + HEIR


def free_id(connection: Connection, digest: str) -> str:
    """A log that is taken again goes on as the same import, unless that was taken back."""
    ids = (f"log-{digest[:8]}" + f"-{turn}" * (turn > 1) for turn in count(1))
    return next(id for id in ids if not is_taken_back(connection, id))


def is_taken_back(connection: Connection, id: str) -> bool | None:
    """Return None if there is no such import."""
    row = connection.execute(select(_m.retraction).where(_m.id == id)).first()
    return None if row is None else row.retraction is not None


def note_import(
    connection: Connection, one: Import, now: datetime, times: Sequence[datetime]
) -> None:
    """List the import, or widen its period to take in these times."""
    own = (one.id, as_json({"names": one.files}), one.by, stamp(now))
    row = (*own, stamp(min(times)), stamp(max(times)), None, None)
    add_to_rows(connection, imports, [row], first="least", last="greatest")
    if one.assumed_end:
        connection.execute(update(imports).where(_m.id == one.id), {"assumed_end": one.assumed_end})


def note_rows(connection: Connection, giver: str, name: Name, numbers: Collection[int]) -> None:
    insert_new_rows(connection, import_rows, [(name, b, a, giver) for a, b in runs_of(numbers)])


def imported_among(connection: Connection, name: Name, numbers: Collection[int]) -> set[int]:
    """Return those of these rows that any import gave, even one that was taken back."""
    query = select(_r.first, _r.last).where(_near(name, numbers), _r.giver != LIVE)
    return numbers_in(connection.execute(query)).intersection(numbers)


def _near(name: Name, numbers: Collection[int]) -> ColumnElement[bool]:
    return (_r.name == name) & (_r.last >= min(numbers)) & (_r.first <= max(numbers))


def givers(connection: Connection, name: Name, numbers: Collection[int]) -> dict[str, set[int]]:
    """Return which of these rows each standing import gave, and which of those came `LIVE` too."""
    if not numbers:
        return {}
    query = select(_r.giver, _r.first, _r.last).where(_near(name, numbers), _STANDS)
    wanted, found = set(numbers), defaultdict[str, set[int]](set)
    for giver, *run in connection.execute(query):
        if own := wanted.intersection(range(run[0], run[1] + 1)):
            found[giver] |= own
    return found


def given_by(connection: Connection, id: str, name: Name) -> set[int]:
    query = select(_r.first, _r.last).where(_r.giver == id, _r.name == name)
    return numbers_in(connection.execute(query))


def assumed_ends(connection: Connection, numbers: Collection[int]) -> dict[int, datetime | None]:
    """Return where each incident ends if it has no clear, going by those who still give it."""
    ends: dict[str, datetime] = dict(connection.execute(select(_m.id, _m.assumed_end)).all())
    found = defaultdict(list)
    for giver, own in givers(connection, "incidents", numbers).items():
        for number in own:
            found[number].append(ends.get(giver))
    return {n: max(filter(None, found[n])) if found[n] and all(found[n]) else None for n in numbers}


def live_among(connection: Connection, numbers: Collection[int]) -> set[str]:
    """Return the ids of those of these incidents that a live source gave."""
    repeated = givers(connection, "incidents", numbers).get(LIVE, ())
    query = select(_i.id).join_from(incidents, seals, seals.c.number == _i.seal)
    query = query.where(among(_i.number, numbers), seals.c.live | among(_i.number, repeated))
    return set(connection.scalars(query))


def numbers_of_clears(connection: Connection, given: Collection[Clear]) -> set[int]:
    times = [one.time for one in given]
    query = select(_c.number, _c.time, _c.incident, _c.key, _c.asset)
    by_id = query.where(among(_c.incident, {one.incident for one in given} - {None}))
    by_key = query.where(among(_c.key, {one.key for one in given} - {None}))
    rows = connection.execute(
        by_id.union_all(by_key.where(_c.time >= min(times), _c.time <= max(times)))
    )
    wanted = {(one.time, one.incident, one.key, one.asset) for one in given}
    return {row[0] for row in rows if row[1:] in wanted}


def places_of_changes(
    connection: Connection, *, ids: Collection[str] = (), places: Collection[int] = ()
) -> dict[str, int]:
    """Return the ids and the ledger places of the mode changes that have either."""
    own = among(ledger.c.id, ids) if ids else among(ledger.c.entry, places)
    rows = connection.execute(select(ledger.c.id, ledger.c.entry, ledger.c.kind).where(own))
    return {id: place for id, place, kind in rows if kind == "mode"}


def mark_taken_back(connection: Connection, id: str, place: int) -> None:
    connection.execute(update(imports).where(_m.id == id).values(retraction=place))


def retraction_entry(event: Retraction, rows: Mapping[Name, Collection[int]]) -> Entry:
    """The entry lists the rows that it withdraws, so that no other row can pass for one of them."""
    body = as_json({name: runs_of(numbers) for name, numbers in rows.items()})
    id = str(event.import_id)
    return Entry("retract_import", id, event.time, body=body, details=signature(event))


def retractions(connection: Connection) -> Iterator[tuple[TakenBack, dict[Name, list[list[int]]]]]:
    """Yield each retraction, oldest first, with the runs of rows that it withdrew."""
    query = select(ledger.c.id, ledger.c.time, ledger.c.details, ledger.c.body)
    query = query.where(ledger.c.kind == "retract_import").order_by(ledger.c.entry)
    for id, time, details, body in connection.execute(query).all():
        signed = from_json(details)
        yield TakenBack(id, time, signed.get("by"), signed.get("reason")), from_json(body)


def taken_back(connection: Connection, number: int | None = None) -> dict[int, TakenBack]:
    """Map each withdrawn incident's number, or only this one, to the retraction that did it."""
    found: dict[int, TakenBack] = {}
    for one, rows in retractions(connection):
        runs = rows["incidents"]
        own = numbers_in(runs) if number is None else [number for a, b in runs if a <= number <= b]
        found |= dict.fromkeys(own, one)
    return {n: found[n] for n in withdrawn_among(connection, "incidents", found)}


def listed(connection: Connection) -> list[Listed]:
    """Return every import, newest first."""
    alarms, reached = defaultdict[str, int](int), defaultdict[str, int](int)
    runs = select(_r.giver, _r.first, _r.last).where(_r.name == "incidents").order_by(_r.first)
    for giver, first, last in connection.execute(runs):
        alarms[giver] += max(last - max(first - 1, reached[giver]), 0)
        reached[giver] = max(last, reached[giver])
    undone = {one.import_id: one for one, _ in retractions(connection)}
    query = select(_m.id, _m.files, _m.taken_by, _m.time, _m.first, _m.last)
    return [
        Listed(id, from_json(files)["names"], by, time, first, last, alarms[id], undone.get(id))
        for id, files, by, time, first, last in connection.execute(query.order_by(_m.time.desc()))
    ]
