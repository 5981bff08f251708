"""Print what an edit of the modes has done, or in a dry run would do."""

from collections.abc import Iterator
from typing import Any

import click

from agent.events import ModeChange
from agent.modes.outlook import Outlook
from agent.modes.timeline import Span, Timeline, TimelineEvent
from agent.plain import plain
from situate.cli.judge.mode_show import describe_span, scope_name
from situate.cli.output import print_decisions, print_json, printable, short_time, tell
from streams.outcome import Outcome


def report(timeline: Timeline, event: TimelineEvent, outcome: Outcome, as_json: bool) -> None:
    outlook = outcome.results[0].shown
    assert isinstance(outlook, Outlook)
    id = event.id if isinstance(event, ModeChange) else str(event.change)
    span = timeline.span(id)
    if as_json:
        summary = _summary(timeline, span) if span else {"id": id}
        print_json(summary | {"outlook": outlook, "revisions": outcome.made})
    else:
        told = f"{id}: {describe_span(timeline, span)}." if span else f"{id} is withdrawn."
        for line in (told, *_ahead(outlook)):
            click.echo(printable(line))
        print_decisions(outcome.made, as_json=False)
    for remark in outlook.remarks:
        tell("Note: " + "".join(p if isinstance(p, str) else short_time(p) for p in remark))


def _ahead(outlook: Outlook) -> Iterator[str]:
    if recurs := outlook.recurs:
        yield "The next occurrences are:" if recurs.coming else "It will not occur again."
        yield from (f"  {recurs.local(span)}" for span in recurs.coming)
        return
    covered = "each kind that it names" if outlook.only_some else scope_name(outlook.scope)
    yield f"From now on, {covered} is in:"
    for mode, _, end in outlook.modes:
        yield f"  {mode} until {short_time(end) if end else 'further notice'}"
    if outlook.goes_on:
        yield "  and so on, as a window recurs"


def _summary(timeline: Timeline, span: Span) -> dict[str, Any]:
    follows = span.until and timeline.mode(span.change.scope, span.until)
    deeper = [{"scope": own.scope, "mode": own.mode} for own, _ in timeline.deeper(span)]
    return {**plain(span), "follows": follows, "deeper": deeper}
