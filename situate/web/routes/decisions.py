"""Decisions out: in pages, as a live stream, and for one incident."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Literal, NamedTuple

from fastapi import Depends, Header, Query
from fastapi.responses import StreamingResponse
from starlette.concurrency import run_in_threadpool

from agent.decisions import Action, Decision
from agent.plain import Flat, to_json
from situate.app.decisions import IncidentInFull, Numbered, show_incident
from situate.app.held_quiet import Held
from situate.app.lists import Items, Page, paged
from situate.web.answers import Json, Router
from situate.web.backend import Backend, Reading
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
)
from store.audit.checks.part import incident_problems
from store.audit.damage import blaming_damage
from store.db.database import StoreUnavailable
from store.journal.decisions import HISTORY_AGE, DecisionFilter
from store.queries.browsing import (
    DecisionPage,
    OngoingState,
    decision_page,
    ongoing_states,
    page_by_priority,
)

router = Router(tags=["decisions"])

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


class NumberedPage(NamedTuple):
    page: Flat[Page[Numbered]]
    latest: int
    """The number of the store's newest decision."""


class HeldPage(NamedTuple):
    page: Flat[Page[Held]]
    total: int
    complete: bool
    """False if there were too many open incidents to check."""


def _page(
    backend: Backend, wanted: DecisionFilter, cursor: int | None, limit: int, newest_first: bool
) -> DecisionPage:
    with backend.store.read() as connection:
        return decision_page(connection, wanted, cursor, limit, newest_first)


@router.get("/decisions")
def list_decisions(
    backend: Reading,
    wanted: Wanted,
    choice: ByPriority,
    order: Literal["newest", "oldest"] = "newest",
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Json[NumberedPage]:
    """List decisions. Any page may be short or empty: go on until `next` is null.

    With `sort`, only the newest 100,000 decisions are listed.
    """
    read = page_by_priority if choice.urgent_first else decision_page
    with backend.store.read() as connection:
        page = read(connection, wanted, cursor, limit, order == "newest")
    return Json(NumberedPage(Page(page.decisions, page.cursor).map(Numbered), page.latest))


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
    return b"id: %d\ndata: %b\n\n" % (decision.number, to_json(Numbered(decision)))


@router.get("/incident")
def read_incident(backend: Reading, id: Id) -> Json[IncidentInFull]:
    """An incident's revisions, oldest first, and the labels that they were given."""
    with blaming_damage(backend.store, incident_problems, id) as connection:
        return Json(show_incident(connection, id))


@router.get("/held")
def list_held(
    backend: Reading,
    choice: ByPriority,
    asset: Scope = "",
    mode: Name | None = None,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Json[HeldPage]:
    """Open incidents that are quiet now, but would not be once their mode or their ruling ends."""
    held, complete = backend.held_quiet.held(asset)
    held = [one for one in held if mode in (None, one.decision.mode)]
    held = choice.applied(held, lambda one: one.decision.priority)
    return Json(HeldPage(paged(held, cursor, limit), len(held), complete))


@router.get("/ongoing")
def list_ongoing(
    backend: Reading, id: Annotated[list[Id], Query(max_length=1_000)]
) -> Json[Items[OngoingState]]:
    """Whether each of these incidents is open. One that was never ongoing is left out."""
    with backend.store.read() as connection:
        return Json(Items(ongoing_states(connection, id)))
