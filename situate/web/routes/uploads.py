"""A log as history: send it, see how it is read, and have it taken."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from agent.values import clean
from situate.web.backend import Operating, answer, caller_of
from situate.web.uploads import shapes
from situate.web.uploads.preview import preview
from situate.web.uploads.receiving import receive
from streams.sources.files.formats import limits
from streams.sources.files.formats.spool import Spool

router = APIRouter(prefix="/uploads", tags=["uploads"])

_BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


@router.post(
    "",
    status_code=201,
    response_model=shapes.Upload,
    openapi_extra={"requestBody": {"required": True, "content": _BYTES}},
)
async def send_file(
    request: Request,
    backend: Operating,
    name: Annotated[str, Query(min_length=1, max_length=255)],
    purpose: Literal["log", "outages"] = "log",
    part_of: Annotated[str | None, Query(description="A waiting log that this continues.")] = None,
) -> Response:
    """Keep the body as a file of that name, for an hour. Nothing enters the store yet."""
    uploads, owner = backend.uploads, caller_of(request).name
    log = uploads.find(part_of, owner) if part_of else None
    uploads.check_room(log)
    spool = Spool(clean(name))
    try:
        await receive(request, spool)
        upload = uploads.add_part(spool, log) if log else uploads.add(spool, purpose, owner)
    except BaseException:
        spool.close()
        raise
    return answer(upload.status.model_dump(), 201)


@router.get("", response_model=shapes.Uploads)
def list_uploads(request: Request, backend: Operating) -> Response:
    """The caller's files, oldest first, and the size of the largest that may be sent."""
    items = [one.status.model_dump() for one in backend.uploads.of(caller_of(request).name)]
    return answer({"items": items, "most_bytes": limits.UNPACKED_BYTES})


@router.get("/{id}", response_model=shapes.Upload)
def read_upload(request: Request, backend: Operating, id: str) -> Response:
    """How far the taking has come."""
    return answer(backend.uploads.find(id, caller_of(request).name).status.model_dump())


@router.post("/{id}/reading", response_model=shapes.Reading)
async def preview_upload(
    request: Request, backend: Operating, id: str, corrections: shapes.Corrections
) -> Response:
    """How the file is read with these corrections. Nothing is stored."""
    upload = backend.uploads.find(id, caller_of(request).name)
    # Each quick correction abandons the request before it, and those must not pile up.
    async with upload.reading:
        if await request.is_disconnected():
            raise ClientDisconnect
        order = backend.uploads.order(upload, corrections)
        reading = await run_in_threadpool(preview, order, backend.store, backend.processor.now())
    return answer(reading.model_dump())


@router.post("/{id}/take", status_code=202, response_model=shapes.Upload)
def take_upload(
    request: Request,
    backend: Operating,
    id: str,
    corrections: shapes.Corrections,
    anyway: bool = False,
) -> Response:
    """Start to take the file as history, which pages nobody. A retry is safe.

    If its reading has a `clash`, the answer is 409 unless `anyway` is true.
    """
    upload = backend.uploads.find(id, caller_of(request).name)
    backend.uploads.take(upload, corrections, anyway)
    return answer(upload.status.model_dump(), 202)


@router.delete("/{id}", status_code=204)
def remove_upload(request: Request, backend: Operating, id: str) -> Response:
    """Remove the file. What was taken from it stays in the store."""
    backend.uploads.remove(backend.uploads.find(id, caller_of(request).name))
    return Response(status_code=204)
