"""A destination's choices, and how far it has come."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, time, timedelta, tzinfo
from typing import NamedTuple

from agent.decisions import Action
from agent.episodes.episode import Rank
from agent.messages.hours import Shift, on_duty_from
from agent.priorities import PRIORITIES, Priority
from agent.scopes import covers

NEVER = datetime.max.replace(tzinfo=UTC)
INTERVAL, PATIENCE = timedelta(minutes=5), timedelta(minutes=30)
REMIND_AFTER = timedelta(hours=4)
DIGEST_AT = (time(7), time(19))
_LONGEST_RETRY_SECONDS = 300
_CLOCKS_DIFFER = timedelta(minutes=1)


class Route(NamedTuple):
    scopes: tuple[str, ...] = ("",)
    actions: tuple[Action, ...] = ("alert", "review")
    after: timedelta = timedelta(0)
    interval: timedelta = INTERVAL
    remind_after: timedelta = REMIND_AFTER  # Zero means no reminders.
    patience: timedelta = PATIENCE  # With zero, all news interrupts.
    digest_at: tuple[time, ...] = DIGEST_AT
    zone: tzinfo = UTC
    priorities: tuple[Priority, ...] = PRIORITIES
    hours: tuple[Shift, ...] = ()  # With none, it is always on duty.
    others: tuple["Route", ...] = ()  # The site's other destinations, without their `others`.

    def takes(self, asset: str, rank: Rank, priority: Priority | None) -> bool:
        return (
            rank.action in self.actions
            and (rank == Rank.NEVER_QUIET or (priority or "medium") in self.priorities)
            and ("" in self.scopes or any(covers(one, asset) for one in self.scopes))
        )

    def on_duty_from(self, now: datetime) -> datetime:
        return on_duty_from(self.hours, self.zone, now)

    def is_woken(self, asset: str, rank: Rank, priority: Priority | None, now: datetime) -> bool:
        """Off duty, it is still woken if nobody else would be. An escalation is nobody."""
        return self.on_duty_from(now) == now or not any(
            not one.after and one.takes(asset, rank, priority) and one.on_duty_from(now) == now
            for one in self.others
        )


def unheard(routes: Sequence[Route], assets: Iterable[str]) -> Iterator[str]:
    """Describe the news that would reach nobody.

    >>> list(unheard([Route(priorities=("urgent", "high", "medium"))], ["u1/pump"]))
    ['low alarms']
    """
    first, units = [one for one in routes if not one.after], sorted({*assets} or {""})
    gaps: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for level in PRIORITIES:
        alerts, reviews = (
            tuple(unit for unit in units if not any(r.takes(unit, rank, level) for r in first))
            for rank in (Rank.ALERT, Rank.REVIEW)
        )
        own = {"alarms": alerts} if alerts == reviews else {"alerts": alerts, "reviews": reviews}
        for sort, places in own.items():
            gaps.setdefault((sort, places), []).append(level)
    for (sort, places), levels in gaps.items():
        more = f" and {len(places) - 1:,} more" * (len(places) > 1)
        where = f" on {places[0]}{more}" if 0 < len(places) < len(units) else ""
        which = "" if len(levels) == len(PRIORITIES) else f"{', '.join(levels)} "
        yield from [f"{which}{sort}{where}"] * bool(places)


class Sent(NamedTuple):
    """What a destination must remember of its last message."""

    time: datetime
    only_reviews: bool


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
