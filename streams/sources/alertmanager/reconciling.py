"""Clear the incidents whose alerts ended with no notification, as a silenced alert does."""

import logging
from collections.abc import Sequence
from datetime import datetime, timedelta

from agent.episodes.firings import listing_of
from agent.events import Clear
from store.delivery import alerts
from store.delivery.alerts import OpenAlert
from streams.processing.processor import Processor
from streams.records import event_record
from streams.runtime.duties import Duty
from streams.sources.alertmanager.api import AlertList, Peers
from streams.sources.alertmanager.incoming import SOURCE
from streams.sources.alertmanager.intake import Intake

log = logging.getLogger(__name__)

_BETWEEN_ROUNDS = timedelta(seconds=10)
# By default Alertmanager remembers for this long that it has notified of an alert.
_REMEMBERED = timedelta(hours=120)


class Reconciling(Duty):
    name, interval = "reconciling", 0.5

    def __init__(self, processor: Processor, intake: Intake, peers: Peers) -> None:
        self._processor, self._store = processor, processor.store
        self._intake, self._peers = intake, peers
        self._last_round: datetime | None = None
        self._missed: set[str] = set()

    def step(self) -> bool:
        now = self._processor.now()
        is_round = self._last_round is None or abs(now - self._last_round) >= _BETWEEN_ROUNDS
        # Read the store first, so that the list is newer than everything that it is to judge.
        with self._store.read() as connection:
            new = alerts.unchecked(connection)
            still_open = alerts.open_alerts(connection) if is_round else []
            withdrawn = alerts.withdrawn(connection) if is_round else set()
        # A new alert is looked up at once, since only one that was listed can be seen to go.
        if new or still_open or withdrawn:
            listed = self._peers.list_alerts()
            open_keys = {alert.key for alert in still_open}
            with self._store.write() as connection:
                alerts.note_listed(
                    connection, (new | open_keys).intersection(listed.firing), listed.run, now
                )
                alerts.note_checked(connection, new)
                if is_round:
                    alerts.prune(connection, now - _REMEMBERED)
            if is_round:
                self._clear_gone(still_open, listed, now)
                self._raise_again(withdrawn - open_keys, listed)
        if is_round:
            self._last_round = now
        return False

    def _clear_gone(
        self, still_open: Sequence[OpenAlert], listed: AlertList, now: datetime
    ) -> None:
        gone = [
            alert
            for alert in still_open
            if listing_of(
                listed=alert.key in listed.firing, run=listed.run, listed_in=alert.listed_in
            )
            == "gone"
        ]
        # Waiting for a second round lets an ordinary resolution come first, with the true end.
        twice = [alert for alert in gone if alert.incident in self._missed]
        self._missed = {alert.incident for alert in gone}
        if twice:
            with self._store.write() as connection:
                alerts.note_withdrawn(connection, {alert.key for alert in twice})
            clears = (Clear(time=max(now, one.time), incident=one.incident) for one in twice)
            self._processor.process([event_record(clear, SOURCE) for clear in clears])
            log.info("cleared %d incidents that Alertmanager no longer lists", len(twice))

    def _raise_again(self, withdrawn: set[str], listed: AlertList) -> None:
        """Alertmanager never told of their end, so it would not tell of their return either."""
        back = (listed.firing[key] for key in sorted(withdrawn.intersection(listed.firing)))
        if loud := [alert for alert in back if not alert.is_muted]:
            self._processor.process(self._intake.read_listed(loud))
