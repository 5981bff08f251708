"""When an open incident is judged again as the clock moves: at changes of mode and of rulings."""

from datetime import datetime, timedelta

from agent.events import Incident
from agent.modes.revisions import Trigger, as_time_passes, last_instant, trigger_at
from agent.modes.timeline import Timeline
from agent.rulings.rulebook import Rulebook
from agent.values import Mixture

_INSTANT = timedelta(microseconds=1)


def triggers_until(
    timeline: Timeline,
    rulebook: Rulebook,
    incident: Incident,
    mode: str | Mixture,
    *,
    since: datetime,
    clock: datetime,
    cleared: datetime | None,
) -> list[Trigger]:
    """Return what an incident that was last judged in `mode` lives through, oldest first."""
    changes = as_time_passes(timeline, incident, mode, since=since, clock=clock, cleared=cleared)
    found = {trigger.time: trigger for trigger in changes}
    kind = incident.kind
    if kind not in rulebook:
        return list(found.values())
    stretch = max(since, incident.time), last_instant(incident, clock, cleared)
    edges = rulebook.edges(kind, *stretch, incident.time)
    if any(ruling.despite for ruling in rulebook.standing(kind)):
        edges += timeline.edges(incident.asset, *stretch, kind)
    for edge in edges:
        before, after = (
            trigger_at(timeline, incident, "ruling", time) for time in (edge - _INSTANT, edge)
        )
        rulings = rulebook.in_force(kind, timeline.default_mode, edge)
        outstays = any(ruling.outstayed_at(incident.time) == edge for ruling in rulings)
        if _is_ruled_anew(rulebook, kind, before, after) or (
            outstays and timeline.default_mode in _modes(after)
        ):
            found.setdefault(edge, after)
    return [found[time] for time in sorted(found)]


def _modes(trigger: Trigger) -> list[str]:
    return [trigger.mode] if isinstance(trigger.mode, str) else list(trigger.mode)


def _is_ruled_anew(rulebook: Rulebook, kind: str, before: Trigger, after: Trigger) -> bool:
    """A `despite` may rest on a change's end, so another change counts even in the same mode."""
    for mode in _modes(after):
        rulings = rulebook.in_force(kind, mode, after.time)
        if rulings != rulebook.in_force(kind, mode, before.time):
            return True
        if after.change != before.change and any(ruling.despite for ruling in rulings):
            return True
    return False
