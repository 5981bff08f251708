from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from agent.amounts import counted
from agent.events import Defect
from agent.upsets.recurring import companions_of
from situate.app import defects as app
from situate.app.interruptions import interruptions
from situate.cli.on_shift.upsets import named
from situate.cli.options import json_option, model_options, read_scope, read_time
from situate.cli.output import print_json, printable, short_time, tell
from situate.cli.submit import by_option, reason_option, submit
from situate.cli.teach.new_rulings import kind_named
from situate.settings import Settings
from situate.wiring import open_processor
from streams.processing.processor import Processor

_VERDICTS = {
    "worked": "The repair worked.",
    "failed": "The repair did not work.",
    None: "The repair cannot be judged yet.",
}


@click.group()
def defect() -> None:
    """Say that an alarm is broken, who is to mend it and by when."""


@defect.command("open")
@click.argument("kinds", metavar="KIND...", nargs=-1, required=True)
@click.option("--owner", required=True, help="Who is to get it mended.")
@click.option(
    "--due", metavar="TIME", required=True, help="A time, or +14d. At most 90 days ahead."
)
@click.option("--reason", required=True, help="What is broken.")
@click.option("--order", help="The work order's number, if there is one.")
@by_option
@json_option
@model_options
def open_defect(
    kinds: tuple[str, ...], due: str, as_json: bool, settings: Settings, **said: Any
) -> None:
    """Keep kinds quiet until their fault is due to be mended. An incident names its kind too."""
    with telling_hooks(settings) as processor:
        with processor.store.read() as connection:
            ids = list(dict.fromkeys(kind_named(connection, name) for name in kinds))
        now = processor.now()
        dates = {"time": now, "due": read_time("--due", due, settings, now)}
        event, _ = submit(processor, {"type": "defect", "kinds": ids} | dates | said)
        assert isinstance(event, Defect)
        if others := companions_of(ids, interruptions(processor).companions):
            tell(f"Note: these always come with it, and may be the same fault: {' '.join(others)}")
    _show(settings, event.id, as_json)


@defect.command()
@click.argument("id")
@click.option("--owner", help="Who is to get it mended.")
@click.option("--due", metavar="TIME", help="A time, or +14d. At most 90 days ahead.")
@click.option("--order", help="The work order's number.")
@click.option("--reason", required=True, help="Why it changes.")
@by_option
@json_option
@model_options
def change(id: str, due: str | None, as_json: bool, settings: Settings, **said: Any) -> None:
    """Give a defect another owner, date or work order."""
    with telling_hooks(settings) as processor:
        old, now = app.find_defect(processor, id), processor.now()
        kept = {"id": id, "kinds": list(old.kinds), "owner": old.owner, "seen": old.seen}
        dates = {"time": now, "due": read_time("--due", due, settings, now) if due else old.due}
        given = {name: value for name, value in said.items() if value is not None}
        submit(processor, {"type": "defect"} | kept | dates | given)
    _show(settings, id, as_json)


@defect.command()
@click.argument("id")
@click.option("--note", metavar="TEXT", help="What was done.")
@by_option
@json_option
@model_options
def close(id: str, note: str | None, by: str | None, as_json: bool, settings: Settings) -> None:
    """Record a repair. Its kinds are loud again, and are watched for 30 days."""
    with telling_hooks(settings) as processor:
        submit(processor, {"type": "repair", "defect": id, "note": note, "by": by})
    _show(settings, id, as_json)


@defect.command()
@click.argument("id")
@by_option
@reason_option
@model_options
def withdraw(id: str, settings: Settings, **signed: str | None) -> None:
    """Take back a defect that was opened by mistake. Its kinds are loud again."""
    with telling_hooks(settings) as processor:
        seen = app.find_defect(processor, id).seen
        submit(processor, {"type": "retract", "ruling": id, "seen": seen} | signed)
    click.echo(printable(f"{id} is withdrawn."))


@defect.command("list")
@click.option(
    "--asset", metavar="PATH", default="", callback=read_scope, help="This asset and all below it."
)
@json_option
@model_options
def list_defects(asset: str, as_json: bool, settings: Settings) -> None:
    """List defects: the overdue, then the open ones by their dates, then the latest repairs."""
    with open_processor(settings, create=False) as processor:
        found = app.list_defects(processor, asset)
    if as_json:
        print_json(*found)
    elif found:
        click.echo("\n".join(printable(line) for one in found for line in defect_lines(one)))
    else:
        tell("There are no defects. `situate defect open` records one.")


@defect.command()
@click.argument("id")
@json_option
@model_options
def show(id: str, as_json: bool, settings: Settings) -> None:
    """Show a defect, what it covers, and whether its repair worked."""
    _show(settings, id, as_json)


@contextmanager
def telling_hooks(settings: Settings, *, create: bool = False) -> Iterator[Processor]:
    """Yield a processor. What it records is then sent to `defect_urls`, or waits for a server."""
    with open_processor(settings, live=True, create=create) as processor:
        if not settings.defect_urls:
            yield processor
            return
        from situate.service import telling_of_defects

        with telling_of_defects(settings, processor):
            yield processor


def defect_lines(one: app.Defect) -> Iterator[str]:
    order = f", order {one.order}" if one.order else ""
    when = f"repaired {short_time(one.repaired)}" if one.repaired else f"due {short_time(one.due)}"
    yield f"{one.defect}  {one.state.upper():7}  {one.fault}"
    saved = (
        f" It has saved {counted(one.messages_saved, 'message')}."
        if one.messages_saved is not None
        else ""
    )
    yield f"    With {one.owner}{order}, {when}. {one.hours:,.1f} hours in alarm.{saved}"
    yield from (f"    {alarm.kind}  {named(alarm)}" for alarm in one.alarms)
    if one.repaired:
        back = f" Its alarm was back at {short_time(one.back)}." if one.back else ""
        yield f"    {_VERDICTS[one.verdict]}{back}"


def _show(settings: Settings, id: str, as_json: bool) -> None:
    with open_processor(settings, create=False) as processor:
        one = app.show_defect(processor, id)
    if as_json:
        print_json(one)
    else:
        click.echo("\n".join(map(printable, (*defect_lines(one), *_details(one)))))
    if one.problems:
        raise SystemExit(1)


def _details(one: app.DefectInFull) -> Iterator[str]:
    for alarm in one.alarms if one.state == "open" else ():
        limits = f", for {'; '.join(alarm.limits)}" * bool(alarm.limits)
        if alarm.quiet_until:
            yield f"    {alarm.kind} is quiet until {short_time(alarm.quiet_until)}{limits}."
        else:
            yield f"    {alarm.kind} stays loud, as it meets a never_quiet rule."
    yield from [f"    Done: {one.done}"] * bool(one.done)
    for name, seen in (("Before", one.before), ("After", one.after)):
        if seen:
            stood = f"{seen.hours_in_alarm:,.1f} hours in alarm"
            running = f"{seen.hours_observed:,.0f} hours of running"
            yield f"    {name}: {counted(seen.episodes, 'episode')} and {stood}, in {running}."
    yield from (f"    Problem: {problem}" for problem in one.problems)
