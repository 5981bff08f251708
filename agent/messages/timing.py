"""When a destination gets a message or a reminder, and what is in it."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from agent.episodes.episode import Episode, News, Rank, acknowledgement, is_outstanding

INTERVAL = timedelta(minutes=5)
REMIND_AFTER = timedelta(hours=4)


class Item(NamedTuple):
    """A piece of news, with its episode as it stands now."""

    news: News
    episode: Episode

    @property
    def expected(self) -> bool:
        """Whether it has turned quiet since. It is still sent, marked as now expected."""
        return self.episode.expected


class Sent(NamedTuple):
    """What a destination must remember of its last message."""

    time: datetime
    only_reviews: bool


class Message(NamedTuple):
    time: datetime
    items: list[Item]  # The worst first.

    @property
    def kinds(self) -> list[str]:
        return list(dict.fromkeys(item.news.kind for item in self.items))

    @property
    def sent(self) -> Sent:
        return Sent(self.time, all(item.news.rank == Rank.REVIEW for item in self.items))


def send_at(news: News, last: Sent | None, interval: timedelta = INTERVAL) -> datetime:
    """Return when this news makes a message due, which then takes all the news that waits."""
    if last is None or news.rank == Rank.NEVER_QUIET:
        return news.time
    if news.rank == Rank.ALERT and last.only_reviews:
        return news.time
    return max(news.time, last.time + interval)


def message(
    waiting: Sequence[Item], last: Sent | None, now: datetime, interval: timedelta = INTERVAL
) -> Message | None:
    """Return the message that is due, with everything that waits, or None if none is due yet."""
    if not any(send_at(item.news, last, interval) <= now for item in waiting):
        return None
    return Message(now, sorted(waiting, key=lambda i: (i.expected, -i.news.rank, i.news.time)))


def played_down(items: Iterable[Item], now: datetime) -> set[int]:
    """Return the episodes that must count as untold, once these items have been dealt with.

    Someone who heard only that an alarm is now expected must hear again if it turns loud.
    """
    return {
        one.number
        for _, one in items
        if one.expected and one.told and not (one.ended or acknowledgement(one, now))
    }


def escalated(waiting: Sequence[Item], now: datetime, after: timedelta) -> tuple[list[Item], int]:
    """Return what a destination with `after` hears of, and how many of `waiting` that settles.

    It hears of news that is at least that old, and whose episode is still outstanding.
    """
    young = (place for place, item in enumerate(waiting) if now - item.news.time < after)
    ripe = waiting[: next(young, len(waiting))]
    return [item for item in ripe if is_outstanding(item.episode, now, item.news.time)], len(ripe)


def reminder(
    told: Iterable[tuple[Episode, datetime]],
    last_reminder: datetime | None,
    now: datetime,
    remind_after: timedelta = REMIND_AFTER,
) -> list[Episode]:
    """Return the episodes of the reminder that is due, worst first, or none.

    Each episode comes with when it was last told. A reminder is due once an outstanding episode
    has gone untold for `remind_after`, and at most that often. It holds all that are outstanding.
    """
    if last_reminder and now - last_reminder < remind_after:
        return []
    waiting = [(one, time) for one, time in told if one.told and is_outstanding(one, now, time)]
    if all(now - time < remind_after for _, time in waiting):
        return []
    return sorted((one for one, _ in waiting), key=lambda one: (-one.rank, one.since))
