"""Reads the body of a request, within the stated limits, into records."""

import json
import secrets
from datetime import UTC, datetime
from typing import Any, NamedTuple

from fastapi import HTTPException, Request
from starlette.concurrency import run_in_threadpool

from agent import limits
from agent.events import EVENT_TYPES
from agent.faults import Origin
from situate.settings import Settings
from situate.web.access import Caller
from streams.records import Record, bad_record, coming_from, read_live_record

_SIGNED = set(EVENT_TYPES) - {"incident", "clear", "signal"}
"""The event types that need the operate role and record their sender, as they change the ledger."""

_READ_AT_ONCE = 16 * 1024


class Posted(NamedTuple):
    records: list[Record]
    is_json: bool


async def read_body(request: Request, most: int) -> bytes:
    def check(size: int) -> None:
        if size > most:
            raise HTTPException(413, f"the body is over the limit of {most:,} bytes")

    check(int(request.headers.get("content-length", 0)))
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        check(len(body))
    return bytes(body)


async def read_events(request: Request, caller: Caller, settings: Settings) -> Posted:
    body = await read_body(request, settings.max_body_bytes)
    if len(body) <= _READ_AT_ONCE:
        return _parse(body, caller, settings)
    return await run_in_threadpool(_parse, body, caller, settings)


def _parse(body: bytes, caller: Caller, settings: Settings) -> Posted:
    source = "/".join(filter(None, ("http", caller.name, secrets.token_hex(6))))
    try:
        data = json.loads(body)
    except (ValueError, RecursionError) as error:
        problem = f"the body must be one JSON event or a list of them: {error}"
        return Posted([bad_record(body, source, 1, "bad_json", problem)], is_json=False)
    items = data if isinstance(data, list) else [data]
    if len(items) > (most := settings.max_request_events):
        raise HTTPException(413, f"{len(items):,} events are over the limit of {most:,} a request")
    records, zone, may_be_large = [], settings.zone, len(body) > limits.RECORD_BYTES
    now = datetime.now(UTC)
    for position, item in enumerate(items, start=1):
        is_object = isinstance(item, dict)
        raw = _signed(item, caller) if is_object else item
        if may_be_large or not is_object:  # As bytes, it gets the usual size and type checks.
            raw = json.dumps(raw, ensure_ascii=False).encode(errors="backslashreplace")
        records.append(read_live_record(raw, source, position, zone, now))
    return Posted(records, is_json=True)


def mark_as_live(records: list[Record], request: Request, caller: Caller) -> None:
    """Leave out what a browser sends, since the console shows a person any refusal at once."""
    if "origin" not in request.headers:
        coming_from(Origin.named(f"http/{caller.name}" if caller.name else "http"), records)


def _signed(event: dict[str, Any], caller: Caller) -> dict[str, Any]:
    kind = str(event.get("type")).strip().lower()
    by_hand = kind == "clear" and any(event.get(key) is not None for key in ("by", "note"))
    if kind not in _SIGNED and not by_hand:
        return event
    caller.require(
        "operate",
        "send a clear with a name or a note"
        if by_hand
        else f"send {'an' if kind == 'ack' else 'a'} {kind} event",
    )
    return event | {"by": caller.name} if caller.name else event
