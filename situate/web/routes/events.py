from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from starlette.concurrency import run_in_threadpool

from agent.events import ModeChange
from agent.modes.outlook import deeper_remark
from agent.modes.timeline import FOREVER, Span
from situate.app.window_kinds import unmatched_kinds
from situate.web import shapes
from situate.web.alert_groups import read_alert_group
from situate.web.backend import Backend, Operating, answer, backend_of, caller_of
from situate.web.bodies import mark_as_live, read_events
from store.intake import names
from store.journal.decisions import revisions_of
from streams.processing.batcher import Reply
from streams.records import Record

router = APIRouter(tags=["events"])

_EVENT = {"$ref": "#/components/schemas/Event"}
_LISTED = 100


def _takes(schema: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}


_TAKES_EVENTS = _takes({"anyOf": [_EVENT, {"type": "array", "items": _EVENT}]})


@router.post("/events", response_model=shapes.Reply, openapi_extra=_TAKES_EVENTS)
async def send_events(request: Request) -> Response:
    """Take an event or a list of them. The answer comes once they are committed."""
    backend, caller = backend_of(request), caller_of(request)
    caller.require("send", "send events")
    records, is_json = await read_events(request, caller, backend.settings)
    mark_as_live(records, request, caller)
    reply = await backend.batcher.submit(records)
    if is_json:
        return answer(_shown(reply))
    return answer(_shown(reply) | {"detail": reply.rejects[0].message}, 400)


@router.post("/alertmanager", response_model=shapes.Reply, openapi_extra=_takes({"type": "object"}))
async def send_alerts(request: Request) -> Response:
    """Take Alertmanager's webhook, as ongoing incidents and their clears."""
    backend = backend_of(request)
    caller_of(request).require("send", "send alerts")
    body = await read_alert_group(request, backend)
    records = await run_in_threadpool(backend.service.read_alerts, body)
    return answer(_shown(await backend.batcher.submit(records)))


@router.post("/preview", response_model=shapes.Preview, openapi_extra=_TAKES_EVENTS)
async def preview(request: Request, backend: Operating) -> Response:
    """List the incidents to which these events would give another action. Nothing is kept."""
    records, is_json = await read_events(request, caller_of(request), backend.settings)
    if not is_json and records[0].problem:
        raise HTTPException(400, records[0].problem.message)
    return answer(await run_in_threadpool(_preview, backend, records))


def _shown(reply: Reply) -> dict[str, Any]:
    shown = {
        "decisions": [decision.to_dict() for decision in reply.decisions],
        "rejected": [reject.to_dict() for reject in reply.rejects],
    }
    if reply.notices:
        shown["notices"] = [notice._asdict() for notice in reply.notices]
    if reply.results:
        shown["results"] = [result.to_dict() for result in reply.results]
    return shown


def _preview(backend: Backend, records: list[Record]) -> dict[str, Any]:
    outcome = backend.processor.preview(records)
    after = {decision.incident: decision for decision in outcome.made}
    with backend.store.read() as connection:
        stored = revisions_of(connection, after)
    before = {id: revisions[-1].decision.action for id, revisions in stored.items()}
    changed = [one for id, one in after.items() if one.action != before.get(id)]
    changed.sort(key=lambda decision: decision.action != "quiet")  # New silence matters most.
    changes = [record.event for record in records if isinstance(record.event, ModeChange)]
    return {
        "changed": len(changed),
        "items": [
            {"before": before.get(one.incident), "after": one.to_dict()}
            for one in changed[:_LISTED]
        ],
        "rejected": [reject.to_dict() for reject in outcome.rejects],
        "warnings": [notice.message for notice in outcome.notices]
        + [warning for change in changes[:_LISTED] for warning in _surprises(backend, change)],
        "results": [result.to_dict() for result in outcome.results],
    }


def _surprises(backend: Backend, change: ModeChange) -> list[str]:
    scope, timeline, found = change.scope, backend.processor.timeline(), []
    with backend.store.read() as connection:
        if scope and not names.covers_an_asset(connection, scope):
            found.append(f"{scope} covers no known asset.")
        found += unmatched_kinds(connection, change)
    if deeper := deeper_remark(timeline, Span(change, change.until or FOREVER)):
        found.append(deeper)
    return found
