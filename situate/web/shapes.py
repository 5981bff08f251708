"""What the API answers with, for the OpenAPI document."""

from datetime import datetime
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from agent.decisions import Action, Cause, Reason
from agent.modes.timeline import ChangeState
from agent.priorities import Priority
from agent.values import Fields
from situate.app.upsets import Checkpoint as Checkpoint
from situate.web.access import Role
from streams.outcome import Status

_T = TypeVar("_T")


class Error(BaseModel):
    detail: str


class Page(BaseModel, Generic[_T]):
    items: list[_T]
    next: int | None = Field(description="The next page's `cursor`, or null after the last.")


class Decision(BaseModel):
    id: str
    incident: str
    revision: int
    cause: Cause
    time: datetime
    decided_at: datetime
    asset: str
    text: str
    ongoing: bool
    mode: str
    modes: dict[str, float] | None = None
    change: str | None
    label: str | None
    action: Action
    reason: Reason
    confidence: float
    novel: bool
    scores: dict[str, float]
    ledger: Checkpoint
    kind: str
    ruling: str | None
    key: str | None
    priority: Priority | None


class NumberedDecision(Decision):
    number: int = Field(description="Its place among the store's decisions, from 1.")


class DecisionPage(Page[NumberedDecision]):
    latest: int = Field(description="The number of the store's newest decision.")


class Notice(BaseModel):
    source: str
    position: int = Field(description="The event's place in the request, from 1.")
    message: str


class Reject(Notice):
    cause: str


class GivenAnswer(BaseModel):
    revision: int
    label: str
    by: str | None
    case: str
    submission: str | None
    seen: str = Field(description="For a retraction that must withdraw no other answer.")


class Answered(BaseModel):
    seen: str = Field(description="For a label of this incident.")
    decision: Decision = Field(description="The latest, apart from alerts that answers raised.")
    answers: list[GivenAnswer]


class Period(BaseModel):
    mode: str
    start: datetime
    end: datetime | None


class Occurrence(BaseModel):
    id: str = Field(description="For an event that amends or skips it.")
    start: datetime
    end: datetime
    local: str = Field(description="Its times in the window's own zone, in words.")


class Recurrence(BaseModel):
    id: str = Field(description="For an event that stops or withdraws the whole window.")
    every: str
    timezone: str | None
    words: str
    next: list[Occurrence]


class Result(BaseModel):
    """A label's result has `decision` and `answers`. A mode event's has the keys from `scope`."""

    position: int
    status: Status
    before: str = Field(description="The state that the event met.")
    seen: str = Field(description="The state that it left.")
    decision: Decision | None = None
    answers: list[GivenAnswer] | None = None
    episode: dict[str, Any] | None = Field(default=None, description="For an ack.")
    scope: str | None = None
    modes: list[Period] | None = Field(default=None, description="The scope's modes from now on.")
    remarks: list[list[str | dict[Literal["time"], datetime]]] | None = None
    goes_on: bool = Field(default=False, description="`modes` stops short, as a window recurs.")
    only_some: bool = Field(default=False, description="`modes` are those of the change's `kinds`.")
    recurs: Recurrence | None = None


class Reply(BaseModel):
    decisions: list[Decision]
    rejected: list[Reject]
    notices: list[Notice] | None = None
    results: list[Result] | None = None


class Revised(BaseModel):
    before: Action | None
    after: Decision


class Preview(BaseModel):
    changed: int = Field(description="How many incidents would get another action.")
    items: list[Revised]
    rejected: list[Reject]
    warnings: list[str]
    results: list[Result]


class Answer(BaseModel):
    revision: int
    label: str
    by: str | None
    case: str


class Incident(BaseModel):
    id: str
    fields: Fields
    cleared_at: datetime | None
    decisions: list[Decision]
    answers: list[Answer]


class OngoingState(BaseModel):
    id: str
    open: bool
    cleared_at: datetime | None = Field(description="It is open until the clock reaches this.")


class OngoingStates(BaseModel):
    items: list[OngoingState]


class Paths(BaseModel):
    known: bool
    items: list[str]


class Prospect(BaseModel):
    mode: str
    label: str | None
    action: Action


class Held(BaseModel):
    decision: Decision
    until: datetime | None
    then: Prospect


class HeldPage(Page[Held]):
    total: int
    complete: bool = Field(description="False if there were too many open incidents to check.")


class Change(BaseModel):
    id: str
    every: str | None
    timezone: str | None
    kinds: list[str] | None
    scope: str
    mode: str
    time: datetime
    end: datetime | None = Field(description="After amendments and later changes.")
    state: ChangeState
    by: str | None
    reason: str | None
    signal: str | None = Field(description="If a mode rule made it, the signal that it read.")
    rule: str | None = Field(description="That rule, as it stood then.")


