"""The stored incidents as an alarm log, for the alarm report."""

from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache

from sqlalchemy import Connection, exists, func, select

from agent.alarms.episodes import Judged, rank_of
from agent.alarms.measures import Alarm
from agent.alarms.periods import INSTANT, Period
from agent.decisions import Action, likeliest
from agent.judging.never_quiet import Rules
from agent.kinds import kind_of
from agent.reports import PlainReport
from agent.words import split_words
from store.db.head import Head
from store.db.packing import from_json
from store.db.schema import decisions, incidents, ongoing, seals
from store.db.sql import within
from store.journal.decisions import IS_LATEST
from store.journal.withdrawn import COUNTS

_d, _i, _o = decisions.c, incidents.c, ongoing.c
_ROWS_AT_ONCE = 2000
_PASSED_ON = exists().where(_d.incident == _i.number, _d.action != "quiet")
_ALARMS = (
    select(_i.time, _i.asset, _i.key, _i.text, _i.ongoing, _o.cleared_at, _i.stated_mode)
    .add_columns(_PASSED_ON)
    .select_from(incidents.outerjoin(ongoing, _o.incident == _i.number))
    .where(COUNTS)
    .order_by(_i.time)
)
_NEWEST_IS_LIVE = (
    select(seals.c.live)
    .join_from(incidents, seals, seals.c.number == _i.seal)
    .where(COUNTS)
    .order_by(_i.time.desc())
    .limit(1)
)
# A revision in hindsight must stay after the one that it revises, whatever its own time.
_WHEN = func.max(_d.time).over(partition_by=_d.incident, order_by=_d.revision).label("when")
_JUDGED = (
    select(_WHEN, _d.number, _i.id, _i.asset, _i.key, _i.text, _i.fields, _d.mode, _d.action)
    .add_columns(_i.ongoing, _o.cleared_at, IS_LATEST, _d.priority)
    .join_from(decisions, incidents, _i.number == _d.incident)
    .outerjoin(ongoing, _o.incident == _i.number)
    .where(COUNTS)
    .order_by(_WHEN, _d.number)
)


def logged_period(connection: Connection) -> Period | None:
    """Return the time that the log covers, if there is any incident.

    A live feed goes on until now. An import ends with its last alarm or clear, although a service
    has long since moved the clock on.
    """
    times = select(_i.time).where(COUNTS).limit(1)
    first, last = (connection.scalar(times.order_by(way)) for way in (_i.time, _i.time.desc()))
    if not (first and last):
        return None
    end = Head.load(connection).clock or last
    if not connection.scalar(_NEWEST_IS_LIVE):
        end = connection.scalar(select(func.max(_o.cleared_at)).where(_o.cleared_at <= end)) or last
    return Period(first, max(last, end) + INSTANT)


def alarms_in(connection: Connection, period: Period, scope: str = "") -> Iterator[Alarm]:
    """Yield the incidents in time order, holding only a few of them at once."""
    query = _ALARMS.where(_i.time >= period.start, _i.time < period.end, within(_i.asset, scope))
    with connection.execute(query, execution_options={"yield_per": _ROWS_AT_ONCE}) as rows:
        for time, asset, key, text, is_ongoing, cleared, stated, passed_on in rows:
            mode = stated and likeliest(from_json(stated))
            yield Alarm(time, asset, key, text, is_ongoing, cleared, mode, passed_on)


def judged_in(
    connection: Connection, period: Period, scope: str, rules: Rules
) -> Iterator[tuple[Judged, datetime | None]]:
    """Yield the decisions on these incidents as `replay` takes them, as if all had been live."""

    @lru_cache(2**12)
    def about(asset: str, key: str | None, text: str, fields: str | None) -> tuple[str, bool]:
        broken = rules.broken_by(PlainReport(text, from_json(fields)), asset, split_words(text))
        return kind_of(asset, key, text), broken is not None

    actions: dict[str, tuple[Action, ...]] = {}  # Those of incidents with a revision to come.
    query = _JUDGED.where(_i.time >= period.start, _i.time < period.end, within(_i.asset, scope))
    with connection.execute(query, execution_options={"yield_per": _ROWS_AT_ONCE}) as rows:
        for time, number, id, asset, key, text, fields, mode, action, *rest in rows:
            lasts, cleared, last, priority = rest
            earlier = actions.pop(id, ())
            if not last:
                actions[id] = (*earlier, action)
            kind, never_quiet = about(asset, key, text, fields)
            own = (time, number, id, kind, asset, text, mode, rank_of(action, never_quiet), lasts)
            yield Judged(*own, True, earlier, key, priority), cleared
