from collections.abc import Iterator

import click

from agent.amounts import counted, percent
from agent.naming import AlarmName
from situate.app import upsets as app
from situate.cli.options import json_option, model_options, read_scope, read_time
from situate.cli.output import alarm_name, print_json, printable, short_time, tell
from situate.settings import Settings
from situate.wiring import open_processor

_SHOWN, _WIDTH = 20, 30


@click.command()
@click.argument("id", metavar="[UPSET]", required=False)
@click.option(
    "--asset", metavar="PATH", default="", callback=read_scope, help="This unit and all below it."
)
@click.option("--since", metavar="TIME", help="Only upsets from then: a time, or -30d.")
@click.option("--until", metavar="TIME", help="Only upsets before then.")
@click.option(
    "--limit", type=click.IntRange(1, 2**62), help=f"By default {_SHOWN}, or all with --json."
)
@json_option
@model_options
def upsets(
    id: str | None,
    asset: str,
    since: str | None,
    until: str | None,
    limit: int | None,
    as_json: bool,
    settings: Settings,
) -> None:
    """List upsets, newest first, or show one with its sequence."""
    start = read_time("--since", since, settings) if since else None
    end = read_time("--until", until, settings) if until else None
    most = limit or (None if as_json else _SHOWN)
    with open_processor(settings, create=False) as processor:
        found = (
            [app.show_upset(processor, id)]
            if id
            else app.list_upsets(processor, asset, start, end, most)
        )
    if as_json:
        print_json(*found)
        return
    for one in found:
        print_upset(one)
    if not found:
        tell("There is no upset. One is three kinds of alarm that begin together on one unit.")
    elif not id:
        tell("`situate upsets UPSET` shows one, and `situate diagnose UPSET NAME` names it.")


def print_upset(one: app.Upset) -> None:
    sequence = _sequence(one) if isinstance(one, app.UpsetInFull) else ()
    click.echo("\n".join(map(printable, (*_summary(one), *sequence))))


def named(alarm: app.Alarm) -> str:
    return alarm_name(AlarmName.read(dict(alarm)) if alarm.asset else None)


def _summary(one: app.Upset) -> Iterator[str]:
    size = f"{counted(one.alarms, 'alarm')} of {one.kinds} kinds"
    yield f"{one.upset}  {short_time(one.since)}  {one.unit or 'the site'}  [{one.mode}]  {size}"
    more = f" (and {len(one.first) - 3} more)" * (len(one.first) > 3)
    yield f"    First out: {'; '.join(map(named, one.first[:3]))}{more}"
    if one.diagnosis:
        yield f'    Diagnosed as "{one.diagnosis}".'
    elif one.looks_like:
        yield f'    Looks like "{one.looks_like}".'
    elif one.candidates:
        yield f"    Not recognised. The nearest names: {', '.join(c.name for c in one.candidates)}."
    if one.similar:
        yield "    Similar: " + ", ".join(
            f"{s.upset} ({percent(s.score)})" for s in one.similar[:3]
        )


def _sequence(one: app.UpsetInFull) -> Iterator[str]:
    length = max([60, *(stop for lane in one.lanes if lane.raises for _, stop in lane.spans)])
    known = {lane.name for lane in one.nearest.lanes} if one.nearest else None
    yield ""
    yield f"  {'after':>7}  {f'in alarm, over {length // 60} min':{_WIDTH}}  alarm"
    for lane in one.lanes:
        cells = {
            n
            for a, b in lane.spans
            for n in range(max(a, 0) * _WIDTH // length, b * _WIDTH // length + 1)
        }
        bar = "".join("#" if n in cells else "." for n in range(_WIDTH))
        onset = (
            "stood" if lane.spans[0][0] < 0 else "{}:{:02}".format(*divmod(lane.spans[0][0], 60))
        )
        marks = ["first out"] * lane.first + ["new"] * (
            known is not None and lane.name not in known
        )
        yield f"  {onset:>7}  {bar}  {named(lane)}" + f"  ({', '.join(marks)})" * bool(marks)
    if nearest := one.nearest:
        own = {lane.name for lane in one.lanes}
        if absent := [
            named(lane) for lane in nearest.lanes if lane.name not in own and lane.raises
        ]:
            yield f"  Only in {nearest.upset}: {'; '.join(absent[:5])}"
        yield from (f"  Last time: {text}" for text in nearest.done[:3])
    yield from (f"  Done: {text}" for text in one.done[:3])


def print_reasons(settings: Settings, id: str, as_of: str | None, as_json: bool) -> None:
    then = read_time("--as-of", as_of, settings) if as_of else None
    with open_processor(settings, create=False) as processor:
        found = app.explain_upset(processor, id, then)
    if as_json:
        print_json(found)
    else:
        broken = (f"Broken: {problem}." for problem in found.problems)
        click.echo("\n".join(map(printable, (*broken, *_reasons(found)))))
    if found.problems:
        raise SystemExit(1)


def _reasons(found: app.Reasons) -> Iterator[str]:
    if not found.candidates:
        yield f"{found.upset} is like no diagnosis. `situate diagnose {found.upset} NAME` names it."
        return
    best = found.candidates[0].name
    yield (
        f'{found.upset} looks like "{best}".'
        if found.looks_like
        else f"{found.upset} is not recognised."
    )
    yield f"Scores: {', '.join(f'{one.name} {one.score:+.3f}' for one in found.candidates)}"
    yield f'Closeness to the cases of "{best}": {found.closeness:.2f}. Needed: {found.needed:.2f}.'
    yield ""
    yield f'The lead of "{best}", {found.margin:+.3f}, by diagnosis:'
    for case in found.cases:
        yield f"  {case.contribution:+.3f}  {case.id}  {case.upset}  [{case.mode}]  {case.name}"
    yield f"  {found.rest_of_cases:+.3f}  all others"
    yield "The same lead, by alarm:"
    yield from (f"  {alarm.contribution:+.3f}  {named(alarm)}" for alarm in found.alarms)
    yield f"  {found.rest_of_alarms:+.3f}  all others, and the baseline"
