import click

from situate.cli.options import judging_options
from situate.cli.output import tell
from situate.settings import Settings
from situate.web import server


@click.command()
@click.option("--host", metavar="ADDRESS", help="By default 127.0.0.1. Any other needs tokens.")
@click.option("--port", metavar="PORT", help="By default 8000; 0 takes a free one.")
@judging_options
def serve(settings: Settings) -> None:
    """Serve the HTTP API, the console and the metrics."""
    server.start_and_serve(settings, lambda url: tell(f"Situate is at {url} (Ctrl-C stops it)"))
