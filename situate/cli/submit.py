"""Process one event that a command has made from its arguments."""

import getpass
from typing import Any

import click

from agent.errors import SituateError
from agent.events import Event, parse_event
from situate.cli.output import tell
from streams.outcome import Outcome
from streams.processing.processor import Processor
from streams.records import event_record


def login_name() -> str | None:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return None


by_option = click.option(
    "--by", default=login_name, help="Who does this; by default your login name."
)
reason_option = click.option("--reason", help="Why, for the record.")


def submit(
    processor: Processor, data: dict[str, Any], *, dry_run: bool = False
) -> tuple[Event, Outcome]:
    event = parse_event({"time": processor.now()} | data)
    take = processor.preview if dry_run else processor.process
    outcome = take([event_record(event, "command line")])
    for reject in outcome.rejects:
        raise SituateError(reject.message.removeprefix("seen: "))
    for notice in outcome.notices:
        tell(f"Note: {notice.message}.")
    return event, outcome
