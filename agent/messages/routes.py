"""What one destination is to be sent next, given its choices and what it has had."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from agent.decisions import Action
from agent.episodes.episode import Episode, Rank
from agent.messages.timing import (
    INTERVAL,
    REMIND_AFTER,
    Item,
    Message,
    Sent,
    escalated,
    message,
    reminder,
    send_at,
)
from agent.scopes import covers

NEVER = datetime.max.replace(tzinfo=UTC)
_LONGEST_RETRY_SECONDS = 300
_CLOCKS_DIFFER = timedelta(minutes=1)


class Route(NamedTuple):
    """A destination's choices."""

    scopes: tuple[str, ...] = ("",)
    actions: tuple[Action, ...] = ("alert", "review")
    after: timedelta = timedelta(0)
    interval: timedelta = INTERVAL
    remind_after: timedelta = REMIND_AFTER  # Zero means no reminders.

    def takes(self, asset: str, rank: Rank) -> bool:
        return rank.action in self.actions and any(covers(one, asset) for one in self.scopes)


class Place(NamedTuple):
    """What a destination has had. The store keeps this, so any process can go on from it."""

    position: int  # All news up to this number has been sent, or was not for it.
    last: Sent | None = None
    reminded: datetime | None = None  # None until it has heard of what was outstanding at first.
    failures: int = 0
    failed_at: datetime | None = None
    problem: str | None = None

    def at(self, now: datetime) -> "Place":
        """Drop times that lie ahead, so that a clock that was set back silences nothing."""
        latest = now + _CLOCKS_DIFFER
        return self._replace(
            last=self.last if self.last and self.last.time <= latest else None,
            reminded=self.reminded if self.reminded and self.reminded <= latest else None,
            failed_at=self.failed_at if self.failed_at and self.failed_at <= latest else None,
        )

    @property
    def retry_at(self) -> datetime | None:
        wait = timedelta(seconds=min(2 ** min(self.failures, 16), _LONGEST_RETRY_SECONDS))
        return self.failed_at + wait if self.failed_at else None


def next_due(route: Route, place: Place, waiting: Iterable[Item], now: datetime) -> datetime:
    """Return when the first of this news makes a message due."""
    due = NEVER
    for news, episode in waiting:
        if route.takes(episode.asset, news.rank):
            ripe = news._replace(time=min(news.time, now) + route.after)
            time = send_at(ripe, place.last, route.interval)
            # A new `never_quiet` match is worth an attempt, however often the others have failed.
            is_urgent = news.rank == Rank.NEVER_QUIET and ripe.time > (place.failed_at or NEVER)
            due = min(due, time if is_urgent else max(time, place.retry_at or time))
    return due


def next_message(
    route: Route, place: Place, waiting: Sequence[Item], now: datetime
) -> tuple[Message | None, int]:
    """Return the message that is due, if any, and the position once it has been sent."""
    waiting = [Item(news._replace(time=min(news.time, now)), one) for news, one in waiting]
    heard, settled = escalated(waiting, now, route.after) if route.after else (waiting, None)
    own = [item for item in heard if route.takes(item.episode.asset, item.news.rank)]
    ripe = waiting[:settled]
    end = ripe[-1].news.number if ripe else place.position
    if not own:
        return None, end
    if next_due(route, place, own, now) > now:
        return None, own[0].news.number - 1
    return message(own, place.last, now, route.interval), end


def next_reminder(
    route: Route,
    place: Place,
    told: Iterable[tuple[Episode, datetime]],
    waiting: Iterable[Item],
    now: datetime,
) -> list[Episode]:
    """Return the episodes of the reminder that is due. A new destination's first is due at once."""
    if (place.reminded and not route.remind_after) or now < (place.retry_at or now):
        return []
    coming = {news.episode for news, one in waiting if route.takes(one.asset, news.rank)}
    own = [
        (one, min(now, max(time, place.reminded or time)))
        for one, time in told
        if route.takes(one.asset, one.told) and one.number not in coming
    ]
    wait = route.remind_after if place.reminded else timedelta(0)
    return reminder(own, place.reminded, now, wait)
