from collections.abc import Iterator, Mapping
from typing import Any

import click

from agent.amounts import counted
from situate.app.source_health import source_views
from situate.cli.options import json_option, model_options
from situate.cli.output import print_json, printable, short_time, tell
from situate.settings import Settings
from situate.wiring import open_processor
from streams.runtime.watching import forget_source


@click.command()
@click.option("--forget", metavar="NAME", help="Stop watching a source that is gone for good.")
@json_option
@model_options
def sources(forget: str | None, as_json: bool, settings: Settings) -> None:
    """List the live sources, the state of each, and which process reads it."""
    with open_processor(settings, clock="wall", create=False) as processor:
        if forget is not None:
            forget_source(processor, forget)
            tell(f"Forgot {printable(forget)}.")
        views = source_views(processor.store, processor.now())
    for view in views:
        if as_json:
            print_json(view._asdict())
        else:
            click.echo(printable(f"{view.name}  {', '.join(about_source(view._asdict()))}"))
            reader = f"read by {view.holder}" if view.holder else "no running process reads it"
            for line in filter(None, (f"{view.kind} {view.address}, {reader}", view.detail)):
                click.echo(f"  {printable(line)}")
    known = {view.name for view in views}
    for unread in (one.name for one in settings.live_sources if one.name not in known):
        tell(f"{unread} is in the settings, and no server has read it yet: run `situate serve`.")
    if not (views or settings.live_sources or forget):
        tell("No live sources. docs/guides/sources.md says how to add one.")


def about_source(view: Mapping[str, Any]) -> Iterator[str]:
    yield view["state"]
    yield counted(view["records"], "record")
    if view["records"]:
        yield f"last heard {short_time(view['heard_at'])}"
