"""Flags that several commands share."""

import functools
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any, get_args

import click

from agent.errors import SituateError
from agent.policy import Strategy, Weighting
from agent.priority_choice import Levels, PriorityChoice, read_levels
from agent.values import as_id, as_name, as_scope, as_time
from situate.settings import Settings, load_settings
from situate.settings.files import FileSettings

Command = Callable[..., Any]

# File flags are left out: they override a saved mapping, which overrides the file settings.
_FLAG_SETTINGS = Settings.model_fields.keys() - FileSettings.model_fields.keys()
_UNITS = {"m": "minutes", "h": "hours", "d": "days"}

json_option = click.option("--json", "as_json", is_flag=True, help="Print only JSON.")


def _setting(name: str, choices: tuple[str, ...] = (), **options: Any) -> Callable[[Any], Any]:
    if choices:
        options["type"] = click.Choice(choices)
    options.setdefault("help", Settings.model_fields[name].description)
    return click.option(f"--{name.replace('_', '-')}", **options)


def _with_settings(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_settings(*args: Any, **values: Any) -> Any:
            flags = {name: values.pop(name) for name in _FLAG_SETTINGS.intersection(values)}
            return command(*args, settings=load_settings(**flags), **values)

        decorated: Command = with_settings
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate


_DB = _setting("db", metavar="PATH|URL")

store_options = _with_settings(_DB)
"""Adds --db, and passes the command `settings`, built from all flags named after a setting."""


def _judging(*, hidden: bool) -> Callable[[Command], Command]:
    setting = functools.partial(_setting, hidden=hidden)
    return _with_settings(
        _DB,
        setting("quiet_labels", metavar="A,B"),
        setting("miss_budget", metavar="SHARE"),
        setting("never_quiet_terms", metavar="A,B"),
        setting("extra_never_quiet_terms", metavar="A,B"),
        setting("dropped_never_quiet_terms", metavar="A,B"),
        setting("default_mode", metavar="NAME"),
        setting("strategy", get_args(Strategy)),
        setting("weighting", get_args(Weighting)),
        setting("encoder", ("lexical", "semantic", "hybrid")),
    )


judging_options = _judging(hidden=False)
"""As `store_options`, with the flags that choose the model and the policy."""
model_options = _judging(hidden=True)
"""The same flags, left out of the help of a command that is not about judging."""


def _reader(read: Callable[[object], str]) -> Callable[[click.Context, click.Parameter, Any], Any]:
    def callback(_: click.Context, flag: click.Parameter, value: str | None) -> str | None:
        try:
            return None if value is None else read(value)
        except ValueError as error:
            raise click.BadParameter(str(error)) from None

    return callback


read_id, read_name, read_scope = _reader(as_id), _reader(as_name), _reader(as_scope)
"""Callbacks that bring an argument to the form that it has in events."""


def _read_levels(_: click.Context, flag: click.Parameter, names: tuple[str, ...]) -> Levels:
    try:
        return read_levels(names)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def priority_options(command: Command) -> Command:
    """Add --priority and --sort, and pass the command both as `choice`."""

    @click.option(
        "--priority",
        "levels",
        metavar="A,B",
        multiple=True,
        callback=_read_levels,
        help="Only these: urgent, high, medium, low or none.",
    )
    @click.option("--sort", type=click.Choice(["priority"]), help="Put the most urgent first.")
    @functools.wraps(command)
    def with_choice(*args: Any, levels: Levels, sort: str | None, **values: Any) -> Any:
        return command(*args, choice=PriorityChoice(levels, urgent_first=bool(sort)), **values)

    return with_choice


def read_time(flag: str, text: str, settings: Settings, start: datetime | None = None) -> datetime:
    """Parse a time, `now`, or a span such as +8h or -2d from `start`, which defaults to now."""
    number, unit = text[:-1], _UNITS.get(text[-1:])
    try:
        if text == "now":
            return datetime.now(UTC)
        if unit and text[0] in "+-":
            return as_time((start or datetime.now(UTC)) + timedelta(**{unit: float(number)}))
        return as_time(text, settings.zone)
    except (ValueError, OverflowError) as error:
        raise SituateError(f"{flag}: {error}; `now` and spans like +8h work too") from None
