"""Settings come from flags, then SITUATE_* variables, then situate.toml."""

import tomllib
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError, field_validator
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
)

from agent.episodes.episode import REPEAT_WINDOW
from agent.errors import SituateError
from agent.events import describe
from agent.limits import DEFAULT_CACHE_BYTES
from agent.policy import NEWEST_GUARDS, Policy
from situate.settings.alerts import AlertSettings
from situate.settings.embeddings import EmbeddingSettings
from situate.settings.files import FileSettings
from situate.settings.kafka import KafkaSettings
from situate.settings.mode_rules import ModeRuleSettings
from situate.settings.mqtt import MqttBrokers
from situate.settings.notify import NotifySettings, Recipient
from situate.settings.opcua import OpcUaSettings
from situate.settings.server import ServerSettings
from situate.settings.sources import SourceSettings
from situate.settings.tail import FollowedLogs

SETTINGS_FILE = Path("situate.toml")


class Settings(
    BaseSettings,
    Policy,
    FileSettings,
    ModeRuleSettings,
    EmbeddingSettings,
    ServerSettings,
    AlertSettings,
    NotifySettings,
    KafkaSettings,
    OpcUaSettings,
    MqttBrokers,
    FollowedLogs,
    SourceSettings,
):
    model_config = SettingsConfigDict(
        env_prefix="SITUATE_", enable_decoding=False, extra="forbid", frozen=True
    )

    db: str = Field(
        default="situate.db",
        min_length=1,
        repr=False,
        description="The store: a file path or a SQLAlchemy URL.",
    )
    encoder: Literal["lexical", "semantic", "hybrid"] | None = Field(
        default=None, description="If unset, that of the store's latest fit, or else lexical."
    )
    cache_megabytes: float = Field(
        default=DEFAULT_CACHE_BYTES / 2**20,
        ge=0,
        le=2**30,
        description="The memory for cached prototypes.",
    )
    repeat_window_seconds: float = Field(
        default=REPEAT_WINDOW.total_seconds(),
        gt=0,
        le=24 * 3600,
        description="How long a kind of alarm must stay clear or quiet for its episode to end.",
    )
    unit_depth: int | None = Field(
        default=None,
        ge=0,
        le=100,
        description="How many leading parts of a path name its unit. If unset, all but the last.",
    )
    advisor_hours: float = Field(
        default=4,
        ge=0,
        le=24 * 365,
        description="Hours that a scope must look like another mode before the advisor says so.",
    )

    @field_validator("guards")
    @classmethod
    def _is_the_newest(cls, version: int) -> int:
        if version != NEWEST_GUARDS:
            raise ValueError("new decisions use only the newest; delete this setting")
        return version

    @property
    def policy(self) -> Policy:
        return Policy(**{name: getattr(self, name) for name in Policy.model_fields})

    @property
    def recipients(self) -> list[Recipient]:
        return self.recipients_in(self.zone)

    def console_url(self, served_at: str | None = None) -> str:
        if "public_url" in self.model_fields_set:
            return self.public_url
        return served_at or (self.server_url(self.port) if self.port else self.public_url)

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, InitSettingsSource(settings_cls, _from_file())


def load_settings(**flags: Any) -> Settings:
    """Load the settings, treating a flag of None as not given."""
    try:
        return Settings(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        raise SituateError(f"bad setting: {describe(error)}") from None


def _from_file() -> dict[str, Any]:
    try:
        return tomllib.loads(SETTINGS_FILE.read_text("utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (tomllib.TOMLDecodeError, UnicodeError, OSError) as error:
        raise SituateError(f"{SETTINGS_FILE} cannot be read: {error}") from None
