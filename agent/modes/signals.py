"""What a signal's values, and its silence, do to the mode of one scope."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from agent.canonical import digest
from agent.events import Amendment, Clear, Incident, ModeChange, Signal
from agent.faults import fault, mended
from agent.limits import PATH_CHARACTERS
from agent.modes.signal_rules import ModeRule, is_same, shown
from agent.redaction import is_erased

BY_RULE = "mode rule"
"""The `by` of every change and amendment that a rule makes."""
CLOCK_SKEW = timedelta(seconds=5)
"""No two clocks agree exactly, so only a value further ahead than this is in the future."""
_INSTANT = timedelta(microseconds=1)
_RUNS = 16

Effect = ModeChange | Amendment | Incident | Clear


@dataclass
class Watch:
    """All that is remembered of one signal for one scope. None of it is in the ledger."""

    signal: str
    scope: str
    time: datetime | None = None
    """The time of the latest value, good or bad."""
    good: bool = True
    value: str | None = None
    """The latest good value."""
    changed: datetime | None = None
    """When `value` last changed. What a person has done since then is obeyed."""
    tried: list[str] = field(default_factory=list)
    """The modes that values dated `time` have asked for, so that a repeat asks for none."""
    rule: str = ""
    rule_text: str = ""
    mode: str | None = None
    """The mode that the signal asks for, while it can be trusted."""
    settles: datetime | None = None
    stale_at: datetime | None = None
    window: str | None = None
    """The id of the latest change made. It is open until it has `ended`."""
    ended: datetime | None = None
    lost: bool = False
    """Whether an open incident says that the signal cannot be trusted."""
    told: datetime | None = None
    spares: list[str] = field(default_factory=list)
    """If it is an alarm, its kinds. The mode that it sets must not silence it."""
    heard: list[tuple[str | None, datetime, datetime]] = field(default_factory=list)
    """The latest runs of good values that asked for one mode, each with its first and last time."""

    @property
    def due(self) -> datetime | None:
        """When time alone will next change something."""
        stale = self.stale_at + _INSTANT if self.mode and self.stale_at else None
        return min(filter(None, (self.settles, stale)), default=None)

    @property
    def needs_its_rule(self) -> bool:
        return self.mode is not None or self.lost

    def for_scope(self, scope: str) -> "Watch":
        """Return a watch that has heard the same values, and has done nothing about them."""
        return Watch(self.signal, scope, self.time, self.good, self.value, self.changed)


class Follower:
    """Moves a watch on, and gathers in `effects` the ordinary events that follow from that."""

    def __init__(
        self, watch: Watch, default_mode: str, overridden: Callable[[Watch, datetime], bool]
    ) -> None:
        self.watch, self._default_mode, self._overridden = watch, default_mode, overridden
        self.effects: list[Effect] = []

    def follow(
        self, rule: ModeRule | None, values: Iterable[Signal], clock: datetime, now: datetime
    ) -> None:
        """Take values under today's rule. If that was edited, the edit counts from `clock`."""
        if self.watch.needs_its_rule and self.watch.rule != (rule and rule.fingerprint):
            self._change_rule(rule, clock)
        if rule is None:
            return
        for value in values:
            if value.time <= now + CLOCK_SKEW:
                self._take(value, rule, now)
            elif self._mode_of(rule, shown(value.value)) != self.watch.mode or not value.good:
                # Its time cannot be believed, but nor can the mode that it contradicts.
                self.pass_time(heard := max(clock, self.watch.time or clock))
                self._lose(heard, "gave a value that is dated in the future")

    def doubt(self, rule: ModeRule, old: Iterable[Signal], now: datetime) -> None:
        """Take live values that are dated before the latest, as after a clock has been set back."""
        watch = self.watch
        for value in old:
            mode = self._mode_of(rule, shown(value.value))
            is_forgotten = len(watch.heard) == _RUNS and value.time < watch.heard[0][1]
            is_repeat = any(mode == m and a <= value.time <= b for m, a, b in watch.heard)
            if value.good and mode != watch.mode and not (is_repeat or is_forgotten):
                self._lose(now, "gave a value that is dated before its last")

    def _take(self, signal: Signal, rule: ModeRule, now: datetime) -> None:
        """Take a value that is not older than the watch's latest."""
        watch, time, value = self.watch, signal.time, shown(signal.value)
        mode = self._mode_of(rule, value) if signal.good else None
        same = signal.good and (is_same(value, watch.value) or is_erased(value, watch.value))
        if is_new_kind := (kind := getattr(signal, "kind", None)) and kind not in watch.spares:
            watch.spares = [*watch.spares, str(kind)][-500:]
        elif time == watch.time and signal.good == watch.good and (same or not signal.good):
            return
        self.pass_time(time)
        if watch.ended and watch.ended > time:  # The window was ended later than it should be.
            self._amend(time, f"a late value of {watch.signal} arrived")
        tried = watch.tried if time == watch.time else []
        watch.time, watch.good, watch.tried = time, signal.good, tried
        watch.rule, watch.rule_text = rule.fingerprint, str(rule)
        watch.stale_at = time + rule.stale if rule.stale else None
        if not signal.good:
            self._lose(min(time, now), "is of bad quality or its source is down")
            return
        goes_on = watch.heard and watch.heard[-1][0] == mode
        since = watch.heard.pop()[1] if goes_on else time
        watch.heard = [*watch.heard, (mode, since, time)][-_RUNS:]
        if mode in tried and mode != watch.mode:
            self._leave(min(time, now), f"{watch.signal} gave two values for one instant")
            return
        if (
            mode != watch.mode
            or is_new_kind
            or (mode and not same and self._overridden(watch, time))
        ):
            self._leave(min(time, now), f"{watch.signal} became {value}")
            watch.mode, watch.settles = mode, time + rule.settle if mode else None
        if not same:
            watch.value, watch.changed = value, time
        if mode and mode not in tried:
            tried.append(mode)
        self._mend(time)
        self.pass_time(time)

    def pass_time(self, to: datetime) -> None:
        watch = self.watch
        if (start := watch.settles) and start <= min(to, watch.stale_at or to):
            watch.settles = None
            if not self._overridden(watch, start):
                self._open(start)
        if watch.stale_at and watch.stale_at < to:
            self._lose(watch.stale_at, "has been silent for too long")

    def _change_rule(self, rule: ModeRule | None, now: datetime) -> None:
        watch = self.watch
        assert watch.time is not None
        now = max(now, watch.time)
        self.pass_time(now)
        if rule is None:
            self._leave(now, "its rule was removed from the settings")
            self._mend(now)
            watch.rule, watch.stale_at = "", None
            return
        if self._mode_of(rule, watch.value or "") != watch.mode:
            self._leave(now, "its rule was edited")
        watch.rule, watch.rule_text = rule.fingerprint, str(rule)
        watch.stale_at = max(watch.time + rule.stale, now) if rule.stale else None

    def _mode_of(self, rule: ModeRule, value: str) -> str | None:
        # A window in the default mode would be a hold, which a wider shutdown would skip.
        return None if (mode := rule.mode_of(value)) == self._default_mode else mode

    def _open(self, time: datetime) -> None:
        watch = self.watch
        assert watch.mode is not None
        change = ModeChange(
            id=f"m-{digest([watch.signal, watch.scope, watch.mode, time, watch.window])[:20]}",
            time=time,
            mode=watch.mode,
            scope=watch.scope,
            by=BY_RULE,
            reason=f"{watch.signal} is {watch.value}",
            signal=watch.signal,
            rule=watch.rule_text,
            spares=tuple(watch.spares) or None,
        )
        watch.window, watch.ended = change.id, None
        self.effects.append(change)

    def _leave(self, time: datetime, reason: str) -> None:
        self.watch.mode = self.watch.settles = None
        if self.watch.window and not self.watch.ended:
            self._amend(time, reason)

    def _amend(self, end: datetime, reason: str) -> None:
        watch = self.watch
        assert watch.window is not None
        # Of two amendments with one time the earlier end stands, so a second one can shorten.
        time, watch.ended = max(end, watch.ended or end), end
        amendment = Amendment(time=time, change=watch.window, until=end, by=BY_RULE, reason=reason)
        self.effects.append(amendment)

    def _lose(self, time: datetime, why: str) -> None:
        """Stop trusting the signal. People are told if a mode rested on it."""
        watch, mode = self.watch, self.watch.mode
        self._leave(time, f"{watch.signal} {why}")
        if mode and not watch.lost:
            watch.lost = True
            # The text holds no time, so that each loss of one signal is of the same kind.
            text = f"The signal {watch.signal} {why}, so it no longer sets the mode {mode}"
            self.effects.append(fault(self._next_told(time), *self._subject(), text))

    def _mend(self, time: datetime) -> None:
        if self.watch.lost:
            self.watch.lost = False
            self.effects.append(mended(self._next_told(time), *self._subject()))

    def _next_told(self, time: datetime) -> datetime:
        """Keep the incidents and clears in order, however late the values behind them were."""
        told = self.watch.told
        self.watch.told = max(time, told + _INSTANT) if told else time
        return self.watch.told

    def _subject(self) -> tuple[str, str]:
        return self.watch.scope or "situate", f"signal {self.watch.signal}"[:PATH_CHARACTERS]
