"""`[[follow]]`: a growing log that a server reads."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic import Field, model_validator

from situate.settings.files import FileSettings
from situate.settings.group import SettingGroup
from situate.settings.sources import LiveSource
from streams.sources.files.roles.mapping import FileMapping, checked_mapping

if TYPE_CHECKING:
    from store.db.database import Store
    from streams.runtime.source import Source


class FollowSettings(LiveSource, FileMapping):
    """It takes the keys of a `[files]` section too."""

    path: Path

    @model_validator(mode="after")
    def _names_no_outage_list(self) -> Self:
        if self.outages:
            raise ValueError("outages: a server does not read the list; pass it to `situate run`")
        return self

    def file_mapping(self, site: FileSettings, flags: Mapping[str, Any]) -> FileMapping:
        """Flags override this section, which overrides the `[files]` sections that match."""
        saved = FileMapping(timezone=site.timezone).overlaid(site.saved_mapping(str(self.path)))
        own = self.model_dump(include=set(FileMapping.model_fields), exclude_unset=True)
        return saved.overlaid(FileMapping(**own)).overlaid(checked_mapping(dict(flags)))

    def build(self, site: FileSettings, store: "Store") -> "Source":
        from streams.sources.tail.source import FollowedFile

        return FollowedFile(self.path, self.file_mapping(site, {}))


class FollowedLogs(SettingGroup):
    follow: tuple[FollowSettings, ...] = Field(
        default=(), description="Growing logs that a server reads: docs/guides/follow.md."
    )
