"""The stored incidents as a table of alarms, for the alarm report."""

from datetime import datetime
from typing import NamedTuple

import polars as pl
from sqlalchemy import Connection, Integer, Text, case, cast, func, select, type_coerce

from agent.progress import Progress, no_progress
from agent.report.alarms import ALARMS, reading_apart
from agent.report.passing import DECISIONS
from agent.report.periods import INSTANT, Period
from store.db.head import Head
from store.db.schema import decisions, incidents, ongoing, seals
from store.db.sql import within
from store.journal.withdrawn import COUNTS

_d, _i, _o = decisions.c, incidents.c, ongoing.c
_ROWS_AT_ONCE = 20_000
_TIMES = {"at": _d.time, "time": _i.time, "cleared": case((~_o.assumed, _o.cleared_at))}
_TEXTS = {"in": _d.mode, "action": _d.action} | {
    name: _i[name] for name in ("asset", "key", "text", "fields", "stated_mode")
}
_NUMBERS = {"alarm": _i.number, "revision": _d.revision, "ongoing": cast(_i.ongoing, Integer)}
_SCHEMA = dict.fromkeys(_TIMES | _TEXTS, pl.String) | dict.fromkeys(_NUMBERS, pl.Int64)
_DECIDED = (
    select(*(type_coerce(one, Text).label(name) for name, one in (_TIMES | _TEXTS).items()))
    .add_columns(*_NUMBERS.values())
    .join_from(incidents, decisions, _i.number == _d.incident)
    .outerjoin(ongoing, _o.incident == _i.number)
    .where(COUNTS)
)
_NEWEST = (
    select(_i.time, seals.c.live)
    .join_from(incidents, seals, seals.c.number == _i.seal)
    .where(COUNTS)
    .order_by(_i.time.desc())
    .limit(1)
)


class Logged(NamedTuple):
    period: Period
    """From the first alarm to the last, or to the present while alarms come live."""
    known_until: datetime
    is_live: bool


def logged_period(connection: Connection) -> Logged | None:
    """An import is known up to its last alarm or clear, although the clock has long moved on."""
    first = connection.scalar(select(_i.time).where(COUNTS).order_by(_i.time).limit(1))
    if not first:
        return None
    last, is_live = connection.execute(_NEWEST).one()
    # An incident from a source with a wrong clock must not make every open alarm stale.
    clock = Head.load(connection).clock or first
    if is_live:
        return Logged(Period(first, max(last, clock) + INSTANT), clock, True)
    is_real = _o.cleared_at <= clock, ~_o.assumed
    cleared = connection.scalar(select(func.max(_o.cleared_at)).where(*is_real))
    return Logged(Period(first, last + INSTANT), min(clock, max(last, cleared or last)), False)


def alarms_in(
    connection: Connection, period: Period, scope: str = "", progress: Progress = no_progress
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the alarms that were raised in a period, and their decisions."""
    query = _DECIDED.where(_i.time >= period.start, _i.time < period.end, within(_i.asset, scope))
    pages, total = [pl.DataFrame(schema=_SCHEMA)], Head.load(connection).decisions
    with connection.execute(query, execution_options={"yield_per": _ROWS_AT_ONCE}) as rows:
        for page in rows.partitions():
            progress("Reading the alarms", len(pages) * _ROWS_AT_ONCE, total)
            pages.append(pl.DataFrame(list(zip(*page, strict=True)), _SCHEMA, orient="col"))
    times = pl.col(*_TIMES).str.to_datetime("%FT%T%.fZ", time_unit="us").cast(pl.Int64)
    found = pl.concat(pages).with_columns(times, pl.col("ongoing") == 1).sort("alarm", "revision")
    alarms = found.filter(revision=0).with_columns(reading_apart())
    return alarms.select("alarm", *ALARMS), found.select(*DECISIONS)
