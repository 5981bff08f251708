"""Routes for monitoring. None needs a token, and none reveals an asset or a report."""

import logging

from fastapi import APIRouter, Request, Response

from agent.errors import SituateError
from situate.web.answers import Json
from situate.web.backend import backend_of
from streams.metrics import CONTENT_TYPE
from streams.runtime.duties import Timers

READY_SECONDS = 3.0

log = logging.getLogger(__name__)
router = APIRouter(tags=["monitoring"])


@router.get("/healthz")
async def health(request: Request) -> Response:
    """200 while the process and its background threads live. If not, restart it."""
    if backend_of(request).service.runtime.alive():
        return Json({"ok": True})
    return Json({"ok": False, "detail": "a background thread has died"}, 503)


@router.get("/readyz")
def readiness(request: Request) -> Response:
    """200 while the store can be written to."""
    backend = backend_of(request)
    try:
        backend.store.check_writable(READY_SECONDS)
        # The timers write all the time, so they meet what a trial cannot, such as a full disk.
        if Timers.name in backend.service.runtime.problems():
            backend.processor.commit([])
    except SituateError as error:
        log.warning("%s", error)
        return Json({"ok": False, "detail": "the store cannot be written to"}, 503)
    return Json({"ok": True})


@router.get("/metrics", response_class=Response)
def metrics(request: Request) -> Response:
    """Prometheus metrics."""
    return Response(backend_of(request).service.metrics.render(), media_type=CONTENT_TYPE)
