"""What one destination would have been sent about a history, without reminders."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime, timedelta
from heapq import heappop, heappush

from agent.episodes.episode import REPEAT_WINDOW, Episode, Judged, News, Rank, due_at
from agent.episodes.tracking import Cleared, Tracker
from agent.messages.inbox import Inbox, Memory
from agent.messages.message import Message, UpsetBrief, played_down, worst_of
from agent.messages.routes import NEVER, Route
from agent.naming import AlarmName
from agent.upsets.finding import LARGE, Finder, Group, Start, unit_of, upset_id

History = Iterable[tuple[Judged, datetime | None]]
"""Decisions in order of time, each with when its incident cleared."""

_GAP = timedelta(days=31)  # A log that is silent for longer has a gap, or a mistyped date.


class Replay:
    def __init__(
        self, route: Route, window: timedelta = REPEAT_WINDOW, unit_depth: int | None = None
    ) -> None:
        self.tracker, self._inbox, self._depth = Tracker(window), Inbox(route, Memory()), unit_depth
        self.groups: dict[int, Group] = {}
        """The group of each episode that has one."""
        self.interruptions = Counter[tuple[str, str]]()
        """How many episodes of each kind have interrupted, in each mode."""
        self._woken: set[int] = set()
        self._latest: dict[str, int] = {}
        self._finder = Finder()
        self._timers: list[tuple[datetime, int]] = []
        self._timed: set[int] = set()
        self._next: datetime | None = None  # Nothing is due before this.
        self._sends, self._is_over = NEVER, False
        self._now: datetime | None = None
        self._heard = NEVER  # The time of the latest raise.

    def of_decisions(self, history: History) -> Iterator[Message]:
        tracker, inbox = self.tracker, self._inbox
        clears: list[Cleared] = []
        for judged, cleared in history:
            while clears and clears[0].time <= judged.time:
                yield from self._clear(heappop(clears))
            if self._next is None or self._next < judged.time:
                yield from self._until(judged.time)
            is_open = judged.ongoing and (cleared or NEVER) > judged.time
            if is_open and cleared:
                heappush(clears, Cleared(cleared, judged.incident))
            self._now = self._heard = judged.time
            if episode := tracker.judge(judged, is_open=is_open):
                if episode.number == judged.number:
                    self._begin(episode)
                self._changed(episode)
        self._is_over = True
        while clears:
            yield from self._clear(heappop(clears))
        yield from self._to_the_end(inbox)

    def of_episodes(self, episodes: Iterable[Episode]) -> Iterator[Message]:
        """This is quicker, and knows of each episode only when it began and how it turned out."""
        for one in episodes:
            yield from self._until(one.since)
            self._heard = one.since
            self.tracker.episodes[one.number] = one
            self.tracker.news.append(News(one.since, "start", one.number, one.kind, "", one.rank))
            self._begin(one)
            self._changed(one)
        yield from self._to_the_end(self._inbox)

    def _to_the_end(self, inbox: Inbox) -> Iterator[Message]:
        while self._timers or inbox.pending or inbox.wakes:
            self._plan()
            if (time := self._next or NEVER) == NEVER:
                return
            yield from self._until(time + timedelta.resolution)

    def _clear(self, step: Cleared) -> Iterable[Message]:
        due = list(self._until(step.time)) if self._next is None or self._next < step.time else ()
        self._now = step.time
        if episode := self.tracker.clear(step):
            self._changed(episode)
        return due

    def _begin(self, episode: Episode) -> None:
        # If a clear was lost, the kind's last episode has ended only as this one began.
        if (earlier := self._latest.get(episode.kind, 0)) in self._inbox.episodes:
            self._inbox.notice(self.tracker.episodes[earlier])
        self._latest[episode.kind] = episode.number
        start = Start(episode.since, episode.kind, episode.number)
        if group := self._finder.add(unit_of(episode.asset, self._depth), start):
            self.groups.update((one.episode, group) for one in group.starts[self._known(group) :])
            if len(group.kinds) >= LARGE and not group.is_news:
                group.is_news = True
                own = (self.tracker.episodes[one.episode] for one in group.starts)
                worst = max(own, key=lambda one: one.gravity)
                self.tracker.news.append(
                    News(start.time, "upset", worst.number, worst.kind, "", worst.rank)
                )

    def _known(self, group: Group) -> int:
        return len(group.starts) - 1 if group.starts[0].episode in self.groups else 0

    def _changed(self, episode: Episode) -> None:
        """A timer is set once, and moved on only when it is reached, so that chatter is cheap."""
        inbox, tracker, number = self._inbox, self.tracker, episode.number
        due = None if number in self._timed else due_at(episode, tracker.window)
        if due:
            self._timed.add(number)
            heappush(self._timers, (due, number))
            self._next = min(due, self._next or due)
        before = inbox.wakes.get(number)
        if number in inbox.episodes:
            inbox.notice(episode)
        if tracker.news:
            for news in tracker.news:
                inbox.hear(news, tracker.episodes[news.episode])
            tracker.news.clear()
        elif inbox.wakes.get(number) == before:
            return
        self._plan()

    def _plan(self) -> None:
        self._sends = min(self._inbox.due(), self._inbox.digest_due())
        self._next = min(self._timers[0][0], self._sends) if self._timers else self._sends

    def _until(self, end: datetime) -> Iterator[Message]:
        """Do what falls due before `end`, so that the news of one instant goes in one message."""
        inbox, episodes = self._inbox, self.tracker.episodes
        if self._next is None:
            inbox.pass_digest(end)
            self._plan()
        while self._next is not None and (now := self._next) < end:
            self._now = now = max(now, self._now or now)
            if self._timers and self._timers[0][0] <= now:
                self._timed.remove(number := heappop(self._timers)[1])
                self._next = min(self._timers[0][0], self._sends) if self._timers else self._sends
                self._changed(self.tracker.advance(number, now))
                continue
            # What still stands is no reason for digests after the log, or in a gap of it.
            is_digest, is_logged = inbox.due() > now, not self._is_over and now - self._heard < _GAP
            is_wanted = is_logged or inbox.pending or not is_digest
            if is_wanted and (message := inbox.message(now, self._briefs, digest=is_digest)):
                woken = {n for n, wake in inbox.wakes.items() if wake.time <= now} - self._woken
                self.interruptions.update((episodes[n].kind, episodes[n].mode) for n in woken)
                self._woken |= woken
                for number in played_down((episodes[one.episode] for one in message.news), now):
                    episodes[number] = episodes[number]._replace(told=Rank.QUIET)
                inbox.sent(message, message.named(message.room))
                yield message
            else:
                is_idle = not (inbox.wakes or self._timers) and end < NEVER
                inbox.pass_digest(end - timedelta.resolution if is_idle else now)
            self._plan()

    def _briefs(self, episodes: Collection[Episode]) -> dict[int, UpsetBrief]:
        groups = {n: g for one in episodes if (g := self.groups.get(n := one.number)) and g.counts}
        briefs = {
            key: self._brief(group) for key, group in {id(g): g for g in groups.values()}.items()
        }
        return {number: briefs[id(group)] for number, group in groups.items()}

    def _brief(self, group: Group) -> UpsetBrief:
        own = [self.tracker.episodes[one.episode] for one in group.starts]
        firsts = {
            one.kind: one for one in own if one.kind in group.first and one.since == group.since
        }
        first = [AlarmName(e.asset, e.key, e.text, e.priority) for _, e in sorted(firsts.items())]
        counts = len(group.kinds), sum(one.raises for one in own)
        id = upset_id(group.unit, group.since)
        return UpsetBrief(id, group.unit, group.since, *counts, first, worst=worst_of(own))
