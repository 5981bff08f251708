import click

from agent.amounts import counted
from situate.app.upsets import show_upset
from situate.cli.options import json_option, model_options
from situate.cli.output import print_json, printable, tell
from situate.cli.submit import by_option, submit
from situate.settings import Settings
from situate.wiring import open_processor


@click.command()
@click.argument("upset")
@click.argument("name", nargs=-1, required=True)
@click.option("--note", metavar="TEXT", help="What was done. It is shown the next time.")
@by_option
@json_option
@model_options
def diagnose(
    upset: str,
    name: tuple[str, ...],
    note: str | None,
    by: str | None,
    as_json: bool,
    settings: Settings,
) -> None:
    """Say what an upset was, so that the next one like it is recognised."""
    with open_processor(settings, create=False) as processor:
        said = {"upset": upset, "name": " ".join(name), "note": note, "by": by}
        submit(processor, {"type": "diagnosis", **said})
        found = show_upset(processor, upset)
    if as_json:
        print_json(found)
    elif found.named:
        click.echo(
            printable(f'{found.upset} was "{found.named.name}", recorded as {found.named.id}.')
        )
    if found.unnamed and not as_json:
        others = " ".join(one.upset for one in found.unnamed[:5])
        tell(
            f"With no name yet, there are {counted(len(found.unnamed), 'similar upset')}: {others}"
        )
