from datetime import tzinfo
from fnmatch import fnmatchcase
from pathlib import PurePath

from pydantic import Field

from situate.settings.group import SettingGroup
from streams.sources.files.roles.mapping import FileMapping, ZoneName, find_zone


class FileSettings(SettingGroup):
    timezone: ZoneName = Field(
        default="UTC", description="The zone of times that have no offset, such as Europe/Berlin."
    )
    files: dict[str, FileMapping] = Field(
        default_factory=dict,
        description="How to read the files whose names match each pattern: docs/guides/files.md.",
    )

    @property
    def zone(self) -> tzinfo:
        return find_zone(self.timezone)

    def saved_mapping(self, path: str) -> FileMapping:
        """Merge the sections of `files` that match the file's name. Later ones override."""
        name = PurePath(path).name.casefold()
        mapping = FileMapping()
        for pattern, section in self.files.items():
            wanted = pattern.casefold()
            if any(wanted == n or fnmatchcase(n, wanted) for n in (name, name.removesuffix(".gz"))):
                mapping = mapping.overlaid(section)
        return mapping
