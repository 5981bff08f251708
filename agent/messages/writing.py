"""The words of a message, written for a phone and cut to what its service takes."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from typing import NamedTuple
from urllib.parse import urlencode

from agent.amounts import counted
from agent.episodes.episode import Episode, Rank, acknowledgement
from agent.messages.message import Entry, Message, Overdue, Room, UpsetBrief, Why
from agent.messages.plain_text import inert
from agent.naming import Named, shown_tag

_TEXT, _NAME, _NOTE = 160, 60, 200  # The most characters that are shown of each.
_WHY: dict[Why, str] = {
    "rise": "worse than before",
    "stuck": "came back and stayed",
    "unexpected": "no longer quiet",
    "back": "back after its all-clear",
}


class OutgoingMessage(NamedTuple):
    title: str
    body: str
    rank: Rank = Rank.QUIET  # That of its worst episode, for services that colour a message.
    named: Sequence[Episode] = ()


class LastTime(NamedTuple):
    """What was done last time. `similar` has the words of another alarm, if the note is its."""

    text: str
    time: datetime
    by: str | None = None
    similar: str | None = None


class Advice(NamedTuple):
    guidance: str | None = None
    last_time: LastTime | None = None
    reading: str = ""


_Advice = Mapping[str, Advice]
Recall = Callable[[Sequence[Episode], datetime], _Advice]
"""Finds, by kind, what is known to help with some episodes, as of a time."""


@dataclass(frozen=True)
class Writer:
    """Each line starts with Situate's own words, so none can be made to look like another."""

    console: str
    zone: tzinfo = UTC
    fits: Callable[[OutgoingMessage], bool] = lambda _: True

    def message(self, message: Message, recall: Recall) -> OutgoingMessage:
        in_full = message.woke[: message.room.in_full]
        advice = recall([one.episode for one in in_full if not _is_over(one)], message.time)
        for draft in self._drafts(message, advice):
            if self.fits(draft):
                break
        return draft

    def trial(self) -> OutgoingMessage:
        body = f"Messages reach you here. This is no alarm.\n{self._link()}"
        return OutgoingMessage("Situate test", body)

    def stand_in(self, refused: OutgoingMessage) -> OutgoingMessage:
        """Leave out other people's words, since they may be what the service objects to."""
        body = f"This service refused the details.\n{self._link()}"
        title = f"{'ALERT' if refused.rank >= Rank.ALERT else 'ALARM'}: open Situate"
        return refused._replace(title=title, body=body)

    def _drafts(self, message: Message, advice: _Advice) -> Iterator[OutgoingMessage]:
        """Yield ever shorter drafts. Each names the worst episode and counts the others."""
        titles = [self._title(message, most) for most in (80, 60, 45, 30, 20, 12)]
        title = next((t for t in titles if self.fits(OutgoingMessage(t, "-"))), titles[-1])
        loud = [one.episode.rank for one in message.woke if not _is_over(one)]
        loud += [Rank.REVIEW] * bool(message.overdue)
        rank = max(loud, default=Rank.QUIET) if message.sort != "digest" else Rank.QUIET
        full, brief, riding = message.room
        rooms = [Room(min(full, -(-full // n)), brief // n, riding // n) for n in (1, 2, 3, 6)]
        for room in (*rooms, Room(1, 0, 0)):
            yield OutgoingMessage(
                title, self._body(message, room, advice), rank, message.named(room)
            )
        first = message.woke[:1] if message.sort != "digest" else []
        link = self._link(*first)
        remarks = self._remarks(first[0], message.time) if first else "-"
        for body in (f"{remarks}\n{link}", link, remarks, "-"):  # No service takes an empty body.
            named = first[0].episodes if first else ()
            yield from (OutgoingMessage(one, body, rank, named) for one in titles)

    def _title(self, message: Message, most: int) -> str:
        if message.sort == "digest":
            open_now = sum(bool(e.open) for one in message.waited for e in one.episodes)
            parts = {
                "outstanding": _size(message.woke) + open_now,
                "waited": _size(message.waited),
                "cleared": len(message.cleared),
                "overdue": len(message.overdue),
            }
            return "Digest: " + ", ".join(f"{n:,} {name}" for name, n in parts.items() if n)
        if not message.woke:
            return _overdue(message.overdue[0], most)
        others = len(message.woke) - 1 + len(message.overdue)
        lead = "Reminder: " * (message.sort == "reminder")
        return lead + _headline(message.woke[0], most) + f" (and {others:,} more)" * (others > 0)

    def _body(self, message: Message, room: Room, advice: _Advice) -> str:
        now, woke, is_digest = message.time, message.woke, message.sort == "digest"
        parts = []
        for place, entry in enumerate(woke[: room.in_full]):
            # The title has said it, unless that was cut short.
            is_said = (
                not place and not is_digest and _headline(entry, _TEXT) == _headline(entry, 45)
            )
            lines = [] if is_said else [_headline(entry, _TEXT)]
            parts.append([*lines, *self._details(entry, now, advice), self._link(entry)])
        brief = woke[room.in_full :]
        if brief:
            lines = [
                f"{_headline(one, _NAME).rstrip('.')}. {self._remarks(one, now)}"
                for one in brief[: room.in_brief]
            ]
            parts.append(
                ["Outstanding:" if is_digest else "Also:", *lines, *_more(brief[room.in_brief :])]
            )
        parts += [self._about(one, now) for one in message.overdue[:5]]
        waited = [self._in_passing(one) for one in message.waited[: room.riding]]
        cleared = [_name(one, 40) for one in message.cleared[: room.riding]]
        rest = _more(message.waited[room.riding :])
        tail = list(_listed("Waited", waited, rest, apart=is_digest))
        more_cleared = [f"{n:,} more"] if (n := len(message.cleared) - len(cleared)) else []
        tail += _listed("Cleared", cleared, more_cleared, apart=is_digest)
        parts.append(tail + [self._link()] * bool(is_digest or brief))
        return "\n\n".join("\n".join(lines) for lines in parts if lines)

    def _details(self, entry: Entry, now: datetime, advice: _Advice) -> Iterator[str]:
        yield self._remarks(entry, now)
        if upset := entry.upset:
            first = [_name(one, _NAME, upset.unit) for one in upset.first[:3]]
            first += [f"{len(upset.first) - 3} more"] * (len(upset.first) > 3)
            yield f"First out: {'; '.join(first)}."
            if (worst := entry.worst).key not in (one.key for one in upset.first[:3]):
                yield f"Worst: {_mark(worst)} {_name(worst, _NAME, upset.unit)}."
            yield from self._recognition(upset)
        elif not _is_over(entry) and (known := advice.get(entry.episode.kind)):
            if known.reading:
                yield f"Reading: {inert(known.reading, _NAME)}."
            if known.guidance:
                yield f"Guidance: {inert(known.guidance, 2 * _NOTE)}"
            if note := known.last_time:
                who = f"{inert(note.by, _NAME)}, " if note.by else ""
                what = "Last time"
                if note.similar is not None:
                    what = "For a similar alarm" + f', "{inert(note.similar, _NAME)}"' * bool(
                        note.similar
                    )
                yield f"{what} ({who}{self._day(note.time)}): {inert(note.text, _NOTE)}"

    def _recognition(self, upset: UpsetBrief) -> Iterator[str]:
        days = " and ".join(dict.fromkeys(map(self._day, sorted(upset.as_on))))
        if upset.looks_like:
            yield (
                f'Looks like "{inert(upset.looks_like, _NAME)}"'
                + f", as on {days}" * bool(days)
                + "."
            )
        elif days:
            yield f"It is most like what came on {days}."
        if upset.last_time:
            yield f"Last time: {inert(upset.last_time, _NOTE)}"

    def _remarks(self, entry: Entry, now: datetime) -> str:
        episode = entry.episode
        if upset := entry.upset:
            size = f"{counted(upset.alarms, 'alarm')} of {upset.kinds:,} kinds"
            return f"Since {self._time(upset.since, now)}, in {inert(episode.mode, _NAME)}, {size}."
        since = self._time(episode.since, now)
        said = [f"{episode.raises:,} times since {since}" if episode.raises > 1 else f"At {since}"]
        if not episode.expected:
            said.append(f"in {inert(episode.mode, _NAME)}")
            said += [_WHY[entry.why]] if entry.why in _WHY else []
            said += [inert(episode.worse, _NOTE)] if episode.worse else []
            if episode.open:
                said.append("still open")
            elif not episode.one_off:
                said.append(f"cleared at {self._time(episode.last_loud, now)}")
        if held := acknowledgement(episode, now):
            said.append(f"{inert(held.by or 'someone', _NAME)} has it")
        return f"{', '.join(said)}."

    def _in_passing(self, entry: Entry) -> str:
        episode = entry.episode
        if entry.upset:
            return f"{_headline(entry, 40)} ({counted(entry.upset.alarms, 'alarm')})"
        raises = sum(one.raises for one in entry.episodes)
        facts = [f"{raises:,} times"] * (raises > 1) + ["open"] * bool(episode.open)
        facts += ["cleared"] * (not (episode.open or episode.one_off or episode.expected))
        facts += ["worse"] * (entry.why in ("rise", "uncovered"))
        return _headline(entry, 40) + f" ({', '.join(facts)})" * bool(facts)

    def _about(self, defect: Overdue, now: datetime) -> list[str]:
        order = f", order {inert(defect.order, _NAME)}" if defect.order else ""
        return [
            f"{_overdue(defect, _TEXT)}.",
            f"Due {self._time(defect.due, now)}, with {inert(defect.owner, _NAME)}{order}.",
            f"Loud again: {_name(defect, _NAME, defect.asset)}.",
            defect_link(self.console, defect.id),
        ]

    def _day(self, time: datetime) -> str:
        local = time.astimezone(self.zone)
        return f"{local.day} {local:%b %Y}"

    def _time(self, time: datetime, now: datetime) -> str:
        local = time.astimezone(self.zone)
        if local.date() == now.astimezone(self.zone).date():
            return f"{local:%H:%M %Z}"
        day = self._day(time) if abs(now - time).days > 180 else f"{local.day} {local:%b}"
        return f"{day} {local:%H:%M %Z}"

    def _link(self, entry: Entry | None = None) -> str:
        console = f"{self.console.rstrip('/')}/#"
        if entry and entry.upset:
            return f"{console}/upset?id={entry.upset.id}"
        return f"{console}/alarms" + (f"/{entry.episode.number}" if entry else "")


def defect_link(console: str, id: str) -> str:
    return f"{console.rstrip('/')}/#/defect?{urlencode({'id': id})}"


def _is_over(entry: Entry) -> bool:
    return entry.why == "cleared" or entry.episode.expected


def _headline(entry: Entry, most: int) -> str:
    """Say how bad, where and what."""
    if upset := entry.upset:
        like = f', like "{inert(upset.looks_like, most)}"' if upset.looks_like else ""
        first = next((f": {inert(one.text, most // 2)}" for one in upset.first), "")
        where = _path(upset.unit or "the site", most)
        return f"{_mark(entry.worst)} upset on {where}{like or first}"
    mark = "CLEARED" if entry.why == "cleared" else _mark(entry.episode)
    return f"{mark} {_name(entry.episode, most)}"


def _mark(episode: Episode) -> str:
    if episode.expected:
        return "NOW EXPECTED"
    if episode.priority == "urgent" or (episode.priority and not episode.never_quiet):
        return episode.priority.upper()
    return "ALERT" if episode.rank >= Rank.ALERT else "ALARM"


def _name(alarm: Named, most: int, unit: str = "") -> str:
    tag, below = (
        shown_tag(alarm.asset, alarm.key, alarm.text),
        alarm.asset.removeprefix(unit).lstrip("/"),
    )
    where = filter(None, (below and _path(below, most * 3 // 4), tag and inert(tag, most // 2)))
    return ": ".join(filter(None, (", ".join(where), inert(alarm.text, most))))


def _overdue(defect: Overdue, most: int) -> str:
    return f"OVERDUE defect on {_path(defect.asset, most * 3 // 4)}: {inert(defect.fault, most)}"


def _path(path: str, most: int) -> str:
    """Cut a long path at its start, since its end names the machine."""
    return inert(path if len(path) <= most else f"...{path[3 - most :]}", most)


def _size(entries: Iterable[Entry]) -> int:
    return sum(len(one.episodes) for one in entries)


def _more(entries: Sequence[Entry]) -> list[str]:
    return [f"{_size(entries):,} more"] if entries else []


def _listed(heading: str, names: list[str], rest: list[str], *, apart: bool) -> Iterator[str]:
    if names and apart:
        yield from (f"{heading}:", *(f"- {one}" for one in names + rest))
    elif names or rest:
        yield f"{heading}: {'; '.join(names + rest)}."
