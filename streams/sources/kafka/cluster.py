import contextlib
import logging
import os
import socket
import ssl
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from kafka.errors import KafkaError, KafkaTimeoutError, RequestTimedOutError

from agent.errors import SituateError

TIMEOUT_MS = 10_000


class BrokerError(SituateError):
    """Kafka cannot be reached, or refused what was asked."""


class Topics(NamedTuple):
    incidents: str
    modes: str
    labels: str
    decisions: str
    rejects: str

    @classmethod
    def under(cls, prefix: str) -> "Topics":
        return cls(*(f"{prefix}.{name}" for name in cls._fields))

    @property
    def shared(self) -> tuple[str, str]:
        """The topics that the group divides among its workers. Each worker reads all modes."""
        return self.incidents, self.labels


@dataclass(frozen=True)
class Login:
    mechanism: str
    username: str
    password: str = field(repr=False)


def tls_context(
    authorities: Path | None, certificate: Path | None, key: Path | None
) -> ssl.SSLContext:
    """Return a TLS context that checks the broker's certificate and its host name."""
    try:
        context = ssl.create_default_context(cafile=authorities)
    except OSError as error:
        raise SituateError(f"cannot use the Kafka CA file {authorities}: {error}") from None
    if certificate:
        try:
            # With no password given, OpenSSL would wait for one on the terminal.
            context.load_cert_chain(certificate, key, password="")
        except OSError as error:
            raise SituateError(
                f"cannot use the Kafka certificate {certificate} with the key in "
                f"{key or certificate} (both PEM, unencrypted): {error}"
            ) from None
    return context


def _client_id() -> str:
    return f"situate-{socket.gethostname()}-{os.getpid()}-{uuid.uuid4().hex[:6]}"


@dataclass(frozen=True)
class Cluster:
    brokers: str
    topics: Topics
    group: str
    session_seconds: float = 15
    tls: ssl.SSLContext | None = None
    login: Login | None = None
    client_id: str = field(default_factory=_client_id)
    """A unique id, so that a worker can find itself among the group's members."""

    def options(self) -> dict[str, Any]:
        """Return the arguments that kafka-python's and aiokafka's clients have in common."""
        protocol = "SSL" if self.tls else "PLAINTEXT"
        options: dict[str, Any] = {
            "bootstrap_servers": self.brokers.split(","),
            "client_id": self.client_id,
            "security_protocol": f"SASL_{protocol}" if self.login else protocol,
            "ssl_context": self.tls,
        }
        if self.login:
            options["sasl_mechanism"] = self.login.mechanism
            options["sasl_plain_username"] = self.login.username
            options["sasl_plain_password"] = self.login.password
        return options

    def blocking_options(self) -> dict[str, Any]:
        return self.options() | {
            "bootstrap_timeout_ms": TIMEOUT_MS,
            "request_timeout_ms": TIMEOUT_MS,
            "reconnect_backoff_max_ms": 1000,
        }

    @contextlib.contextmanager
    def asking(self, what: str) -> Iterator[None]:
        """Turn kafka-python's failures into one line that names the broker and the cause."""
        causes, logger = _Causes(), logging.getLogger("kafka")
        logger.addHandler(causes)
        try:
            yield
        except (KafkaError, OSError) as error:
            cause = (causes.latest or error) if isinstance(error, KafkaTimeoutError) else error
            why = self._plain(cause)
            raise BrokerError(f"cannot {what} Kafka at {self.brokers}: {why}") from None
        finally:
            logger.removeHandler(causes)

    def _plain(self, error: BaseException) -> str:
        said = " ".join(str(error).split()).removeprefix("KafkaConnectionError: ")
        if "ECONNREFUSED" in said:
            return "connection refused"
        if "Invalid frame length" in said:  # This is how a TLS alert looks to a plain client.
            return "the answer is not plain Kafka; check the port and whether it wants TLS"
        # A broker hangs up right after a refusal, and often that is all the client sees.
        if said == "socket disconnected" and self.login:
            return (
                f"the broker hung up on {self.login.mechanism} sign-in as {self.login.username}; "
                "check the password, the mechanism and whether it wants TLS"
            )
        if said == "socket disconnected":
            return "the broker hung up; check whether it wants TLS or SASL"
        return said or type(error).__name__


class _Causes(logging.Handler):
    """Captures why a connection failed, which kafka-python logs before raising a bare timeout."""

    latest: BaseException | None = None

    def emit(self, record: logging.LogRecord) -> None:
        for argument in record.args or ():
            # The last attempt is cut short by the deadline, which is not why the others failed.
            cut_short = isinstance(argument, KafkaTimeoutError | RequestTimedOutError)
            if isinstance(argument, BaseException) and not cut_short:
                self.latest = argument
