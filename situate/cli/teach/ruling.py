from collections import Counter
from typing import Any

import click

from agent.amounts import counted
from agent.errors import SituateError
from agent.events import parse_event
from agent.rulings.rulebook import EVERY_MODE, RecordedRuling
from agent.rulings.standing import still_applying
from agent.scopes import covers
from situate.app import rulings
from situate.cli.options import json_option, model_options, read_name, read_scope, read_time
from situate.cli.output import alarm_name, print_decisions, print_json, printable, short_time, tell
from situate.cli.submit import by_option, reason_option
from situate.cli.teach.defect import telling_hooks
from situate.cli.teach.new_rulings import (
    answer_for_kinds,
    despite_option,
    dry_run_option,
    new_option,
    record_rulings,
    take_all,
)
from situate.cli.teach.ruling_report import describe_limits, describe_ruling, revised
from situate.cli.teach.ruling_sheet import SheetReader
from situate.settings import Settings
from situate.wiring import open_processor
from store.queries.kinds import KindCount
from streams.records import event_record
from streams.sources.files.roles.mapping import checked_mapping


@click.group()
def ruling() -> None:
    """Set, list, end or import standing answers for alarms that repeat."""


@ruling.command("set")
@click.argument("kinds", metavar="KIND...", nargs=-1, required=True)
@click.argument("label")
@click.option("--mode", metavar="NAME", required=True, help="A mode, or '*' for every mode.")
@click.option("--at", metavar="TIME", default="now", help="When it starts; by default now.")
@click.option("--until", metavar="TIME", help="When it ends, or how long it lasts, such as +30d.")
@click.option(
    "--range",
    "ranges",
    metavar="LOW HIGH",
    type=(float, float),
    multiple=True,
    help="Exact limits for a reading, in place of its usual range. Repeat it for each reading.",
)
@despite_option
@new_option
@dry_run_option
@by_option
@reason_option
@json_option
@model_options
def set_ruling(
    kinds: tuple[str, ...],
    at: str,
    until: str | None,
    new: bool,
    dry_run: bool,
    as_json: bool,
    settings: Settings,
    **given: Any,
) -> None:
    """Say that these kinds have this label in a mode. It counts at once, with no cases.

    `situate kinds` lists the kinds. An incident's id stands for its kind.
    """
    start = read_time("--at", at, settings)
    end = read_time("--until", until, settings, start) if until else None
    event = {"type": "ruling", "time": start, "until": end} | given
    with open_processor(settings, live=True, create=not dry_run) as processor:
        answer_for_kinds(processor, kinds, event, new=new, as_json=as_json, dry_run=dry_run)


@ruling.command("list")
@click.option("--all", "every", is_flag=True, help="Also those ended, replaced or run out.")
@click.option("--mode", metavar="NAME", callback=read_name, help="Only those for this mode or *.")
@click.option(
    "--asset", metavar="PATH", default="", callback=read_scope, help="This asset and all below it."
)
@json_option
@model_options
def list_rulings(
    every: bool, mode: str | None, asset: str, as_json: bool, settings: Settings
) -> None:
    """List the rulings and shelvings that are in force or planned, oldest first."""
    with open_processor(settings, create=False) as processor:
        listed = [
            one
            for one in rulings.list_rulings(processor)
            if (every or one.state in ("in_force", "planned"))
            and (mode is None or one.ruling.mode in (mode, EVERY_MODE))
            and covers(asset, one.alarm.asset if one.alarm else "")
        ]
    if as_json:
        print_json(*listed)
    elif listed:
        click.echo("\n".join(_lines(one.ruling, one.state, one.alarm) for one in listed))
    if not listed:
        tell("No ruling matches. `situate kinds --unanswered` shows where to start.")


def _lines(one: RecordedRuling, state: str, kind: KindCount | None) -> str:
    standing = "" if state == "in_force" else f" ({state.replace('_', ' ')})"
    signed = f"by {one.by or 'someone'}, {short_time(one.time)}"
    return "\n".join(
        [
            f"{printable(one.id)}  {describe_ruling(one)}{standing}",
            f"  {one.kind}  {alarm_name(kind) if kind else '(not seen yet)'}",
            printable(f"  {signed}: {one.reason}" if one.reason else f"  {signed}"),
            *describe_limits(one),
        ]
    )


@ruling.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@by_option
@reason_option
@json_option
@model_options
def end(ids: tuple[str, ...], as_json: bool, settings: Settings, **signed: str | None) -> None:
    """End rulings or shelvings. Their open incidents are judged again."""
    with open_processor(settings, live=True, create=False) as processor:
        rulebook, now = processor.rulebook(), processor.now()
        ending = []
        for id in dict.fromkeys(ids):
            if (found := rulebook.get(id)) is None:
                raise SituateError(f"there is no ruling {id!r}; `situate ruling list` lists them")
            if rulebook.is_withdrawn(id):
                tell(f"Note: {id} had already been ended.")
            else:
                ending.append(found)
        events = ({"type": "retract", "ruling": one.id, "time": now} | signed for one in ending)
        outcome = take_all(
            processor, [event_record(parse_event(e), "command line") for e in events]
        )
        rulebook = processor.rulebook()
    if as_json:
        print_json({"ended": [one.id for one in ending], "revisions": outcome.made})
    else:
        for one in ending:
            click.echo(printable(f"{one.id} ({describe_ruling(one)}) is ended."))
        print_decisions(outcome.made, as_json=False)
        click.echo(revised(outcome))
    # An earlier ruling comes back when the one that replaced it ends, and may keep the kind quiet.
    for kind in dict.fromkeys(one.kind for one in ending):
        for left in still_applying(rulebook, kind, now):
            tell(f"Note: {kind} still has {left.id}: {describe_ruling(left)}.")


@ruling.command("import")
@click.argument("path", metavar="FILE")
@click.option("--encoding", metavar="NAME", help="If not UTF-8: cp1252, utf-16, ...")
@click.option("--sheet", metavar="NAME", help="The sheet of a workbook.")
@new_option
@dry_run_option
@by_option
@click.option("--reason", help="Why, for the rows that give no reason.")
@json_option
@model_options
def import_rulings(
    path: str,
    encoding: str | None,
    sheet: str | None,
    new: bool,
    dry_run: bool,
    as_json: bool,
    settings: Settings,
    **signed: str | None,
) -> None:
    """Take the answers in a sheet from `situate kinds --csv`: all, or on a bad row none.

    A row with an empty label is passed over, and so is an answer that stands already. The label
    `broken` opens a defect, from the row's `owner`, `due`, `reason` and `order`.
    """
    flags = {"timezone": settings.timezone, "encoding": encoding or "utf-8", "sheet": sheet}
    reader = SheetReader(path, checked_mapping(flags))
    with telling_hooks(settings, create=not dry_run) as processor:
        answers = reader.answers(processor, signed, new=new)
        for problem in answers.problems:
            tell(f"{path}, {problem}")
        if answers.problems:
            bad = counted(len(answers.problems), "bad row")
            raise SituateError(f"nothing was imported, because {path} has {bad}")
        record_rulings(
            processor, answers.new, answers.given, answers.others, as_json=as_json, dry_run=dry_run
        )
    if others := Counter(one.type for one in answers.others):
        defects, kinds = counted(others["defect"], "defect"), counted(others["note"], "kind")
        tell(f"{'Would record' if dry_run else 'Recorded'} {defects}, and guidance for {kinds}.")
    elif not answers.given:
        tell("Note: no row has an answer. Answers go in the column `label`.")
