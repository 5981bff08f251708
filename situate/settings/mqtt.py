"""`[[mqtt]]`: a broker that a server reads."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from agent.errors import SituateError
from situate.settings.files import FileSettings
from situate.settings.group import SettingGroup
from situate.settings.sources import SignedInSource
from streams.sources.files.roles.mapping import FileMapping
from streams.sources.mqtt.topics import Subscription, broker_address

if TYPE_CHECKING:
    import ssl

    from store.db.database import Store
    from streams.runtime.source import Source


def _as_section(topic: object) -> object:
    return {"topic": topic} if isinstance(topic, str) else topic


class MqttSettings(SignedInSource):
    url: Annotated[str, AfterValidator(lambda url: broker_address(url).url)]
    topics: tuple[Annotated[Subscription, BeforeValidator(_as_section)], ...]
    protocol: Annotated[Literal["3.1.1", "5"], BeforeValidator(str)] = "5"
    client_id: str | None = Field(default=None, min_length=1, max_length=200)
    keepalive_seconds: int = Field(default=10, ge=1, le=60)
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None

    @model_validator(mode="after")
    def _can_work(self) -> Self:
        if not self.topics:
            raise ValueError("topics must list at least one topic")
        if (self.ca_file or self.cert_file) and not broker_address(self.url).tls:
            raise ValueError("certificates need a url that starts with mqtts://")
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs cert_file")
        return self

    def build(self, site: FileSettings, store: "Store") -> "Source":
        with self.needing("mqtt"):
            from streams.sources.mqtt.connection import Broker
            from streams.sources.mqtt.source import MqttSource

        address = broker_address(self.url)
        tls = self._tls() if address.tls else None
        broker = Broker(
            address, self.protocol, self.keepalive_seconds, tls, self.username, self.secret()
        )
        mapping = FileMapping(timezone=site.timezone)
        return MqttSource(self.name, broker, self.topics, mapping, store, self.client_id)

    def _tls(self) -> "ssl.SSLContext":
        import ssl

        reading = f"ca_file {self.ca_file}"
        try:
            context = ssl.create_default_context(cafile=self.ca_file)
            if self.cert_file:
                reading = f"cert_file {self.cert_file} or its key, which must have no passphrase,"
                context.load_cert_chain(self.cert_file, self.key_file, password="")
        except OSError as error:
            why = "it is not valid PEM" if isinstance(error, ssl.SSLError) else error.strerror
            raise SituateError(f"source {self.name}: {reading} cannot be read: {why}") from None
        return context


class MqttBrokers(SettingGroup):
    mqtt: tuple[MqttSettings, ...] = Field(
        default=(), description="MQTT brokers that a server reads: docs/guides/mqtt.md."
    )
