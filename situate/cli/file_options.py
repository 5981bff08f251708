"""The flags that say how to read a file, the same on every command that reads one."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import click

from situate.app.files import Export, file_mapping, find_exports, open_exports
from situate.app.layouts import Layouts, remember_at
from situate.cli.output import printable, tell
from situate.settings import Settings, load_settings
from situate.settings.files import FileSettings
from streams.sources.files.reader import Files
from streams.sources.files.roles.mapping import FileMapping, Purpose


@dataclass(frozen=True)
class FileFlags:
    given: dict[str, Any] = field(default_factory=dict)
    """The flags that were passed, under their names in a mapping."""
    dry_run: bool = False
    save: bool = False
    asset: str | None = None
    """The --asset flag, which `given` has among its defaults."""
    priority_values: dict[str, str] = field(default_factory=dict)
    """These are a setting and no part of a mapping, since each decision records them."""

    def mapping(self, path: str, settings: FileSettings) -> FileMapping:
        return file_mapping(path, settings, self.given)

    def open(
        self, paths: Sequence[str], settings: Settings, purpose: Purpose, *, live: bool = False
    ) -> Files:
        """Open the files. With `live`, standard input is left for the caller to stream."""
        layouts = cache(partial(Layouts.at, settings.db)) if purpose == "events" else Layouts
        named = [path for path in paths if not (live and path == "-")]
        exports = find_exports(named, settings, self.given, layouts)
        return self.open_exports(exports, settings, purpose, streams=len(named) < len(paths))

    def open_exports(
        self,
        exports: Sequence[Export],
        settings: Settings,
        purpose: Purpose,
        *,
        whole: bool = False,
        streams: bool = False,
    ) -> Files:
        """Open them, print their cautions, and save the flags if that was asked for."""
        beside = [self.mapping("-", settings)] if streams else []
        files, cautions = open_exports(exports, settings, purpose, whole=whole, beside=beside)
        print_notes(cautions)
        if self.save:
            from situate.cli.settings_file import save_mapping

            names = [part.source.name for export in exports for part in export.parts]
            for name in dict.fromkeys([*names, *["-"] * streams]):
                tell(f"Saved in {save_mapping(name, self.given, self.priority_values)}.")
            logs = [file for file in files.files if purpose == "events" and file.is_alarm_log]
            remember_at(settings.db, [(one.table.header, one.mapping, None) for one in logs])
        return files


def print_notes(notes: Sequence[str]) -> None:
    for note in notes:
        click.echo(printable(f"Note: {note}."), err=True)


def _pairs(_: click.Context, flag: click.Parameter, values: Sequence[str]) -> list[list[str]]:
    pairs = [[part.strip() for part in value.split("=", 1)] for value in values]
    for value, pair in zip(values, pairs, strict=True):
        if len(pair) < 2 or not all(pair):
            raise click.BadParameter(f"{value!r} is not of the form {flag.metavar}")
    return pairs


def _paired(flag: str, name: str, metavar: str, help: str) -> Any:
    return click.option(flag, name, metavar=metavar, multiple=True, callback=_pairs, help=help)


_OPTIONS = [
    _paired("--column", "columns", "ROLE=NAME", "A role's column: text=ShortText, asset=Site+Tag."),
    _paired("--default", "defaults", "ROLE=VALUE", "The value for rows that have none."),
    click.option("--asset", metavar="PATH", help="The asset for a table that has no such column."),
    click.option("--asset-separator", metavar="TEXT", help="What the file has for / in a path."),
    _paired("--label-value", "label_values", "CODE=LABEL", "As PM01=attention; * is any other."),
    _paired("--mode-value", "mode_values", "CODE=MODE", "As TAR=shutdown."),
    _paired("--state-value", "state_values", "CODE=STATE", "As RTN=clear; or ongoing, or skip."),
    _paired(
        "--priority-value", "priority_codes", "CODE=LEVEL", "As 1=urgent; or high, medium, low."
    ),
    click.option(
        "--last-state/--no-last-state",
        default=None,
        help="Each row is one alarm, in its last state.",
    ),
    click.option("--ignore", metavar="NAME", multiple=True, help="A column to leave out."),
    click.option(
        "--where", metavar="COLUMN=VALUE", multiple=True, help="Keep only such rows; also !=."
    ),
    click.option(
        "--signal",
        "signals",
        metavar="[NAME=]COLUMN",
        multiple=True,
        help="A column that every row gives as the signal ASSET/NAME, whatever --where says.",
    ),
    click.option(
        "--signals-where",
        metavar="COLUMN=VALUE",
        multiple=True,
        help="Take --signal only from such rows.",
    ),
    click.option("--source", metavar="NAME", help="A prefix that keeps two systems' ids apart."),
    click.option("--outages", metavar="FILE", help="A list of outages, taken as mode windows."),
    click.option("--timezone", metavar="ZONE", help="The zone of times that have no offset."),
    click.option("--day-first", is_flag=True, help="01/02/2026 is 1 February."),
    click.option("--month-first", is_flag=True, help="01/02/2026 is 2 January."),
    click.option(
        "--repeated-hour",
        type=click.Choice(["first", "second"]),
        help="Which is meant of a time that comes twice as clocks go back.",
    ),
    click.option("--decimal-comma", is_flag=True, help="1,234 is a little over one."),
    click.option("--decimal-point", is_flag=True, help="1.234 is a little over one."),
    click.option("--encoding", metavar="NAME", help="If not UTF-8: cp1252, utf-16, ..."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option(
        "--dry-run", is_flag=True, help="Show how the first rows are read; store nothing."
    ),
    click.option("--save", is_flag=True, help="Keep these flags for this file in situate.toml."),
]


def file_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add every file flag to a command, which receives them as one argument, `file_flags`."""

    @functools.wraps(command)
    def with_flags(*args: Any, **values: Any) -> Any:
        asset, codes = values["asset"], dict(values.pop("priority_codes"))
        switches = values.pop("dry_run"), values.pop("save")
        flags = FileFlags(_take_mapping(values), *switches, asset, codes)
        if codes:
            settings = values.get("settings") or load_settings()
            merged = load_settings(priority_values=dict(settings.priority_values) | codes)
            if "settings" in values:
                update = {"priority_values": merged.priority_values}
                values["settings"] = settings.model_copy(update=update)
        return command(*args, file_flags=flags, **values)

    decorated: Callable[..., Any] = with_flags
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated


