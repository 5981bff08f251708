import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, nullcontext
from typing import TYPE_CHECKING

import click

from agent.amounts import counted
from agent.errors import SituateError
from situate.app.layouts import Layouts
from situate.cli.file_options import FileFlags, file_options, print_notes
from situate.cli.options import json_option, judging_options
from situate.cli.output import printable, progress_bars, report, tell
from situate.settings import Settings
from streams.records import BATCH_RECORDS, Record, in_batches
from streams.sources.files.live import live_batches
from streams.sources.files.outages import earlier_versions
from streams.sources.files.roles.mapping import Purpose

if TYPE_CHECKING:  # Neither --help nor a mistaken flag should wait for SciPy and SQLAlchemy.
    from store.db.database import Store
    from streams.outcome import Outcome
    from streams.processing.processor import Clock, Processor
    from streams.sources.files.reader import EventFile


@click.command()
@click.argument("paths", metavar="FILE...", nargs=-1, required=True)
@click.option("--learn", is_flag=True, help="Judge each labelled row, then learn it.")
@click.option("--follow", "follows", is_flag=True, help="Read one growing log live, until stopped.")
@click.option(
    "--silent-seconds",
    type=click.FloatRange(1, 365 * 86_400),
    metavar="N",
    help="With --follow, raise an incident when the log gains no row for this long.",
)
@click.option(
    "--clock",
    type=click.Choice(["wall", "events"]),
    help="What moves time on: by default the events in files, and the wall on standard input.",
)
@click.option("--anyway", is_flag=True, help="Take a log that seems to be stored in another form.")
@json_option
@judging_options
@file_options
def run(
    paths: tuple[str, ...],
    learn: bool,
    follows: bool,
    silent_seconds: float | None,
    clock: "Clock | None",
    anyway: bool,
    as_json: bool,
    settings: Settings,
    file_flags: FileFlags,
) -> None:
    """Process events of any type. A FILE of - streams JSON Lines or CSV from standard input."""
    purpose: Purpose = "feedback" if learn else "events"
    if follows and (len(paths) > 1 or "-" in paths or clock == "events"):
        raise click.UsageError("--follow takes one file, and goes by the wall clock.")
    if silent_seconds and not follows:
        raise click.UsageError("--silent-seconds needs --follow.")
    follows = follows and not file_flags.dry_run
    if follows:
        from situate.cli.judge.follow import LogFollower

        follower = LogFollower(paths[0], settings, file_flags, purpose, silent_seconds)
        files = follower.outages
    else:
        files = file_flags.open(paths, settings, purpose, live=not file_flags.dry_run)
    if file_flags.dry_run:
        from situate.cli.dry_run import show_dry_run

        show_dry_run(files, as_json=as_json)
        return
    from situate.cli.submit import login_name
    from situate.wiring import make_processor
    from store.db.database import Store
    from streams.runtime.source import replay
    from streams.sources.files.history import import_of

    tally = _Tally()

    def show(outcomes: Iterable["Outcome"]) -> None:
        for outcome in outcomes:
            report(outcome, as_json)
            tally.add(outcome)
            progress("Judging", files.done, files.size)

    live = follows or clock == "wall" or (clock is None and "-" in paths)
    with ExitStack() as stack:
        store = stack.enter_context(Store.open(settings.db))
        processor = make_processor(settings, store, clock=clock or "events")
        if files.files and clock != "wall" and not follows:
            for file in () if anyway else files.files:
                _ask_if_it_clashes(store, file, may_ask="-" not in paths)
            processor.importing = import_of(processor, files.files, login_name())
        stack.enter_context(_paging(settings, store, live))
        if settings.defect_urls:
            from situate.service import telling_of_defects

            stack.enter_context(telling_of_defects(settings, make_processor(settings, store)))
        # Decisions that scroll past on a terminal show the progress themselves.
        shows_bars = bool(files.size) and not follows and not sys.stdout.isatty()
        progress = stack.enter_context(progress_bars(shows_bars))
        for file in files.files:
            # The end of an outage list must not move the clock past the alarms that follow it.
            if file.is_background:
                show(map(processor.process, in_batches(file)))
            else:
                show(replay(processor, in_batches(file)))
        print_notes(files.remarks())
        for file in (file for file in files.files if file.mapping.date_order):
            Layouts.of(store).keep_order(store, file.table.header, file.mapping)
        for caution in earlier_versions(files.files, processor.timeline()):
            tell(f"Note: {caution}")
        if "-" in paths:
            processor = make_processor(settings, store, clock=clock or "wall")
            # Each second of silence gives an empty batch, which moves the wall clock on.
            mapping, idle = file_flags.mapping("-", settings), None if clock == "events" else 1.0
            batches = live_batches(
                sys.stdin.buffer, mapping, purpose, size=BATCH_RECORDS, idle=idle
            )
            show(replay(processor, _finding_upsets(processor, batches)))
        if follows:
            follower.run(store, show)

    for line in tally.lines():
        tell(line)
    if tally.rejected and not follows:  # To a service manager, being stopped is no failure.
        raise SystemExit(1)


