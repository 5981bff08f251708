"""The cases that look mislabelled."""

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from situate.app.outlook import mislabelled, outlooks
from situate.web.backend import Reading, answer

router = APIRouter(tags=["review"])


class DoubtfulCase(BaseModel):
    id: str
    mode: str
    text: str
    label: str
    looks_like: str
    silence_cost: int = Field(
        description="How many more of the quiet cases tried would go quiet without this case, "
        "once those listed before it are gone too."
    )
    of: int = Field(description="How many of the mode's newest quiet cases were tried.")


class Mislabelled(BaseModel):
    items: list[DoubtfulCase]


@router.get("/mislabelled", response_model=Mislabelled)
def list_mislabelled(backend: Reading) -> Response:
    """Cases whose label the other cases contradict, and what each costs in silence."""
    return answer({"items": mislabelled(outlooks(backend.processor))})
