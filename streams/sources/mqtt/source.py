"""A broker as a source: a persistent session at QoS 1, acknowledged only after each commit."""

import uuid
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from typing import Any

from store.db.database import Store
from streams.runtime.source import WAIT_SECONDS, Reading
from streams.sources.files.roles.mapping import FileMapping
from streams.sources.mqtt.connection import Broker, Connection
from streams.sources.mqtt.inbox import PROBE, Inbox
from streams.sources.mqtt.losses import Numbering
from streams.sources.mqtt.payloads import Payloads
from streams.sources.mqtt.topics import Subscription, any_overlap, filters_of
from streams.sources.mqtt.trust import Trust

_ONLY_QOS_0 = "the broker grants only QoS 0 for {}, so an outage loses messages"
_LOST_SESSION = "The broker no longer had Situate's session, so it had kept no messages for it"


class MqttSource:
    kind = "mqtt"

    def __init__(
        self,
        name: str,
        broker: Broker,
        subscriptions: Sequence[Subscription],
        site: FileMapping,
        store: Store,
        client_id: str | None = None,
    ) -> None:
        self.address, self._broker, self._client_id = broker.address.url, broker, client_id
        self._filters, self._store = filters_of(subscriptions), store
        self._payloads = Payloads(name, subscriptions, site)
        # With 3.1.1, Mosquitto spends a number on each copy that it leaves out.
        self._is_numbered = broker.protocol == "5" or not any_overlap(self._filters)
        self._may_probe = not self._payloads.wants(PROBE)

    def read(self, memory: dict[str, Any]) -> Generator[Reading, None, None]:
        if not (client_id := self._client_id or memory.get("client id")):
            # The id belongs to the store, so that a trial never takes the plant's own session.
            client_id = f"situate{uuid.uuid4().hex[:16]}"
            yield Reading(remember={"client id": client_id})
        with Connection(self._broker, client_id) as connection:
            session, resumed = [self.address, client_id], connection.resumed
            lost = not resumed and memory.get("session") == session
            numbering = Numbering(memory, resumed=resumed, usable=self._is_numbered)
            trust = Trust(self._store, memory)
            inbox = Inbox(self._payloads, trust, numbering, memory, resumed=resumed)
            # This is committed before subscribing, since the next connection could not tell.
            [first] = inbox.take([])
            remember = {**first.remember, **numbering.changes()}
            yield replace(first, remember=remember, gap=_LOST_SESSION if lost else None)

            dropped = [one for one in memory.get("filters", ()) if one not in self._filters]
            weak = connection.subscribe(self._filters, dropped)
            warning = _ONLY_QOS_0.format(", ".join(weak)) if weak else None
            yield Reading(remember={"session": session, "filters": self._filters})
            for reading in self._readings(connection, inbox, numbering):
                yield replace(reading, warning=warning)

    def _readings(
        self, connection: Connection, inbox: Inbox, numbering: Numbering
    ) -> Iterator[Reading]:
        has_asked_again = False
        while True:
            messages = connection.receive(WAIT_SECONDS)
            for reading in inbox.take(messages):
                yield reading
                # The retained messages may have been dropped too. They could themselves be what
                # fills the queue, so this is done only once.
                if reading.gap and not has_asked_again:
                    connection.ask_for_retained(self._filters)
                    has_asked_again = True
            connection.acknowledge(messages)
            if any(message.topic == PROBE for message in messages):
                self._may_probe = not self._payloads.wants(PROBE)
            elif not messages and numbering.may_end_in_a_loss() and self._may_probe:
                # A broker that does not answer is not asked again, since it may hang up on this.
                self._may_probe = False
                connection.ask_for_retained([PROBE], and_leave=True)
