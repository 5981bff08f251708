"""Episodes, notes and the handover. Acknowledgements, notes and clears are written as events."""

from datetime import timedelta
from typing import Annotated, Literal

from fastapi import Query

from agent.values import clean
from situate.app import alarms
from situate.app.handover import Handover, handover
from situate.web.answers import Json, Router
from situate.web.backend import Reading
from situate.web.parameters import ByPriority, Cursor, Id, Limit, Moment, Number, Scope
from store.episodes import reading as episodes
from store.queries import alarm_list

router = Router(tags=["alarms"])

_SHIFT = timedelta(hours=12)


@router.get("/alarms")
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
) -> Json[alarms.AlarmPage]:
    """Open episodes: by action, then those that nobody has, then by priority, then the newest."""
    wanted = alarm_list.Wanted(asset, clean(q), action, unacknowledged, choice)
    processor, similar = backend.processor, backend.similar_notes
    return Json(alarms.list_alarms(processor, similar, wanted, fold, upset, cursor, limit))


@router.get("/alarm")
def read_alarm(backend: Reading, episode: Number) -> Json[alarms.AlarmInFull]:
    """One episode, whether it is open or has ended."""
    return Json(alarms.show_alarm(backend.processor, backend.similar_notes, episode))


@router.get("/history")
def read_history(
    backend: Reading,
    choice: ByPriority,
    kind: Id | None = None,
    asset: Scope = "",
    not_kind: Id | None = None,
    before: Moment | None = None,
    limit: Limit = 100,
) -> Json[alarms.AlarmHistory]:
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
    return Json(alarms.AlarmHistory(items, past.notes))


@router.get("/handover")
def read_handover(
    backend: Reading, choice: ByPriority, since: Moment | None = None, asset: Scope = ""
) -> Json[Handover]:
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
    return Json(found)
