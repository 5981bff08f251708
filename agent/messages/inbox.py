"""The one rule for what interrupts a destination and what waits, live and in a replay."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import chain
from typing import NamedTuple

from agent.episodes.episode import Episode, News, Rank, is_outstanding
from agent.messages.hours import next_of
from agent.messages.message import Entry, Message, Overdue, UpsetBrief, Why, gathered
from agent.messages.routes import NEVER, Route, Sent
from agent.priorities import urgency

_FAMILIAR, _FAMILIAR_IF_LOW = timedelta(days=7), timedelta(days=30)
Upsets = Callable[[Collection[Episode]], Mapping[int, UpsetBrief]]


@dataclass(slots=True)
class Watch:
    """What a destination has heard of an episode that it may have to hear of again."""

    untold: bool = False
    """Whether its latest news was only counted."""
    woken: datetime | None = None
    worsened: bool = False
    all_clears: int = 0
    said_clear: bool = False
    """Whether it has had its all-clear, or is to get none."""


@dataclass
class Memory:
    """It holds no words, so there is nothing in it to redact."""

    told: dict[str, tuple[datetime, int]] = field(default_factory=dict)
    """When each kind was last named in each mode, and with what urgency."""
    watched: dict[int, Watch] = field(default_factory=dict)
    overdue: dict[str, datetime] = field(default_factory=dict)
    digested: datetime | None = None


class Wake(NamedTuple):
    time: datetime
    rank: Rank
    why: Why


class Inbox:
    """Give it news, and each change to an episode in `episodes`. Then ask when a message is due."""

    def __init__(self, route: Route, memory: Memory, last: Sent | None = None) -> None:
        self.route, self.memory, self.last = route, memory, last
        self.episodes: dict[int, Episode] = {}
        self.pending: dict[int, list[News]] = {}
        self.wakes: dict[int, Wake] = {}
        self._open: dict[str, int] = {}
        self._cleared: dict[str, int] = {}  # The episode of each kind that is owed an all-clear.
        self._overdue: list[Overdue] = []
        self._digest_due: datetime | None = None

    def hear(self, news: News, episode: Episode) -> None:
        if self.route.takes(episode.asset, news.rank, episode.priority):
            self.pending.setdefault(episode.number, []).append(news)
            self.notice(episode)

    def notice(self, episode: Episode) -> None:
        number, kind, watched = episode.number, episode.kind, self.memory.watched
        self.episodes[number] = episode
        if episode.open:
            self._open[kind] = number
        elif self._open.get(kind) == number:
            del self._open[kind]
        # An all-clear must not be the last word on a kind that is in alarm again.
        if (earlier := self._cleared.get(kind)) and (earlier == number or episode.open):
            del self._cleared[kind]
            if earlier != number:
                watched[earlier].said_clear = True
                self.notice(self.episodes[earlier])
        if self._has_cleared(episode):
            if kind in self._open:
                watched[number].said_clear = True
            else:
                self._cleared[kind] = max(number, self._cleared.get(kind, 0))
        if wake := self._wake(episode):
            self.wakes[number] = wake
            return
        self.wakes.pop(number, None)
        is_owed = number in self.pending or self._cleared.get(kind) == number
        if episode.ended and not (is_owed or episode.one_off_alert):
            del self.episodes[number]
            watched.pop(number, None)

    def hear_of_overdue(self, defects: Sequence[Overdue]) -> None:
        own = (one for one in defects if self.route.takes(one.asset, Rank.ALERT, one.priority))
        self._overdue = [] if self.route.after else list(own)

    def send_at(self, wake: Wake) -> datetime:
        last = self.last
        if last is None or wake.rank == Rank.NEVER_QUIET:
            return wake.time
        if wake.rank == Rank.ALERT and last.only_reviews:
            return wake.time
        return max(wake.time, last.time + self.route.interval)

    def due(self) -> datetime:
        """Return when something next interrupts."""
        overdue = map(self._wake_for, self._newly_overdue()) if self._overdue else ()
        return min(map(self.send_at, chain(self.wakes.values(), overdue)), default=NEVER)

    def digest_due(self) -> datetime:
        """A missed one is due at once, and one outside a destination's hours as they begin."""
        if self._digest_due is None:
            route, last = self.route, self.memory.digested
            time = next_of(route.digest_at, route.zone, last) if last and not route.after else None
            self._digest_due = route.on_duty_from(time) if time else NEVER
        return self._digest_due

    def pass_digest(self, now: datetime) -> None:
        self.memory.digested, self._digest_due = now, None
        self.tidy(now)
        told = self.memory.told
        self.memory.told = {
            key: one for key, one in told.items() if now - one[0] < _FAMILIAR_IF_LOW
        }

    def message(self, now: datetime, upsets: Upsets, *, digest: bool = False) -> Message | None:
        """Return all that there is to send. Nothing changes until it has been `sent`."""
        woke, waited, cleared, news = list[Entry](), list[Entry](), list[Episode](), list[News]()
        owed = {*self._cleared.values()}
        for number in sorted(self.episodes if digest else {*self.pending, *self.wakes, *owed}):
            episode, wake = self.episodes[number], self.wakes.get(number)
            news += (own := self._ripe(episode, now))
            if wake and wake.time <= now:
                woke.append(Entry([episode], wake.why))
                woke += [
                    Entry([episode], "upset") for one in own if one.sort == "upset" != wake.why
                ]
            elif own and not self.route.after:
                waited.append(Entry([episode], own[-1].sort))
            elif number in owed:
                cleared.append(episode)
            elif digest and is_outstanding(episode, now, episode.last_raised):
                woke.append(Entry([episode], "outstanding"))
        overdue = self._overdue if digest else self._newly_overdue()
        if not (woke or overdue or (digest and (waited or cleared))):
            return None
        briefs = upsets([one.episode for one in (*woke, *waited)])
        parts = gathered(woke, waited, briefs)
        return Message(now, "digest" if digest else "news", *parts, cleared, overdue, news)

    def sent(self, message: Message, named: Collection[Episode]) -> None:
        now, memory, numbers = message.time, self.memory, {one.number for one in named}
        self._name(named, now)
        interrupting = {n: wake for n, wake in self.wakes.items() if wake.time <= now}
        for number, wake in interrupting.items():
            watch = memory.watched.setdefault(number, Watch())
            watch.worsened |= wake.why in ("rise", "uncovered")
            watch.woken, watch.untold, watch.said_clear = now, False, False
        for news in message.news:
            memory.watched.setdefault(news.episode, Watch()).untold = True
        for number in numbers & memory.watched.keys():
            memory.watched[number].untold = memory.watched[number].said_clear = False
        entries = (one.episode for one in (*message.woke, *message.waited) if not one.upset)
        for one in (*message.cleared, *entries):
            if (one.number in numbers or one in message.cleared) and self._has_cleared(one, True):
                watch = memory.watched[one.number]
                watch.said_clear, watch.all_clears = True, watch.all_clears + 1
        memory.overdue = {one.id: one.due for one in self._overdue}
        if message.sort == "digest":
            self.pass_digest(now)
        else:
            self.last = Sent(now, all(one.rank <= Rank.REVIEW for one in interrupting.values()))
        self.drop(message.news, {*numbers, *interrupting, *(one.number for one in message.cleared)})

    def reminded(self, message: Message, named: Collection[Episode]) -> None:
        """What a destination was reminded of has interrupted it, so an all-clear follows."""
        self._name(named, message.time)
        for episode in (entry.episode for entry in message.woke):
            watch = self.memory.watched.setdefault(episode.number, Watch())
            watch.woken, watch.untold = watch.woken or message.time, False
            self.notice(episode)

    def hurry(self, now: datetime) -> None:
        """Make all news that waits interrupt."""
        for number, own in self.pending.items() if not self.route.after else ():
            if self.wakes.get(number, _LATER).time > now:
                self.wakes[number] = Wake(now, own[-1].rank, own[-1].sort)

    def lapsed(self, now: datetime) -> list[News]:
        """Return the news that an escalation need not hear, since someone has dealt with it."""
        settled = (
            self.episodes[n] for n in self.pending if self.route.after and n not in self.wakes
        )
        return [one for episode in settled for one in self._ripe(episode, now)]

    def drop(self, news: Collection[News], changed: Collection[int] = ()) -> None:
        """Let go of news that has been dealt with."""
        gone = set(news)
        pending = ((n, [one for one in own if one not in gone]) for n, own in self.pending.items())
        self.pending = {n: own for n, own in pending if own}
        for number in sorted({*changed, *(one.episode for one in news)}):
            if episode := self.episodes.get(number):
                self.notice(episode)

    def tidy(self, now: datetime) -> None:
        """Let go of the episodes that can need no more words."""
        owed = {*self.pending, *self.wakes, *self._cleared.values()}
        self.episodes = {
            number: one
            for number, one in self.episodes.items()
            if number in owed or not one.ended or is_outstanding(one, now)
        }
        self.memory.watched = {
            n: one for n, one in self.memory.watched.items() if n in self.episodes
        }

    def _name(self, named: Collection[Episode], now: datetime) -> None:
        self.memory.told |= {f"{e.kind} {e.mode}": (now, urgency(e.priority)) for e in named}

    def _ripe(self, episode: Episode, now: datetime) -> list[News]:
        own = self.pending.get(episode.number, ())
        return [one for one in own if one.time + self.route.after <= now]

    def _wake(self, episode: Episode) -> Wake | None:
        """Return from when the episode interrupts, as things stand."""
        route, news = self.route, self.pending.get(episode.number, ())
        watch = self.memory.watched.get(episode.number, _UNHEARD)
        if route.after:
            if not news or not is_outstanding(episode, news[0].time + route.after, news[0].time):
                return None
            wakes = [Wake(one.time + route.after, one.rank, one.sort) for one in news]
        else:
            wakes = [
                Wake(n.time, n.rank, n.sort) for n in news if self._interrupts(n, episode, watch)
            ]
            if later := None if wakes else self._later(episode, news, watch):
                wakes = [later]
        if not wakes:
            return None
        wake = min(wakes, key=lambda one: (self.send_at(one), -one.rank))
        if route.hours and not route.is_woken(
            episode.asset, wake.rank, episode.priority, wake.time
        ):
            needs_someone = episode.open and not episode.acknowledged_at
            return wake._replace(time=route.on_duty_from(wake.time)) if needs_someone else None
        return wake

    def _interrupts(self, news: News, episode: Episode, watch: Watch) -> bool:
        if not self.route.patience or news.rank >= Rank.ALERT or episode.priority == "urgent":
            return True
        if news.sort in ("unexpected", "upset") or (news.sort == "start" and episode.worse):
            return True
        if news.sort in ("rise", "uncovered"):
            return not watch.worsened
        told = self.memory.told.get(f"{episode.kind} {episode.mode}")
        within = _FAMILIAR_IF_LOW if episode.priority == "low" else _FAMILIAR
        return not (told and news.time - told[0] <= within and urgency(episode.priority) <= told[1])

    def _later(self, episode: Episode, news: Sequence[News], watch: Watch) -> Wake | None:
        """Return when an episode with no news that interrupts does so all the same."""
        if episode.expected:
            return None
        if watch.said_clear and episode.open:
            return Wake(episode.last_raised, episode.rank, "back")
        at_once = episode.never_quiet or not self.route.patience
        if at_once and self._has_cleared(episode):
            time = episode.ended if watch.all_clears and episode.ended else episode.last_loud
            return Wake(time, episode.rank if episode.is_danger else Rank.REVIEW, "cleared")
        if (news or watch.untold) and episode.priority != "low" and not episode.acknowledged_at:
            # One that has interrupted and was only counted gets one more turn, to be named.
            if watch.woken and not news and watch.woken >= episode.since + self.route.patience:
                return None
            deadline = episode.since + self.route.patience
            if episode.one_off or episode.open or episode.last_loud >= deadline:
                is_told = not watch.untold and all(one.sort == "stuck" for one in news)
                if not (is_told and watch.woken):
                    return Wake(
                        max([deadline, *(one.time for one in news)]), episode.rank, "lasting"
                    )
        return None

    def _has_cleared(self, episode: Episode, at_all: bool = False) -> bool:
        """Return whether an all-clear is owed. Any after the first waits for the episode's end."""
        watch = self.memory.watched.get(episode.number, _UNHEARD)
        if (
            not watch.woken
            or watch.said_clear
            or episode.open
            or episode.one_off
            or episode.expected
        ):
            return False
        return at_all or not watch.all_clears or bool(episode.ended)

    def _newly_overdue(self) -> list[Overdue]:
        return [one for one in self._overdue if self.memory.overdue.get(one.id) != one.due]

    def _wake_for(self, defect: Overdue) -> Wake:
        is_woken = self.route.is_woken(defect.asset, Rank.ALERT, defect.priority, defect.due)
        time = defect.due if is_woken else self.route.on_duty_from(defect.due)
        return Wake(time, Rank.REVIEW, "outstanding")


_UNHEARD, _LATER = Watch(), Wake(NEVER, Rank.QUIET, "outstanding")


def reminder(
    told: Sequence[tuple[Episode, datetime]],
    last_reminder: datetime | None,
    now: datetime,
    remind_after: timedelta,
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
