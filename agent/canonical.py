"""One byte form for a value, so that equal content has an equal digest."""

import hashlib
from datetime import UTC, datetime

import orjson
from pydantic import BaseModel

_OPTIONS = orjson.OPT_SORT_KEYS | orjson.OPT_UTC_Z


def canonical(value: object) -> bytes:
    """
    >>> canonical({"b": 1, "a": [True, None]})
    b'{"a":[true,null],"b":1}'
    """
    return orjson.dumps(value, BaseModel.model_dump, _OPTIONS)


def digest(value: object) -> str:
    return hashlib.sha256(canonical(value)).hexdigest()


def show_time(time: datetime) -> str:
    """Format a time as it appears in all output, such as 2026-03-02T10:15:00Z."""
    return orjson.dumps(time.astimezone(UTC), None, _OPTIONS).decode()[1:-1]
