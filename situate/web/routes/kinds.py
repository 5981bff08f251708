"""Kinds, their rulings, and what a ruling would have done. Rulings are written as events."""

from datetime import date
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from agent.events import Defect, Ruling, Shelving
from agent.naming import name_parts
from agent.rulings.standing import ruling_state
from situate.app.kinds import Ranking, list_kinds
from situate.app.ruling_trial import try_rulings
from situate.web import kind_shapes
from situate.web.backend import Operating, Reading, answer, caller_of
from situate.web.bodies import read_events
from situate.web.parameters import ByPriority, Cursor, Id, Limit, Name, Scope, paged
from store.queries.kinds import kinds_by_id, ruling_endings

router = APIRouter(tags=["kinds"])

_STEPS, _MOST_TRIED = 40, 1_000
_EVENTS = {"type": "array", "items": {"$ref": "#/components/schemas/Event"}}
_BODY = {"requestBody": {"required": True, "content": {"application/json": {"schema": _EVENTS}}}}


@router.get("/kinds", response_model=kind_shapes.KindPage)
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
) -> Response:
    """Kinds, by their alarms, by how often each has interrupted, or by their hours in alarm."""
    start, processor = cursor or 0, backend.processor
    filters: dict[str, Any] = {"scope": asset, "mode": mode, "containing": q, "ids": id}
    listing = list_kinds(
        processor, **filters, unanswered=unanswered, choice=choice, by=by, offset=start, limit=limit
    )
    items, period = [], None
    if listing.period:
        first, last = (time.date() for time in listing.period)
        step = (last - first).days // _STEPS + 1
        period = {"first": first, "last": last, "step_days": step}
        items = [
            one.to_dict() | {"history": _in_steps(one.days, first, last, step)}
            for one in listing.kinds
        ]
    return answer(
        {name: getattr(listing, name) for name in ("total", "alarms", "answered", "modes")}
        | {"items": items, "next": start + limit if start + limit < listing.total else None}
        | {"period": period, "shelve_max_hours": processor.policy.shelve_max_hours}
    )


def _in_steps(days: dict[date, int], first: date, last: date, step: int) -> list[int]:
    counts = [0] * ((last - first).days // step + 1)
    for day, count in days.items():
        if first <= day <= last:  # An incident may have arrived since the period was read.
            counts[(day - first).days // step] += count
    return counts


@router.get("/rulings", response_model=kind_shapes.RulingPage)
def read_rulings(
    backend: Reading,
    choice: ByPriority,
    kind: Id | None = None,
    past: bool = False,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Response:
    """Rulings and shelvings, newest first. `past` adds those that were ended or have run out."""
    with backend.store.read() as connection:
        endings = ruling_endings(connection)
    rulebook, now = backend.processor.rulebook(), backend.processor.now()
    own = (one for one in map(rulebook.get, endings) if one and kind in (None, one.kind))
    stated = [(one, ruling_state(rulebook, one, now)) for one in own]
    wanted = [(one, state) for one, state in stated if past or state not in ("ended", "ran_out")]
    with backend.store.read() as connection:
        kinds = kinds_by_id(connection, {one.kind for one, _ in wanted})
    priorities = {id: one.priority for id, one in kinds.items()}
    wanted = choice.applied(wanted, lambda pair: priorities.get(pair[0].kind))
    shown, onward = paged(wanted, cursor, limit)
    items = [
        one.to_dict()
        | name_parts(kinds.get(one.kind))
        | {"state": state, "seen": rulebook.state(one.kind)}
        | {"ended": ending._asdict() if (ending := endings[one.id]) else None}
        for one, state in shown
    ]
    return answer({"items": items, "next": onward, "total": len(wanted)})


@router.post("/rulings/trial", response_model=kind_shapes.Trials, openapi_extra=_BODY)
async def try_on_history(request: Request, backend: Operating) -> Response:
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
    trials, saved = await run_in_threadpool(try_rulings, backend.processor, events)
    return answer({"items": [trial._asdict() for trial in trials], "messages_saved": saved})
