"""Remember how a log is read. The command line and the console share this through the store."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, tzinfo
from typing import TYPE_CHECKING

from agent.canonical import digest
from agent.values import clean
from situate.settings.files import FileSettings
from streams.sources.files.formats.table import name_key
from streams.sources.files.roles.mapping import FileMapping

if TYPE_CHECKING:
    from store.db.database import Store
    from store.intake.layouts import StoredLayout

# These belong to one import, and not to the system that wrote the log.
_NOT_REMEMBERED = {"outages"}


class Layouts:
    """The confirmed mappings of a store, by header."""

    def __init__(self, stored: Sequence["StoredLayout"] = ()) -> None:
        self._stored = {one.header: one for one in stored}

    @classmethod
    def of(cls, store: "Store | None") -> "Layouts":
        if not store:
            return cls()
        from store.intake.layouts import read_layouts

        with store.read() as connection:
            return cls(read_layouts(connection))

    @classmethod
    def at(cls, location: str) -> "Layouts":
        """Read those of the store at a location, if there is one, and leave it as it is."""
        from store.db.database import Store

        with Store.for_reading(location) as store:
            return cls.of(store)

    def mapping(self, header: Sequence[str], settings: FileSettings) -> FileMapping | None:
        """Where `init` wrote a section of `situate.toml` too, the user's edits to it count."""
        if not (layout := self._stored.get(_key(header))):
            return None
        mapping = FileMapping.model_validate_json(layout.mapping)
        if section := settings.files.get(layout.section or ""):
            order = mapping.model_dump(include={"date_order"}, exclude_unset=True)
            own = section.model_dump(exclude=_NOT_REMEMBERED, exclude_unset=True)
            return FileMapping(**order | own)
        return mapping

    def formats(self) -> Iterator[FileMapping]:
        """Yield each encoding and sheet that is in use, without which no header can be found."""
        for layout in self._stored.values():
            mapping = FileMapping.model_validate_json(layout.mapping)
            if own := mapping.model_dump(include={"encoding", "sheet"}, exclude_defaults=True):
                yield FileMapping(**own)

    def zone(self, settings: FileSettings) -> tzinfo:
        """Return the plant's zone: the one that is set, or else that of the latest log."""
        if "timezone" in settings.model_fields_set or not self._stored:
            return settings.zone
        return FileMapping.model_validate_json([*self._stored.values()][-1].mapping).zone

    def keep_order(self, store: "Store", header: Sequence[str], settled: FileMapping) -> None:
        """Add a date order that one export has proved, so that it holds for the others."""
        if (layout := self._stored.get(_key(header))) and settled.date_order:
            known = FileMapping.model_validate_json(layout.mapping)
            if not known.date_order:
                proved = known.overlaid(FileMapping(date_order=settled.date_order))
                remember(store, header, proved, layout.section)


def remember(
    store: "Store", header: Sequence[str], mapping: FileMapping, section: str | None = None
) -> None:
    """Keep a confirmed mapping for every file with this header."""
    from store.intake.layouts import StoredLayout, keep_layout

    body = mapping.model_dump_json(exclude=_NOT_REMEMBERED, exclude_defaults=True)
    layout = StoredLayout(_key(header), body, section and clean(section), datetime.now(UTC))
    with store.write() as connection:
        keep_layout(connection, layout)


def remember_at(
    location: str, logs: Sequence[tuple[Sequence[str], FileMapping, str | None]]
) -> None:
    """Do as `remember` does for each log, making the store if need be."""
    if logs:
        from store.db.database import Store

        with Store.open(location) as store:
            for log in logs:
                remember(store, *log)


def _key(header: Sequence[str]) -> str:
    return digest([clean(name_key(name)) for name in header if name.strip()])
