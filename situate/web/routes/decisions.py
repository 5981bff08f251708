"""Decisions out: in pages, as a live stream, and for one incident."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

import orjson
from fastapi import APIRouter, Depends, Header, Response
from fastapi.responses import StreamingResponse
from starlette.concurrency import run_in_threadpool

from agent.decisions import Action, Decision
from situate.web import shapes
from situate.web.backend import Backend, Reading, answer
from situate.web.parameters import (
    ByPriority,
    Cursor,
    Id,
    Limit,
    Moment,
    Name,
    OptionalNumber,
    Priorities,
    Scope,
    paged,
)
from store.audit.auditor import NotFound
from store.audit.checks.part import incident_problems
from store.audit.damage import blaming_damage
from store.db.database import StoreUnavailable
from store.journal.decisions import HISTORY_AGE, DecisionFilter, revisions_of
from store.queries import review
from store.queries.browsing import DecisionPage, decision_page, page_by_priority

router = APIRouter(tags=["decisions"])

_LOOK_EVERY = 0.2
_HEARTBEAT = 4.0


async def _filter(
    priorities: Priorities,
    incident: Id | None = None,
    asset: Scope = "",
    mode: Name | None = None,
    action: Action | None = None,
    since: Moment | None = None,
    until: Moment | None = None,
    latest: bool = False,
    history: bool = True,
) -> DecisionFilter:
    recent = None if history else datetime.now(UTC) - HISTORY_AGE
    return DecisionFilter(
        incident,
        asset,
        mode,
        action,
        since,
        until,
        latest,
        live_or_since=recent,
        priorities=priorities,
    )


Wanted = Annotated[DecisionFilter, Depends(_filter)]


def numbered(decision: Decision) -> dict[str, Any]:
    return decision.to_dict() | {"number": decision.number}


def _page(
    backend: Backend, wanted: DecisionFilter, cursor: int | None, limit: int, newest_first: bool
) -> DecisionPage:
    with backend.store.read() as connection:
        return decision_page(connection, wanted, cursor, limit, newest_first)


@router.get("/decisions", response_model=shapes.DecisionPage)
def list_decisions(
    backend: Reading,
    wanted: Wanted,
    choice: ByPriority,
    order: Literal["newest", "oldest"] = "newest",
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Response:
    """List decisions. Any page may be short or empty: go on until `next` is null.

    With `sort`, only the newest 100,000 decisions are listed.
    """
    read = page_by_priority if choice.urgent_first else decision_page
    with backend.store.read() as connection:
        page = read(connection, wanted, cursor, limit, order == "newest")
    items = [numbered(decision) for decision in page.decisions]
    return answer({"items": items, "next": page.cursor, "latest": page.latest})


@router.get(
    "/decisions/stream",
    response_class=StreamingResponse,
    responses={200: {"content": {"text/event-stream": {}}}},
)
def stream_decisions(
    backend: Reading,
    wanted: Wanted,
    after: OptionalNumber = None,
    last_event_id: Annotated[int | None, Header(ge=0, le=2**62)] = None,
) -> StreamingResponse:
    """Server-sent events: each decision after that number, or from now on, by any process."""
    start = after if last_event_id is None else last_event_id
    if start is None:
        start = _page(backend, DecisionFilter(), None, 1, True).latest
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingResponse(_follow(backend, wanted, start), 200, headers, "text/event-stream")


async def _follow(backend: Backend, wanted: DecisionFilter, after: int) -> AsyncIterator[bytes]:
    written, rewinds = -_HEARTBEAT, backend.processor.rewinds
    # The status is already sent, so on an error just end the stream. The client reconnects.
    with suppress(StoreUnavailable):
        while not backend.stopping.is_set() and rewinds == backend.processor.rewinds:
            page = await run_in_threadpool(_page, backend, wanted, after, 500, False)
            # After a failover the store may end before the client's place, and reuse its numbers.
            after = page.cursor or page.latest
            if page.decisions or time.monotonic() - written > _HEARTBEAT:
                # An id with no data moves a client's place on, and shows that the line is alive.
                yield b"".join(map(_event, page.decisions)) or b"id: %d\n\n" % after
                written = time.monotonic()
            if not page.cursor:
                await asyncio.sleep(_LOOK_EVERY)


def _event(decision: Decision) -> bytes:
    return b"id: %d\ndata: %b\n\n" % (decision.number, orjson.dumps(numbered(decision)))


@router.get("/incident", response_model=shapes.Incident)
def read_incident(backend: Reading, id: Id) -> Response:
    """An incident's revisions, oldest first, and the labels that they were given."""
    with blaming_damage(backend.store, incident_problems, id) as connection:
        if not (revisions := revisions_of(connection, [id]).get(id)):
            raise NotFound(f"there is no incident {id!r}")
        decisions = [stored.decision for stored in revisions]
        given = review.answers(connection, [decision.number for decision in decisions])
        return answer(
            {
                "id": id,
                "fields": revisions[0].incident.fields,
                "cleared_at": revisions[0].cleared,
                "decisions": [decision.to_dict() for decision in decisions],
                "answers": [
                    {"revision": decision.revision} | given[decision.number]._asdict()
                    for decision in decisions
                    if decision.number in given
                ],
            }
        )


@router.get("/held", response_model=shapes.HeldPage)
def list_held(
    backend: Reading,
    choice: ByPriority,
    asset: Scope = "",
    mode: Name | None = None,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Response:
    """Open incidents that are quiet now, but would not be once their mode or their ruling ends."""
    held, complete = backend.held_quiet.held(asset)
    held = [one for one in held if mode in (None, one.decision.mode)]
    held = choice.applied(held, lambda one: one.decision.priority)
    shown, onward = paged(held, cursor, limit)
    items = [
        {
            "decision": decision.to_dict(),
            "until": until,
            "then": {"mode": mode, "label": verdict.label, "action": verdict.action},
        }
        for decision, until, mode, verdict in shown
    ]
    return answer({"items": items, "next": onward, "total": len(held), "complete": complete})
