"""What one destination with the default settings would have been sent, without reminders."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from heapq import heappop, heappush

from agent.episodes.episode import REPEAT_WINDOW, Episode, Judged, News, Rank, due_at
from agent.episodes.tracking import Cleared, Tracker
from agent.messages.timing import INTERVAL, Item, Message, Sent, message, played_down, send_at

_NEVER = datetime.max.replace(tzinfo=UTC)


def replay(
    history: Iterable[tuple[Judged, datetime | None]],
    window: timedelta = REPEAT_WINDOW,
    interval: timedelta = INTERVAL,
) -> Iterator[Message]:
    """Yield the messages of some decisions in time order, each with when its incident cleared."""
    run = _Run(Tracker(window), interval)
    for step, is_open in _steps(history):
        yield from run.until(step.time)
        if isinstance(step, Cleared):
            run.changed(run.tracker.clear(step))
        else:
            run.changed(run.tracker.judge(step, is_open=is_open))
    yield from run.until(_NEVER)


def _steps(
    history: Iterable[tuple[Judged, datetime | None]],
) -> Iterator[tuple[Judged | Cleared, bool]]:
    """Put each clear in its place, and say of each step whether it leaves its incident open."""
    clears: list[Cleared] = []
    for judged, cleared in history:
        while clears and clears[0].time <= judged.time:
            yield heappop(clears), False
        is_open = judged.ongoing and (cleared or _NEVER) > judged.time
        if is_open and cleared:
            heappush(clears, Cleared(cleared, judged.incident))
        yield judged, is_open
    yield from ((one, False) for one in sorted(clears))


class _Run:
    def __init__(self, tracker: Tracker, interval: timedelta) -> None:
        self.tracker, self._interval = tracker, interval
        self._timers: list[tuple[datetime, int]] = []
        self._waiting: list[News] = []
        self._last: Sent | None = None
        self._send_at = _NEVER

    def changed(self, episode: Episode | None) -> None:
        if episode and (due := due_at(episode, self.tracker.window)):
            heappush(self._timers, (due, episode.number))
        for news in self.tracker.news:
            self._waiting.append(news)
            self._send_at = min(self._send_at, send_at(news, self._last, self._interval))
        self.tracker.news.clear()

    def until(self, end: datetime) -> Iterator[Message]:
        """Do what falls due before `end`, so that the news of one instant goes in one message."""
        episodes = self.tracker.episodes
        while True:
            timer = self._timers[0][0] if self._timers else _NEVER
            if min(timer, self._send_at) >= end:
                return
            if timer <= self._send_at:
                self.tracker.advance(heappop(self._timers)[1], timer)
                self.changed(None)
                continue
            items = [Item(news, episodes[news.episode]) for news in self._waiting]
            due = message(items, self._last, self._send_at, self._interval)
            assert due is not None
            for number in played_down(items, due.time):
                episodes[number] = episodes[number]._replace(told=Rank.QUIET)
            self._waiting, self._last, self._send_at = [], due.sent, _NEVER
            yield due
