from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path
from typing import get_args

import click

from agent.amounts import counted
from agent.priority_choice import PriorityChoice
from situate.app.kinds import KindListing, ListedKind, Ranking, list_kinds
from situate.cli.export.export import output_to, write_csv
from situate.cli.options import json_option, model_options, priority_options, read_name, read_scope
from situate.cli.output import alarm_name, print_json, printable, tell
from situate.cli.teach.ruling_report import describe_ruling
from situate.cli.teach.ruling_sheet import COLUMNS, sheet_rows
from situate.settings import Settings
from situate.wiring import open_processor

_SHOWN = 20


@click.command()
@click.option("--unanswered", is_flag=True, help="Count only alarms in modes with no ruling.")
@click.option("--mode", metavar="NAME", callback=read_name, help="Count only alarms in this mode.")
@click.option(
    "--asset", metavar="PATH", default="", callback=read_scope, help="This asset and all below it."
)
@click.option(
    "--by",
    type=click.Choice(get_args(Ranking)),
    default="alarms",
    help="Rank by how often each has interrupted, by its alarms (the default) or by its hours.",
)
@click.option(
    "--limit",
    type=click.IntRange(1, 2**62),
    help=f"Stop after this many; by default {_SHOWN}, or all with --csv or --json.",
)
@click.option(
    "--csv",
    "sheet",
    is_flag=False,
    flag_value="-",
    metavar="[FILE]",
    help="Write a sheet to fill in for `situate ruling import`.",
)
@priority_options
@json_option
@model_options
def kinds(
    unanswered: bool,
    mode: str | None,
    asset: str,
    by: Ranking,
    limit: int | None,
    sheet: str | None,
    choice: PriorityChoice,
    as_json: bool,
    settings: Settings,
) -> None:
    """List the alarms that repeat, commonest first, with their rulings and suggested labels."""
    if sheet and as_json:
        raise click.UsageError("Pass --csv or --json, not both.")
    with open_processor(settings, create=False) as processor:
        if sheet:
            with output_to(file := None if sheet == "-" else Path(sheet), settings) as output:
                every = sheet_rows(processor, scope=asset, mode=mode, unanswered=unanswered, by=by)
                rows = choice.applied(every, itemgetter("priority"))[:limit]
                write_csv(output, COLUMNS, lambda: rows, to_file=bool(file))
            then = f"Fill in `label`, then run `situate ruling import {file or 'FILE'}`"
            tell(f"Wrote {counted(len(rows), 'row')}, one for each kind and mode. {then}.")
            return
        most = limit or (None if as_json else _SHOWN)
        listing = list_kinds(
            processor,
            scope=asset,
            mode=mode,
            unanswered=unanswered,
            choice=choice,
            by=by,
            limit=most,
        )
    if as_json:
        print_json(*listing.kinds)
    elif listing.kinds:
        click.echo("\n".join(_lines(listing)))
    if not listing.kinds:
        tell(_why_none(listing, choice))


def _lines(listing: KindListing) -> Iterator[str]:
    yield f"{'alarms':>9}  {'so far':>6}  {'messages':>8}  {'hours':>6}  {'kind':18}  alarm"
    for one in listing.kinds:
        figures = f"{one.covers:9,}  {one.running / listing.alarms:6.0%}"
        figures += f"  {one.messages:8,}  {one.hours:6,.0f}"
        yield f"{figures}  {one.counts.kind}  {alarm_name(one.counts)}"
        yield printable(f"{'':37}{'; '.join(_details(one))}")
    if more := listing.total - len(listing.kinds):
        yield f"... and {more:,} more, which --limit or --csv lists."
    yield f"\nRulings answer for {listing.answered:,} of {counted(listing.alarms, 'alarm')}."
    if listing.answered < listing.alarms:
        yield "To answer for a kind:  situate ruling set KIND LABEL --mode MODE"
        yield "If it is broken:  situate defect open KIND --owner NAME --due +14d --reason WHAT"


def _details(one: ListedKind) -> Iterator[str]:
    modes = sorted(one.counts.modes.items(), key=lambda item: -item[1])
    yield ", ".join(f"{count:,} in {mode}" for mode, count in modes)
    for ruling in one.rulings:
        yield f"{'ruled ' * bool(ruling.label)}{describe_ruling(ruling)}"
    if suggested := one.suggestion:
        yield f"similar {suggested.source} suggest {suggested.label} in {suggested.mode}"
    if one.broken and one.unanswered:
        yield f"looks broken, as {one.broken}"
    if one.never_quiet:
        yield f"never_quiet: {', '.join(one.never_quiet)}"


def _why_none(listing: KindListing, choice: PriorityChoice) -> str:
    if listing.alarms and choice.is_narrowed:
        return "No kind of that priority matches."
    if listing.alarms:
        return "Every kind has a ruling."
    if listing.modes:
        return f"No alarm has come in that mode, only in {', '.join(sorted(listing.modes))}."
    if listing.period:
        return "No alarm has come from that asset."
    return "There are no alarms yet. `situate run FILE` reads a log."
