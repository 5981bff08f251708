from collections.abc import Iterable
from functools import partial
from itertools import groupby, islice
from typing import get_args

import click

from agent.amounts import counted
from agent.canonical import show_time
from agent.errors import SituateError
from situate.cli.options import json_option, model_options, store_options
from situate.cli.output import clipped, print_json, report, tell
from situate.settings import Settings
from situate.wiring import make_processor, open_processor
from store.db.database import Store
from store.intake.rejects import (
    KeptReject,
    arrived_live,
    count_waiting,
    resolve,
    still_waiting,
    waiting_rejects,
)
from streams.processing.processor import Clock, Processor
from streams.processing.unread import end_unread
from streams.records import BATCH_RECORDS
from streams.sources.files.corrections import Correction, as_line, read_corrections
from streams.sources.files.roles.mapping import checked_mapping

_SHOWN = 50


class _ListByDefault(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        bare = not args or (args[0].startswith("-") and args[0] not in ctx.help_option_names)
        return super().parse_args(ctx, ["list", *args] if bare else args)


@click.group(cls=_ListByDefault)
def rejects() -> None:
    """List, correct and resend rejected records. With no command, list them."""


@rejects.command("list")
@json_option
@store_options
def list_(as_json: bool, settings: Settings) -> None:
    """List the rejects that wait, oldest first."""
    with Store.open(settings.db, create=False) as store, store.read() as connection:
        for reject in islice(waiting_rejects(connection), None if as_json else _SHOWN):
            _show(reject, as_json)
        waiting = count_waiting(connection)
    if not waiting:
        tell("No rejects are waiting.")
    elif not as_json:
        first = f" (these are the first {_SHOWN}; --json lists all)" if waiting > _SHOWN else ""
        tell(f"{counted(waiting, 'reject')} waiting{first}.")
        tell("To correct them: situate rejects export > FILE, edit, situate rejects resend FILE")


def _show(reject: KeptReject, as_json: bool) -> None:
    raw = (reject.raw or b"").decode(errors="replace")
    if as_json:
        received = show_time(reject.received_at)
        print_json(reject._asdict() | {"received_at": received, "raw": raw})
        return
    where = f"{reject.source}, line {reject.position}"
    click.echo(f"{reject.number:>5}  {clipped(f'{where}: {reject.message}', 400)}")
    click.echo(click.style(f"       {clipped(raw, 200)}", dim=True))


@rejects.command()
@store_options
def export(settings: Settings) -> None:
    """Write the waiting rejects as JSON Lines, to be corrected."""
    with Store.open(settings.db, create=False) as store, store.read() as connection:
        for reject in waiting_rejects(connection):
            click.echo(as_line(reject).encode())


@rejects.command()
@click.argument("path", metavar="FILE")
@click.option("--encoding", metavar="NAME", help="If not UTF-8: cp1252, utf-16, ...")
@click.option(
    "--clock",
    type=click.Choice(["wall", "events"]),
    help="wall sends their alerts on. By default that holds for those that arrived live.",
)
@json_option
@model_options
def resend(
    path: str, encoding: str | None, clock: Clock | None, as_json: bool, settings: Settings
) -> None:
    """Process a corrected export. What is now good leaves the list."""
    mapping = checked_mapping({"timezone": settings.timezone, "encoding": encoding or "utf-8"})
    corrections = read_corrections(path, mapping)
    taken = bad = 0
    with Store.open(settings.db, create=False) as store:
        processors = {one: make_processor(settings, store, clock=one) for one in get_args(Clock)}
        with store.read() as connection:
            live = arrived_live(connection)

        def clock_for(correction: Correction) -> Clock:
            return clock or ("wall" if correction[0] in live else "events")

        for own, alike in groupby(corrections, clock_for):
            while batch := list(islice(alike, BATCH_RECORDS)):
                good = _resend(processors[own], batch, as_json)
                taken, bad = taken + good, bad + len(batch) - good
    tell(f"{counted(taken, 'record')} taken, {bad:,} still rejected.")
    if bad:
        raise SystemExit(1)


@rejects.command()
@click.argument("numbers", metavar="NUMBER...", nargs=-1, type=click.IntRange(1, 2**62))
@click.option("--all", "everything", is_flag=True, help="Dismiss all that wait.")
@model_options
def dismiss(numbers: tuple[int, ...], everything: bool, settings: Settings) -> None:
    """Take rejects off the list without processing them."""
    if bool(numbers) == everything:
        raise click.UsageError("Give the rejects' numbers, or --all.")
    with open_processor(settings, live=True, create=False) as processor:
        with processor.store.read() as connection:
            if unknown := sorted(set(numbers) - still_waiting(connection, numbers)):
                raise SituateError(f"no reject {unknown[0]} is waiting; nothing was dismissed")
        dismissed = _resolve(processor, numbers or None)
    tell(f"Dismissed {counted(dismissed, 'reject')}.")


def _resolve(processor: Processor, numbers: Iterable[int] | None) -> int:
    """Take rejects off the list, and end the incident of each source that has no others."""
    with processor.transaction() as batch:
        resolved = resolve(batch.connection, numbers, batch.now)
        end_unread(batch, partial(processor.take, batch))
    return resolved


def _resend(processor: Processor, batch: list[Correction], as_json: bool) -> int:
    """Process corrected rejects, and return how many were taken."""
    for _, record in batch:
        if record.problem:
            tell(f"{record.source}, line {record.position}: {record.problem.message}")
    good = [(number, record) for number, record in batch if number and record.event]
    outcome = processor.process([record for _, record in good])
    # A record refused again is kept as a new reject, so the old reject can go either way.
    _resolve(processor, [number for number, _ in good])
    report(outcome, as_json)
    return len(good) - len(outcome.rejects)
