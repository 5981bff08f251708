"""Write the manual's references to the commands, the settings and the HTTP routes.

Each page keeps what stands above its marker. `make docs` runs this, and a test compares.
"""

import re
from collections.abc import Iterable, Iterator
from datetime import time
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from situate.cli.file_options import file_options
from situate.cli.main import COMMANDS, main
from situate.cli.options import judging_options
from situate.service import Service
from situate.settings import Settings
from situate.web.app import create_app

FOLDER = Path(__file__).resolve().parents[1] / "docs" / "reference"
MARKER = "<!-- `make docs` writes the rest of this page from the code. -->"

# Each heading of the settings page, with the classes whose fields it lists.
SETTING_GROUPS = {
    "The store and the plant": (
        *("Settings", "FileSettings", "ModeRuleSettings"),
        *("OpcUaSettings", "MqttBrokers", "FollowedLogs"),
    ),
    "Judging": ("Policy",),
    "Messages": ("NotifySettings",),
    "Pages and webhooks": ("AlertSettings",),
    "The server": ("ServerSettings",),
    "Embeddings, search and markers": ("EmbeddingSettings",),
    "Kafka": ("KafkaSettings",),
}
# The routes' page describes these once, above its marker.
LIST_PARAMETERS = {"cursor", "limit", "last-event-id"}


def table(heads: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    def line(cells: Iterable[str]) -> str:
        return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"

    heads = list(heads)
    return "\n".join([line(heads), "|---" * len(heads) + "|", *map(line, rows)])


def as_code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def first_sentence(text: str) -> str:
    return re.split(r"(?<=\.)\s+", " ".join(text.split()))[0]


def flags_of(command: click.Command) -> dict[str, click.Option]:
    options = (one for one in command.params if isinstance(one, click.Option))
    return {one.opts[0]: one for one in options if not one.hidden}


def leaves(name: str, command: click.Command) -> Iterator[tuple[str, click.Command]]:
    if not isinstance(command, click.Group):
        yield name, command
        return
    for own, subcommand in sorted(command.commands.items()):
        yield from leaves(f"{name} {own}", subcommand)


def commands() -> Iterator[str]:
    shared = {
        name: flags_of(click.command()(add(lambda: None)))
        for name, add in (("file flags", file_options), ("judging flags", judging_options))
    }
    del shared["judging flags"]["--db"]
    context = click.Context(main)

    def row(name: str, command: click.Command) -> list[str]:
        own = flags_of(command).keys() - {"--db", "--json"}
        groups = [group for group, flags in shared.items() if flags.keys() <= own]
        own = own.difference(*(shared[group] for group in groups))
        arguments = (one for one in command.params if isinstance(one, click.Argument))
        usage = " ".join(["situate", name, *(one.make_metavar(context) for one in arguments)])
        flags = filter(None, [as_code(sorted(own)), *groups])
        return [f"`{usage}`", first_sentence(command.help or ""), ", ".join(flags)]

    for title, names in COMMANDS.items():
        found = (leaf for name in names for leaf in leaves(name, main.get_command(context, name)))
        yield f"## {title}"
        yield table(["Command", "What it does", "Flags"], (row(*leaf) for leaf in found))
    yield "## Judging flags"
    yield "Each overrides the [setting](settings.md) of its name."
    yield as_code(shared["judging flags"])
    yield "## File flags"
    yield table(["Flag", "Meaning"], map(described_flag, shared["file flags"].values()))


def described_flag(flag: click.Option) -> list[str]:
    choices = "|".join(flag.type.choices) if isinstance(flag.type, click.Choice) else None
    words = [" / ".join(flag.opts + flag.secondary_opts), flag.metavar or choices]
    return [f"`{' '.join(filter(None, words))}`", flag.help or ""]


def shown_default(value: object) -> str:
    if isinstance(value, tuple | list):
        return "Built in" if len(value) > 10 else ", ".join(map(shown_default, value))
    if isinstance(value, time):
        return f"`{value:%H:%M}`"
    if isinstance(value, bool):
        return f"`{value}`".lower()
    if isinstance(value, int | float):
        return f"`{value:.10g}`"
    return f"`{value}`" if value else ""


def settings() -> Iterator[str]:
    def row(name: str) -> list[str]:
        field = Settings.model_fields[name]
        meaning = re.sub(r": docs/(\S+\.md)", r" ([guide](../\1))", field.description or "")
        return [f"`{name}`", shown_default(field.get_default(call_default_factory=True)), meaning]

    rows: dict[str, list[list[str]]] = {title: [] for title in SETTING_GROUPS}
    titles = {owner: title for title, owners in SETTING_GROUPS.items() for owner in owners}
    for owner in Settings.__mro__:
        for name in vars(owner).get("__annotations__", ()):
            if name in Settings.model_fields:
                rows[titles[owner.__name__]].append(row(name))
    assert sum(map(len, rows.values())) == len(Settings.model_fields)
    for title, own in rows.items():
        yield f"## {title}"
        yield table(["Setting", "Default", "Meaning"], own)


def routes() -> Iterator[str]:
    with TemporaryDirectory() as folder:
        empty = Settings.model_construct(db=str(Path(folder, "empty.db")))
        with Service(empty) as service:
            paths = create_app(service).openapi()["paths"]
    rows = (
        [
            f"`{method.upper()} {path.removeprefix('/api/v1/')}`",
            first_sentence(route["description"]),
            as_code(
                one["name"]
                for one in route.get("parameters", ())
                if one["in"] != "path" and one["name"] not in LIST_PARAMETERS
            ),
        ]
        for path, methods in paths.items()
        for method, route in methods.items()
    )
    yield "## Routes"
    yield table(["Route", "What it does", "Parameters"], rows)


PAGES = {"commands.md": commands, "settings.md": settings, "http-api.md": routes}


def current(name: str) -> str:
    """Return the page as it should be."""
    by_hand = (FOLDER / name).read_text("utf-8").partition(MARKER)[0]
    return "\n\n".join([by_hand + MARKER, *PAGES[name]()]) + "\n"


if __name__ == "__main__":
    for page in PAGES:
        (FOLDER / page).write_text(current(page), "utf-8")
