"""What `situate init` says about a file: each choice, its reason, and what to do next."""

import shlex
from collections.abc import Iterator, Sequence

import click

from agent.amounts import counted
from agent.priorities import priority_named
from situate.cli.file_options import print_notes
from situate.cli.output import plain_console, print_facts, printable
from situate.settings import Settings
from streams.sources.files.guessing.choices import SHAPES
from streams.sources.files.guessing.proposal import Proposal, Trial
from streams.sources.files.roles.mapping import State

_EFFECTS: dict[State, str] = {
    "ongoing": "raised",
    "standing": "raised, unless it already is",
    "clear": "cleared",
    "skip": "skipped",
}


def show_proposal(paths: Sequence[str], proposal: Proposal, settings: Settings) -> None:
    path, others = paths[0], f" and {len(paths) - 1:,} more" * (len(paths) > 1)
    click.echo(f"{printable(path)}{others}: {SHAPES[proposal.guesses.shape]}")
    print_facts(plain_console(), _facts(proposal))
    if proposal.trial:
        _show_trial(proposal.trial)
    for line in _next_steps(shlex.quote(path), proposal, settings):
        click.echo(printable(line))
    click.echo()


def _facts(proposal: Proposal) -> dict[str, str]:
    guesses = proposal.guesses
    facts: dict[str, str] = {}
    for role, name in proposal.columns.items():
        choice = guesses.columns.get(role)
        facts[role] = f"{name}  ({choice.reason})" if choice else name
    for role, default in guesses.defaults.items():
        facts[f"default {role}"] = f"{default.value}  ({default.reason})"
    for place, (condition, reason) in enumerate(guesses.where.items(), 1):
        facts[f"only rows {place}"] = f"where {condition}  ({reason})"
    if guesses.date_order:
        facts["dates"] = f"{guesses.date_order.order}  ({guesses.date_order.reason})"
    for place, (code, one) in enumerate(guesses.states.items(), 1):
        rows = counted(one.rows, "row")
        facts[f"state {place}"] = f"{code!r} is {_EFFECTS[one.state]}, in {rows}  ({one.reason})"
    for place, (name, reason) in enumerate(guesses.ignored.items(), 1):
        facts[f"left out {place}"] = f"{name}  ({reason})"
    if proposal.trial:
        facts["other fields"] = ", ".join(proposal.fields)
        if depth := proposal.trial.unit_depth:
            facts["unit_depth"] = "{}  ({})".format(*depth)
    facts["labels"] = ", ".join(f"{label} {count:,}" for label, count in proposal.labels.items())
    return facts


def _show_trial(trial: Trial) -> None:
    counts = {"repeat": trial.repeats, "clear": trial.clears, "bad row": trial.bad_rows}
    if trial.alarms or any(counts.values()):
        others = "".join(f", {counted(count, noun)}" for noun, count in counts.items() if count)
        click.echo(f"Read this way, it has {counted(trial.alarms, 'alarm')}{others}.")
    print_notes([*trial.problems, *trial.remarks])


def _next_steps(path: str, proposal: Proposal, settings: Settings) -> Iterator[str]:
    again = f"situate init {path}"
    for role in proposal.missing:
        flag = "--asset PATH" if role == "asset" else f"--column {role}=NAME"
        yield f"It has no {role}:  {again} {flag}"
    if proposal.without_text:
        rows = counted(proposal.without_text, "row")
        yield f"To keep {rows} with no text:  {again} --default text=WORDS"
    if proposal.guesses.columns:
        yield f"To change a guess:  {again} --column ROLE=NAME"
    if proposal.guesses.states:
        yield f"To change what a state does:  {again} --state-value CODE=ongoing|clear|skip"
    codes = [
        one for one in proposal.priorities if not priority_named(one, settings.priority_values)
    ]
    if codes:
        listed = ", ".join(sorted(codes)[:8])
        flag = "--priority-value CODE=urgent|high|medium|low"
        yield f"Say which priority is which ({listed}):  {again} {flag}"
    if proposal.labels and not proposal.labels.keys() & set(settings.quiet_labels):
        quiet = next(iter(settings.quiet_labels), "expected")
        yield f"Say which need no attention:  {again} --label-value CODE={quiet}"
    learned = "label" in proposal.columns or proposal.guesses.shape == "outages"
    if proposal.guesses.is_log and not proposal.missing:
        yield "Every file with this header will be read in this way. Next:  situate report FILE..."
    yield f"See how it is read:  situate {'learn' if learned else 'run'} {path} --dry-run"
