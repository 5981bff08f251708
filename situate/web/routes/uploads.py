"""A log as history: send it, see how it is read, and have it taken."""

from typing import Annotated, Literal

from fastapi import Query, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from agent.values import clean
from situate.app.lists import Items
from situate.web.answers import Json, Router
from situate.web.backend import Operating, Reading, caller_of
from situate.web.uploads import shapes
from situate.web.uploads.preview import preview
from situate.web.uploads.receiving import receive
from store.journal import imports
from streams.sources.files.formats import limits
from streams.sources.files.formats.spool import Spool

router = Router(tags=["uploads"])

_BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


@router.post(
    "/uploads",
    status_code=201,
    openapi_extra={"requestBody": {"required": True, "content": _BYTES}},
)
async def send_file(
    request: Request,
    backend: Operating,
    name: Annotated[str, Query(min_length=1, max_length=255)],
    purpose: Literal["log", "outages"] = "log",
    part_of: Annotated[str | None, Query(description="A waiting log that this continues.")] = None,
) -> Json[shapes.Upload]:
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
    return Json(upload.status, 201)


@router.get("/uploads")
def list_uploads(request: Request, backend: Operating) -> Json[shapes.Uploads]:
    """The caller's files, oldest first, and the size of the largest that may be sent."""
    items = [one.status for one in backend.uploads.of(caller_of(request).name)]
    return Json(shapes.Uploads(items=items, most_bytes=limits.UNPACKED_BYTES))


@router.get("/uploads/{id}")
def read_upload(request: Request, backend: Operating, id: str) -> Json[shapes.Upload]:
    """How far the taking has come."""
    return Json(backend.uploads.find(id, caller_of(request).name).status)


@router.post("/uploads/{id}/reading")
async def preview_upload(
    request: Request, backend: Operating, id: str, corrections: shapes.Corrections
) -> Json[shapes.Reading]:
    """How the file is read with these corrections. Nothing is stored."""
    upload = backend.uploads.find(id, caller_of(request).name)
    # Each quick correction abandons the request before it, and those must not pile up.
    async with upload.reading:
        if await request.is_disconnected():
            raise ClientDisconnect
        order = backend.uploads.order(upload, corrections)
        reading = await run_in_threadpool(preview, order, backend.store, backend.processor.now())
    return Json(reading)


@router.post("/uploads/{id}/take", status_code=202)
def take_upload(
    request: Request,
    backend: Operating,
    id: str,
    corrections: shapes.Corrections,
    anyway: bool = False,
) -> Json[shapes.Upload]:
    """Start to take the file as history, which pages nobody. A retry is safe.

    If its reading has a `clash`, the answer is 409 unless `anyway` is true.
    """
    upload = backend.uploads.find(id, caller_of(request).name)
    backend.uploads.take(upload, corrections, anyway)
    return Json(upload.status, 202)


@router.delete("/uploads/{id}", status_code=204)
def remove_upload(request: Request, backend: Operating, id: str) -> Response:
    """Remove the file. What was taken from it stays in the store."""
    backend.uploads.remove(backend.uploads.find(id, caller_of(request).name))
    return Response(status_code=204)


@router.get("/imports")
def list_imports(backend: Reading) -> Json[Items[imports.Listed]]:
    """Every import of history, newest first, whether it came by upload or by `situate run`."""
    with backend.store.read() as connection:
        return Json(Items(imports.listed(connection)))
