"""Tell a maintenance system of each defect, and record the order number that it answers with."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any

import httpx

from agent.canonical import digest
from agent.events import Defect, InvalidEvent, parse_event
from agent.messages.writing import defect_link
from agent.rulings.defects import RecordedDefect
from store.delivery.outbox import OutboxEntry
from store.ledger.rulings import defect_as_of
from streams.delivery.channels import Endpoint
from streams.processing.processor import Processor
from streams.records import event_record
from streams.runtime.destination import Destination

_BY = "maintenance system"


class DefectHook(Endpoint, Destination):
    kind = "defects"

    def __init__(
        self,
        url: str,
        console_url: str,
        processor: Processor,
        describe: Callable[[RecordedDefect], dict[str, Any]],
    ) -> None:
        super().__init__(url, console_url)
        self._processor, self._describe = processor, describe
        self._sent = -1  # A retry of a later change need not repeat the earlier ones.

    def deliver(self, entries: Sequence[OutboxEntry]) -> None:
        for place in (place for entry in entries for place in entry.defects if place > self._sent):
            with self._processor.store.read() as connection:
                defect, status = defect_as_of(connection, place)
            # The system need not hear of the number that it has just given.
            if status != "changed" or defect.by != _BY:
                link = defect_link(self.console_url, defect.id)
                body = {"status": status, "url": link, **self._describe(defect)}
                body |= {"state": "closed"} if status == "withdrawn" else {}
                key = digest([defect.id, place, status])[:32]
                self._record_order(defect.id, self._post(self._url, body, {"Idempotency-Key": key}))
            self._sent = place

    def _record_order(self, id: str, reply: httpx.Response) -> None:
        now, latest = self._processor.now(), self._processor.rulebook().defects.get(id)
        with suppress(ValueError, LookupError, TypeError, InvalidEvent):
            order = reply.json()["order"]
            if not latest or latest.order or latest.repaired or not isinstance(order, str | int):
                return
            kept = {"id": id, "kinds": list(latest.kinds), "owner": latest.owner, "due": latest.due}
            said = {"order": str(order), "reason": f"Work order {order} was raised.", "by": _BY}
            time = max(latest.time, min(now, latest.due - timedelta.resolution))
            event = parse_event({"type": "defect", "time": time, "seen": latest.seen} | kept | said)
            assert isinstance(event, Defect)
            self._processor.process([event_record(event, self.name)])
