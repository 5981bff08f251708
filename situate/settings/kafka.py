"""How to reach Kafka, and how a worker reads it."""

import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr

from situate.settings.group import SettingGroup


def _brokers(given: str) -> str:
    addresses = []
    for address in given.split(","):
        found = re.fullmatch(r"([\w.-]+|\[[\da-fA-F:.]+\])(?::(\d{1,5}))?", address.strip())
        if not found or not 0 < int(found[2] or 9092) < 65536:
            # The value is not shown, since a URL may hold a password.
            raise ValueError("must be HOST:PORT, or several with commas between them")
        addresses.append(f"{found[1]}:{found[2] or 9092}")
    return ",".join(addresses)


def _joined(value: object) -> object:
    return ",".join(map(str, value)) if isinstance(value, list) else value


def _upper(value: object) -> object:
    return (value.strip().upper() or None) if isinstance(value, str) else value


Mechanism = Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"]


class KafkaSettings(SettingGroup):
    broker: Annotated[str, BeforeValidator(_joined), AfterValidator(_brokers)] = Field(
        default="localhost:9092", description="Kafka's bootstrap brokers, comma-separated."
    )
    engine: Literal["faust", "direct"] = Field(
        default="faust", description="What a worker reads Kafka with."
    )
    topic_prefix: str = Field(
        default="situate",
        pattern=r"^[A-Za-z0-9._-]{1,200}$",
        description="What the five topics' names begin with.",
    )
    partitions: int = Field(
        default=6, ge=1, description="Partitions of the incident and decision topics, if new."
    )
    kafka_group: str | None = Field(
        default=None, description="The workers' consumer group. By default, the topic prefix."
    )
    kafka_session_seconds: float = Field(
        default=15,
        ge=1,
        le=300,
        description="How long a dead worker keeps its partitions. Brokers usually ask 6 or more.",
    )
    kafka_tls: bool = Field(
        default=False, description="Connect over TLS. Naming a CA or a certificate implies it."
    )
    kafka_ca_file: Path | None = Field(
        default=None, description="PEM authorities to trust. By default, the system's."
    )
    kafka_cert_file: Path | None = Field(
        default=None, description="PEM client certificate, where brokers ask for one."
    )
    kafka_key_file: Path | None = Field(
        default=None, description="Its unencrypted key, if that is in a file of its own."
    )
    kafka_sasl_mechanism: Annotated[Mechanism | None, BeforeValidator(_upper)] = Field(
        default=None, description="PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512."
    )
    kafka_username: str | None = Field(default=None, description="The SASL user.")
    kafka_password: SecretStr | None = Field(default=None, description="The SASL password.")
    stall_seconds: float = Field(
        default=120, ge=5, description="A worker exits after this long without progress."
    )
    metrics_host: str = Field(default="127.0.0.1", description="Where a worker serves metrics.")
    metrics_port: int | None = Field(
        default=None, ge=1, le=65535, description="The port for a worker's metrics. Off if unset."
    )
