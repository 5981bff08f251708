"""Where people and mode rules meet on the timeline. The person is obeyed."""

from datetime import datetime

from agent.events import Amendment
from agent.modes.signals import BY_RULE, Watch
from agent.modes.timeline import Span, Timeline


class Overrides:
    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline

    def hold(self, watch: Watch, time: datetime) -> bool:
        """Return whether a person has ended or replaced the mode since the signal last changed."""
        if watch.changed is None:
            return False
        since = self._set_by_people(watch.scope, watch.changed, time)
        if any(span.end > time or not span.change.is_window for span in since):
            return True
        if watch.window is None or (watch.ended and watch.ended <= watch.changed):
            return False
        return any(edit.by != BY_RULE for edit in self._timeline.edits(watch.window))

    def respected(self, end: Amendment) -> Amendment | None:
        """Return a rule's amendment so that it takes effect, or None if it would prolong."""
        if not self._timeline.knows(end.change):
            return end
        if self._timeline.span(end.change) is None:
            return None
        if (standing := self._timeline.amendment(end.change)) is None:
            return end
        if standing.until <= end.until:
            return None
        return end.model_copy(update={"time": max(end.time, standing.time)})

    def _set_by_people(self, scope: str, since: datetime, upto: datetime) -> list[Span]:
        changes = self._timeline.started(scope, since, upto)
        return [span for span in changes if not (span.change.signal or span.change.kinds)]
