"""What the journal says of ruled kinds: their history, their pace, and what has stood too long."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, bindparam, delete, or_, select

from agent.coverage import sighting
from agent.policy import Policy
from agent.redaction import redacted_kind
from agent.rulings.covering import PastAlarm
from agent.rulings.rulebook import Rulebook
from agent.rulings.surges import Tally
from store.db.packing import from_json
from store.db.schema import (
    decisions,
    incidents,
    kinds,
    ongoing,
    raise_counts,
    seals,
    stamp,
)
from store.db.sql import among, insert_rows
from store.journal.decisions import of_kinds
from store.journal.withdrawn import COUNTS

_MOST_ALARMS = 20_000
"""A kind's history is its newest alarms, up to this many."""

_d, _i, _k, _o, _r = decisions.c, incidents.c, kinds.c, ongoing.c, raise_counts.c
_RAISED_IN = (
    select(_d.mode)
    .where(_d.incident == _i.number, _d.cause.in_(("arrival", "late_mode")))
    .order_by(_d.revision.desc())
    .limit(1)
    .scalar_subquery()
)
_PAST = (
    select(_i.kind, _i.key, _i.text, _i.fields, _i.time, _i.ongoing, _o.cleared_at, _RAISED_IN)
    .add_columns(select(seals.c.ledger_size).where(seals.c.number == _i.seal).scalar_subquery())
    .outerjoin_from(incidents, ongoing, _o.incident == _i.number)
    .where(COUNTS)
    .order_by(_i.number.desc())
)
_OPEN_SINCE = (
    select(_o.incident, _i.time, _i.kind)
    .join_from(ongoing, incidents, _i.number == _o.incident)
    .where(or_(_o.cleared_at.is_(None), _o.cleared_at > bindparam("since")))
)
_TALLY = select(raise_counts).where(among(_r.kind, "kinds"))
_FORGET = delete(raise_counts).where(among(_r.kind, "kinds"))


def histories(
    connection: Connection, wanted: Iterable[str], policy: Policy
) -> dict[str, list[PastAlarm]]:
    """Return the stored alarms of each of these kinds that has been seen, oldest first."""
    known = connection.execute(select(kinds).where(among(_k.kind, wanted))).all()
    if not known:
        return {}
    found: dict[str, list[PastAlarm]] = {row.kind: [] for row in known}
    query = _PAST.where(of_kinds(found))
    with connection.execute(query, execution_options={"yield_per": 5000}) as rows:
        for kind, key, text, fields, time, is_ongoing, cleared, mode, size in rows:
            if len(own := found[kind]) < _MOST_ALARMS and not redacted_kind(text):
                seen = sighting(text, from_json(fields), key, policy.priority_values)
                own.append(PastAlarm(time, is_ongoing, cleared, mode, seen, size))
    for row in known:
        # With no alarm left, as after a prune, a quiet ruling would cover any reading.
        if not found[row.kind] and not redacted_kind(row.text):
            seen = sighting(row.text, {}, row.key)._replace(priority=row.priority)
            found[row.kind].append(PastAlarm(row.last, False, None, row.mode, seen))
    for own in found.values():
        own.reverse()  # Of alarms with one time, the last to arrive is the latest.
        own.sort(key=lambda one: one.raised)
    return found


def outstaying(
    connection: Connection, rulebook: Rulebook, since: datetime, upto: datetime
) -> set[int]:
    """Return the open incidents that come to stand longer than a ruling covers, in that time."""
    if not rulebook.timed_kinds:
        return set()
    return {
        number
        for number, raised, kind in connection.execute(_OPEN_SINCE, {"since": since})
        if kind in rulebook.timed_kinds and rulebook.edges(kind, since, upto, raised)
    }


def read_tally(connection: Connection, wanted: Collection[str]) -> Tally:
    rows = connection.execute(_TALLY, {"kinds": wanted})
    return Tally({(kind, period, start): count for kind, period, start, count in rows})


def write_tally(connection: Connection, tally: Tally) -> None:
    """Keep only the period of each length that a kind was last counted in."""
    rows: dict[tuple[str, str], tuple[Any, ...]] = {
        (kind, period): (kind, period, stamp(start), count)
        for (kind, period, start), count in tally.items()
    }
    connection.execute(_FORGET, {"kinds": {kind for kind, _ in rows}})
    insert_rows(connection, raise_counts, list(rows.values()))
