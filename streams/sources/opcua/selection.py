"""What is read from a server, and what it is called in Situate."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, Field, model_validator

from agent.values import Asset, Id
from streams.sources.opcua.assets import check_patterns

SERVER_OBJECT = "i=2253"
SEVERE = 601
"""The least severity that has high priority."""
_NODE_ID = re.compile(r"(ns=[0-9]{1,5};|nsu=[^;]+;)?(i=[0-9]{1,10}|[sgb]=.+)", re.DOTALL)


def _node_id(name: str) -> str:
    if not _NODE_ID.fullmatch(name):
        raise ValueError(f"{name[:80]!r} is not a node's id; `situate opcua browse` lists them")
    return name


NodeName = Annotated[str, AfterValidator(_node_id)]


class Selection(BaseModel):
    alarms: bool = Field(default=True, description="Whether to read Alarms and Conditions.")
    notifier: NodeName = Field(
        default=SERVER_OBJECT, description="The node whose alarms are read. By default, all are."
    )
    assets: Annotated[dict[str, str], AfterValidator(check_patterns)] = Field(
        default={}, description="The asset for each pattern of an alarm's SourceName."
    )
    asset: Asset | None = Field(
        default=None, description="Where other alarms go. By default, below the source's name."
    )
    event_severity: int = Field(
        default=SEVERE,
        ge=1,
        le=1001,
        description="The least severity at which an event that is no condition is an incident.",
    )
    signals: dict[Id, NodeName] = Field(default={}, description="The variable of each signal.")
    refresh_seconds: float = Field(
        default=300, ge=1, le=86_400, description="How often the active alarms are asked for again."
    )

    @model_validator(mode="after")
    def _reads_something(self) -> Self:
        if not (self.alarms or self.signals):
            raise ValueError("with alarms = false, name some `signals`")
        return self
