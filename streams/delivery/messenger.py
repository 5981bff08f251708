"""Tell one destination the news, in messages and reminders.

A message is sent first and recorded afterwards, so a crash between the two repeats that one
message and loses none. The news itself stays in the store, where each destination has a place.
"""

import logging
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Protocol

from agent.messages.routes import Place, Route, next_due, next_message, next_reminder
from agent.messages.timing import played_down
from agent.messages.writing import OutgoingMessage, Recall, Writer
from store.db.database import Store
from store.delivery import recipients
from store.episodes.reading import news_after, to_remind_of
from store.episodes.tracking import last_news
from streams.delivery.channels import Refused, Undelivered
from streams.runtime.duties import Duty

log = logging.getLogger(__name__)

_BETWEEN_LOOKS = timedelta(seconds=30)


class MessageService(Protocol):
    name: str

    def fits(self, letter: OutgoingMessage) -> bool: ...

    def send(self, letter: OutgoingMessage) -> None:
        """Return once the service has taken the letter, or else raise `Undelivered`."""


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
    ) -> None:
        self.name = service.name
        self._store, self._service, self._route, self._now = store, service, route, now
        self._writer, self._recall = replace(writer, fits=service.fits), recall
        # These only save reading all that waits at every step of a flood.
        self._known: tuple[Route, Place] | None = None
        self._read_up_to = 0
        self._looked_at = self._look_at = now()

    def link_to(self, console: str) -> None:
        self._writer = replace(self._writer, console=console)

    def stop_waiting(self) -> None:
        """Send what waits for the interval's end now, since no process may be left to do it."""
        self._route = self._route._replace(interval=timedelta(0))

    def prepare(self) -> None:
        with self._store.transaction() as connection:
            recipients.register(connection, self.name, self._route, self._now())

    def has_new_work(self) -> bool:
        with self._store.read() as connection:
            known = self._route, recipients.place_of(connection, self.name)
            is_same = known == self._known and last_news(connection) <= self._read_up_to
        return not (is_same and self._looked_at <= self._now() < self._look_at)

    def step(self) -> bool:
        route = self._route
        with self._store.read() as connection:
            place = recipients.place_of(connection, self.name)
            is_known = (route, place) == self._known
            fresh = news_after(connection, self._read_up_to) if is_known else []
        if place is None:  # It was forgotten while this process waited to try again.
            self.prepare()
            return True
        now = self._now()
        if fresh:
            self._read_up_to = fresh[-1].news.number
            self._look_at = min(self._look_at, next_due(route, place.at(now), fresh, now))
        if not (is_known and self._looked_at <= now < self._look_at):
            self._known = None
            if self._look(route, place.at(now)):
                return True
            self._known = route, place
        if place.problem:
            raise Undelivered(place.problem)
        return False

    def _look(self, route: Route, place: Place) -> bool:
        """Do the one thing that is due, and return whether there was any."""
        with self._store.read() as connection:
            waiting, now = news_after(connection, place.position), self._now()
            told = to_remind_of(connection, now, place.position)
        due, position = next_message(route, place, waiting, now)
        own = (one for one in waiting if route.takes(one.episode.asset, one.news.rank))
        if quiet := played_down((one for one in own if one.news.number <= position), now):
            with self._store.write() as connection:
                if not recipients.count_as_untold(connection, quiet):
                    return True
        outstanding = next_reminder(route, place, told, waiting, now)
        # A new destination hears what was outstanding before any news, so it hears nothing twice.
        if outstanding and not (due and place.reminded):
            self._send(self._writer.reminder(outstanding, now, self._recall))
            with self._store.transaction() as connection:
                recipients.note_success(connection, self.name)
                recipients.note_reminder(connection, self.name, now)
        elif not (place.reminded or place.failures):
            with self._store.transaction() as connection:
                recipients.note_reminder(connection, self.name, now)
        elif due:
            self._send(self._writer.message(due, self._recall))
            with self._store.transaction() as connection:
                recipients.note_success(connection, self.name)
                recipients.advance(connection, self.name, position, due.sent)
        elif position > place.position:
            with self._store.transaction() as connection:
                recipients.advance(connection, self.name, position)
        else:
            self._read_up_to = waiting[-1].news.number if waiting else place.position
            times = (next_due(route, place, waiting, now), place.retry_at, now + _BETWEEN_LOOKS)
            self._looked_at, self._look_at = now, min(time for time in times if time and time > now)
            return False
        return True

    def _send(self, letter: OutgoingMessage) -> None:
        try:
            try:
                self._service.send(letter)
            except Refused:  # The same words would be refused again, and hold up all later news.
                self._service.send(self._writer.stand_in(letter))
                log.warning("%s: it refused a message, and took one without the details", self.name)
        except Undelivered as failure:
            with self._store.transaction() as connection:
                recipients.note_failure(connection, self.name, self._now(), str(failure))
            raise
