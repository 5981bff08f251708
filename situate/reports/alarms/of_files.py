"""The alarm report of files, with the modes and rulings of a store that is only read."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from datetime import UTC, datetime
from functools import partial
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

import polars as pl

from agent.events import ModeChange
from agent.modes.series import problem_with
from agent.modes.signal_rules import ModeRule
from agent.modes.timeline import Timeline
from agent.report import Figures
from agent.report.alarms import ALARMS
from agent.report.doubts import Doubt
from agent.report.periods import INSTANT, Period, microseconds, moment
from agent.rulings.rulebook import Rulebook
from agent.values import clean
from situate.reports.alarms.history import History, Request, report_on, selected
from situate.reports.alarms.of_store import report_of_store
from store.db.database import Store
from store.db.head import Head
from store.ledger.changes import timeline_events
from store.ledger.rulings import copy_rulings, read_rulebook
from streams.records import Record, bad_record, event_record, in_batches
from streams.sources.files.columnar.log import with_ends
from streams.sources.files.reader import EventFile, Files

_FEW_ROWS = 5


def report_of_files(
    files: Files, request: Request, site: Store | None = None, mode_rules: Sequence[ModeRule] = ()
) -> tuple[Figures, list[Record]]:
    """Return the report, and the rows that could not be read."""
    logs = [file.log for file in files.files]
    bad = [record for log in logs for record in log.bad]
    doubts = [doubt for file in files.files for doubt in _doubts(file)]
    events = [record.event for log in logs for record in log.others]
    windows = [one for one in events if isinstance(one, ModeChange) and not problem_with(one)]
    if len(windows) == len(events):
        figures = _of_logs(files, windows, request, site, doubts)
    else:
        figures, bad = _played_through(files, request, site, mode_rules, doubts)
    names = [name for file in files.files if not file.is_background for name in file.names]
    about = {"files": [clean(PurePath(name).name) for name in names], "rejected": len(bad)}
    return figures | about, bad


def _of_logs(
    files: Files,
    windows: list[ModeChange],
    request: Request,
    site: Store | None,
    doubts: list[Doubt],
) -> Figures:
    changes = pl.concat(file.log.identified() for file in files.files)
    changes = changes.filter(pl.col("state").is_not_null()).sort("time", maintain_order=True)
    alarms, now = with_ends(changes).select(*ALARMS).with_row_index("alarm"), datetime.now(UTC)
    times = alarms["time"].to_list()[:: max(1, alarms.height - 1)] or [microseconds(now)]
    logged = Period(moment(times[0]), moment(times[-1]) + INSTANT)
    # A row with a wrong date must not make every open alarm stale.
    past = pl.concat([changes["time"], changes["end"].drop_nulls()])
    known_until = moment(max(past.filter(past <= microseconds(now)).top_k(1), default=times[0]))
    alarms = alarms.cast({"alarm": pl.Int64})
    of_period = partial(selected, alarms, scope=request.selection.scope)
    alarms = of_period(request.selection.within(logged))
    with site.read() if site else nullcontext() as connection:
        timeline, rulebook = Timeline(request.policy.default_mode), Rulebook()
        if connection:
            timeline = timeline.after(timeline_events(connection, 0, Head.load(connection).size))
            rulebook = read_rulebook(connection)
        timeline = timeline.after(
            {one.id: one for one in windows if not timeline.knows(one.id)}.values()
        )
        known = logged, known_until, timeline, rulebook
        history = History(alarms, None, *known, doubts=doubts, earlier=of_period)
        return report_on(history, request, [connection] if connection else [])


def _doubts(file: EventFile) -> Iterator[Doubt]:
    log, name = file.log, clean(PurePath(file.name).name)
    if len(log.bad) >= max(_FEW_ROWS, log.changes.height / 100):
        message = f"{len(log.bad):,} rows of {name} could not be read."
        yield Doubt("rows", message, "--dry-run, which shows the flag for each")
    if file.has_changes and (pairs := log.pairs()).doubled >= max(_FEW_ROWS, pairs.matched):
        message = (
            f"{pairs.unmatched:,} clears in {name} end no alarm, and only {pairs.matched:,} do."
        )
        yield Doubt(
            "pairs", message, "--last-state, --state-value CODE=ongoing or --column key=NAME"
        )


def _played_through(
    files: Files,
    request: Request,
    site: Store | None,
    mode_rules: Sequence[ModeRule],
    doubts: list[Doubt],
) -> tuple[Figures, list[Record]]:
    """Signals, rulings, cases and the like take effect only in a store, so give them one."""
    from streams.processing.processor import Processor
    from streams.runtime.source import replay

    with (
        TemporaryDirectory(prefix="situate-report-") as folder,
        Store.open(Path(folder, "report.db")) as store,
    ):
        processor, bad = Processor(store, request.policy, mode_rules=mode_rules), []
        if site:
            with site.read() as connection:
                changes = timeline_events(connection, 0, Head.load(connection).size)
                processor.process([event_record(change, site.name) for change in changes])
                with store.write() as scratch:
                    copy_rulings(connection, scratch)
        for file in files.files:
            # The end of an outage list must not move the clock past the alarms that follow it.
            batches = in_batches(file)
            played = (
                map(processor.process, batches)
                if file.is_background
                else replay(processor, batches)
            )
            for outcome in played:
                request.progress("Judging", files.done, files.size)
                bad += [
                    bad_record(None, r.source, r.position, r.cause, r.message)
                    for r in outcome.rejects
                ]
        return report_of_store(store, request, earlier=site, doubts=doubts), bad
