import click

from agent.events import WorkNote
from situate.app.history import subject_named
from situate.cli.on_shift.lines import note_line
from situate.cli.options import json_option, model_options
from situate.cli.output import print_json
from situate.cli.submit import by_option, submit
from situate.settings import Settings
from situate.wiring import open_processor
from store.ledger.notes import recorded_notes


@click.command()
@click.argument("name", metavar="KIND")
@click.argument("text", nargs=-1, required=True)
@click.option("--guidance", is_flag=True, help="Make it the standing note: cause, effect, action.")
@by_option
@json_option
@model_options
def note(
    name: str,
    text: tuple[str, ...],
    guidance: bool,
    by: str | None,
    as_json: bool,
    settings: Settings,
) -> None:
    """Record what was found or done. It is shown when that kind of alarm next comes.

    An incident's id stands for its kind. With an asset's path, the note is for that asset's
    history and the handover.
    """
    with open_processor(settings, live=True, create=False) as processor:
        with processor.store.read() as connection:
            subject = subject_named(connection, name)
        given = {"type": "note", "text": " ".join(text), "by": by, "guidance": guidance}
        event, _ = submit(processor, given | subject.event_key())
        assert isinstance(event, WorkNote)
        with processor.store.read() as connection:
            recorded = recorded_notes(connection, [event.id])[event.id]
    if as_json:
        print_json(recorded)
    else:
        click.echo(f"Noted as {recorded.id}. {note_line(recorded)}")
