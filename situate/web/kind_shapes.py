"""What the routes for kinds and rulings answer with, for the OpenAPI document."""

from datetime import date, datetime
from typing import Literal

from pydantic import BaseModel, Field

from agent.coverage import Coverage
from agent.priorities import Priority
from agent.rulings.standing import RulingState
from situate.app.ruling_trial import Effect
from situate.web import shapes


class Ruling(BaseModel):
    """A shelving is a ruling with no label, for every mode."""

    id: str
    kind: str
    mode: str
    label: str | None
    time: datetime
    until: datetime | None
    despite: list[str]
    ranges: list[list[float]]
    covers: Coverage | None
    limits: list[str] = Field(description="What it covers, in words.")
    by: str | None
    reason: str | None
    entry: int = Field(description="Its place in the ledger, for a proof.")
    defect: bool = Field(description="Whether it is a kind's part of the defect with this id.")


class Ending(BaseModel):
    entry: int
    time: datetime | None
    by: str | None
    reason: str | None


class ListedRuling(Ruling):
    state: RulingState
    ended: Ending | None
    asset: str | None = Field(description="Null, as is `text`, until its kind has been seen.")
    key: str | None
    text: str | None
    priority: Priority | None
    seen: str = Field(description="For an event that ends it.")


class RulingPage(shapes.Page[ListedRuling]):
    total: int


class Basis(BaseModel):
    id: str
    kind: str | None
    asset: str
    text: str
    mode: str
    similarity: float


class Suggestion(BaseModel):
    label: str
    mode: str
    source: Literal["rulings", "cases"]
    basis: list[Basis]


class Contrast(BaseModel):
    mode: str
    than: str
    times: float | None = Field(description="Null if it has never been raised in `than`.")


class Kind(BaseModel):
    kind: str
    asset: str
    key: str | None
    text: str
    priority: Priority | None = Field(description="The highest that it has had.")
    count: int
    modes: dict[str, int]
    first: datetime
    last: datetime
    covers: int = Field(description="How many alarms an answer would cover, under the filters.")
    running: int = Field(description="The sum of `covers` so far, from the first page on.")
    mode: str = Field(description="The mode to answer for first.")
    unanswered: list[str]
    rulings: list[Ruling]
    seen: str = Field(description="For a ruling or a shelving of this kind.")
    never_quiet: list[str] = Field(description="The entries that a `despite` would have to name.")
    per_day: dict[str, float]
    contrast: Contrast | None
    suggestion: Suggestion | None
    messages: int = Field(description="How often it has interrupted, under the filters.")
    hours: float = Field(description="In alarm, in the last 90 days of the history.")
    broken: str | None = Field(description="Why it looks broken.")
    companions: list[str] = Field(description="The kinds that always come with it.")
    guidance: str | None
    history: list[int] = Field(description="Its alarms in each step of the page's `period`.")


class HistoryPeriod(BaseModel):
    first: date
    last: date
    step_days: int


class KindPage(shapes.Page[Kind]):
    total: int
    alarms: int = Field(description="All alarms in the scope and the mode.")
    answered: int = Field(description="Those whose kind now has a ruling for their mode.")
    modes: dict[str, int]
    period: HistoryPeriod | None
    shelve_max_hours: float


class Trial(BaseModel):
    incidents: int = Field(description="More than the sum of `effects` if not all were tried.")
    effects: dict[Effect, int]
    were_alerts: int
    labelled_loud: int
    covers: Coverage | None
    limits: list[str] = Field(description="What it covers, in words.")


class Trials(BaseModel):
    items: list[Trial] = Field(description="A defect has one for each of its kinds.")
    messages_saved: int
