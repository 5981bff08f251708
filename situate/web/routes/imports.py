"""The logs that were taken as history."""

from datetime import datetime

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from situate.web.backend import Reading, answer
from store.journal.imports import listed

router = APIRouter(tags=["uploads"])


class TakenBack(BaseModel):
    import_id: str = Field(alias="import")
    time: datetime | None
    by: str | None
    reason: str | None


class Import(BaseModel):
    import_id: str = Field(alias="import", description="What a `retract` event names.")
    files: list[str]
    alarms: int = Field(description="All that it gave, whether or not they were stored already.")
    first: datetime
    last: datetime
    by: str | None
    time: datetime = Field(description="When it was taken.")
    taken_back: TakenBack | None


class Imports(BaseModel):
    items: list[Import]


@router.get("/imports", response_model=Imports)
def list_imports(backend: Reading) -> Response:
    """Every import of history, newest first, whether it came by upload or by `situate run`."""
    with backend.store.read() as connection:
        return answer({"items": [one.to_dict() for one in listed(connection)]})
