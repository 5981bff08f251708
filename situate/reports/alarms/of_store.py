"""The alarm report of a store, which is only read."""

from collections.abc import Sequence
from contextlib import nullcontext
from datetime import UTC, datetime

import polars as pl

from agent.modes.timeline import Timeline
from agent.report import Figures
from agent.report.doubts import Doubt
from agent.report.periods import INSTANT, Period
from situate.reports.alarms.history import History, Request, report_on
from store.db.database import Store
from store.db.head import Head
from store.ledger.changes import timeline_events
from store.ledger.rulings import read_rulebook
from store.queries.alarm_log import Logged, alarms_in, logged_period


def report_of_store(
    store: Store, request: Request, *, earlier: Store | None = None, doubts: Sequence[Doubt] = ()
) -> Figures:
    """What `earlier` holds from before this store's alarms tells how common they used to be."""
    now, selection = datetime.now(UTC), request.selection
    with store.read() as connection, earlier.read() if earlier else nullcontext() as older:
        changes = timeline_events(connection, 0, Head.load(connection).size)
        timeline = Timeline(request.policy.default_mode).after(changes)
        logged = logged_period(connection) or Logged(Period(now, now + INSTANT), now, False)
        period = selection.within(logged.period)
        alarms, decisions = alarms_in(connection, period, selection.scope, request.progress)
        known = (logged.period, logged.known_until, timeline, read_rulebook(connection))

        def of_period(other: Period) -> pl.DataFrame:
            return alarms_in(connection, other, selection.scope, request.progress)[0]

        history = History(alarms, decisions, *known, logged.is_live, doubts, of_period)
        return report_on(history, request, [one for one in (older, connection) if one])
