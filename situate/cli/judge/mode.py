import secrets
from datetime import datetime
from typing import Any

import click

from agent.errors import SituateError
from agent.events import ModeChange, parse_event
from agent.modes.outlook import scope_state
from agent.modes.timeline import Span, TimelineEvent
from agent.values import find_zone
from situate.app.window_kinds import unmatched_kinds
from situate.cli.judge.mode_occurrence import chosen_occurrence, on_option
from situate.cli.judge.mode_report import report
from situate.cli.judge.mode_show import show
from situate.cli.judge.mode_signals import signals
from situate.cli.options import json_option, model_options, read_time
from situate.cli.output import short_time, tell
from situate.cli.submit import by_option, reason_option, submit
from situate.settings import Settings
from situate.wiring import open_processor
from store.intake import names
from streams.processing.processor import Processor

dry_run_option = click.option("--dry-run", is_flag=True, help="Show the result, and keep nothing.")


@click.group()
def mode() -> None:
    """Set, show, end, extend, skip or cancel operating modes."""


mode.add_command(show)
mode.add_command(signals)


@mode.command("set")
@click.argument("name")
@click.option("--scope", metavar="PATH", default="", help="By default, everything.")
@click.option("--at", metavar="TIME", default="now", help="When it starts; by default now.")
@click.option("--until", metavar="TIME", help="When it ends, or how long it lasts, such as +8h.")
@click.option(
    "--every",
    metavar="RULE",
    help="Repeat it: daily, weekly, weekdays, monthly, mon,thu, or an RFC 5545 rule.",
)
@click.option("--timezone", metavar="ZONE", help="The zone of --at, --until and --every.")
@click.option(
    "--only",
    metavar="KIND",
    multiple=True,
    help="Cover only this kind of alarm, and leave the others in their mode. It may be repeated.",
)
@click.option("--new", is_flag=True, help="Allow a mode that no case or change has yet.")
@by_option
@reason_option
@dry_run_option
@json_option
@model_options
def set_mode(
    name: str,
    scope: str,
    at: str,
    until: str | None,
    every: str | None,
    timezone: str | None,
    only: tuple[str, ...],
    new: bool,
    dry_run: bool,
    as_json: bool,
    settings: Settings,
    **signed: str | None,
) -> None:
    """Put a scope, and everything below it, in a mode."""
    settings = _in_zone(settings, timezone)
    start = read_time("--at", at, settings)
    end = read_time("--until", until, settings, start) if until else None
    given = {"type": "mode", "mode": name, "scope": scope, "time": start, "until": end} | signed
    if every is not None:
        given |= {"every": every, "timezone": settings.timezone}
    if only:
        given["kinds"] = sorted(set(only))
    if end is None and (every or only):
        raise SituateError(f"{'--every' if every else '--only'} needs --until, such as +30m")
    change = parse_event(given)
    assert isinstance(change, ModeChange)
    with open_processor(settings, clock="wall") as processor:
        with processor.store.read() as connection:
            if not new:
                names.require_mode(connection, change.mode, settings.default_mode, "--new")
            if change.scope and not names.covers_an_asset(connection, change.scope):
                tell(f"Warning: the scope {change.scope} covers no known asset.")
            for warning in unmatched_kinds(connection, change):
                tell(f"Warning: {warning[0].lower()}{warning[1:]}")
        if processor.timeline().edits(change.id) and not processor.timeline().span(change.id):
            problem = f"this very change, {change.id}, was withdrawn; give it another --reason"
            raise SituateError(problem)
        _edit(processor, given, dry_run, as_json)


