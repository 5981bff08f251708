"""Give each decision and clear to its episode. The processor and the replay both do it here."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from agent.episodes.episode import (
    BACK_AFTER_REPAIR,
    Episode,
    Judged,
    News,
    advanced,
    excused,
    joins,
    lowered,
    raised,
)


class Cleared(NamedTuple):
    time: datetime
    incident: str


class Member(NamedTuple):
    """An open incident that is loud, or has been."""

    episode: int
    loud: bool
    told: bool


def in_order(decisions: Iterable[Judged], clears: Iterable[Cleared]) -> list[Judged | Cleared]:
    """Sort by time. A clear comes first, since it ends only what was raised before it."""
    steps: list[Judged | Cleared] = [*clears, *decisions]
    return sorted(steps, key=lambda step: step[0])


@dataclass
class Tracker:
    """The episodes that some steps concern. It reads no clock and no store."""

    window: timedelta
    episodes: dict[int, Episode] = field(default_factory=dict)
    latest: dict[str, int] = field(default_factory=dict)  # Each kind's latest episode.
    members: dict[str, Member] = field(default_factory=dict)
    news: list[News] = field(default_factory=list)
    _earlier: dict[str, int] = field(default_factory=dict)  # As `latest`, for back-filled history.

    def advance(self, number: int, now: datetime) -> Episode:
        return self._keep(*advanced(self.episodes[number], now, self.window))

    def clear(self, step: Cleared) -> Episode | None:
        """Take a clear, and return the episode that it changed."""
        return self._lower(self.members.pop(step.incident, None), step.time, cleared=True)

    def judge(self, step: Judged, *, is_open: bool) -> Episode | None:
        """Take a decision, and return the episode that it changed."""
        member = self.members.get(step.incident)
        if not step.rank:
            return self._quieten(step, member)
        if member and member.loud:
            own = self.advance(member.episode, step.time)
            same = step.earlier[-1:] in ((step.rank.action,), ("alert",))
            if not own.ended:
                # A revision that leaves the action as it was tells nobody of imported history.
                step = step._replace(live=step.live and (member.told or not same))
                self.members[step.incident] = member._replace(told=member.told or step.live)
                return self._keep(*raised(own, step, opens=False))
            if same:
                return None
        elif not is_open and not {"alert", step.rank.action}.isdisjoint(step.earlier):
            return None  # It is over, and has been at least this loud before.
        was_told = bool(member and member.told)
        episode = self._join(step, is_open, was_told)
        if is_open:
            self.members[step.incident] = Member(episode.number, True, was_told or step.live)
        return episode

    def confirm(self, step: Judged) -> None:
        """Take word that an open, loud incident is of the present, whatever was thought of it."""
        member = self.members.get(step.incident)
        if member and member.loud and not (own := self.episodes[member.episode]).ended:
            self.members[step.incident] = member._replace(told=True)
            self._keep(*raised(own, step._replace(earlier=(step.rank.action,)), opens=False))
        else:
            self.members[step.incident] = Member(self._join(step, True, False).number, True, True)

    def _join(self, step: Judged, is_open: bool, was_told: bool) -> Episode:
        track = self.latest
        number = track.get(step.kind)
        if number and not step.live and self.episodes[number].since - step.time > self.window:
            track = self._earlier
            number = track.get(step.kind)
        old = self.advance(number, step.time) if number else None
        if step.repaired and (not old or old.expected or old.last_loud < step.repaired):
            step = step._replace(unanswered=BACK_AFTER_REPAIR)
        if old and not joins(old, step, self.window):
            if not old.ended:
                self._keep(old._replace(ended=max(step.time, old.since), open=0, back_since=None))
            old = None
        episode = self._keep(*raised(old, step, opens=is_open, was_told=was_told))
        track[step.kind] = episode.number
        return episode

    def _quieten(self, step: Judged, member: Member | None) -> Episode | None:
        if member:
            self.members[step.incident] = member._replace(loud=False)
            return self._lower(member, step.time, cleared=False)
        number = self.latest.get(step.kind)
        return self._keep(excused(self.episodes[number], step.incident)) if number else None

    def _lower(self, member: Member | None, time: datetime, *, cleared: bool) -> Episode | None:
        if member is None or not member.loud:
            return None
        episode = self.advance(member.episode, time)
        return None if episode.ended else self._keep(lowered(episode, time, cleared=cleared))

    def _keep(self, episode: Episode, news: News | None = None) -> Episode:
        self.episodes[episode.number] = episode
        if news:
            self.news.append(news)
        return episode
