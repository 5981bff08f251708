"""The OPC UA servers that Situate reads: `[[opcua]]` in situate.toml."""

from typing import TYPE_CHECKING

from pydantic import Field, SecretStr

from agent.policy import Policy
from situate.settings.files import FileSettings
from situate.settings.group import SettingGroup
from situate.settings.sources import SignedInSource
from streams.sources.opcua.access import Access
from streams.sources.opcua.selection import Selection

if TYPE_CHECKING:
    from store.db.database import Store
    from streams.runtime.source import Source


class OpcUaServer(SignedInSource, Selection, Access):
    def access(self) -> Access:
        password = self.secret()
        return self.model_copy(update={"password": password and SecretStr(password)})

    def build(self, site: FileSettings, store: "Store") -> "Source":
        with self.needing("opcua"):
            from streams.sources.opcua.source import OpcUaSource
        expects_news = self.silent_seconds is not None
        policy = Policy(**{name: value for name, value in site if name in Policy.model_fields})
        return OpcUaSource(self.name, self.access(), self, store, policy, expects_news=expects_news)


class OpcUaSettings(SettingGroup):
    opcua: tuple[OpcUaServer, ...] = Field(
        default=(), description="The OPC UA servers that `situate serve` reads."
    )
