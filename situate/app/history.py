"""A kind's or an asset's past: its episodes, each with its notes."""

from datetime import datetime
from typing import Annotated, Any, NamedTuple

from agent.episodes.episode import Episode, Taken
from agent.errors import SituateError
from agent.kinds import KIND_ID
from agent.plain import Flat, shown_as
from agent.priority_choice import ANY_PRIORITY, PriorityChoice
from agent.values import as_id, as_scope
from store.db.database import Connection
from store.episodes.reading import EPISODE, episode_of, find_notes, history, is_known
from store.journal.decisions import revisions_of
from store.ledger.notes import StoredNote

MOST_ITEMS = 100_000


class Subject(NamedTuple):
    """An asset, a kind, or an incident together with its kind."""

    kind: str | None = None
    incident: str | None = None
    asset: str | None = None

    def event_key(self) -> dict[str, Any]:
        """Return the one key by which an event names it."""
        if self.incident:
            return {"incident": self.incident}
        return {"kind": self.kind} if self.kind else {"asset": self.asset}


class Past(NamedTuple):
    episode: Annotated[Episode, EPISODE]
    notes: list[StoredNote]
    type: str = "episode"

    @shown_as("acknowledged")
    def taken(self) -> Taken | None:
        """An acknowledgement lapses when its episode ends, but a history still says who it was."""
        return self.episode.taken


class LoneNote(NamedTuple):
    """A note that belongs to no episode."""

    note: Flat[StoredNote]
    type: str = "note"


def subject_named(connection: Connection, name: str) -> Subject:
    """Refuse a name that the store does not know, since a note on a misspelt one would be lost."""
    if KIND_ID.fullmatch(kind := name.strip().lower()) and is_known(connection, kind=kind):
        return Subject(kind)
    try:
        id, scope = as_id(name), as_scope(name)
    except ValueError as error:
        raise SituateError(f"the name of a kind, an incident or an asset {error}") from None
    if revisions := revisions_of(connection, [id]).get(id):
        return Subject(revisions[0].decision.kind, id)
    if scope and is_known(connection, scope=scope):
        return Subject(asset=scope)
    raise SituateError(
        f"there is no kind, incident or asset {name[:80]!r}; `situate kinds` lists the kinds"
    )


def alarm_named(connection: Connection, name: str) -> Subject:
    """Return a kind or an incident. Nobody acknowledges or clears a whole asset at once."""
    if (subject := subject_named(connection, name)).asset:
        raise SituateError(f"{name!r} is an asset; `situate alarms --asset` lists its kinds")
    return subject


def history_of(
    connection: Connection, subject: Subject, limit: int, choice: PriorityChoice = ANY_PRIORITY
) -> tuple[list[Past | LoneNote], bool]:
    """Return the newest episodes and the notes that belong to none, and whether there are more."""
    kind, scope = subject.kind, subject.asset or ""
    episodes = history(connection, kind=kind, scope=scope, limit=limit + 1, choice=choice).episodes
    if choice != ANY_PRIORITY:
        return [*_with_own_notes(connection, subject, episodes[:limit])], len(episodes) > limit
    since = episodes[-1].since if len(episodes) > limit else None
    by_kind: dict[str | None, list[Past]] = {}
    for episode in episodes:
        by_kind.setdefault(episode.kind, []).append(Past(episode, []))
    items: list[Past | LoneNote] = [past for own in by_kind.values() for past in own]
    for note in reversed(find_notes(connection, kind=kind, scope=scope, since=since)):
        if past := _owner(note, by_kind.get(note.kind, [])):
            past.notes.append(note)
        else:
            items.append(LoneNote(note))
    items.sort(key=_time, reverse=True)
    return items[:limit], len(items) > limit


def _with_own_notes(
    connection: Connection, subject: Subject, episodes: list[Episode]
) -> list[Past]:
    """These episodes have gaps between them, so the store must say which one a note belongs to."""
    pasts = {one.number: Past(one, []) for one in episodes}
    kinds, named = {one.kind for one in episodes}, {one.incident: one for one in episodes}
    for note in reversed(find_notes(connection, kind=subject.kind, scope=subject.asset or "")):
        if note.kind in kinds:
            owner = named.get(note.incident or "") or episode_of(connection, note.kind, note.time)
            if owner and owner.number in pasts:
                pasts[owner.number].notes.append(note)
    return list(pasts.values())


def _owner(note: StoredNote, newest_first: list[Past]) -> Past | None:
    """A note belongs to the episode of its incident, or else to the last that had begun by then."""
    named = (past for past in newest_first if past.episode.incident == note.incident)
    begun = (past for past in newest_first if past.episode.since <= note.time)
    return next(named, None) or next(begun, None)


def _time(item: Past | LoneNote) -> datetime:
    return item.note.time if isinstance(item, LoneNote) else item.episode.since
