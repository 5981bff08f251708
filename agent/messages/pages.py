"""Which decisions page a program, and which events end a page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from agent.decisions import Action, Decision
from agent.messages.page_queue import Lane
from agent.values import Fields

# A back-fill of old mode changes revises history back and forth, so it pages only for incidents
# that are open or this fresh. A file that ends today's shutdown must still raise the last reports.
_FRESH = timedelta(hours=1)


@dataclass(frozen=True)
class Page:
    """One incident's `alert` or `review`, from when it is decided until it is resolved."""

    decision: Decision
    ongoing: bool
    queued_at: float  # In epoch seconds, as is `sent_at`.
    ended: bool = False  # True once the incident has cleared, turned quiet or changed action.
    sent_at: float | None = None
    lane: Lane = Lane.REVIEW
    failures: int = 0
    fields: Fields = field(default_factory=dict)  # The incident's.

    def is_worth_sending(self, *, holds_alerts: bool) -> bool:
        """Return False for an expired one-off page, unless the receiver holds alerts."""
        return holds_alerts or self.sent_at is None or self.ended


class IncidentState(NamedTuple):
    """What the rules need to know of an incident, besides its newest decisions."""

    arrived_live: bool
    stored_at: datetime
    open: bool
    actions: Sequence[Action]  # The action of each revision, from the first.
    fields: Fields | None = None


class PageChanges(NamedTuple):
    started: list[Page]
    ended: list[str]


def may_change_a_page(decision: Decision) -> bool:
    return decision.revision > 0 or decision.action != "quiet"


def page_changes(
    decisions: Sequence[Decision],
    incidents: Mapping[str, IncidentState],
    *,
    live: bool,
    now: datetime,
) -> PageChanges:
    """Return the pages that a batch starts and ends. `now` is when the batch was committed."""
    first = {one.incident: one.revision for one in reversed(decisions)}
    changes = PageChanges([], [])
    for latest in filter(may_change_a_page, {one.incident: one for one in decisions}.values()):
        id, incident = latest.incident, incidents[latest.incident]
        if latest.action == "quiet":
            if live or latest.ongoing:
                changes.ended.append(id)
        elif is_live(latest, incident, live, now) and not _was_told(latest, incident, first[id]):
            page = Page(latest, incident.open, now.timestamp(), fields=incident.fields or {})
            changes.started.append(page)
    return changes


def standing_pages(
    repeated: Sequence[Decision], incidents: Mapping[str, IncidentState], now: datetime
) -> list[Page]:
    """Return a page for each open, loud incident that a live batch has given again.

    One that came live has its page already, and that stands. One that was history has none.
    """
    states = ((one, incidents[one.incident]) for one in repeated)
    return [
        Page(one, True, now.timestamp(), fields=state.fields or {})
        for one, state in states
        if state.open and state.actions[-1] == one.action != "quiet"
    ]


def is_live(decision: Decision, incident: IncidentState, live: bool, now: datetime) -> bool:
    """Return whether a decision is of the present, and not of imported history."""
    if incident.arrived_live:
        return live or incident.open or now - incident.stored_at < _FRESH
    # An imported incident pages only for what happens to it, live, after its import.
    return live and (decision.cause == "label" or decision.time > incident.stored_at)


def _was_told(decision: Decision, incident: IncidentState, earlier: int) -> bool:
    """Return whether a page for this revision would only repeat an earlier one."""
    # An imported incident's earlier revisions paged nobody, so they prove nothing.
    if incident.arrived_live and earlier and incident.actions[earlier - 1] == decision.action:
        return True
    is_over = decision.cause == "late_mode" and not incident.open
    return is_over and not {"alert", decision.action}.isdisjoint(incident.actions[:earlier])
