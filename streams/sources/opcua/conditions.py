"""What one event of a condition means: a new incident, a clear, or nothing."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from agent.canonical import digest
from agent.events import Clear, Incident
from agent.values import Fields

INSTANT = timedelta(microseconds=1)


@dataclass(frozen=True)
class Condition:
    """The state of a condition, as one event gives it."""

    key: str
    asset: str
    text: str
    time: datetime
    """When the state last changed in any way, by the source's clock."""
    active: bool
    active_since: datetime | None = None
    """When it last became active, or ceased to be."""
    good: bool = True
    enabled: bool = True
    is_branch: bool = False
    """Whether this is an earlier state, which the server keeps until it is acknowledged."""
    fields: Fields = field(default_factory=dict)
    source_name: str = ""
    retained: bool = False
    unacknowledged: bool = False
    answers: int = 0
    """This counts its acknowledgement and its confirmation on the server."""
    suppressed: bool = False
    """Whether the server hides it from operators, as suppressed, shelved or out of service."""
    stamp: str = ""
    """The server's own time for this state, if any. It is the same in every refresh."""
    never_quiet: bool = False
    refreshed: bool = False
    """Whether it came in a refresh, so that the events before it may have been missed."""


class Seen(NamedTuple):
    """A condition's last event, as far as the journal cannot tell of it. It holds no words."""

    active: bool
    good: bool
    answers: int
    never_quiet: bool
    content: str
    stamp: str


class Standing(NamedTuple):
    """What Situate holds for one condition."""

    open: Incident | None = None
    ended: datetime | None = None
    """The time of its latest clear."""
    seen: Seen | None = None


class Step(NamedTuple):
    standing: Standing
    events: list[Incident | Clear]


def keys_under(source: str) -> str:
    """Return the path below which the keys of a source's conditions lie."""
    return f"opcua/{source}"


def follow(standing: Standing, condition: Condition, now: datetime) -> Step:
    """Bring a condition's incident into line with its state."""
    after, events = _follow(standing, condition, now)
    seen = seen_of(condition)
    if standing.open and standing.seen and standing.seen.never_quiet:
        seen = seen._replace(never_quiet=True)  # A milder message does not lift a hazard.
    is_kept = after.open or condition.retained
    return Step(after._replace(seen=seen if is_kept else None), events)


def follow_branch(standing: Standing, branch: Condition, now: datetime) -> Step:
    """Take a branch that was not seen before. It may be all that is left of an alarm."""
    began = branch.active_since or branch.time
    is_known = standing.open or (standing.ended and began <= standing.ended)
    if branch.refreshed and not is_known and _awaits_an_operator(branch):
        return _came_and_went(standing, branch, now)
    return Step(standing, [])


def omit(standing: Standing, time: datetime, now: datetime) -> Step:
    """A whole refresh has left the condition out. That says nothing of a sensor that has failed."""
    if standing.open and standing.seen and not standing.seen.good:
        return Step(standing, [])
    return _end(standing._replace(seen=None), time, now)


def severity_of(report: Condition | Incident) -> int:
    return severity if isinstance(severity := report.fields.get("severity"), int) else 0


def seen_of(condition: Condition) -> Seen:
    c, content = condition, digest([condition.text, condition.fields])[:16]
    return Seen(c.active, c.good, c.answers, c.never_quiet, content, c.stamp)


def _follow(standing: Standing, condition: Condition, now: datetime) -> Step:
    incident, _, seen = standing
    never_quiet = condition.never_quiet or (incident and seen and seen.never_quiet)
    if not condition.enabled or (condition.suppressed and not never_quiet):
        return _end(standing, condition.time, now)
    if not condition.active:
        if incident is None and _was_missed(standing, condition):
            return _came_and_went(standing, condition, now)
        # A failed sensor cannot show that the alarm is over.
        return _end(standing, condition.time, now) if condition.good else Step(standing, [])
    if incident is None:
        return _begin(standing, condition, now)
    if not _is_update(incident, seen, condition):
        return Step(standing, [])
    # No answer to the alarm as it was may cover it unexamined, so it is raised anew.
    ended = _end(standing, condition.time, now)
    begun = _begin(ended.standing, condition, now)
    return Step(begun.standing, ended.events + begun.events)


def _is_update(incident: Incident, seen: Seen | None, condition: Condition) -> bool:
    if seen and condition.never_quiet and not seen.never_quiet:
        return True
    if seen and seen.content == seen_of(condition).content:
        return False
    if severity_of(condition) > severity_of(incident):
        return True
    if condition.fields.get("limit") not in (None, incident.fields.get("limit")):
        return True
    # Some servers put "Acknowledged" in place of the message.
    is_an_answer = seen and condition.answers > seen.answers and not condition.refreshed
    return condition.text != incident.text and not is_an_answer


def _was_missed(standing: Standing, inactive: Condition) -> bool:
    """Return whether a condition that is back to normal was active without Situate seeing it."""
    if not _awaits_an_operator(inactive):
        return False
    if (seen := standing.seen) is None:
        return standing.ended not in (inactive.time, inactive.active_since or inactive.time)
    if seen.active:
        return False
    # Outside a refresh, a new time may be no more than a comment.
    return seen.answers > 0 or (inactive.refreshed and inactive.stamp != seen.stamp)


def _awaits_an_operator(condition: Condition) -> bool:
    is_hidden = condition.suppressed and not condition.never_quiet
    return condition.retained and condition.unacknowledged and not is_hidden


def _came_and_went(standing: Standing, condition: Condition, now: datetime) -> Step:
    begun = _begin(standing, condition, now)
    if not (condition.good or condition.is_branch):
        return begun
    ended = _end(begun.standing, condition.active_since or condition.time, now)
    return Step(ended.standing, begun.events + ended.events)


def _end(standing: Standing, time: datetime, now: datetime) -> Step:
    if (incident := standing.open) is None:
        return Step(standing, [])
    # A clear by key ends only what began strictly earlier.
    time = max(min(time, now), incident.time + INSTANT)
    ended = standing._replace(open=None, ended=max(time, standing.ended or time))
    return Step(ended, [Clear(time=time, key=incident.key)])


def _begin(standing: Standing, condition: Condition, now: datetime) -> Step:
    # Only a refresh tells of a start that is earlier than its event.
    since = condition.active_since if condition.refreshed else None
    # An incident dated ahead could be judged in a shutdown that has not begun, and one dated
    # before the last clear would be ended by it.
    time = min(since or condition.time, now)
    time = max(time, standing.ended or time)
    incident = Incident(
        # The standing is what stops a repeat. The id must never be that of a cleared incident.
        id=f"i-{digest([condition.key, time, now])[:20]}",
        time=time,
        asset=condition.asset,
        text=condition.text,
        key=condition.key,
        ongoing=True,
        fields=condition.fields,
    )
    return Step(standing._replace(open=incident), [incident])
