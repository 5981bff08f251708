"""The live sources that a server reads, such as `[[mqtt]]` and `[[follow]]` in situate.toml.

A kind of source is a subclass of `LiveSource`. Any setting that is a tuple of those is read by
`situate serve`, so nothing else has to be told of a new kind.
"""

import os
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Self

from pydantic import BaseModel, ConfigDict, Field, SecretStr, model_validator

from agent.errors import SituateError
from agent.faults import Watched
from agent.values import Asset
from situate.settings.files import FileSettings
from situate.settings.group import SettingGroup

if TYPE_CHECKING:  # Reading the settings must not wait for these to load.
    from store.db.database import Store
    from streams.runtime.source import Source

_YEAR = 365 * 86_400


class LiveSource(BaseModel):
    """What every kind of source has."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    name: str = Field(
        pattern=r"^\w[\w.-]*$",
        max_length=100,  # In the pattern, this limit would take 30 ms to compile.
        description="What the store, the console and the metrics know the source by.",
    )
    down_seconds: float = Field(
        default=30, ge=1, le=_YEAR, description="How long it may be out of reach without an alert."
    )
    silent_seconds: float | None = Field(
        default=None, ge=1, le=_YEAR, description="How long it may send nothing without an alert."
    )
    fault_asset: Asset | None = Field(
        default=None, description="The asset of that alert. By default, situate/sources/NAME."
    )

    @property
    def watched(self) -> Watched:
        asset = self.fault_asset or f"situate/sources/{self.name}"
        return Watched(self.name, asset, self.down_seconds, self.silent_seconds)

    @abstractmethod
    def build(self, site: FileSettings, store: "Store") -> "Source":
        """Return the source, not yet connected. Raise for whatever can never work."""

    @contextmanager
    def needing(self, extra: str) -> Iterator[None]:
        """Name the extra to install if the imports inside this block fail."""
        try:
            yield
        except ModuleNotFoundError as error:
            raise SituateError(
                f"source {self.name} needs the {extra} extra, since {error.name} is not installed: "
                f'run pip install ".[{extra}]" in Situate\'s folder'
            ) from None


class SignedInSource(LiveSource):
    """A source that may ask for a user name and a password."""

    username: str | None = None
    password: SecretStr | None = None
    password_env: str | None = Field(
        default=None, description="The environment variable that holds the password."
    )

    @model_validator(mode="after")
    def _has_one_password(self) -> Self:
        if self.password and self.password_env:
            raise ValueError("give password or password_env, not both")
        if (self.password or self.password_env) and not self.username:
            raise ValueError("a password needs a username")
        return self

    def secret(self) -> str | None:
        """Return the password. Only a process that connects needs the variable to be set."""
        if self.password_env is None:
            return self.password.get_secret_value() if self.password else None
        if found := os.environ.get(self.password_env):
            return found
        # The variable is not named, in case the password itself was written in its place.
        raise SituateError(f"source {self.name}: the variable that password_env names is not set")


class SourceSettings(SettingGroup):
    @property
    def live_sources(self) -> list[LiveSource]:
        lists = (value for _, value in self if isinstance(value, tuple))
        return [one for listed in lists for one in listed if isinstance(one, LiveSource)]

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        for name, count in Counter(source.name for source in self.live_sources).items():
            if count > 1:
                raise ValueError(f"{count} sources are called {name!r}; give each its own name")
        return self
