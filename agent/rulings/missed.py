"""Whether an open incident has missed a revision, as it does if the stored clock is moved."""

from datetime import datetime

from agent.decisions import Decision
from agent.events import Incident
from agent.modes.revisions import Trigger, trigger_at
from agent.modes.timeline import Timeline
from agent.rulings.rulebook import Rulebook


def missed_revision(
    timeline: Timeline, rulebook: Rulebook, incident: Incident, latest: Decision, clock: datetime
) -> Trigger | None:
    """Return the revision that an open incident should have had by now, if it has missed one."""
    if latest.time > clock:
        return None
    mode, now = latest.modes or latest.mode, trigger_at(timeline, incident, "mode_change", clock)
    # Renaming `default_mode` is no change of mode.
    stays_in_default = now.change is None and latest.change is None and mode != incident.mode
    if now.mode != mode and not stays_in_default:
        return now
    ruling = rulebook.get(latest.ruling or "", latest.kind) if latest.action == "quiet" else None
    if ruling is None:
        return None
    outstayed = ruling.outstayed_at(incident.time) if mode == timeline.default_mode else None
    has_ended = any(end and end <= clock for end in (ruling.until, outstayed))
    return now._replace(cause="ruling") if has_ended else None
