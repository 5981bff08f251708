"""Reads the body of Alertmanager's webhook, and leaves a trace of one that is too large."""

from fastapi import HTTPException, Request

from situate.web.backend import Backend
from situate.web.bodies import read_body
from streams.sources.alertmanager.incoming import oversize


async def read_alert_group(request: Request, backend: Backend) -> bytes:
    limit = backend.settings.max_alert_group_bytes
    try:
        return await read_body(request, limit)
    except HTTPException as error:
        # Alertmanager only logs a refusal, so keep a reject that people here will see.
        reply = await backend.batcher.submit([oversize(limit, backend.processor.now())])
        raise HTTPException(error.status_code, reply.rejects[0].message) from None
