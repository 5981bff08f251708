import click
from rich.table import Table

from agent.modes.history import Edit
from agent.modes.timeline import Span, Timeline
from agent.scopes import covers
from situate.app.advice import advise
from situate.app.modes import described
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
        spans = [
            span
            for other in timeline.scopes()
            if _related(scope, other)
            for span in timeline.listed(other, time)
            if with_past or span.state(time) != "ended"
        ]
        gone = [s for s in timeline.withdrawn() if with_past and _related(scope, s.change.scope)]
        changes, withdrawn = (described(processor, timeline, one, time) for one in (spans, gone))
    advice = [one for one in all_advice if _related(scope, one.scope)]
    mode = timeline.mode(scope, time)
    if as_json:
        lists = {"changes": changes, "withdrawn": withdrawn, "advice": advice}
        print_json({"scope": scope, "time": time, "mode": mode, **lists})
        return
    console = plain_console()
    but = ", but for these changes:" if spans and not scope else "."
    console.print(printable(f"{scope or 'Everything'} is in {mode}{but}"))
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for listed in changes + withdrawn:
        change = listed.span.change
        id = listed.recurs.window.id if listed.recurs else change.id
        about = f"{describe_span(timeline, listed.span)} ({id}{_signed(change.by, change.reason)})"
        state = "overridden" if listed.instead else listed.state.replace("_", " ")
        table.add_row(state, printable(f"{scope_name(change.scope)}: {about}"))
        if listed.recurs and id != change.id:
            table.add_row("", printable(f"  recurs {listed.recurs.words}"))
        for edit in listed.edits:
            table.add_row("", printable(f"  {_describe_edit(edit)}"))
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


def _describe_edit(edit: Edit) -> str:
    what = f"end moved to {short_time(edit.until)}" if edit.until else "withdrawn"
    if edit.occurrence:
        what = f"the occurrence of {edit.occurrence.rpartition('@')[2]}: {what}"
    when = f" on {short_time(edit.time)}" if edit.time else ""
    return f"{what}{when}{_signed(edit.by, edit.reason)}"


def _signed(by: str | None, reason: str | None) -> str:
    return (f", by {by}" if by else "") + (f": {reason}" if reason else "")


def _related(scope: str, other: str) -> bool:
    return covers(scope, other) or covers(other, scope)
