"""Where a mode change stands, and who amended or withdrew it, when and why."""

from datetime import datetime
from typing import Literal, NamedTuple

from agent.events import Amendment
from agent.modes.timeline import ChangeState, Span, Timeline
from agent.plain import Flat, IfAny

Standing = ChangeState | Literal["withdrawn"]


class Change(NamedTuple):
    span: Flat[Span]
    state: Standing


class Edit(NamedTuple):
    type: Literal["amend", "retract"]
    time: datetime | None
    until: datetime | None
    by: str | None
    reason: str | None
    occurrence: IfAny[str | None]
    """If it edits only one occurrence of a recurring window."""


def as_of(span: Span | None, time: datetime) -> Change | None:
    return Change(span, span.state(time)) if span else None


def edits_of(timeline: Timeline, change: str) -> list[Edit]:
    return [
        Edit(
            edit.type,
            edit.time,
            edit.until if isinstance(edit, Amendment) else None,
            edit.by,
            edit.reason,
            None if edit.change == change else edit.change,
        )
        for edit in timeline.edits(change)
    ]