def _take_mapping(values: dict[str, Any]) -> dict[str, Any]:
    plain = (
        "asset_separator",
        "source",
        "outages",
        "timezone",
        "repeated_hour",
        "encoding",
        "sheet",
    )
    given = {name: values.pop(name) for name in plain}
    for name in ("ignore", "where", "signals", "signals_where"):
        given[name] = list(values.pop(name))
    given["columns"] = {}
    for role, name in values.pop("columns"):
        given["columns"].setdefault(role.lower(), []).append(name)
    given["defaults"] = {role.lower(): value for role, value in values.pop("defaults")}
    if asset := values.pop("asset"):
        given["defaults"]["asset"] = asset
    for name in ("label_values", "mode_values", "state_values"):
        given[name] = dict(values.pop(name))
    given["date_order"] = _either(values, day_first="day-first", month_first="month-first")
    given["decimal"] = _either(values, decimal_comma="comma", decimal_point="point")
    given["last_state"] = values.pop("last_state")
    return {name: value for name, value in given.items() if value or value is False}


def _either(values: dict[str, Any], **meanings: str) -> str | None:
    chosen = [meaning for flag, meaning in meanings.items() if values.pop(flag)]
    if len(chosen) > 1:
        flags = " or ".join(f"--{flag.replace('_', '-')}" for flag in meanings)
        raise click.UsageError(f"Pass {flags}, not both.")
    return chosen[0] if chosen else None
