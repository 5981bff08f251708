"""Mode changes, the asset tree with its timeline, and the advisor."""

from datetime import datetime, timedelta
from functools import cache
from typing import Any, Literal

from fastapi import APIRouter, Response

from agent.errors import SituateError
from agent.modes.history import edits_as_dicts
from agent.modes.outlook import periods, scope_state
from agent.modes.recurring import recurring
from agent.modes.series import series_id
from agent.modes.timeline import ChangeState, Span, Timeline
from situate.app.advice import advise
from situate.app.window_kinds import named_kinds
from situate.web import shapes
from situate.web.backend import Reading, answer
from situate.web.parameters import Cursor, Id, Limit, Moment, Scope, paged

router = APIRouter(tags=["modes"])

_AROUND = timedelta(days=3)
_YEAR = timedelta(days=366)
_MOST_OCCURRENCES = 10_000
_LISTED_OCCURRENCES = 12


def shown_change(span: Span | None, now: datetime) -> dict[str, Any] | None:
    if span is None:
        return None
    given = span.change.model_dump(exclude={"type", "until", "seen", "submission", "spares"})
    return given | {"end": span.until, "state": span.state(now)}


@router.get("/modes", response_model=shapes.Page[shapes.ListedChange])
def list_modes(
    backend: Reading,
    id: Id | None = None,
    state: ChangeState | Literal["withdrawn"] | None = None,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Response:
    """Mode changes: the latest first, or of planned ones the soonest. Withdrawn ones on request."""
    timeline, now = backend.processor.timeline(), backend.processor.now()
    if state == "withdrawn":
        spans = timeline.withdrawn()
    else:
        spans = [span for scope in timeline.scopes() for span in timeline.listed(scope, now)]
        spans = [span for span in spans if state in (None, span.state(now))]
    spans = [span for span in spans if id in (None, span.change.id, series_id(span.change.id))]
    spans.sort(
        key=lambda span: span.end if state == "ended" else span.change.time,
        reverse=state != "planned",
    )
    shown, onward = paged(spans, cursor, limit)
    seen = {scope: scope_state(timeline, scope, now) for scope in {s.change.scope for s in shown}}
    with backend.store.read() as connection:
        items = [
            (shown_change(span, now) or {})
            | {"state": state or span.state(now), "seen": seen[span.change.scope]}
            | {
                "only": named_kinds(connection, span.change),
                "instead": _instead(timeline, span, now),
            }
            | _edits_and_occurrences(timeline, span.change.id, now)
            for span in shown
        ]
    return answer({"items": items, "next": onward})


def _instead(timeline: Timeline, span: Span, now: datetime) -> str | None:
    """Return the mode that its scope is in, if it is in force and another change decides."""
    winner = timeline.in_force(span.change.scope, now, next(iter(span.change.kinds or ()), None))
    is_beaten = span.state(now) == "in_force" and winner and winner.change.id != span.change.id
    return winner.change.mode if winner and is_beaten else None


def _edits_and_occurrences(timeline: Timeline, id: str, now: datetime) -> dict[str, Any]:
    recurs = recurring(timeline, id, now, _LISTED_OCCURRENCES)
    edits = edits_as_dicts(timeline, recurs.window.id if recurs else id)
    return {"edits": edits, "recurs": recurs and recurs.to_dict()}


@router.get("/assets", response_model=shapes.Branch)
def list_assets(
    backend: Reading,
    scope: Scope = "",
    since: Moment | None = None,
    until: Moment | None = None,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Response:
    """A scope and its children, each with its mode now and its modes from `since` to `until`."""
    timeline, now = backend.processor.timeline(), backend.processor.now()
    start, end = since or now - _AROUND, until or now + _AROUND
    if end <= start:
        raise SituateError("until must be later than since")
    children = backend.assets.children(timeline.scopes())

    @cache
    def spans(path: str) -> list[dict[str, Any]]:
        if end - start > _YEAR and timeline.horizon(path, start, None, _MOST_OCCURRENCES) < end:
            limit = f"the limit of {_MOST_OCCURRENCES:,} occurrences of a recurring window"
            raise SituateError(f"since and until are too far apart for {limit}")
        return [period._asdict() for period in periods(timeline, path, start, end)]

    def node(path: str) -> dict[str, Any]:
        return {
            "path": path,
            "has_children": path in children,
            "mode": timeline.mode(path, now),
            "change": shown_change(timeline.in_force(path, now), now),
            "spans": spans(path if timeline.events_at(path) else scope),
        }

    shown, onward = paged(children.get(scope, ()), cursor, limit)
    return answer({"scope": node(scope), "items": [node(path) for path in shown], "next": onward})


@router.get("/advice", response_model=shapes.Advice)
def list_advice(backend: Reading) -> Response:
    """Scopes whose recent incidents look like another mode than the one declared."""
    found = advise(backend.processor, hours=backend.settings.advisor_hours)
    return answer({"items": [advice.to_dict() for advice in found]})
