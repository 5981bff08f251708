import click

from agent.amounts import counted
from agent.errors import SituateError
from agent.events import parse_event
from situate.app.history import alarm_named
from situate.cli.options import json_option, model_options
from situate.cli.output import print_json
from situate.cli.submit import by_option
from situate.cli.teach.new_rulings import take_all
from situate.settings import Settings
from situate.wiring import open_processor
from store.journal.decisions import latest_in_pages
from store.journal.ongoing import open_of_kinds
from streams.records import event_record


@click.command()
@click.argument("name", metavar="KIND")
@click.option("--note", metavar="TEXT", help="What was done.")
@by_option
@json_option
@model_options
def clear(name: str, note: str | None, by: str | None, as_json: bool, settings: Settings) -> None:
    """End a kind's open incidents by hand, when their source will not.

    An incident's id ends only that incident. A clear cannot be undone.
    """
    with open_processor(settings, live=True, create=False) as processor:
        now = processor.now()
        with processor.store.read() as connection:
            subject = alarm_named(connection, name)
            assert subject.kind
            pages = latest_in_pages(connection, open_of_kinds(connection, {subject.kind}, now))
            ids = [one.incident.id for page in pages for one in page]
        if not (ids := [id for id in ids if subject.incident in (None, id)]):
            raise SituateError(f"{name} has nothing open; `situate note` records what was done")
        clears = [{"type": "clear", "time": now, "incident": id} for id in ids]
        clears[-1] |= {"by": by, "note": note}  # One note serves for them all.
        take_all(processor, [event_record(parse_event(one), "command line") for one in clears])
    if as_json:
        print_json({"cleared": ids})
    else:
        click.echo(f"Cleared {counted(len(ids), 'incident')}.")
