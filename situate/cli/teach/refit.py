import click

from agent.amounts import counted
from situate.cli.options import json_option, judging_options
from situate.cli.output import print_json, progress_bars
from situate.settings import Settings
from situate.wiring import open_processor


@click.command()
@json_option
@judging_options
def refit(as_json: bool, settings: Settings) -> None:
    """Fit all standing cases again. With --encoder, the store changes to that encoder.

    Judging goes on meanwhile, and past decisions still explain.
    """
    with open_processor(settings, create=False) as processor:
        with progress_bars() as progress:
            refitted = processor.refit(progress)
        with processor.view() as view:
            cases = view.model.casebook.size if view.model else 0
            encoder = view.model.encoder.spec["name"] if view.model else None
    if as_json:
        print_json({"refitted": refitted, "cases": cases, "encoder": encoder})
    elif refitted:
        click.echo(f"Fitted {counted(cases, 'case')} with the {encoder} encoder.")
    else:
        click.echo("The latest fit is up to date." if cases else "There are no cases to fit.")
