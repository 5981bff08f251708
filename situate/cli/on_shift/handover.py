from collections.abc import Iterable, Iterator
from datetime import datetime

import click

from agent.amounts import counted
from agent.messages.message import Overdue
from agent.modes.timeline import Span
from agent.priority_choice import PriorityChoice
from situate.app import handover as view
from situate.app.held_quiet import CHECKED
from situate.app.upsets import Upset
from situate.cli.on_shift.lines import TEXT_WIDTH, alarm_lines, held_line, note_line, signed
from situate.cli.options import json_option, model_options, priority_options, read_scope, read_time
from situate.cli.output import alarm_name, print_json, printable, short_time
from situate.embedding import open_search
from situate.settings import Settings
from situate.wiring import open_processor
from store.queries.similar_notes import SimilarNotes


@click.command()
@click.option(
    "--since", metavar="TIME", default="-12h", help="When the shift began; by default -12h."
)
@click.option("--asset", metavar="PATH", callback=read_scope, help="This asset and all below it.")
@priority_options
@json_option
@model_options
def handover(
    since: str, asset: str | None, choice: PriorityChoice, as_json: bool, settings: Settings
) -> None:
    """Say what the next shift must know.

    Whatever is open, shelved or in force is listed, however old. --since limits only the upsets,
    the rulings and the notes.
    """
    start = read_time("--since", since, settings)
    with open_processor(settings, create=False) as processor:
        similar = SimilarNotes(open_search(processor.store, settings))
        found = view.handover(processor, start, asset or "", choice=choice, similar=similar)
    if as_json:
        print_json(found)
    else:
        click.echo("\n".join(_lines(found)))


def _lines(found: view.Handover) -> Iterator[str]:
    period = f"{short_time(found.since)} to {short_time(found.time)}"
    yield printable(f"Handover for {found.scope or 'all assets'}, {period}")
    if found.priorities:
        yield f"Only alarms of these priorities are listed: {', '.join(found.priorities)}."
    for title, alarms in (
        ("Open and unacknowledged", found.unacknowledged),
        ("Open and acknowledged", found.acknowledged),
    ):
        yield from _section(title, ("\n  ".join(alarm_lines(one, found.time)) for one in alarms))
    yield from _section("Held quiet", (held_line(one, found.time) for one in found.held_quiet))
    if not found.held_quiet_complete:
        yield f"  Only the newest {CHECKED:,} open incidents were checked."
    ahead = short_time(found.ahead)
    yield from _section(f"Coming back by {ahead}", map(_ruled, found.coming_back))
    yield from _section("Shelved for longer", map(_ruled, found.shelved))
    defects = (_defect(one, found.time) for one in found.defects)
    yield from _section(f"Defects that are overdue, or due by {ahead}", defects)
    everything = printable(f"none, so everything is in {found.default_mode}")
    yield from _section("Modes in force", map(_mode, found.modes), everything)
    yield from _section(f"Modes that start by {ahead}", map(_mode, found.planned_modes))
    yield from _section("The shift's latest upsets", map(_upset, found.upsets))
    yield from _section("New rulings", map(_ruled, found.new_rulings))
    yield from _section("Notes", map(note_line, found.notes))


def _section(title: str, entries: Iterable[str], empty: str = "none") -> Iterator[str]:
    """An empty section is still named, so that the reader knows that it was looked at."""
    listed = list(entries)
    yield f"\n{click.style(title, bold=True)}: {len(listed) or empty}"
    yield from (f"  {entry}" for entry in listed)


def _ruled(ruled: view.Ruled) -> str:
    ruling = ruled.ruling
    mode = "every mode" if ruling.mode == "*" else ruling.mode
    what = f"{ruling.label} in {mode}" if ruling.label else ruling.effect
    what += f" from {short_time(ruling.time)}" if ruling.waits else ""
    what += f" until {short_time(ruling.until)}" if ruling.until else ""
    what += signed(ruling.by, ruling.reason) + (" (since ended)" if ruled.withdrawn else "")
    return printable(f"{ruling.kind}  {alarm_name(ruled.alarm, TEXT_WIDTH)}: {what}")


def _upset(one: Upset) -> str:
    name = one.diagnosis or (one.looks_like and f"looks like {one.looks_like}") or "not named"
    size = counted(one.alarms, "alarm")
    return printable(f"{one.upset}  {one.unit}  {short_time(one.since)}, {size}: {name}")


def _defect(one: Overdue, now: datetime) -> str:
    when = f"{'OVERDUE since' if one.due <= now else 'due'} {short_time(one.due)}"
    order = f", order {one.order}" if one.order else ""
    return printable(f"{one.id}  {one.asset}  {one.fault}: {when}, with {one.owner}{order}")


def _mode(span: Span) -> str:
    change = span.change
    end = f"until {short_time(span.until)}" if span.until else "with no end"
    what = f"{change.scope or 'all assets'}: {change.mode} from {short_time(change.time)} {end}"
    what += f", for {counted(len(change.kinds), 'kind')} only" if change.kinds else ""
    return printable(what + signed(change.by, change.reason))
