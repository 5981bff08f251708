"""Page people about `alert` and `review` decisions, and resolve the pages again.

The outbox is first folded into the `pages` table, which says what a destination should be
told, and that table is then sent. So an outage, a restart or one message that the receiver
objects to loses nothing and holds up nothing else.
"""

import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from agent.judging.never_quiet import rules_of
from agent.messages.page_queue import Lane, first_lane, retry_wait, wait_granted
from agent.messages.pages import Page, may_change_a_page, page_changes, standing_pages
from agent.policy import Policy
from agent.reports import PlainReport
from store.db.database import Connection, Store
from store.delivery import outbox
from store.delivery.outbox import OutboxEntry
from store.delivery.pages import Pages, incident_states
from streams.delivery.channels import Channel, PageUpdate, Refused, Undelivered, Unreachable
from streams.runtime.destination import Destination

log = logging.getLogger(__name__)

# A turn is short, so that a more urgent page never waits long for one to end.
_REQUESTS_IN_A_TURN = 16
_SECONDS_IN_A_TURN = 0.5
_CLOCKS_DIFFER = 5
"""The most, in seconds, by which the clocks of one store's processes may differ."""


class Pager(Destination):
    def __init__(
        self,
        store: Store,
        channel: Channel,
        hold: float,
        resend: float = 30,
        *,
        policy: Policy | None = None,
        now: Callable[[], float] = time.time,
    ) -> None:
        """A one-off incident's page fires for `hold` seconds after it was delivered."""
        self.name = channel.name
        self._store, self._channel, self._now = store, channel, now
        self._policy = policy or Policy()
        self._hold, self._resend = hold, resend
        self._resend_at = 0.0
        self._resent_up_to = ""
        self._outage: str | None = None

    def prepare(self) -> None:
        with self._store.transaction() as connection:
            if outbox.add_cursor(connection, self.name):
                pages = Pages(connection, self.name)
                pages.add(self._ranked(pages.inherited(self._channel.kind, self._now())))

    def deliver(self, entries: Sequence[OutboxEntry]) -> None:
        with self._store.transaction() as connection:
            # Move the cursor in the same transaction, or a process that has lost its lease could
            # bring back a page that was resolved long ago.
            for entry in outbox.take(connection, self.name, entries):
                self._fold(connection, entry)

    def _fold(self, connection: Connection, entry: OutboxEntry) -> None:
        pages, now = Pages(connection, self.name), entry.created_at.timestamp()
        ids = {one.incident for one in entry.decisions if may_change_a_page(one)}
        repeated = [one for one in entry.repeated if one.ongoing and one.action != "quiet"]
        ids.update(one.incident for one in repeated)
        states = incident_states(connection, ids) if ids else {}
        new, ended = page_changes(entry.decisions, states, live=entry.live, now=entry.created_at)
        new += standing_pages(repeated, states, entry.created_at)
        ended += entry.cleared
        pages.put(self._ranked(new), resolve_replaced=self._channel.holds_alerts)
        if ended:
            if self._channel.holds_alerts:
                # In catching up, a page may have been sent just before its end was read.
                pages.unsend(now + _CLOCKS_DIFFER, now, ended)
            pages.end(ended, now)

    def _ranked(self, pages: Sequence[Page]) -> list[Page]:
        return [
            replace(page, lane=first_lane(page.decision.action, breaks_rule=self._breaks(page)))
            for page in pages
        ]

    def _breaks(self, page: Page) -> bool:
        """Return whether the page's incident meets a `never_quiet` rule."""
        one = page.decision
        report = PlainReport(one.text, page.fields)
        return bool(rules_of(self._policy).broken_by(report, one.asset))

    def has_new_work(self) -> bool:
        behind = outbox.position(self._store, self.name) != outbox.end(self._store)
        with self._store.read() as connection:
            return behind or bool(Pages(connection, self.name).lanes_due(self._now(), self._hold))

    def upkeep(self) -> bool:
        with self._store.read() as connection:
            pages = Pages(connection, self.name)
            lanes = pages.lanes_due(self._now(), self._hold)
            if self._outage and not self._has_something_to_retry(pages):
                self._outage = None  # Another process has delivered what failed here.
        more = any(map(self._take_turn, lanes))
        if self._channel.holds_alerts and time.monotonic() >= self._resend_at:
            more |= self._send_again()
        if self._outage:
            raise Unreachable(self._outage)
        return more

    def _has_something_to_retry(self, pages: Pages) -> bool:
        if pages.any_stuck() or pages.is_paused(self._now()):
            return True
        return self._channel.holds_alerts and bool(pages.firing(most=1))

    def _take_turn(self, lane: Lane) -> bool:
        """Send the first pages of a lane. Return True if later lanes are to wait for more."""
        # Retries go alone, so that a bad page cannot keep failing those that it went with.
        size = 1 if lane.is_retry else self._channel.batch
        most = size * _REQUESTS_IN_A_TURN
        with self._store.read() as connection:
            due = Pages(connection, self.name).due(lane, self._now(), self._hold, most)
        deadline = time.monotonic() + _SECONDS_IN_A_TURN
        sent: list[Page] = []
        try:
            for start in range(0, len(due), size):
                if self._try(group := due[start : start + size]):
                    sent += group
                elif lane.is_retry:
                    return False
                elif self._outage or self._is_paused():
                    return True
                if time.monotonic() > deadline:
                    return True
        finally:
            self._settle(sent)
        return len(due) == most

    def _try(self, group: list[Page]) -> bool:
        """Send the pages in one request. If it fails, give each its own time to try again."""
        updates = [
            PageUpdate(page.decision, page.sent_at is None, page.fields)
            for page in group
            if page.is_worth_sending(holds_alerts=self._channel.holds_alerts)
        ]
        began = time.monotonic()
        if not (failure := self._send(updates)):
            return True
        if isinstance(failure, Refused) and not group[0].failures:
            log.warning("%s: page %r: %s (trying again)", self.name, group[0].decision.id, failure)
        took = time.monotonic() - began
        with self._store.transaction() as connection:
            for page in group:
                wait = retry_wait(page.failures + 1, took=took, asked=failure.retry_after)
                Pages(connection, self.name).defer(page, self._now() + wait, str(failure))
        return False

    def _send(self, updates: list[PageUpdate]) -> Undelivered | None:
        if not updates:
            return None
        try:
            self._channel.send(updates)
        except Refused as refusal:
            self._outage = None
            return refusal
        except Unreachable as outage:
            self._note_outage(outage)
            return outage
        self._outage = None
        return None

    def _note_outage(self, outage: Unreachable) -> None:
        self._outage, now = str(outage), self._now()
        self._resend_at, self._resent_up_to = 0.0, ""
        with self._store.transaction() as connection:
            pages = Pages(connection, self.name)
            if outage.retry_after:
                pages.pause(now + wait_granted(outage.retry_after))
            if self._channel.holds_alerts:
                # The receiver may have gone down before notifying anyone, so resend recent pages.
                pages.unsend(now - self._hold, now)

    def _is_paused(self) -> bool:
        with self._store.read() as connection:
            return Pages(connection, self.name).is_paused(self._now())

    def _settle(self, sent: list[Page]) -> None:
        # A page that ended while it waited fires as a one-off. If resolved at once, it would be
        # gone before Alertmanager next notified anyone.
        if sent:
            with self._store.transaction() as connection:
                pages = Pages(connection, self.name)
                pages.settle(sent, self._now(), hold_ended=self._channel.holds_alerts)

    def _send_again(self) -> bool:
        """Repeat the next few firing pages, and return True if more are to follow."""
        if self._is_paused():
            return False
        with self._store.read() as connection:
            firing = Pages(connection, self.name).firing(self._resent_up_to, self._channel.batch)
        failure = self._send([PageUpdate(page.decision, True, page.fields) for page in firing])
        if isinstance(failure, Unreachable):
            return False
        if failure:
            log.warning("%s: repeating its alerts: %s", self.name, failure)
        self._resent_up_to = firing[-1].decision.incident if firing else ""
        if not firing and not self._outage:
            self._resend_at = time.monotonic() + self._resend
        return bool(firing)

    def close(self) -> None:
        self._channel.close()
