from typing import Any

from fastapi import HTTPException, Request
from starlette.concurrency import run_in_threadpool

from agent.plain import plain
from situate.app import decisions
from situate.app.lists import Items
from situate.app.source_health import SourceView, source_views
from situate.web.alert_groups import read_alert_group
from situate.web.answers import Json, Router
from situate.web.backend import Operating, Reading, backend_of, caller_of
from situate.web.bodies import mark_as_live, read_events
from streams.processing.batcher import Reply

router = Router(tags=["events"])

_EVENT = {"$ref": "#/components/schemas/Event"}


def _takes(schema: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}


_TAKES_EVENTS = _takes({"anyOf": [_EVENT, {"type": "array", "items": _EVENT}]})


@router.post("/events", openapi_extra=_TAKES_EVENTS)
async def send_events(request: Request) -> Json[Reply]:
    """Take an event or a list of them. The answer comes once they are committed."""
    backend, caller = backend_of(request), caller_of(request)
    caller.require("send", "send events")
    records, is_json = await read_events(request, caller, backend.settings)
    mark_as_live(records, request, caller)
    reply = await backend.batcher.submit(records)
    if is_json:
        return Json(reply)
    return Json(plain(reply) | {"detail": reply.rejects[0].message}, 400)


@router.post("/alertmanager", openapi_extra=_takes({"type": "object"}))
async def send_alerts(request: Request) -> Json[Reply]:
    """Take Alertmanager's webhook, as ongoing incidents and their clears."""
    backend = backend_of(request)
    caller_of(request).require("send", "send alerts")
    body = await read_alert_group(request, backend)
    records = await run_in_threadpool(backend.service.read_alerts, body)
    return Json(await backend.batcher.submit(records))


@router.post("/preview", openapi_extra=_TAKES_EVENTS)
async def preview(request: Request, backend: Operating) -> Json[decisions.Preview]:
    """List the incidents to which these events would give another action. Nothing is kept."""
    records, is_json = await read_events(request, caller_of(request), backend.settings)
    if not is_json and records[0].problem:
        raise HTTPException(400, records[0].problem.message)
    return Json(await run_in_threadpool(decisions.preview, backend.processor, records))


@router.get("/sources")
def list_sources(backend: Reading) -> Json[Items[SourceView]]:
    """The state of each live source, whichever server reads it."""
    return Json(Items(source_views(backend.store, backend.processor.now())))
