"""How one system's exports become events: what flags say, and what `situate.toml` keeps."""

import io
from collections.abc import Callable
from datetime import tzinfo
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from agent.errors import SituateError
from agent.events import describe
from agent.values import find_zone as find_zone
from streams.sources.files.roles.selection import read_condition
from streams.sources.files.roles.signal_columns import name_and_column

Purpose = Literal["cases", "events", "feedback"]
"""What a row with no type is: a case; an incident; or an incident and then its label."""

Role = Literal[
    "id", "time", "asset", "text", "label", "mode", "fields", "ongoing", "key", "state", "by",
    "until", "scope", "reason", "type", "incident", "revision", "change", "case", "import",
    "name", "value", "good", "priority",
]  # fmt: skip
State = Literal["ongoing", "standing", "clear", "skip"]
"""`standing` says that an alarm is active, and starts it only if the file has not raised it."""


def _known_zone(name: str) -> str:
    find_zone(name)
    return name


def _known_encoding(name: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except (LookupError, ValueError):
        raise ValueError(f"{name!r} is not an encoding like utf-16 or cp1252") from None
    return name


def _each(check: Callable[[str], object]) -> AfterValidator:
    def checked(texts: list[str]) -> list[str]:
        for text in texts:
            check(text)
        return texts

    return AfterValidator(checked)


ZoneName = Annotated[str, AfterValidator(_known_zone)]
Names = Annotated[list[str], BeforeValidator(lambda one: [one] if isinstance(one, str) else one)]


class FileMapping(BaseModel):
    """Everything that a file cannot say for itself. The defaults suit a clean file."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    columns: dict[Role, Names] = Field(default_factory=dict)
    defaults: dict[Role, str] = Field(default_factory=dict)
    ignore: Names = Field(default_factory=list)
    where: Annotated[Names, _each(read_condition)] = Field(default_factory=list)
    signals: Annotated[Names, _each(name_and_column)] = Field(default_factory=list)
    signals_where: Annotated[Names, _each(read_condition)] = Field(default_factory=list)
    asset_separator: str | None = None
    label_values: dict[str, str] = Field(default_factory=dict)
    mode_values: dict[str, str] = Field(default_factory=dict)
    state_values: dict[str, State] = Field(default_factory=dict)
    last_state: bool = False
    by_tag: bool = False
    """Whether rows with one time, asset, tag and text are one alarm, whatever their fields."""
    source: str | None = None
    outages: str | None = None
    timezone: ZoneName = "UTC"
    date_order: Literal["day-first", "month-first"] | None = None
    repeated_hour: Literal["first", "second"] | None = None
    decimal: Literal["comma", "point"] | None = None
    encoding: Annotated[str, AfterValidator(_known_encoding)] = "utf-8"
    sheet: str | None = None

    @property
    def zone(self) -> tzinfo:
        return find_zone(self.timezone)

    def overlaid(self, other: "FileMapping") -> "FileMapping":
        """Return a copy of this mapping, overridden or extended by all that `other` sets."""
        merged = self.model_dump(exclude_unset=True)
        for name, value in other.model_dump(exclude_unset=True).items():
            if isinstance(value, dict):
                value = merged.get(name, {}) | value
            elif isinstance(value, list):
                value = list(dict.fromkeys(merged.get(name, []) + value))
            merged[name] = value
        return FileMapping(**merged)


def checked_mapping(flags: dict[str, Any]) -> FileMapping:
    try:
        return FileMapping(**flags)
    except ValidationError as error:
        raise SituateError(f"bad flag: {describe(error).replace('.[key]', '')}") from None
