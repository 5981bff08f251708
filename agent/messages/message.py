"""What a message holds, and which of it gets named. Only what is named counts as told."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from agent.episodes.episode import Episode, News, Rank, Sort, acknowledgement
from agent.naming import AlarmName
from agent.priorities import Priority
from agent.upsets.finding import FEWEST_KINDS

Why = Sort | Literal["lasting", "back", "cleared", "outstanding"]
"""Besides the sorts of news: it has outlasted `patience`, it is back after its all-clear, it has
cleared, or it is only still there."""


class Item(NamedTuple):
    """A piece of news, with its episode as it stands now."""

    news: News
    episode: Episode


class UpsetBrief(NamedTuple):
    id: str
    unit: str
    since: datetime
    kinds: int
    alarms: int
    first: Sequence[AlarmName]
    looks_like: str | None = None
    as_on: Sequence[datetime] = ()
    last_time: str | None = None
    worst: Episode | None = None
    """Of all its episodes, some of which an earlier message may have had."""
    is_named: bool = False


class Overdue(NamedTuple):
    """A defect that has fallen due, with one of its alarms."""

    id: str
    due: datetime
    owner: str
    fault: str
    order: str | None
    asset: str
    key: str | None
    text: str
    priority: Priority | None


class Entry(NamedTuple):
    """An episode, or an upset with its episodes, the worst first."""

    episodes: Sequence[Episode]
    why: Why
    upset: UpsetBrief | None = None

    @property
    def episode(self) -> Episode:
        return self.episodes[0]

    @property
    def worst(self) -> Episode:
        others = [self.upset.worst] if self.upset and self.upset.worst else []
        return worst_of([self.episode, *others]) or self.episode


class Room(NamedTuple):
    """How many entries are given in full, and how many of each other part are named."""

    in_full: int
    in_brief: int
    riding: int


ROOM, DIGEST_ROOM = Room(5, 20, 3), Room(0, 12, 12)


@dataclass
class Message:
    time: datetime
    sort: Literal["news", "digest", "reminder"]
    woke: list[Entry]
    """What has made it due. In a digest or a reminder, this is what is outstanding."""
    waited: list[Entry] = field(default_factory=list)
    cleared: list[Episode] = field(default_factory=list)
    overdue: Sequence[Overdue] = ()
    news: Sequence[News] = ()

    @property
    def kinds(self) -> list[str]:
        """Every kind that it has news of, named or not."""
        entries = (one for one in (*self.woke, *self.waited) if one.why != "outstanding")
        episodes = [*(episode for one in entries for episode in one.episodes), *self.cleared]
        return list(dict.fromkeys(episode.kind for episode in episodes))

    @property
    def room(self) -> Room:
        return DIGEST_ROOM if self.sort == "digest" else ROOM

    def named(self, room: Room) -> list[Episode]:
        entries = self.woke[: room.in_full + room.in_brief] + self.waited[: room.riding]
        return [episode for entry in entries for episode in entry.episodes]


def worst_of(episodes: Iterable[Episode]) -> Episode | None:
    loud = (one for one in episodes if not one.expected)
    return max(loud, key=lambda one: one.gravity, default=None)


def worst_first(entry: Entry) -> tuple[object, ...]:
    one = entry.episode
    is_over = one.expected or entry.why == "cleared"
    return (
        is_over,
        *(-part for part in one.gravity),
        not entry.upset,
        -one.number if entry.why == "outstanding" else one.number,
    )


def gathered(
    woke: Sequence[Entry], waited: Sequence[Entry], upsets: Mapping[int, UpsetBrief]
) -> tuple[list[Entry], list[Entry]]:
    """Make each upset one entry, with a danger apart from it. `upsets` is by episode."""

    def upset_of(entry: Entry) -> UpsetBrief | None:
        is_apart = entry.episode.is_danger or entry.episode.expected or entry.why == "cleared"
        return None if is_apart and entry.why != "upset" else upsets.get(entry.episode.number)

    parts: tuple[list[Entry], list[Entry]] = [], []
    sizes = Counter[str]()
    for entry in (*woke, *waited) if upsets else ():
        if upset := upset_of(entry):
            sizes[upset.id] += FEWEST_KINDS if entry.why == "upset" else 1
    groups: dict[str, list[Episode]] = {}
    for given, part in zip((woke, waited), parts, strict=True):
        for entry in sorted(given, key=worst_first):
            if not (upset := upset_of(entry)) or sizes[upset.id] < FEWEST_KINDS:
                part.append(entry)
            elif upset.id not in groups:
                part.append(Entry(groups.setdefault(upset.id, [entry.episode]), entry.why, upset))
            elif entry.episode not in groups[upset.id]:
                groups[upset.id].append(entry.episode)
    return parts[0], _by_kind(parts[1])


def _by_kind(waited: Sequence[Entry]) -> list[Entry]:
    """Name a kind once, by its latest episode, and first what would interrupt if left untold."""
    alike: dict[object, list[Entry]] = {}
    for entry in waited:
        alike.setdefault(entry.upset.id if entry.upset else entry.episode.kind, []).append(entry)
    merged = [
        own[-1]._replace(episodes=[episode for one in own[::-1] for episode in one.episodes])
        for own in alike.values()
    ]
    return sorted(merged, key=lambda one: (one.episode.priority == "low", not one.episode.open))


def played_down(episodes: Iterable[Episode], now: datetime) -> set[int]:
    """Return the episodes that must count as untold, once their news has been dealt with.

    Someone who heard only that an alarm is now expected must hear again if it turns loud.
    """
    return {
        one.number
        for one in episodes
        if one.expected and one.told > Rank.QUIET and not (one.ended or acknowledgement(one, now))
    }