@mode.command()
@click.argument("id")
@click.option("--at", metavar="TIME", default="now", help="By default now.")
@on_option
@click.option("--all", "whole", is_flag=True, help="Stop a recurring window for good.")
@by_option
@reason_option
@dry_run_option
@json_option
@model_options
def end(
    id: str,
    at: str,
    on: datetime | None,
    whole: bool,
    dry_run: bool,
    as_json: bool,
    settings: Settings,
    **signed: str | None,
) -> None:
    """End a mode change or an occurrence early, or give it an end."""
    if whole and on:
        raise click.UsageError("give --on or --all, not both")
    with open_processor(settings, clock="wall", create=False) as processor:
        timeline = processor.timeline()
        series = timeline.series(id)
        time = read_time("--at", at, _in_zone(settings, series.change.timezone if series else None))
        if not whole:
            id = chosen_occurrence(timeline, id, on, time)
        elif series:
            id = series.change.id
        span, seen = _find(processor, id)
        if span.end < time:
            raise SituateError(
                f"{id} ends before that, at {short_time(span.end)}; see `mode extend`"
            )
        if time < span.change.time:
            see = "`mode skip` and `--all`" if series and not whole else "`mode cancel`"
            raise SituateError(f"{id} starts only at {short_time(span.change.time)}; see {see}")
        given = {"type": "amend", "change": id, "until": time, "seen": seen}
        _edit(processor, given | signed, dry_run, as_json)


@mode.command()
@click.argument("id")
@click.option("--until", metavar="TIME", required=True, help="The new end, or +2h for two more.")
@on_option
@by_option
@reason_option
@dry_run_option
@json_option
@model_options
def extend(
    id: str,
    until: str,
    on: datetime | None,
    dry_run: bool,
    as_json: bool,
    settings: Settings,
    **signed: str | None,
) -> None:
    """Move the end of a mode change, or of one occurrence."""
    with open_processor(settings, clock="wall", create=False) as processor:
        timeline = processor.timeline()
        series, id = timeline.series(id), chosen_occurrence(timeline, id, on, processor.now())
        settings = _in_zone(settings, series.change.timezone if series else None)
        span, seen = _find(processor, id)
        time = read_time("--until", until, settings, span.until)
        if time <= span.change.time:
            raise SituateError(f"--until must be after the start, {short_time(span.change.time)}")
        given = {"type": "amend", "change": id, "until": time, "seen": seen}
        _edit(processor, given | signed, dry_run, as_json)


@mode.command()
@click.argument("id")
@by_option
@reason_option
@dry_run_option
@json_option
@model_options
def cancel(id: str, dry_run: bool, as_json: bool, settings: Settings, **signed: str | None) -> None:
    """Withdraw a mode change, as if it had never been made."""
    with open_processor(settings, clock="wall", create=False) as processor:
        _, seen = _find(processor, id)
        _edit(processor, {"type": "retract", "change": id, "seen": seen} | signed, dry_run, as_json)


@mode.command()
@click.argument("id")
@on_option
@by_option
@reason_option
@dry_run_option
@json_option
@model_options
def skip(
    id: str,
    on: datetime | None,
    dry_run: bool,
    as_json: bool,
    settings: Settings,
    **signed: str | None,
) -> None:
    """Withdraw one occurrence of a recurring window, and leave the others."""
    with open_processor(settings, clock="wall", create=False) as processor:
        timeline = processor.timeline()
        id = chosen_occurrence(timeline, id, on, processor.now())
        _, seen = _find(processor, id)
        if timeline.series(id) is None:
            raise SituateError(f"{id} does not recur; see `mode cancel`")
        _edit(processor, {"type": "retract", "change": id, "seen": seen} | signed, dry_run, as_json)


def _in_zone(settings: Settings, timezone: str | None) -> Settings:
    """Return settings that read a time with no offset in this zone, if one is given."""
    if timezone is None:
        return settings
    try:
        find_zone(timezone)
    except ValueError as error:
        raise SituateError(f"--timezone: {error}") from None
    return settings.model_copy(update={"timezone": timezone})


def _find(processor: Processor, id: str) -> tuple[Span, str]:
    """Return a change and its state, so that a colleague's edit meanwhile is a conflict."""
    timeline = processor.timeline()
    if span := timeline.span(id):
        return span, scope_state(timeline, span.change.scope, processor.now())
    state = "has been withdrawn" if timeline.knows(id) else "does not exist"
    raise SituateError(f"the mode change {id!r} {state}; `situate mode show` lists them")


def _edit(processor: Processor, given: dict[str, Any], dry_run: bool, as_json: bool) -> None:
    given = given | {"submission": secrets.token_hex(12)}
    event, outcome = submit(processor, given, dry_run=dry_run)
    assert isinstance(event, TimelineEvent)
    timeline = processor.timeline()
    report(timeline.after([event]) if dry_run else timeline, event, outcome, as_json)
    if dry_run:
        tell("This was a dry run, so nothing was kept.")
