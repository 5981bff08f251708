import re
from typing import Any

import click

from agent.errors import SituateError
from situate.cli.options import json_option, model_options, read_time
from situate.cli.submit import by_option
from situate.cli.teach.new_rulings import answer_for_kinds, despite_option, dry_run_option
from situate.settings import Settings
from situate.wiring import open_processor

_SPAN = re.compile(r"\+?([0-9]+(?:\.[0-9]+)?) ?([mhd])")


@click.command()
@click.argument("kinds", metavar="KIND...", nargs=-1, required=True)
@click.option("--for", "span", metavar="SPAN", help="How long it lasts, such as 90m, 8h or 2d.")
@click.option("--until", metavar="TIME", help="When it ends, in place of --for.")
@click.option("--reason", required=True, help="Why, for the record.")
@despite_option
@dry_run_option
@by_option
@json_option
@model_options
def shelve(
    kinds: tuple[str, ...],
    span: str | None,
    until: str | None,
    dry_run: bool,
    as_json: bool,
    settings: Settings,
    **given: Any,
) -> None:
    """Keep kinds quiet in every mode for a time. What is open at its end is judged again.

    An incident's id stands for its kind. `situate ruling end` ends a shelving early.
    """
    start = read_time("", "now", settings)
    if until and not span:
        end = read_time("--until", until, settings, start)
    elif not span or until:
        raise SituateError("a shelving needs one end: pass either --for 8h or --until TIME")
    elif length := _SPAN.fullmatch(span.strip().lower()):
        end = read_time("--for", f"+{length[1]}{length[2]}", settings, start)
    else:
        raise SituateError(f"--for: {span!r} is not a span like 90m, 8h or 2d")
    with open_processor(settings, live=True, create=not dry_run) as processor:
        event = {"type": "shelve", "time": start, "until": end} | given
        answer_for_kinds(processor, kinds, event, new=False, as_json=as_json, dry_run=dry_run)
