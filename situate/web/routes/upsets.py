"""Upsets. They are named by events."""

from datetime import datetime

from fastapi import APIRouter
from pydantic import BaseModel, Field

from situate.app import upsets
from situate.web.backend import Reading
from situate.web.parameters import Id, Limit, Moment, Scope

router = APIRouter(tags=["upsets"])


class Upsets(BaseModel):
    items: list[upsets.Upset]
    next: datetime | None = Field(description="The `until` of the next page.")


@router.get("/upsets")
def list_upsets(
    backend: Reading,
    asset: Scope = "",
    since: Moment | None = None,
    until: Moment | None = None,
    limit: Limit = 50,
) -> Upsets:
    """Upsets, newest first."""
    items = upsets.list_upsets(backend.processor, asset, since, until, limit)
    return Upsets(items=items, next=items[-1].since if len(items) == limit else None)


@router.get("/upset")
def read_upset(backend: Reading, id: Id) -> upsets.UpsetInFull:
    """One upset's sequence, beside that of the most similar earlier one."""
    return upsets.show_upset(backend.processor, id)


@router.get("/upset/explanation")
def explain_upset(backend: Reading, id: Id, as_of: Moment | None = None) -> upsets.Reasons:
    """Which diagnoses and which alarms make an upset look like what it does."""
    return upsets.explain_upset(backend.processor, id, as_of)
