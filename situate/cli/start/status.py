import shlex
from collections import Counter
from datetime import UTC, datetime
from typing import Any

import click
from rich.table import Table

from agent.amounts import counted
from agent.naming import AlarmName, name_parts
from situate.app.health import find_troubles
from situate.app.outlook import Mislabelled, Outlook, mislabelled, outlooks
from situate.app.readiness import readiness, with_outlook
from situate.app.source_health import source_troubles, source_views
from situate.cli.judge.sources import about_source
from situate.cli.options import json_option, judging_options
from situate.cli.output import (
    alarm_name,
    clipped,
    plain_console,
    print_facts,
    print_json,
    printable,
)
from situate.cli.start.to_answer import about_kinds, advice_on_kinds
from situate.settings import Settings
from situate.wiring import open_processor
from store.db.database import Store
from store.db.head import Head
from store.intake import names
from store.intake.rejects import count_waiting
from store.queries import tallies
from store.queries.review_queue import worth_labelling

_TO_LABEL = 5
_MISLABELLED = 10


@click.command()
@json_option
@judging_options
def status(as_json: bool, settings: Settings) -> None:
    """Say what is stored, which modes can go quiet, and what to answer next."""
    with open_processor(settings, create=False) as processor:
        found = _gather(processor.store, outlooks(processor), settings)
        found |= about_kinds(processor)
        store, now = processor.store, processor.now()
        found["sources"] = [view._asdict() for view in source_views(store, now)]
        found["problems"] += source_troubles(store, now).values()
    if as_json:
        print_json(found)
    else:
        _show(found)


def _gather(store: Store, outlook: dict[str, Outlook], settings: Settings) -> dict[str, Any]:
    labels: Counter[str] = Counter()
    actions = Counter({"alert": 0, "review": 0, "quiet": 0})
    with store.read() as connection:
        head, cases = Head.load(connection), tallies.cases(connection)
        modes = {settings.default_mode, *names.known(connection, "mode")}
        for _, label, count in cases:
            labels[label] += count
        for mode, action, count in tallies.actions_by_mode(connection):
            modes.add(mode)
            actions[action] += count
        return {
            "store": store.name,
            "ledger": {"size": head.size, "root": head.root},
            "cases": labels.total(),
            "labels": dict(labels.most_common()),
            "incidents": tallies.incident_count(connection),
            "decisions": dict(actions),
            **tallies.counts(connection),
            "rejects": count_waiting(connection),
            "modes": [
                with_outlook(one, outlook.get(one.mode))._asdict()
                for one in readiness(cases, modes, settings.policy)
            ],
            "mislabelled": mislabelled(outlook),
            "problems": find_troubles(connection, settings, datetime.now(UTC)).sentences(),
            "to_label": [
                {name: getattr(one, name) for name in ("incident", "mode", "reason")}
                | name_parts(one)
                for one in worth_labelling(
                    connection, settings.policy, datetime.now(UTC), _TO_LABEL
                )
            ],
        }


def _show(found: dict[str, Any]) -> None:
    def listed(counts: dict[str, int]) -> str:
        return ", ".join(f"{count:,} {name}" for name, count in list(counts.items())[:12])

    to_answer = advice_on_kinds(found)
    if to_answer and not found["cases"]:
        click.echo(f"{to_answer}\n")
    console, ledger = plain_console(), found["ledger"]
    facts = {
        "store": found["store"],
        "ledger": f"{ledger['size']:,} entries, fingerprint {ledger['root'][:16]}",
        "cases": f"{found['cases']:,}: {listed(found['labels'])}" if found["cases"] else "0",
        "rulings": f"{found['rulings']:,}, and {counted(found['shelvings'], 'shelving')}",
        "mode changes": f"{found['mode_changes']:,}",
        "incidents": f"{found['incidents']:,}, of which {found['ongoing']:,} ongoing",
        "decisions": listed(found["decisions"]),
    }
    if found["defects"]:
        facts["defects"] = f"{found['defects']:,} open: see `situate defect list`"
    if found["waiting"]:
        facts["waiting"] = f"{counted(found['waiting'], 'event')} for something not yet seen"
    if found["rejects"]:
        facts["rejects"] = f"{found['rejects']:,}: see `situate rejects`"
    facts |= {f"source {one['name']}": ", ".join(about_source(one)) for one in found["sources"]}
    print_facts(console, facts)
    for problem in found["problems"]:
        click.echo(printable(problem))

    if to_answer or found["rulings"]:
        click.echo("Where there is no ruling, the cases decide:")
    table = Table(box=None, padding=(0, 0, 0, 2))
    table.add_column("mode", overflow="fold")
    table.add_column("quiet\ncases", justify="right")
    table.add_column("needed\nattention", justify="right")
    table.add_column("can go quiet", no_wrap=True)
    table.add_column("next")
    for mode in found["modes"]:
        cases = f"{mode['quiet_cases']:,}", f"{mode['attention_cases']:,}"
        state = _can_go_quiet(mode)
        table.add_row(printable(mode["mode"]), *cases, state, printable(mode["advice"]))
    console.print(table)

    if any(mode["tried"] for mode in found["modes"]):
        click.echo(
            "\nIn brackets: how many of its newest quiet cases would go quiet if reported again."
        )
    _show_mislabelled(found["mislabelled"])
    if to_answer and not found["cases"]:
        return  # Until the repeats are answered, labelling single incidents is wasted work.
    if to_answer:
        click.echo(f"\n{to_answer}")
    if found["to_label"]:
        click.echo("\nLabel these first. Situate is least sure of them:")
    for doubt in found["to_label"]:
        about = f"[{doubt['mode']}] {alarm_name(AlarmName.read(doubt), 60)} ({doubt['reason']})"
        click.echo(printable(f"  situate label {shlex.quote(doubt['incident'])} LABEL  # {about}"))


def _can_go_quiet(mode: dict[str, Any]) -> str:
    if mode["state"] == "not_ready":
        return "no"
    share = f" ({mode['would_go_quiet']} of {mode['tried']})" if mode["tried"] else ""
    return f"yes{', unproven' if mode['state'] == 'too_few' else ''}{share}"


def _show_mislabelled(cases: list[Mislabelled]) -> None:
    if cases:
        click.echo("\nThese cases look mislabelled. Check each, and retract it only if it is:")
    for case, looks_like, silence_cost, tried in cases[:_MISLABELLED]:
        cost = f"; keeps {silence_cost} of {tried} from going quiet" if silence_cost else ""
        about = f"[{case.mode}] {clipped(str(case.text), 60)}: {case.label}, but looks like"
        click.echo(
            printable(f"  situate retract {shlex.quote(case.id)}  # {about} {looks_like}{cost}")
        )
    if len(cases) > _MISLABELLED:
        click.echo(f"  ... and {len(cases) - _MISLABELLED} more, which --json lists.")
