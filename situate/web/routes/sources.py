"""The live sources, and whether each can be seen."""

from datetime import datetime

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from agent.faults import Health
from situate.app.source_health import source_views
from situate.web.backend import Reading, answer

router = APIRouter(tags=["sources"])


class Source(BaseModel):
    name: str
    kind: str
    address: str
    state: Health
    detail: str | None = Field(description="Why it is not up, or else any warning.")
    records: int
    heard_at: datetime = Field(description="When it last sent anything, or else was added.")
    holder: str | None = Field(description="The process that reads it.")


class Sources(BaseModel):
    items: list[Source]


@router.get("/sources", response_model=Sources)
def list_sources(backend: Reading) -> Response:
    """The state of each live source, whichever server reads it."""
    views = source_views(backend.store, backend.processor.now())
    return answer({"items": [view._asdict() for view in views]})
