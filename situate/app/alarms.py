"""Episodes as a screen shows them. In the list of open ones, an upset can be one row."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, NamedTuple

from agent.episodes.episode import Episode, acknowledgement
from agent.messages.message import UpsetBrief
from agent.plain import Flat, Spread
from agent.upsets.finding import FEWEST_KINDS
from situate.app.lists import Page, paged
from store.audit.auditor import NotFound
from store.db.database import Connection
from store.episodes.diagnoses import Diagnoses
from store.episodes.reading import episode_of, numbered_episodes
from store.episodes.upsets import Likeness, StoredUpset, find_upset
from store.ledger.notes import StoredNote
from store.queries import alarm_list
from store.queries.alarm_list import Described
from store.queries.briefs import brief_of, upsets_of
from store.queries.similar_notes import SimilarNotes
from streams.processing.processor import Processor

_MOST_OPEN = 500
_IN_BRIEF = Spread(
    *("unit", "since", "kinds", "alarms", "first"),
    *("looks_like", "is_named", "as_on", "last_time"),
    upset="id",
)


class UpsetRow(NamedTuple):
    brief: Annotated[UpsetBrief, _IN_BRIEF]
    listed: int
    """How many episodes the row stands for."""
    unacknowledged: int
    active: int
    """How many of them are in alarm now."""


class AlarmRow(NamedTuple):
    episode: Flat[Described]
    similar_note: StoredNote | None
    """A like alarm's note, if its kind has none."""
    upset: UpsetRow | None
    """With `fold`, the upset whose worst episode it is."""


class AlarmPage(NamedTuple):
    page: Flat[Page[AlarmRow]]
    total: int
    counts: alarm_list.Tally


class AlarmInFull(NamedTuple):
    episode: Flat[Described]
    similar_note: StoredNote | None
    part_of: str | None
    """Its upset."""
    open_incidents: list[str]
    """Up to 500 of those that keep it open."""
    later: int | None
    """Its kind's latest episode, if that is another."""


class AlarmHistory(NamedTuple):
    episodes: list[Described]
    notes: list[StoredNote]


class Row(NamedTuple):
    episodes: list[Episode]
    upset: StoredUpset | None = None


def list_alarms(
    processor: Processor,
    similar: SimilarNotes,
    wanted: alarm_list.Wanted,
    fold: bool,
    upset: str | None,
    cursor: int | None,
    limit: int,
) -> AlarmPage:
    now = processor.now()
    with processor.store.read() as connection:
        counts = alarm_list.tally(connection, now, wanted)
        listed = alarm_list.listed(connection, now, wanted)
        if upset:
            own = set(one.episodes if (one := find_upset(connection, upset)) else ())
            listed = [one for one in listed if one.number in own]
        rows = in_rows(connection, listed) if fold else [Row([one]) for one in listed]
        page = paged(rows, cursor, limit)
        found = [row.episodes[0] for row in page.items]
        described = alarm_list.described(connection, found, now)
        upsets = [_upset_row(connection, processor.diagnoses, row, now) for row in page.items]
    items = list(map(AlarmRow, described, _similar_notes(similar, found), upsets))
    return AlarmPage(Page(items, page.next), len(rows), counts)


def show_alarm(processor: Processor, similar: SimilarNotes, number: int) -> AlarmInFull:
    with processor.store.read() as connection:
        if not (found := numbered_episodes(connection, [number])):
            raise NotFound(f"there is no episode {number}")
        [described] = alarm_list.described(connection, found, processor.now())
        upset = upsets_of(connection, found).get(number)
        still_open = alarm_list.open_incidents(connection, number, _MOST_OPEN)
        latest = episode_of(connection, found[0].kind)
    later = latest.number if latest and latest.number != number else None
    [note] = _similar_notes(similar, found)
    return AlarmInFull(described, note, upset.id if upset else None, still_open, later)


def _similar_notes(similar: SimilarNotes, found: list[Episode]) -> list[StoredNote | None]:
    suggested = similar.suggested_notes(found, wait=False)
    notes = {kind: one.note for kind, one in suggested.items() if one.similar}
    return [notes.get(one.kind) for one in found]


def in_rows(connection: Connection, listed: Sequence[Episode]) -> list[Row]:
    """An upset takes the place of its worst episode. A danger keeps a row of its own."""
    upsets = upsets_of(connection, [one for one in listed if not one.is_danger])
    members = defaultdict[str, list[Episode]](list)
    for one in (one for one in listed if one.number in upsets):
        members[upsets[one.number].id].append(one)
    rows = []
    for one in listed:
        own = members[upset.id] if (upset := upsets.get(one.number)) else []
        if len(own) < FEWEST_KINDS:
            rows.append(Row([one]))
        elif own[0] is one:
            rows.append(Row(own, upset))
    return rows


def _upset_row(
    connection: Connection, diagnoses: Diagnoses, row: Row, now: datetime
) -> UpsetRow | None:
    if row.upset is None:
        return None
    brief = brief_of(
        connection, diagnoses.recogniser(connection), Likeness(connection), row.upset, now
    )
    untaken = sum(not acknowledgement(one, now) for one in row.episodes)
    return UpsetRow(brief, len(row.episodes), untaken, sum(one.is_open for one in row.episodes))
