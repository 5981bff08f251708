"""The words of a message, written for a phone and cut to what its service takes."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from typing import NamedTuple

from agent.episodes.episode import Episode, Rank, Sort, acknowledgement
from agent.messages.plain_text import inert
from agent.messages.timing import Message

MOST_NAMED = 10
_TEXT, _NAME, _NOTE = 160, 60, 200  # The most characters that are shown of each.
_WHY: dict[Sort | None, str] = {
    "rise": "worse than before",
    "stuck": "came back and stayed",
    "unexpected": "no longer quiet",
}


class OutgoingMessage(NamedTuple):
    title: str
    body: str
    rank: Rank = Rank.QUIET  # That of its worst episode, for services that colour a message.


class LastTime(NamedTuple):
    """What was done last time. `similar` has the words of another alarm, if the note is its."""

    text: str
    time: datetime
    by: str | None = None
    similar: str | None = None


class _Entry(NamedTuple):
    episode: Episode
    rank: Rank  # QUIET for what is now expected.
    sort: Sort | None = None


_Notes = Mapping[str, LastTime]
Recall = Callable[[Sequence[Episode], datetime], _Notes]
"""Finds, by kind, what had been done last time about some episodes, as of a time."""


@dataclass(frozen=True)
class Writer:
    console: str
    zone: tzinfo = UTC
    fits: Callable[[OutgoingMessage], bool] = lambda _: True

    def message(self, message: Message, recall: Recall) -> OutgoingMessage:
        entries: dict[int, _Entry] = {}
        for news, episode in message.items:  # An episode's worst news comes first, and stands.
            rank = Rank.QUIET if episode.expected else news.rank
            entries.setdefault(episode.number, _Entry(episode, rank, news.sort))
        return self._fitted("", list(entries.values()), message.time, recall)

    def reminder(
        self, episodes: Sequence[Episode], now: datetime, recall: Recall
    ) -> OutgoingMessage:
        return self._fitted("Reminder: ", [_Entry(one, one.rank) for one in episodes], now, recall)

    def trial(self) -> OutgoingMessage:
        body = f"Messages reach you here. This is no alarm.\n{self._link()}"
        return OutgoingMessage("Situate test", body)

    def stand_in(self, refused: OutgoingMessage) -> OutgoingMessage:
        """Leave out other people's words, since they may be what the service objects to."""
        body = f"This service refused the details.\n{self._link()}"
        return OutgoingMessage(f"{_mark(refused.rank)}: open Situate", body, refused.rank)

    def _fitted(
        self, lead: str, entries: list[_Entry], now: datetime, recall: Recall
    ) -> OutgoingMessage:
        notes = recall([entry.episode for entry in entries[:MOST_NAMED] if entry.rank], now)
        for letter in self._drafts(lead, entries, now, notes):
            if self.fits(letter):
                break
        return letter

    def _drafts(
        self, lead: str, entries: list[_Entry], now: datetime, notes: _Notes
    ) -> Iterator[OutgoingMessage]:
        """Yield ever shorter drafts. Each names the worst episode and counts the others."""
        worst = entries[0]
        titles = [lead + _title(entries, most) for most in (80, 60, 45, 30, 20, 12)]
        title = next((t for t in titles if self.fits(OutgoingMessage(t, "-"))), titles[-1])
        for named in range(min(len(entries), MOST_NAMED), 0, -1):
            yield OutgoingMessage(title, self._body(entries, named, now, notes), worst.rank)
        yield OutgoingMessage(title, self._body(entries, 1, now, {}), worst.rank)
        link, remarks = self._link(worst.episode), self._remarks(worst, now)
        yield OutgoingMessage(title, f"{remarks}\n{link}", worst.rank)
        for body in (link, remarks, "-"):  # No service takes an empty body.
            yield from (OutgoingMessage(shorter, body, worst.rank) for shorter in titles)

    def _body(self, entries: list[_Entry], named: int, now: datetime, notes: _Notes) -> str:
        groups: dict[tuple[Rank, str], list[str]] = {}
        for entry in entries[:named]:
            scope = entry.episode.asset.rpartition("/")[0]
            heading = [f"In {_path(scope, 2 * _NAME)}:"] if scope else []
            groups.setdefault((entry.rank, scope), heading).extend(self._lines(entry, now, notes))
        parts = ["\n".join(lines) for lines in groups.values()]
        if others := entries[named:]:
            parts.append(f"And {len(others):,} more: {_counts(others)}.\n{self._link()}")
        return "\n\n".join(parts)

    def _lines(self, entry: _Entry, now: datetime, notes: _Notes) -> Iterator[str]:
        """Each line starts with Situate's own words, so none can be made to look like another."""
        episode = entry.episode
        name, text = inert(episode.asset.rpartition("/")[2], _NAME), inert(episode.text, _TEXT)
        yield f"{_mark(entry.rank)} {name}: {text}"
        yield self._remarks(entry, now)
        if entry.rank and (note := notes.get(episode.kind)):
            day = note.time.astimezone(self.zone)
            who = f"{inert(note.by, _NAME)}, " if note.by else ""
            what = "Last time"
            if note.similar is not None:
                about = f', "{inert(note.similar, _NAME)}"' if note.similar else ""
                what = f"For a similar alarm{about}"
            yield f"{what} ({who}{day.day} {day:%b %Y}): {inert(note.text, _NOTE)}"
        yield self._link(episode)

    def _remarks(self, entry: _Entry, now: datetime) -> str:
        episode, since = entry.episode, self._time(entry.episode.since, now)
        said = [f"{episode.raises:,} times since {since}" if episode.raises > 1 else f"At {since}"]
        if entry.rank:
            said.append(f"in {inert(episode.mode, _NAME)}")
            said += [_WHY[entry.sort]] if entry.sort in _WHY else []
            said += [inert(episode.worse, _NOTE)] if episode.worse else []
            if episode.open:
                said.append("still open")
            elif episode.last_loud > episode.last_raised and not episode.one_off_alert:
                said.append("now cleared")
        if held := acknowledgement(episode, now):
            said.append(f"{inert(held.by or 'someone', _NAME)} has it")
        return f"{', '.join(said)}."

    def _time(self, time: datetime, now: datetime) -> str:
        local = time.astimezone(self.zone)
        is_today = local.date() == now.astimezone(self.zone).date()
        return f"{local:%H:%M %Z}" if is_today else f"{local.day} {local:%b %H:%M %Z}"

    def _link(self, episode: Episode | None = None) -> str:
        page = f"{self.console.rstrip('/')}/#/alarms"
        return f"{page}/{episode.number}" if episode else page


def _title(entries: Sequence[_Entry], most: int) -> str:
    worst, others = entries[0], len(entries) - 1
    text, asset = inert(worst.episode.text, most), _path(worst.episode.asset, most * 3 // 4)
    return f"{_mark(worst.rank)} {asset}: {text}" + (f" (and {others:,} more)" if others else "")


def _path(path: str, most: int) -> str:
    """Cut a long path at its start, since its end names the machine."""
    return inert(path if len(path) <= most else f"...{path[3 - most :]}", most)


def _mark(rank: Rank) -> str:
    return rank.action.upper() if rank else "NOW EXPECTED"


def _counts(entries: Iterable[_Entry]) -> str:
    counts = Counter(entry.rank.action for entry in entries)
    return ", ".join(
        f"{count:,} now expected" if action == "quiet" else f"{count:,} {action}{'s' * (count > 1)}"
        for action, count in counts.items()
    )
