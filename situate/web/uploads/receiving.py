"""Streams a request's body to disk, and refuses it as early as it can."""

import shutil
import tempfile

from fastapi import HTTPException, Request
from starlette.concurrency import run_in_threadpool

from agent.errors import SituateError
from streams.sources.files.detection import other_format
from streams.sources.files.formats import limits
from streams.sources.files.formats.spool import Spool

# The store may be on the same disk, and must never be left without room.
_SPARE_BYTES = 256 * 2**20


async def receive(request: Request, spool: Spool) -> None:
    size = int(request.headers.get("content-length", 0))
    _check(spool, size)
    async for chunk in request.stream():
        if not spool.size and (what := other_format(chunk)):
            raise HTTPException(415, f"{spool.name} {what}")
        _check(spool, max(size, spool.size + len(chunk)))
        try:
            await run_in_threadpool(spool.append, chunk)
        except OSError as error:
            raise HTTPException(507, f"the server cannot keep the file: {error.strerror}") from None
    if not spool.size:
        raise SituateError(f"{spool.name} is empty")


def _check(spool: Spool, size: int) -> None:
    if size > limits.UNPACKED_BYTES:
        raise HTTPException(
            413, f"{spool.name} is over the limit of {limits.UNPACKED_BYTES:,} bytes"
        )
    if size - spool.size > shutil.disk_usage(tempfile.gettempdir()).free - _SPARE_BYTES:
        raise HTTPException(507, f"the server's temporary folder has no room for {spool.name}")
