"""The messages that someone on call would have had, as the report counts and writes them."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import date, timedelta, tzinfo
from statistics import median
from typing import Self

from agent.canonical import show_time
from agent.episodes.episode import REPEAT_WINDOW
from agent.messages.message import Message
from agent.messages.replay import Replay
from agent.messages.routes import Route
from agent.messages.writing import Recall, Writer
from agent.report import Figures
from situate.settings import Settings


@dataclass(frozen=True)
class Listener:
    """The destination that a report imagines. `take` is given each message in words."""

    window: timedelta = REPEAT_WINDOW
    route: Route = field(default_factory=Route)
    console: str = ""
    take: Callable[[Figures], object] | None = None
    unit_depth: int | None = None

    @classmethod
    def of(cls, settings: Settings, take: Callable[[Figures], object] | None = None) -> Self:
        window, route = (
            timedelta(seconds=settings.repeat_window_seconds),
            settings.usual_route(settings.zone),
        )
        return cls(window, route, settings.console_url(), take, settings.unit_depth)

    def replay(self, zone: tzinfo) -> Replay:
        return Replay(self.route._replace(zone=zone), self.window, self.unit_depth)


def message_figures(
    messages: Iterable[Message], listener: Listener, zone: tzinfo, recall: Recall
) -> Figures:
    writer = Writer(listener.console, zone)
    days: Counter[date] = Counter()
    episodes: set[int] = set()
    longest, digests = timedelta(0), 0
    for message in messages:
        days[message.time.astimezone(zone).date()] += 1
        digests += (is_digest := message.sort == "digest")
        episodes.update(one.episode for one in message.news)
        longest = max([longest, *(message.time - one.time for one in message.news)])
        if listener.take:
            title, body, *_ = writer.message(message, recall)
            line = {"time": show_time(message.time), "title": title, "body": body}
            listener.take(line | {"kinds": message.kinds, "digest": is_digest})
    worst = max(days, key=days.__getitem__, default=None)
    return {
        "total": days.total(),
        "digests": digests,
        "median_day": median(days.values()) if days else 0,
        "worst_day": days[worst] if worst else 0,
        "worst_at": worst and worst.isoformat(),
        "episodes": len(episodes),
        "longest_wait_seconds": longest.total_seconds(),
    }
