import click

from agent.priority_choice import PriorityChoice
from situate.app.handover import open_alarms, overdue
from situate.cli.on_shift.lines import alarm_lines, held_line
from situate.cli.options import json_option, model_options, priority_options, read_scope
from situate.cli.output import print_json, tell
from situate.embedding import open_search
from situate.settings import Settings
from situate.wiring import open_processor
from store.queries.similar_notes import SimilarNotes


@click.command()
@click.option("--asset", metavar="PATH", callback=read_scope, help="This asset and all below it.")
@click.option("--unacknowledged", is_flag=True, help="Only those that nobody has taken on.")
@priority_options
@json_option
@model_options
def alarms(
    asset: str | None,
    unacknowledged: bool,
    choice: PriorityChoice,
    as_json: bool,
    settings: Settings,
) -> None:
    """List the open episodes, worst first, with who has each and what was done last time."""
    with open_processor(settings, create=False) as processor:
        now, similar = processor.now(), SimilarNotes(open_search(processor.store, settings))
        found = open_alarms(processor.store, now, asset or "", similar, choice=choice)
        late = choice.applied(overdue(processor, asset or ""), lambda one: one.decision.priority)
    found = [one for one in found if not (unacknowledged and one.shown.acknowledged)]
    if as_json:
        print_json(*found)
    elif found:
        click.echo("\n".join(line for one in found for line in alarm_lines(one, now)))
    elif not late:
        what = "unacknowledged" if unacknowledged else "open"
        which = " of that priority" * choice.is_narrowed + (f" under {asset}" if asset else "")
        tell(f"No alarm{which} is {what}.")
    for one in late:
        tell(f"Note: {held_line(one, now)}.")
