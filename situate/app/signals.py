"""What each signal that a mode rule reads is doing now, and how fresh it is."""

from datetime import datetime
from typing import Literal, NamedTuple, get_args

from agent.modes.outlook import scope_state
from agent.modes.signal_rules import ModeRules
from agent.modes.signals import Watch
from agent.modes.timeline import Timeline
from store.intake import signals as stored
from streams.processing.processor import Processor

SignalState = Literal["bad", "stale", "unheard", "overridden", "settling", "setting", "idle"]
"""In the order in which they are listed."""


class SignalView(NamedTuple):
    signal: str
    scope: str
    rule: str
    state: SignalState
    value: str | None = None
    heard: datetime | None = None
    stale_at: datetime | None = None
    mode: str | None = None
    """The mode that the signal asks for."""
    settles: datetime | None = None
    change: str | None = None
    """The window that the signal has open, unless a person has ended it."""
    seen: str | None = None


def signal_views(processor: Processor) -> list[SignalView]:
    """List the signals, with those that need a look first, and the rules that have read none."""
    rules, now = processor.mode_rules or ModeRules(), processor.now()
    with processor.store.read() as connection:
        watches = stored.watches(connection)
    timeline, views, used = processor.timeline(), [], set()
    for watch in watches:
        if rule := rules.reading(watch.signal).get(watch.scope):
            views.append(_view(watch, timeline, now)._replace(rule=str(rule)))
            used.add(rule.fingerprint)
        elif watch.needs_its_rule:  # This process may have been started without the settings.
            views.append(_view(watch, timeline, now))
    views += [
        SignalView(rule.signal, rule.scope, str(rule), "unheard")
        for rule in rules.rules
        if rule.fingerprint not in used
    ]
    return sorted(views, key=lambda view: get_args(SignalState).index(view.state))


def _view(watch: Watch, timeline: Timeline, now: datetime) -> SignalView:
    window = timeline.span(watch.window) if watch.window and not watch.ended else None
    return SignalView(
        watch.signal,
        watch.scope,
        watch.rule_text,
        _state(watch, timeline, now),
        watch.value,
        watch.time,
        watch.stale_at,
        watch.mode,
        watch.settles,
        window.change.id if window and window.state(now) != "ended" else None,
        scope_state(timeline, watch.scope, now),
    )


def _state(watch: Watch, timeline: Timeline, now: datetime) -> SignalState:
    if watch.good and watch.stale_at and watch.stale_at < now:
        return "stale"
    if watch.lost or not watch.good:
        return "bad"
    if watch.mode is None:
        return "idle"
    if watch.settles:
        return "settling"
    span = timeline.in_force(watch.scope, max(now, watch.time or now))
    return "setting" if span and span.change.mode == watch.mode else "overridden"
