"""Episodes, notes and the handover. Acknowledgements, notes and clears are written as events."""

from datetime import timedelta
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response

from agent.episodes.episode import Episode
from agent.values import clean
from situate.app.alarms import Row, in_rows, upset_row
from situate.app.handover import handover
from situate.web import alarm_shapes
from situate.web.backend import Backend, Reading, answer
from situate.web.parameters import ByPriority, Cursor, Id, Limit, Moment, Number, Scope, paged
from store.audit.auditor import NotFound
from store.episodes import reading as episodes
from store.episodes.upsets import find_upset
from store.queries import alarm_list
from store.queries.briefs import upsets_of

router = APIRouter(tags=["alarms"])

_MOST_OPEN = 500
_SHIFT = timedelta(hours=12)


@router.get("/alarms", response_model=alarm_shapes.AlarmPage)
def list_alarms(
    backend: Reading,
    choice: ByPriority,
    asset: Scope = "",
    q: Annotated[str, Query(max_length=200, description="Words in its text, key or asset.")] = "",
    action: Literal["alert", "review"] | None = None,
    unacknowledged: bool = False,
    fold: Annotated[bool, Query(description="Give an upset as one item.")] = False,
    upset: Annotated[Id | None, Query(description="Only this upset's episodes.")] = None,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Response:
    """Open episodes: by action, then those that nobody has, then by priority, then the newest."""
    now = backend.processor.now()
    wanted = alarm_list.Wanted(asset, clean(q), action, unacknowledged, choice)
    with backend.store.read() as connection:
        counts = alarm_list.tally(connection, now, wanted)._asdict()
        listed = alarm_list.listed(connection, now, wanted)
        if upset:
            own = set(one.episodes if (one := find_upset(connection, upset)) else ())
            listed = [one for one in listed if one.number in own]
        rows = in_rows(connection, listed) if fold else [Row([one]) for one in listed]
        page, onward = paged(rows, cursor, limit)
        found = [row.episodes[0] for row in page]
        items = alarm_list.described(connection, found, now)
        for item, row in zip(items, page, strict=True):
            brief = upset_row(connection, backend.processor.diagnoses, row, now)
            item["upset"] = brief and brief.model_dump()
    _add_similar_notes(backend, found, items)
    total = len(rows)
    return answer({"items": items, "next": onward, "total": total, "counts": counts})


@router.get("/alarm", response_model=alarm_shapes.Alarm)
def read_alarm(backend: Reading, episode: Number) -> Response:
    """One episode, whether it is open or has ended."""
    now = backend.processor.now()
    with backend.store.read() as connection:
        if (found := episodes.episode(connection, episode, now)) is None:
            raise NotFound(f"there is no episode {episode}")
        latest = episodes.episode_of(connection, found.episode.kind)
        upset = upsets_of(connection, [found.episode]).get(episode)
        more = {
            "part_of": upset and upset.id,
            "open_incidents": alarm_list.open_incidents(connection, episode, _MOST_OPEN),
            "later": latest.number if latest and latest.number != episode else None,
        }
        items = alarm_list.described(connection, [found.episode], now)
    _add_similar_notes(backend, [found.episode], items)
    return answer(items[0] | more)


def _add_similar_notes(backend: Backend, found: list[Episode], items: list[dict[str, Any]]) -> None:
    suggested = backend.similar_notes.suggested_notes(found, wait=False)
    for item in items:
        one = suggested.get(item["kind"])
        item["similar_note"] = one.note.to_dict() if one and one.similar else None


@router.get("/history", response_model=alarm_shapes.History)
def read_history(
    backend: Reading,
    choice: ByPriority,
    kind: Id | None = None,
    asset: Scope = "",
    not_kind: Id | None = None,
    before: Moment | None = None,
    limit: Limit = 100,
) -> Response:
    """The episodes and notes of a kind, or of an asset and all below it, newest first.

    `priority` and `sort` apply only to the episodes.
    """
    now = backend.processor.now()
    with backend.store.read() as connection:
        past = episodes.history(
            connection,
            kind=kind,
            scope=asset,
            before=before,
            limit=limit,
            not_kind=not_kind,
            choice=choice,
        )
        items = alarm_list.described(connection, past.episodes, now)
    return answer({"episodes": items, "notes": [note.to_dict() for note in past.notes]})


@router.get("/handover", response_model=alarm_shapes.Handover)
def read_handover(
    backend: Reading, choice: ByPriority, since: Moment | None = None, asset: Scope = ""
) -> Response:
    """What the next shift must know. `since` is when this one began, by default 12 hours ago."""
    processor = backend.processor
    found = handover(
        processor,
        since or processor.now() - _SHIFT,
        asset,
        choice=choice,
        held_quiet=backend.held_quiet,
        similar=backend.similar_notes,
        wait=False,
    )
    return answer(found.to_dict())
