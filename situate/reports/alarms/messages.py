"""What people would have been sent about a report's alarms, by the live service's own rules."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from typing import Self

from agent.canonical import show_time
from agent.episodes.episode import REPEAT_WINDOW, Judged
from agent.messages.replay import replay
from agent.messages.timing import INTERVAL
from agent.messages.writing import Recall, Writer
from agent.report import Figures
from situate.settings import Settings


@dataclass(frozen=True)
class Listener:
    """The destination that a report imagines. `take` is given each message in words."""

    window: timedelta = REPEAT_WINDOW
    interval: timedelta = INTERVAL
    console: str = ""
    take: Callable[[Figures], object] | None = None

    @classmethod
    def of(cls, settings: Settings, take: Callable[[Figures], object] | None = None) -> Self:
        window = timedelta(seconds=settings.repeat_window_seconds)
        interval = timedelta(seconds=settings.notify_interval_seconds)
        return cls(window, interval, settings.console_url(), take)


USUAL = Listener()


def message_figures(
    history: Iterable[tuple[Judged, datetime | None]],
    listener: Listener,
    zone: tzinfo,
    recall: Recall,
) -> Figures:
    writer = Writer(listener.console, zone)
    days: Counter[date] = Counter()
    episodes: set[int] = set()
    longest = timedelta(0)
    for message in replay(history, listener.window, listener.interval):
        days[message.time.astimezone(zone).date()] += 1
        episodes.update(item.news.episode for item in message.items)
        longest = max(longest, *(message.time - item.news.time for item in message.items))
        if listener.take:
            title, body, _ = writer.message(message, recall)
            time = show_time(message.time)
            listener.take({"time": time, "title": title, "body": body, "kinds": message.kinds})
    worst = max(days, key=days.__getitem__, default=None)
    return {
        "total": days.total(),
        "worst_day": days[worst] if worst else 0,
        "worst_at": worst and worst.isoformat(),
        "episodes": len(episodes),
        "longest_wait_seconds": longest.total_seconds(),
    }
