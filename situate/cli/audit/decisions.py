from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import get_args

import click

from agent.decisions import Action, Decision
from agent.priority_choice import PriorityChoice
from situate.cli.options import (
    json_option,
    priority_options,
    read_id,
    read_name,
    read_scope,
    read_time,
    store_options,
)
from situate.cli.output import print_decisions, tell
from situate.settings import Settings
from store.audit.auditor import Auditor
from store.db.database import Store
from store.journal.decisions import DecisionFilter, find_decisions


@click.command()
@click.option("--incident", metavar="ID", callback=read_id, help="Only this incident's.")
@click.option(
    "--asset",
    "--scope",
    metavar="PATH",
    default="",
    callback=read_scope,
    help="This asset and all below it.",
)
@click.option("--mode", metavar="NAME", callback=read_name, help="Only those made in this mode.")
@click.option("--action", type=click.Choice(get_args(Action)))
@click.option("--since", metavar="TIME", help="From this instant on, such as 2026-03-02 or -8h.")
@click.option("--until", metavar="TIME", help="Before this instant.")
@click.option(
    "--case",
    metavar="ID",
    callback=read_id,
    help="Those that have this case among their ten strongest.",
)
@click.option("--kind", metavar="ID", callback=read_name, help="Only this kind's.")
@click.option("--ruling", metavar="ID", callback=read_id, help="Those that this ruling decided.")
@click.option("--latest", is_flag=True, help="Only each incident's latest decision.")
@click.option("--limit", type=click.IntRange(1, 2**62), help="Stop after this many.")
@priority_options
@json_option
@store_options
def decisions(
    incident: str | None,
    asset: str,
    mode: str | None,
    action: str | None,
    since: str | None,
    until: str | None,
    case: str | None,
    kind: str | None,
    ruling: str | None,
    latest: bool,
    limit: int | None,
    choice: PriorityChoice,
    as_json: bool,
    settings: Settings,
) -> None:
    """List decisions, oldest first."""
    wanted = DecisionFilter(
        incident=incident,
        asset=asset,
        mode=mode,
        action=action,
        since=read_time("--since", since, settings) if since else None,
        until=read_time("--until", until, settings) if until else None,
        latest=latest,
        kind=kind,
    )
    with Store.open(settings.db, create=False) as store:
        passes = (replace(wanted, priorities=levels) for levels in choice.passes())
        every = chain.from_iterable(
            _shaped(store, case, one) if case else _all(store, one) for one in passes
        )
        found = islice((one for one in every if ruling in (None, one.ruling)), limit)
        any_found = False
        while page := list(islice(found, 20 if case else 1000)):
            print_decisions(page, as_json)
            any_found = True
    if not any_found:
        tell("No decision matches.")


def _all(store: Store, wanted: DecisionFilter) -> Iterator[Decision]:
    after = 0
    while True:
        with store.read() as connection:
            page = find_decisions(connection, wanted, after=after)
        if not page:
            return
        yield from page
        after = page[-1].number


def _shaped(store: Store, case: str, wanted: DecisionFilter) -> Iterator[Decision]:
    shares = Auditor(store).shaped_by(case, wanted)
    return (decision for decision, contribution in shares if contribution is not None)