def _finding_upsets(
    processor: "Processor", batches: Iterable[list[Record]]
) -> Iterator[list[Record]]:
    """An upset may be news, so on a live stream they are found whenever it pauses."""
    for batch in batches:
        yield batch
        if not batch:
            processor.find_upsets()
    processor.find_upsets()


def _ask_if_it_clashes(store: "Store", file: "EventFile", *, may_ask: bool) -> None:
    from streams.sources.files.history import overlap_of

    if not (found := overlap_of(store, file)).clashes:
        return
    warning = f"{file.name}: {found.warning()}."
    if found.imports:
        warning += f" If that was a mistake, run `situate retract --import {found.imports[0]}`."
    if not (may_ask and sys.stdin.isatty()):
        raise SituateError(f"{warning} To take this too, pass --anyway. Nothing was stored")
    if not click.confirm(printable(f"{warning} Take this too?"), err=True):
        raise SituateError("nothing was stored")


class _Tally:
    """What a run did. A repeated incident is answered with its old decision, and makes none."""

    def __init__(self) -> None:
        self._actions: Counter[str] = Counter()
        self._incidents = self._repeats = self._windows = self._restored = self.rejected = 0

    def add(self, outcome: "Outcome") -> None:
        new = sum(decision.revision == 0 for decision in outcome.made)
        self._actions.update(decision.action for decision in outcome.made)
        self._incidents += new
        self._repeats += len(outcome.answers) - new - outcome.alarms_restored
        self._restored += outcome.alarms_restored
        self._windows += outcome.windows_opened
        self.rejected += len(outcome.rejects)

    def lines(self) -> Iterator[str]:
        actions = ", ".join(f"{self._actions[one]:,} {one}" for one in ("alert", "review", "quiet"))
        yield f"{counted(self._actions.total(), 'decision')}: {actions}."
        if revisions := self._actions.total() - self._incidents:
            incidents = counted(self._incidents, "new incident")
            yield f"That is {incidents} and {counted(revisions, 'revision')}."
        if self._windows:
            yield f"Signals set {counted(self._windows, 'mode window')}: `situate mode show --all`."
        if self._restored:
            yield f"Restored {counted(self._restored, 'alarm')} that had been taken back."
        if self._repeats:
            yield f"{counted(self._repeats, 'repeat')} of incidents already seen changed nothing."
        if self.rejected:
            yield f"{counted(self.rejected, 'record')} rejected and kept: see `situate rejects`."


def _paging(settings: Settings, store: "Store", live: bool) -> AbstractContextManager[None]:
    """Return a context that delivers live alerts to any destinations, as a service does."""
    if not (live and (settings.alertmanager_urls or settings.webhook_urls or settings.recipients)):
        return nullcontext()
    from situate.service import paging

    return paging(settings, store)
