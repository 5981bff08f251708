"""Cases: listed, searched, and traced to the decisions that they shaped."""

from typing import Annotated, NamedTuple

from fastapi import Query

from agent.plain import Flat, Spread
from agent.search.query import Hit, HitType, Results, parse_role
from agent.search.query import Query as SearchQuery
from situate.app import cases
from situate.app.lists import Page
from situate.web.answers import Json, Router
from situate.web.backend import Reading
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
from store.audit.checks.part import case_problems
from store.audit.damage import Findings, blaming_damage
from store.queries.alarm_list import latest_episodes
from store.queries.browsing import newest_cases

router = Router(tags=["cases"])


class HitOnScreen(NamedTuple):
    hit: Flat[Hit]
    episode: int | None
    """The latest of its kind."""


class Found(NamedTuple):
    results: Annotated[Results, Spread("method", "note", "total")]
    hits: list[HitOnScreen]


@router.get("/cases")
def list_cases(
    backend: Reading,
    asset: Scope = "",
    mode: Name | None = None,
    label: Name | None = None,
    since: Moment | None = None,
    until: Moment | None = None,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Json[Page[cases.Case]]:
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
    return Json(Page([cases.Case(found[place]) for place in places], onward))


@router.get("/case")
def read_case(backend: Reading, id: Id, entry: OptionalNumber = None) -> Json[cases.CaseVersion]:
    """A case's latest version, or the one at ledger place `entry`, with its proof and history."""
    with Findings() as found, backend.store.read() as connection:
        return Json(cases.show_case(connection, found, id, entry))


@router.get("/case/decisions")
def list_shaped(
    backend: Reading, id: Id, entry: Cursor = None, cursor: Cursor = None
) -> Json[Page[cases.Shaped]]:
    """Decisions that had this case among the ten that shaped them most, newest first.

    Each decision is recomputed, so a page holds what a short time could find, and may be empty.
    """
    with blaming_damage(backend.store, case_problems, id):
        return Json(cases.trace_case(backend.auditor, id, entry, cursor))


@router.get("/search")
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
) -> Json[Found]:
    """Find cases, incidents or notes by meaning.

    `note` says why there are no hits, or why it went by words.
    """
    roles = tuple(map(parse_role, role))
    filters = (mode, label, asset or None, since, until)
    query = SearchQuery(q, roles, without, *filters, limit, by_words, types, choice)
    results = backend.searcher.search(query, wait=False)
    with backend.store.read() as connection:
        latest = latest_episodes(connection, filter(None, (hit.case.kind for hit in results.hits)))
    hits = [HitOnScreen(hit, latest.get(hit.case.kind or "")) for hit in results.hits]
    return Json(Found(results, hits))
