"""Open files, each with its mapping and the outage list that it names."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from agent.errors import SituateError
from situate.app.layouts import Layouts
from situate.settings.files import FileSettings
from streams.sources.files.detection import Part, load
from streams.sources.files.formats.raw_file import RawFile
from streams.sources.files.formats.spool import Spool
from streams.sources.files.outages import uncovered_scopes
from streams.sources.files.reader import EventFile, Files, columns_of, open_file
from streams.sources.files.roles.mapping import FileMapping, Purpose, checked_mapping

# These settings hold for a whole site, so an outage list inherits them from its file.
_SHARED_WITH_OUTAGES = {"timezone", "date_order", "repeated_hour", "asset_separator", "mode_values"}


@dataclass(frozen=True)
class Export:
    """Files with one header and one mapping, such as the daily parts of a journal."""

    parts: list[Part]
    mapping: FileMapping
    remembered: FileMapping | None = None
    """What the store gave to the mapping."""


def file_mapping(
    path: str, settings: FileSettings, flags: Mapping[str, Any], known: FileMapping | None = None
) -> FileMapping:
    """Flags override situate.toml's sections, then what is `known`, then the site's zone."""
    site = FileMapping(timezone=settings.timezone).overlaid(known or FileMapping())
    return site.overlaid(settings.saved_mapping(path)).overlaid(checked_mapping(dict(flags)))


def find_exports(
    paths: Iterable[str | Spool],
    settings: FileSettings,
    flags: Mapping[str, Any],
    layouts: Callable[[], Layouts] = Layouts,
) -> list[Export]:
    """Find each file's mapping, and gather the tables that are read alike."""
    exports: list[Export] = []
    for path in paths:
        new = _export(path, settings, flags, layouts)
        # Situate's own events depend on their order, so only the parts of a log may be far apart.
        is_log = "state" in new.mapping.columns or not _is_enough(new.parts[0], new.mapping)
        earlier = exports if is_log else exports[-1:]
        if same := next((one for one in earlier if _are_alike(one, new)), None):
            same.parts.extend(new.parts)
        else:
            exports.append(new)
    return exports


def open_exports(
    exports: Sequence[Export],
    settings: FileSettings,
    purpose: Purpose,
    *,
    whole: bool = False,
    beside: Sequence[FileMapping] = (),
) -> tuple[Files, list[str]]:
    """Open them, outage lists first, and return them with their cautions.

    `beside` has the mappings of input that the caller streams, which may name a list too.
    """
    mappings = (*(export.mapping for export in exports), *beside)
    lists = {mapping.outages: mapping for mapping in mappings if mapping.outages}
    files = [open_outages(path, mapping, settings) for path, mapping in lists.items()]
    for export in exports:
        if parts := [part for part in export.parts if part.source.name not in lists]:
            files.append(EventFile(parts, export.mapping, purpose, whole=whole))
    if purpose == "cases":
        files.sort(key=lambda file: not file.columns.outages)
    cautions = [*(one for file in files for one in file.cautions), *uncovered_scopes(files)]
    return Files(files), cautions


def open_outages(
    path: str | Spool, beside: FileMapping, settings: FileSettings, own: FileMapping | None = None
) -> EventFile:
    shared = FileMapping(**beside.model_dump(include=_SHARED_WITH_OUTAGES, exclude_unset=True))
    mapping = shared.overlaid(settings.saved_mapping(str(path))).overlaid(own or FileMapping())
    return open_file(path, mapping, outages=True)


def _export(
    path: str | Spool,
    settings: FileSettings,
    flags: Mapping[str, Any],
    layouts: Callable[[], Layouts],
) -> Export:
    name = str(path)
    own = file_mapping(name, settings, flags)
    source = RawFile(path, own.encoding)
    try:
        part = load(source, own)
    except SituateError:
        for known in layouts().formats():
            with suppress(SituateError):
                part = load(source.in_encoding(known.encoding), known.overlaid(own))
                if layouts().mapping(part.table.header, settings):
                    break
        else:
            raise
    # Situate's own events need no mapping, and so no look at the store.
    if part.table.is_json and {"time", "type", "text"} & {*part.table.header}:
        return Export([part], own)
    if not (remembered := layouts().mapping(part.table.header, settings)):
        return Export([part], own)
    saved = settings.saved_mapping(name)
    if saved.columns and _is_enough(part, saved):
        remembered = FileMapping(**remembered.model_dump(include={"date_order"}, exclude_none=True))
    mapping = file_mapping(name, settings, flags, remembered)
    if mapping.encoding != own.encoding:
        part = load(source.in_encoding(mapping.encoding), mapping)
    return Export([part], mapping, remembered)


def _is_enough(part: Part, mapping: FileMapping) -> bool:
    return not columns_of(part, mapping).missing(mapping, "events")


def _are_alike(one: Export, other: Export) -> bool:
    first, second = one.parts[0], other.parts[0]
    shapes = {(*_named(part), part.table.semicolons) for part in (first, second)}
    same_format = bool(first.text) == bool(second.text) and first.items is second.items is None
    is_typed = "type" in {*first.table.header, *one.mapping.defaults} and not one.mapping.columns
    same_mapping = one.mapping.model_dump() == other.mapping.model_dump()
    return same_format and len(shapes) == 1 and same_mapping and not is_typed


def _named(part: Part) -> list[str]:
    """A spreadsheet may add empty columns to the end of one export."""
    header = list(part.table.header)
    while header and not header[-1]:
        header.pop()
    return header
