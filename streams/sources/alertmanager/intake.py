"""Read notifications in the light of what is stored, and of what Alertmanager says now."""

import logging
from collections.abc import Collection, Sequence
from datetime import datetime

from agent.episodes.firings import Listing, listing_of, may_be_stale
from agent.events import Incident
from store.delivery import alerts
from streams.processing.processor import Processor
from streams.records import Record
from streams.sources.alertmanager.api import ListedAlert, NoListing, Peers
from streams.sources.alertmanager.incoming import AlertMapping, Known, Notification

log = logging.getLogger(__name__)

# The sender waits for its answer meanwhile, and so does every other alert of the group.
_ASKING_SECONDS = 1


class Intake:
    def __init__(self, processor: Processor, mapping: AlertMapping, peers: Peers | None) -> None:
        self._processor, self._store = processor, processor.store
        self._mapping, self._peers = mapping, peers

    def read(self, body: bytes) -> list[Record]:
        """Return the records for the body of one webhook."""
        return self._read(Notification.parse(body), {})

    def read_listed(self, listed: Sequence[ListedAlert]) -> list[Record]:
        """Return the records for alerts that Alertmanager's API has just listed as firing."""
        notification = Notification([alert.as_notified() for alert in listed])
        return self._read(notification, dict.fromkeys(notification.keys(), "firing"))

    def _read(self, notification: Notification, listings: dict[str, Listing]) -> list[Record]:
        now, firing = self._processor.now(), notification.firing()
        with self._store.read() as connection:
            histories = alerts.histories(connection, notification.keys())
        doubtful = {k for k, start in firing.items() if may_be_stale(start, histories.get(k), now)}
        listings = listings | self._ask(doubtful.difference(listings))
        records = notification.records(self._mapping, Known(histories, listings, now))
        reported = {str(r.event.key): r.event.id for r in records if isinstance(r.event, Incident)}
        stored = {history.incident.id for history in histories.values()}
        self._note(firing, [k for k in firing if reported.get(k) not in stored], now)
        return records

    def _ask(self, keys: Collection[str]) -> dict[str, Listing]:
        if not (keys and self._peers):
            return {}
        try:
            run, firing = self._peers.list_alerts(_ASKING_SECONDS)
        except NoListing as error:
            log.warning("%s", error)
            return {}
        with self._store.read() as connection:
            runs = alerts.listed_in(connection, keys)
        return {k: listing_of(listed=k in firing, run=run, listed_in=runs.get(k)) for k in keys}

    def _note(self, firing: Collection[str], anew: Collection[str], now: datetime) -> None:
        if firing:
            # This takes the one lock, so that two overlapping groups cannot deadlock on their rows.
            with self._store.write() as connection:
                alerts.note_firing(connection, firing, anew, now)
