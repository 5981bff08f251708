from uuid import uuid4

import click

from agent.episodes.episode import Taken
from agent.events import parse_event
from situate.app.history import alarm_named
from situate.cli.on_shift.lines import TEXT_WIDTH
from situate.cli.options import json_option, model_options
from situate.cli.output import alarm_name, print_json, printable
from situate.cli.submit import by_option
from situate.cli.teach.new_rulings import take_all
from situate.settings import Settings
from situate.wiring import open_processor
from store.episodes.reading import ShownEpisode, open_episodes
from streams.records import event_record


@click.command()
@click.argument("names", metavar="KIND...", nargs=-1, required=True)
@click.option("--note", metavar="TEXT", help="What you have found or will do.")
@click.option("--undo", is_flag=True, help="Give it back, so that reminders go on.")
@by_option
@json_option
@model_options
def ack(
    names: tuple[str, ...],
    note: str | None,
    undo: bool,
    by: str | None,
    as_json: bool,
    settings: Settings,
) -> None:
    """Say that you have taken an alarm on, which stops its reminders.

    An incident's id stands for its episode.
    """
    with open_processor(settings, live=True, create=False) as processor:
        with processor.store.read() as connection:
            subjects = [alarm_named(connection, name) for name in dict.fromkeys(names)]
            before = open_episodes(connection, processor.now())
        given = {"type": "ack", "time": processor.now(), "note": note, "undo": undo, "by": by}
        # A submission's result says how its episode then stands.
        events = [
            parse_event(given | one.event_key() | {"submission": uuid4().hex}) for one in subjects
        ]
        outcome = take_all(processor, [event_record(event, "command line") for event in events])
    holders = {one.episode.number: one.acknowledged for one in before}
    for shown in (result.shown for result in outcome.results):
        assert isinstance(shown, ShownEpisode)
        if as_json:
            print_json(shown)
        else:
            state = _state(shown, holders.get(shown.episode.number))
            click.echo(f"{alarm_name(shown.episode, TEXT_WIDTH)}: {state}.")


def _state(shown: ShownEpisode, before: Taken | None) -> str:
    if held := shown.acknowledged:
        other = before and before.by != held.by and f", in place of {before.by or 'someone'}"
        return printable(f"{held.by or 'someone'} has it{other or ''}")
    if not shown.episode.ended:
        return "nobody has it"
    taken = "acknowledged" if shown.episode.acknowledged_at else "not acknowledged"
    return f"{taken}; the episode is over, and its next one will be news"
