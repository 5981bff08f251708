"""The signals that the mode rules read."""

from datetime import datetime

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from situate.app.signals import SignalState, signal_views
from situate.web import shapes
from situate.web.backend import Reading, answer
from situate.web.parameters import Cursor, Limit, paged

router = APIRouter(tags=["modes"])


class ListedSignal(BaseModel):
    signal: str = Field(description="Its name, or the pattern of a rule that has read none.")
    scope: str
    rule: str
    state: SignalState
    value: str | None = Field(description="The latest good value.")
    heard: datetime | None = Field(description="The time of the latest value, good or bad.")
    stale_at: datetime | None
    mode: str | None = Field(description="The mode that the signal asks for.")
    settles: datetime | None
    change: str | None = Field(description="Its open window. Amend this to override the signal.")
    seen: str | None = Field(description="For that amendment.")


@router.get("/signals", response_model=shapes.Page[ListedSignal])
def list_signals(backend: Reading, cursor: Cursor = None, limit: Limit = 100) -> Response:
    """Each signal and scope that a mode rule joins. Those that cannot be trusted come first."""
    shown, onward = paged(signal_views(backend.processor), cursor, limit)
    return answer({"items": [view.to_dict() for view in shown], "next": onward})
