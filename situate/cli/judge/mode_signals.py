import click
from rich.table import Table

from situate.app.signals import SignalState, SignalView, signal_views
from situate.cli.judge.mode_show import scope_name
from situate.cli.options import json_option, model_options
from situate.cli.output import plain_console, print_json, printable, short_time
from situate.settings import Settings
from situate.wiring import open_processor

_EFFECTS: dict[SignalState, str] = {
    "bad": "cannot be trusted, so it sets no mode on {scope}",
    "stale": "has been silent for too long, so it sets no mode on {scope}",
    "unheard": "no value has come for this rule",
    "overridden": "asks for {mode} on {scope}, but is overridden",
    "settling": "will set {mode} on {scope} once it has settled",
    "setting": "sets {mode} on {scope} ({change})",
    "idle": "sets no mode on {scope}",
}


@click.command()
@json_option
@model_options
def signals(as_json: bool, settings: Settings) -> None:
    """Show each signal that a mode rule reads, and how fresh it is."""
    with open_processor(settings, create=False) as processor:
        views = signal_views(processor)
    if as_json:
        print_json(*views)
        return
    if not views:
        click.echo("There are no mode rules. docs/guides/signals.md says how to add one.")
        return
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for view in views:
        table.add_row(view.state, printable(_describe(view)))
        table.add_row("", printable(f"Rule: {view.rule}"), style="dim")
    plain_console().print(table)


def _describe(view: SignalView) -> str:
    effect = _EFFECTS[view.state].format(**view._asdict() | {"scope": scope_name(view.scope)})
    value = "" if view.value is None else f" = {view.value}"
    heard = f"; last heard {short_time(view.heard)}" if view.heard else ""
    return f"{view.signal}{value}: {effect}{heard}"