class Edit(BaseModel):
    type: Literal["amend", "retract"]
    occurrence: str | None = Field(default=None, description="If it edits only one occurrence.")
    time: datetime | None
    until: datetime | None
    by: str | None
    reason: str | None


class ListedChange(BaseModel):
    """A recurring window is listed as its present or next occurrence."""

    id: str
    every: str | None
    timezone: str | None
    recurs: Recurrence | None
    kinds: list[str] | None
    only: list[dict[str, str | None]] = Field(
        description="Each `kind`, with its `asset`, `key`, `text` and `priority`."
    )
    scope: str
    mode: str
    time: datetime
    end: datetime | None = Field(description="After amendments and later changes.")
    state: ChangeState | Literal["withdrawn"]
    by: str | None
    reason: str | None
    signal: str | None = Field(description="If a mode rule made it, the signal that it read.")
    rule: str | None = Field(description="That rule, as it stood then.")
    instead: str | None = Field(description="The mode that decides there now, by another change.")
    edits: list[Edit]
    seen: str = Field(description="For an event that amends or withdraws it.")


class Stretch(BaseModel):
    mode: str
    start: datetime
    end: datetime


class Node(BaseModel):
    path: str
    has_children: bool
    mode: str
    change: Change | None
    spans: list[Stretch]


class Branch(Page[Node]):
    scope: Node


class Inclusion(Checkpoint):
    """An RFC 6962 audit path. Hashes are in hexadecimal."""

    index: int
    leaf: str = Field(description="The entry's canonical JSON.")
    fingerprint: str
    path: list[str]
    valid: bool


class Consistency(BaseModel):
    old: Checkpoint
    new: Checkpoint
    path: list[str]


class Explanation(BaseModel):
    """All that `situate explain --json` gives, and more."""

    model_config = ConfigDict(extra="allow")

    decision: Decision
    reproduced: bool
    redacted: list[str] = Field(description="Why it can no longer be recomputed, if it cannot.")
    taken_back: str | None = Field(description="The import whose retraction withdrew it, if any.")
    margin: float
    cases: list[dict[str, Any]]
    rest: float
    facts: list[dict[str, Any]]
    precedents: list[dict[str, Any]]
    other_modes: dict[str, str | None]
    change: Change | None
    proofs: dict[Literal["mode", "fit", "ruling", "case"], Inclusion]


class Case(BaseModel):
    id: str
    time: datetime
    asset: str
    text: str
    mode: str
    label: str
    fields: Fields
    by: str | None


class ProvedCase(Case):
    standing: bool = Field(description="False once it is retracted.")
    proof: Inclusion


class Shaped(NumberedDecision):
    contribution: float


class Results(BaseModel):
    method: Literal["meaning", "words"]
    note: str | None
    hits: list[dict[str, Any]]
    total: int = Field(description="How many hits are relevant, including those past `limit`.")


class ToReview(BaseModel):
    decision: Decision
    fields: Fields
    group: str | None = Field(
        description="Equal for reports with one mode, priority, wording and rule."
    )
    rule: str | None = Field(description="The `never_quiet` rule that it meets.")
    latest_mode: str = Field(description="Differs if a spot check has been judged again.")
    seen: str = Field(description="For a label of this incident.")


class Interval(BaseModel):
    rate: float
    low: float
    high: float


class MissRate(BaseModel):
    checked: int
    missed: int
    of_quiet: Interval | None
    of_attention: Interval | None


class Review(BaseModel):
    items: list[ToReview]
    spot_checks: list[ToReview]
    miss_rate: MissRate


class Drawn(BaseModel):
    drawn: int


class Advice(BaseModel):
    items: list[dict[str, Any]]


class Session(BaseModel):
    name: str | None
    role: Role
    time: datetime
    banner: str | None
    modes: list[str]
    default_mode: str
    labels: list[str]
    label_order: list[str] = Field(description="The labels, in the order of their first use.")
    quiet_labels: list[str]
    miss_budget: float
    to_review: int = Field(description="Counted up to 1,000.")
    current_to_review: int = Field(description="The same, without imported history.")
    unacknowledged: int = Field(description="Open episodes that nobody has.")
    overruled: list[dict[str, str | None]] = Field(
        description="Answers that another has overruled."
    )
    overdue: int = Field(description="How many defects are overdue.")
    empty: bool = Field(description="Whether the store has no incidents and no ledger entries.")
    problems: list[str] = Field(description="Background work that is failing, and why.")
