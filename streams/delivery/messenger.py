"""Tell one destination the news, in messages, digests and reminders.

A message is sent first and recorded afterwards, so a crash between the two repeats that one
message and loses none. The news itself stays in the store, where each destination has a place.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Protocol

from agent.episodes.episode import News, Rank, set_back
from agent.messages.inbox import Inbox, reminder
from agent.messages.message import Entry, Item, Message, played_down, worst_first
from agent.messages.routes import Place, Route
from agent.messages.writing import OutgoingMessage, Recall, Writer
from store.db.database import Connection, Store
from store.db.head import Head
from store.delivery import recipients
from store.episodes.diagnoses import Diagnoses
from store.episodes.reading import news_after, numbered_episodes, to_remind_of
from store.models.known import LedgerReader
from store.queries.briefs import briefs_of, overdue_defects
from streams.delivery.channels import Refused, Undelivered
from streams.runtime.duties import Duty

log = logging.getLogger(__name__)

_BETWEEN_LOOKS = timedelta(seconds=30)


class MessageService(Protocol):
    name: str

    def fits(self, message: OutgoingMessage) -> bool: ...

    def send(self, message: OutgoingMessage) -> None:
        """Return once the service has taken the message, or else raise `Undelivered`."""


class Messenger(Duty):
    follows_outbox, interval = True, 0.25

    def __init__(
        self,
        store: Store,
        service: MessageService,
        route: Route,
        writer: Writer,
        recall: Recall,
        now: Callable[[], datetime] = lambda: datetime.now(UTC),
        diagnoses: Diagnoses | None = None,
    ) -> None:
        self.name = service.name
        self._store, self._service, self._route, self._now = store, service, route, now
        self._writer, self._recall = replace(writer, fits=service.fits), recall
        self._diagnoses = diagnoses or Diagnoses()
        self._rulings = LedgerReader(store, "")
        # These only save reading all that waits at every step.
        self._known: object = None
        self._is_stopping = False
        self._looked_at = self._look_at = now()

    def link_to(self, console: str) -> None:
        self._writer = replace(self._writer, console=console)

    def stop_waiting(self) -> None:
        """Send all news that waits now, since no process may be left to do it."""
        self._route, self._is_stopping = self._route._replace(interval=timedelta(0)), True

    def prepare(self) -> None:
        with self._store.transaction() as connection:
            recipients.register(connection, self.name, self._route, self._now())

    def has_new_work(self) -> bool:
        with self._store.read() as connection:
            is_same = self._state(connection) == self._known
        return not (is_same and self._looked_at <= self._now() < self._look_at)

    def step(self) -> bool:
        with self._store.read() as connection:
            place, state = recipients.place_of(connection, self.name), self._state(connection)
        if place is None:  # It was forgotten while this process waited to try again.
            self.prepare()
            return True
        if state != self._known or not self._looked_at <= self._now() < self._look_at:
            self._known = None
            if self._look(place):
                return True
            self._known = state
        if place.problem:
            raise Undelivered(place.problem)
        return False

    def _state(self, connection: Connection) -> object:
        head = Head.load(connection)
        place = recipients.place_of(connection, self.name)
        return self._route, self._is_stopping, place, head.outbox, head.news, head.size

    def _look(self, place: Place) -> bool:
        """Do the one thing that is due, and return whether there was any."""
        with self._store.read() as connection:
            waiting, now = news_after(connection, place.position), self._now()
            place = place.at(now)
            inbox = self._inbox(connection, place, waiting, now)
            upsets = partial(briefs_of, connection, self._diagnoses, now)
            due = self._due(inbox, place)
            message = self._reminder(connection, inbox, place, now)
            # A new destination first hears what was outstanding, so that it hears nothing twice.
            if due <= now and (place.reminded or not message):
                message = inbox.message(now, upsets, digest=inbox.due() > now)
        if message:
            if not self._count_as_untold(inbox, message.news, now):
                return True
            written = self._writer.message(message, self._recall)
            self._send(written)
            if message.sort == "reminder":
                inbox.reminded(message, written.named)
            else:
                inbox.sent(message, written.named)
        else:
            lapsed = inbox.lapsed(now)
            if not self._count_as_untold(inbox, lapsed, now):
                return True
            inbox.drop(lapsed)
            inbox.tidy(now)
            if due <= now and inbox.digest_due() <= now:
                inbox.pass_digest(now)
        looked = waiting[-1].news.number if waiting else place.position
        kept = (one.number - 1 for own in inbox.pending.values() for one in own)
        position, due = min(kept, default=looked), self._due(inbox, place)
        owed = min(inbox.due(), inbox.digest_due())
        with self._store.transaction() as connection:
            if message:
                recipients.note_success(connection, self.name)
            if (message and message.sort == "reminder") or not (place.reminded or place.failures):
                recipients.note_reminder(connection, self.name, now)
            recipients.advance(connection, self.name, position, looked, owed, inbox)
        times = (due, place.retry_at, now + _BETWEEN_LOOKS)
        self._looked_at, self._look_at = now, min(time for time in times if time and time > now)
        return bool(message) or position > place.position

    def _inbox(
        self, connection: Connection, place: Place, waiting: list[Item], now: datetime
    ) -> Inbox:
        inbox = Inbox(
            self._route, memory := recipients.memory_of(connection, self.name), place.last
        )
        if not memory.digested or memory.digested > now:
            inbox.pass_digest(now)
        # News comes first, since an episode that is over and has none is forgotten.
        for news, episode in waiting:
            inbox.hear(news._replace(time=min(news.time, now)), set_back(episode, now))
        for episode in sorted(numbered_episodes(connection, memory.watched)):
            inbox.notice(set_back(episode, now))
        rulebook = self._rulings.catch_up(connection, Head.load(connection)).rulebook
        inbox.hear_of_overdue(overdue_defects(connection, rulebook, now))
        if self._is_stopping:
            inbox.hurry(now)
        return inbox

    def _due(self, inbox: Inbox, place: Place) -> datetime:
        """A new `never_quiet` match is worth an attempt, however often the others have failed."""
        due = min(inbox.due(), inbox.digest_due())
        if not place.failed_at or not place.retry_at:
            return due
        dangers = (one.time for one in inbox.wakes.values() if one.rank == Rank.NEVER_QUIET)
        return min([max(due, place.retry_at), *(t for t in dangers if t > place.failed_at)])

    def _reminder(
        self, connection: Connection, inbox: Inbox, place: Place, now: datetime
    ) -> Message | None:
        """Return the reminder that is due. A new destination's first is due at once."""
        route, watched = self._route, inbox.memory.watched
        if (place.reminded and not route.remind_after) or now < (place.retry_at or now):
            return None
        own = [
            (one, min(now, max(time, place.reminded or time, (watch and watch.woken) or time)))
            for one, time in to_remind_of(connection, now, place.position)
            if route.takes(one.asset, one.told, one.priority)
            and route.is_woken(one.asset, one.told, one.priority, now)
            and not (one.number in inbox.pending and one.number in inbox.wakes)
            and ((watch := watched.get(one.number)) is None or watch.woken)
        ]
        wait = route.remind_after if place.reminded else timedelta(0)
        entries = [Entry([one], "outstanding") for one in reminder(own, place.reminded, now, wait)]
        return Message(now, "reminder", sorted(entries, key=worst_first)) if entries else None

    def _count_as_untold(self, inbox: Inbox, news: Sequence[News], now: datetime) -> bool:
        """Return False if an episode has changed meanwhile, so that all must be read again."""
        if not (quiet := played_down((inbox.episodes[one.episode] for one in news), now)):
            return True
        with self._store.write() as connection:
            return recipients.count_as_untold(connection, quiet)

    def _send(self, message: OutgoingMessage) -> None:
        try:
            try:
                self._service.send(message)
            except Refused:  # The same words would be refused again, and hold up all later news.
                self._service.send(self._writer.stand_in(message))
                log.warning("%s: it refused a message, and took one without the details", self.name)
        except Undelivered as failure:
            with self._store.transaction() as connection:
                recipients.note_failure(connection, self.name, self._now(), str(failure))
            raise
