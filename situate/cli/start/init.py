import json
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import PurePath
from typing import Any

import click
import tomlkit

from agent.errors import SituateError
from situate.app.files import Export, find_exports
from situate.app.layouts import Layouts, remember_at
from situate.cli.file_options import FileFlags, file_options
from situate.cli.output import printable
from situate.cli.settings_file import editing, put, put_priorities, section_for
from situate.cli.start.proposal_text import show_proposal
from situate.settings import SETTINGS_FILE, Settings, load_settings
from streams.sources.files.guessing.proposal import Proposal, propose_for_each_log
from streams.sources.files.roles.mapping import FileMapping, checked_mapping

_WIDTH = 100
_PREAMBLE = """\
# Situate's settings. Flags and SITUATE_* variables come before what is here.
# A setting that is commented out shows its default. docs/reference/settings.md has the others.
"""
_FIRST_SETTINGS = (
    *("db", "timezone", "default_mode", "quiet_labels", "miss_budget"),
    *(
        "extra_never_quiet_terms",
        "dropped_never_quiet_terms",
        "never_quiet_scopes",
        "never_quiet_fields",
    ),
)


@click.command()
@click.argument("paths", metavar="[FILE]...", nargs=-1)
@file_options
def init(paths: tuple[str, ...], file_flags: FileFlags) -> None:
    """Write a commented situate.toml, with a likely mapping for each FILE.

    Settings that are already there are kept.
    """
    new = not SETTINGS_FILE.exists()
    if not new and not paths:
        raise SituateError(f"{SETTINGS_FILE} is already there: edit it, or name a file to add")
    if file_flags.given.keys() - {"timezone"} and not paths:
        raise SituateError("flags for a file need the file's name: situate init FILE ...")
    settings = load_settings()
    checked_mapping(file_flags.given)
    exports = find_exports(
        paths, settings, file_flags.given, cache(partial(Layouts.at, settings.db))
    )
    proposals = [found for export in exports for found in _proposals(export)]
    given = dict(file_flags.given)
    zone = given.pop("timezone", None) if new else None
    with editing(_first_settings(zone), keep=not file_flags.dry_run) as document:
        put_priorities(document, file_flags.priority_values)
        for export, proposal in proposals:
            section = section_for(document, export.parts[0].source.name)
            _write_section(section, proposal, export.remembered, given)
            if proposal.trial and proposal.trial.unit_depth:
                document.setdefault("unit_depth", proposal.trial.unit_depth[0])
    if file_flags.dry_run:
        click.echo(tomlkit.dumps(document), nl=False)
        return
    logs = [
        (proposal.header, proposal.mapping, PurePath(export.parts[0].source.name).name)
        for export, proposal in proposals
        if proposal.guesses.is_log and not proposal.missing
    ]
    remember_at(settings.db, logs)
    check = "Add your site's own hazards to extra_never_quiet_terms."
    click.echo(f"Wrote {SETTINGS_FILE}. {check}\n" if new else f"Updated {SETTINGS_FILE}.\n")
    for export, proposal in proposals:
        show_proposal([part.source.name for part in export.parts], proposal, load_settings())
    if not paths:
        click.echo("Next: situate init FILE proposes how to read one of your exports.")


def _proposals(export: Export) -> Iterator[tuple[Export, Proposal]]:
    """The parts of a log share one section. The store brings it to the others by their header."""
    for parts, proposal in propose_for_each_log(export.parts, export.mapping):
        for some in [parts] if proposal.guesses.is_log else ([part] for part in parts):
            yield replace(export, parts=some), proposal


def _first_settings(zone: str | None) -> str:
    lines = [_PREAMBLE]
    for name in _FIRST_SETTINGS:
        field = Settings.model_fields[name]
        lines += _comment(field.description or "")
        if name == "timezone" and zone:
            lines.append(f"{name} = {json.dumps(zone)}")
        else:
            lines.append(f"# {name} = {json.dumps(field.default)}")
        lines.append("")
    return "\n".join(lines)


def _comment(text: str) -> list[str]:
    return [f"# {line}" for line in textwrap.wrap(printable(text), _WIDTH - 2)]


def _write_section(
    section: Any, proposal: Proposal, remembered: FileMapping | None, given: dict[str, Any]
) -> None:
    if not section:
        for line in _comment(
            f"Its columns: {', '.join(proposal.header)}. See docs/guides/files.md."
        ):
            section.add(tomlkit.comment(line.removeprefix("# ")))
        put(section, remembered.model_dump(exclude_defaults=True) if remembered else {})
    put(section, proposal.guesses.settings())
    put(section, given)
