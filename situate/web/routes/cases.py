"""Cases: listed, searched, and traced to the decisions that they shaped."""

import time
from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from agent.search.query import HitType, parse_role
from agent.search.query import Query as SearchQuery
from situate.web import audit_shapes, shapes
from situate.web.backend import Backend, Reading, answer
from situate.web.parameters import (
    ByPriority,
    Cursor,
    Id,
    Limit,
    Moment,
    Name,
    OptionalNumber,
    Scope,
)
from situate.web.routes.audit import inclusion
from situate.web.routes.decisions import numbered
from store.audit.auditor import NotFound
from store.audit.checks.part import case_problems, size_problems
from store.audit.damage import Findings, blaming_damage
from store.audit.history import case_history
from store.db.head import Head
from store.db.packing import from_json
from store.ledger.cases import case_state
from store.ledger.entries import Entry, read_entries
from store.queries.alarm_list import latest_episodes
from store.queries.browsing import newest_cases

router = APIRouter(tags=["cases"])

_TRACING_SECONDS = 0.15
_TRACED_AT_ONCE = 25


def _shown(case: Entry) -> dict[str, Any]:
    details = from_json(case.details)
    shown = {name: getattr(case, name) for name in ("id", "time", "asset", "text", "mode", "label")}
    return shown | {"fields": details.get("fields", {}), "by": details.get("by")}


@router.get("/cases", response_model=shapes.Page[shapes.Case])
def list_cases(
    backend: Reading,
    asset: Scope = "",
    mode: Name | None = None,
    label: Name | None = None,
    since: Moment | None = None,
    until: Moment | None = None,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Response:
    """List the standing cases, the last learned first."""
    with backend.store.read() as connection:
        found = newest_cases(
            connection,
            limit + 1,
            before=cursor,
            scope=asset,
            mode=mode,
            label=label,
            period=(since, until),
        )
    places = list(found)[:limit]
    onward = places[-1] if len(found) > limit else None
    return answer({"items": [_shown(found[place]) for place in places], "next": onward})


@router.get("/case", response_model=audit_shapes.CaseVersion)
def read_case(backend: Reading, id: Id, entry: OptionalNumber = None) -> Response:
    """A case's latest version, or the one at ledger place `entry`, with its proof and history."""
    with Findings() as found, backend.store.read() as connection:
        found.add(case_problems(connection, id))
        history = case_history(connection, id)
        places = [act.entry for act in history if act.kind == "case" and entry in (None, act.entry)]
        if not places:
            where = "" if entry is None else f" at ledger entry {entry}"
            raise NotFound(f"there is no case {id!r}{where}")
        head, place = Head.load(connection), places[-1]
        found.add(size_problems(connection))
        case = read_entries(connection, [place])[place]
        more = {
            "seen": case_state(case),
            "standing": place == history[-1].entry,
            "proof": inclusion(connection, place, head.size, head.root),
            "history": [act._asdict() for act in history],
            "problems": found.problems,
        }
        return answer(_shown(case) | more)


@router.get("/case/decisions", response_model=shapes.Page[shapes.Shaped])
def list_shaped(backend: Reading, id: Id, entry: Cursor = None, cursor: Cursor = None) -> Response:
    """Decisions that had this case among the ten that shaped them most, newest first.

    Each decision is recomputed, so a page holds what a short time could find, and may be empty.
    """
    with blaming_damage(backend.store, case_problems, id):
        return _trace(backend, id, entry, cursor)


def _trace(backend: Backend, id: str, entry: int | None, cursor: int | None) -> Response:
    if (earliest := next(backend.auditor.shaped_by(id, entry=entry), None)) is None:
        return answer({"items": [], "next": None})
    with backend.store.read() as connection:
        end = Head.load(connection).decisions + 1
    first, before = earliest[0].number, end if cursor is None else min(cursor, end)
    deadline, items = time.monotonic() + _TRACING_SECONDS, []
    while before > first:
        start = max(before - _TRACED_AT_ONCE, first)
        onward = backend.auditor.shaped_by(id, after=start - 1, entry=entry)
        run = list(islice(onward, before - start))  # Decisions are numbered without gaps.
        items += [numbered(one) | {"contribution": share} for one, share in run[::-1] if share]
        before = start
        if time.monotonic() > deadline:
            break
    return answer({"items": items, "next": before if before > first else None})


@router.get("/search", response_model=shapes.Results)
def search_cases(
    backend: Reading,
    choice: ByPriority,
    q: Annotated[str, Query(description="A phrase.")] = "",
    role: Annotated[tuple[str, ...], Query(description="Such as `symptom=oil mist`.")] = (),
    without: Annotated[tuple[str, ...], Query(alias="not", description="Evidence against.")] = (),
    asset: Scope = "",
    mode: Name | None = None,
    label: Name | None = None,
    since: Moment | None = None,
    until: Moment | None = None,
    by_words: bool = False,
    types: Annotated[tuple[HitType, ...], Query(alias="type")] = ("case",),
    limit: Limit = 10,
) -> Response:
    """Find cases, incidents or notes by meaning.

    `note` says why there are no hits, or why it went by words.
    """
    roles = tuple(map(parse_role, role))
    filters = (mode, label, asset or None, since, until)
    query = SearchQuery(q, roles, without, *filters, limit, by_words, types, choice)
    results = backend.searcher.search(query, wait=False).to_dict()
    with backend.store.read() as connection:
        latest = latest_episodes(
            connection, {hit["kind"] for hit in results["hits"] if hit["kind"]}
        )
    hits = [hit | {"episode": latest.get(hit["kind"])} for hit in results["hits"]]
    return answer(results | {"hits": hits})
