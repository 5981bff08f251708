"""One connection to a broker, driven from one thread so that nothing is acknowledged unasked."""

import selectors
import socket
import ssl
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self

from paho.mqtt.client import Client, ConnectFlags, MQTTMessage, MQTTv5, MQTTv311
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from agent.errors import SituateError
from streams.records import BATCH_RECORDS
from streams.sources.mqtt.repeats import Message
from streams.sources.mqtt.topics import Address

_ANSWER_SECONDS = 10.0
_BATCH_BYTES = 8 * 2**20
_NEVER_EXPIRES = 2**32 - 1


@dataclass(frozen=True)
class Broker:
    address: Address
    protocol: str
    keepalive_seconds: int
    tls: ssl.SSLContext | None = None
    username: str | None = None
    password: str | None = field(default=None, repr=False)


class Connection:
    def __init__(self, broker: Broker, client_id: str) -> None:
        self.resumed = False
        """Whether the broker had kept this client's session."""
        self._broker, self._is_5 = broker, broker.protocol == "5"
        self._arrived: list[Message] = []
        self._bytes = 0
        self._answer: list[ReasonCode] | None = None
        self._problem: str | None = None
        self._selector = selectors.DefaultSelector()
        self._client = client = Client(
            CallbackAPIVersion.VERSION2,
            client_id,
            clean_session=None if self._is_5 else False,
            protocol=MQTTv5 if self._is_5 else MQTTv311,
            reconnect_on_failure=False,
            manual_ack=True,
        )
        client.on_connect, client.on_disconnect = self._on_connect, self._on_disconnect
        client.on_subscribe, client.on_message = self._on_subscribe, self._on_message
        if broker.tls:
            client.tls_set_context(broker.tls)
        if broker.username:
            client.username_pw_set(broker.username, broker.password)

    def __enter__(self) -> Self:
        try:
            self._connect()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        client = self._client
        self._selector.close()
        with suppress(OSError):
            client.disconnect()
        if sock := client.socket():
            sock.close()
        client.on_connect = client.on_disconnect = client.on_subscribe = client.on_message = None

    def subscribe(self, filters: Sequence[str], dropped: Sequence[str]) -> list[str]:
        """Subscribe at QoS 1, and return the filters for which the broker grants only QoS 0."""
        if dropped:
            self._client.unsubscribe(list(dropped))
        self._client.subscribe([(one, 1) for one in filters])
        granted = dict(zip(filters, self._await_answer(), strict=True))
        for one, reason in granted.items():
            if reason.is_failure:
                raise SituateError(f"the broker refused the subscription to {one}: {reason}")
        return [one for one, reason in granted.items() if reason.value == 0]

    def ask_for_retained(self, filters: Sequence[str], *, and_leave: bool = False) -> None:
        """Subscribe without waiting, which makes the broker send what it retains."""
        self._client.subscribe([(one, 1) for one in filters])
        if and_leave:
            self._client.unsubscribe(list(filters))

    def receive(self, seconds: float) -> list[Message]:
        """Return what is ready, after waiting this long at most for the first message."""
        self._exchange(0 if self._arrived else seconds)
        arrived, self._arrived, self._bytes = self._arrived, [], 0
        if self._problem and not arrived:
            raise SituateError(self._problem)
        return arrived

    def acknowledge(self, messages: Sequence[Message]) -> None:
        # Read first. Writing to a broker that has crashed would close the socket on its last
        # messages, of which it may have no copy.
        if messages:
            self._exchange(0)
        for message in messages:
            self._client.ack(message.packet, message.qos)

    def _connect(self) -> None:
        (_, host, port, _), options = self._broker.address, dict[str, Any]()
        if self._is_5:
            properties = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
            properties.SessionExpiryInterval = _NEVER_EXPIRES
            properties.ReceiveMaximum = BATCH_RECORDS
            options = {"clean_start": False, "properties": properties}
        try:
            self._client.connect(host, port, self._broker.keepalive_seconds, **options)
        except ssl.SSLCertVerificationError as error:
            why = f"{error.verify_message.rstrip('.')}; ca_file names the authority to trust"
            raise SituateError(f"the broker's certificate is refused: {why}") from None
        except OSError as error:
            raise SituateError(f"cannot connect: {error.strerror or error}") from None
        if isinstance(sock := self._client.socket(), socket.socket):
            # Acknowledgements are small packets, and the broker sends no more until it has them.
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._selector.register(sock, selectors.EVENT_READ)
        try:
            self._await_answer()
        except SituateError as error:
            if self._answer is not None:
                raise
            advice = "check whether it wants TLS, a client certificate or another protocol"
            raise SituateError(f"{error} while signing in; {advice}") from None

    def _await_answer(self) -> list[ReasonCode]:
        self._answer, deadline = None, time.monotonic() + _ANSWER_SECONDS
        while self._answer is None and not self._problem:
            if time.monotonic() > deadline:
                raise SituateError(f"the broker was silent for {_ANSWER_SECONDS:g} seconds")
            self._exchange(0.1, until=lambda: self._answer is not None)
        if self._problem:
            raise SituateError(self._problem)
        return self._answer or []

    def _exchange(self, seconds: float, until: Callable[[], bool] | None = None) -> None:
        client, is_done = self._client, until or self._is_full
        while not self._problem and not is_done() and self._is_readable(seconds):
            seconds, before = 0, -1
            while before < len(self._arrived) and not self._problem and not is_done():
                before = len(self._arrived)
                self._check(client.loop_read())
        if not self._problem and client.want_write():
            self._check(client.loop_write())
        if not self._problem:
            self._check(client.loop_misc())

    def _is_full(self) -> bool:
        return len(self._arrived) >= BATCH_RECORDS or self._bytes > _BATCH_BYTES

    def _is_readable(self, seconds: float) -> bool:
        sock = self._client.socket()
        # TLS may hold decrypted bytes that the system no longer sees.
        return bool(
            (isinstance(sock, ssl.SSLSocket) and sock.pending()) or self._selector.select(seconds)
        )

    def _check(self, result: MQTTErrorCode) -> None:
        if result and not self._problem:
            self._problem = "the connection was lost"

    def _on_connect(
        self, _: Client, __: Any, flags: ConnectFlags, reason: ReasonCode, ___: Any
    ) -> None:
        self.resumed, self._answer = flags.session_present, [reason]
        if reason.is_failure:
            self._problem = f"the broker refused the connection: {reason}"

    def _on_disconnect(self, _: Client, __: Any, flags: Any, reason: ReasonCode, ___: Any) -> None:
        if flags.is_disconnect_packet_from_server:
            self._problem = self._problem or f"the broker ended the connection: {reason}"
        elif reason == "Keep alive timeout":
            self._problem = self._problem or "the broker stopped answering"
        else:
            self._problem = self._problem or "the connection was lost"

    def _on_subscribe(
        self, _: Client, __: Any, ___: int, reasons: list[ReasonCode], ____: Any
    ) -> None:
        self._answer = reasons

    def _on_message(self, _: Client, __: Any, message: MQTTMessage) -> None:
        try:
            topic = message.topic
        except UnicodeDecodeError:
            topic = "\ufffd"
        payload = bytes(message.payload)
        self._bytes += len(payload)
        self._arrived.append(
            Message(topic, payload, message.qos, message.mid, message.dup, message.retain)
        )
