from datetime import datetime
from typing import Any

import click
from rich.table import Table

from agent.canonical import show_time
from agent.events import Amendment, Retraction
from agent.modes.history import edits_as_dicts
from agent.modes.recurring import recurring
from agent.modes.series import series_id
from agent.modes.timeline import Span, Timeline
from agent.scopes import covers
from situate.app.advice import advise
from situate.cli.options import json_option, model_options, read_scope, read_time
from situate.cli.output import plain_console, print_json, printable, short_time
from situate.settings import Settings
from situate.wiring import open_processor


@click.command()
@click.option("--scope", metavar="PATH", default="", callback=read_scope, help="Only this scope.")
@click.option("--at", metavar="TIME", default="now", help="As of another instant.")
@click.option(
    "--all", "with_past", is_flag=True, help="Also the changes that ended or were withdrawn."
)
@json_option
@model_options
def show(scope: str, at: str, with_past: bool, as_json: bool, settings: Settings) -> None:
    """Show the mode changes that are in force or planned."""
    time = read_time("--at", at, settings)
    with open_processor(settings, create=False) as processor:
        timeline = processor.timeline()
        all_advice = advise(processor, settings.advisor_hours, time)
    advice = [one for one in all_advice if _related(scope, one.scope)]
    spans = [
        span
        for other in timeline.scopes()
        if _related(scope, other)
        for span in timeline.listed(other, time)
        if with_past or span.state(time) != "ended"
    ]
    gone = [
        span for span in timeline.withdrawn() if with_past and _related(scope, span.change.scope)
    ]
    mode = timeline.mode(scope, time)
    if as_json:
        shown: dict[str, Any] = {"scope": scope, "time": show_time(time), "mode": mode}
        for key, listed in (("changes", spans), ("withdrawn", gone)):
            shown[key] = [
                span_as_dict(span)
                | {"state": _state(timeline, span, time)}
                | {"edits": edits_as_dicts(timeline, _whole(timeline, span))}
                | ({"recurs": recurs.to_dict()} if recurs else {})
                for span in listed
                for recurs in [recurring(timeline, span.change.id, time)]
            ]
        print_json(shown | {"advice": [one.to_dict() for one in advice]})
        return
    console = plain_console()
    but = ", but for these changes:" if spans and not scope else "."
    console.print(printable(f"{scope or 'Everything'} is in {mode}{but}"))
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for span in spans + gone:
        change, id = span.change, _whole(timeline, span)
        about = f"{describe_span(timeline, span)} ({id}{_signed(change.by, change.reason)})"
        table.add_row(
            _state(timeline, span, time), printable(f"{scope_name(change.scope)}: {about}")
        )
        if id != change.id and (series := timeline.series(id)):
            table.add_row("", printable(f"  recurs {series.recurrence.in_words()}"))
        for edit in timeline.edits(id):
            table.add_row("", printable(f"  {_describe_edit(edit, id)}"))
    if spans or gone:
        console.print(table)
    for one in advice:
        console.print(printable(f"Advisor: {one.message}"), style="yellow")


def scope_name(scope: str) -> str:
    return scope or "everything"


def describe_span(timeline: Timeline, span: Span) -> str:
    change, until = span.change, short_time(span.until) if span.until else "further notice"
    what = change.mode + (f" for {', '.join(change.kinds)} only" if change.kinds else "")
    if change.every and (series := timeline.series(change.id)):
        what += f", {series.recurrence.in_words()},"
    elif change.every:
        what += f", recurring by {change.every}, first"
    return f"{what} from {short_time(change.time)} until {until}"


def span_as_dict(span: Span) -> dict[str, Any]:
    given = span.change.model_dump(mode="json", exclude={"seen", "submission"})
    return given | {"until": span.until and show_time(span.until)}


def _whole(timeline: Timeline, span: Span) -> str:
    """Return the id of the recurring window that the span belongs to, or else its own."""
    return series_id(span.change.id) if timeline.series(span.change.id) else span.change.id


def _describe_edit(edit: Amendment | Retraction, id: str) -> str:
    what = f"end moved to {short_time(edit.until)}" if isinstance(edit, Amendment) else "withdrawn"
    if edit.change != id:
        what = f"the occurrence of {str(edit.change).rpartition('@')[2]}: {what}"
    when = f" on {short_time(edit.time)}" if edit.time else ""
    return f"{what}{when}{_signed(edit.by, edit.reason)}"


def _signed(by: str | None, reason: str | None) -> str:
    return (f", by {by}" if by else "") + (f": {reason}" if reason else "")


def _related(scope: str, other: str) -> bool:
    return covers(scope, other) or covers(other, scope)


def _state(timeline: Timeline, span: Span, time: datetime) -> str:
    if timeline.span(span.change.id) is None:
        return "withdrawn"
    if (state := span.state(time)) != "in_force":
        return state
    kind = span.change.kinds[0] if span.change.kinds else None
    return "in force" if timeline.in_force(span.change.scope, time, kind) == span else "overridden"
