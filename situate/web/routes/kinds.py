"""Kinds, their rulings, and what a ruling would have done. Rulings are written as events."""

from typing import Annotated, Any, NamedTuple

from fastapi import HTTPException, Query, Request
from starlette.concurrency import run_in_threadpool

from agent.events import Defect, Ruling, Shelving
from agent.plain import Flat
from situate.app.kinds import KindListing, Ranking, list_kinds
from situate.app.lists import Page, paged
from situate.app.ruling_trial import Trials, try_rulings
from situate.app.rulings import ListedRuling, list_rulings
from situate.web.answers import Json, Router
from situate.web.backend import Operating, Reading, caller_of
from situate.web.bodies import read_events
from situate.web.parameters import ByPriority, Cursor, Id, Limit, Name, Scope

router = Router(tags=["kinds"])

_MOST_TRIED = 1_000
_EVENTS = {"type": "array", "items": {"$ref": "#/components/schemas/Event"}}
_BODY = {"requestBody": {"required": True, "content": {"application/json": {"schema": _EVENTS}}}}


@router.get("/kinds")
def read_kinds(
    backend: Reading,
    choice: ByPriority,
    asset: Scope = "",
    mode: Name | None = None,
    unanswered: bool = False,
    q: Annotated[str, Query(max_length=500, description="Words in its text, key or asset.")] = "",
    id: Annotated[list[Id] | None, Query(max_length=1_000)] = None,
    by: Ranking = "alarms",
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Json[KindListing]:
    """Kinds, by their alarms, by how often each has interrupted, or by their hours in alarm."""
    start, processor = cursor or 0, backend.processor
    filters: dict[str, Any] = {"scope": asset, "mode": mode, "containing": q, "ids": id}
    listing = list_kinds(
        processor, **filters, unanswered=unanswered, choice=choice, by=by, offset=start, limit=limit
    )
    return Json(listing)


class RulingPage(NamedTuple):
    page: Flat[Page[ListedRuling]]
    total: int


@router.get("/rulings")
def read_rulings(
    backend: Reading,
    choice: ByPriority,
    kind: Id | None = None,
    past: bool = False,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Json[RulingPage]:
    """Rulings and shelvings, newest first. `past` adds those that were ended or have run out."""
    newest = list_rulings(backend.processor, kind)[::-1]
    wanted = [one for one in newest if past or one.state not in ("ended", "ran_out")]
    wanted = choice.applied(wanted, lambda one: one.alarm.priority if one.alarm else None)
    return Json(RulingPage(paged(wanted, cursor, limit), len(wanted)))


@router.post("/rulings/trial", openapi_extra=_BODY)
async def try_on_history(request: Request, backend: Operating) -> Json[Trials]:
    """What each ruling or shelving would have made of its kind's incidents. Nothing is kept."""
    records, _ = await read_events(request, caller_of(request), backend.settings)
    if len(records) > _MOST_TRIED:
        raise HTTPException(413, f"at most {_MOST_TRIED:,} rulings can be tried at once")
    events = []
    for record in records:
        if not isinstance(record.event, Ruling | Shelving | Defect):
            other = f"event {record.position} is not a ruling, a shelving or a defect"
            raise HTTPException(400, record.problem.message if record.problem else other)
        events.append(record.event)
    return Json(await run_in_threadpool(try_rulings, backend.processor, events))
