"""Settings of the mode advisor."""

from pydantic import BaseModel, Field


class AdvisorSettings(BaseModel):
    """How patient the mode advisor is."""

    advisor_hours: float = Field(
        default=4,
        ge=0,
        le=24 * 365,
        description="Hours that a scope must look like another mode before the advisor says so.",
    )
