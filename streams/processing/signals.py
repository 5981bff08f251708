"""Give a batch's signals to the mode rules, and run the timers that are due."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from agent.events import Amendment, Clear, Incident, ModeChange, Signal
from agent.modes.overrides import Overrides
from agent.modes.signal_rules import ModeRules
from agent.modes.signals import CLOCK_SKEW, Effect, Follower, Watch
from agent.modes.timeline import TimelineEvent
from store.db.database import Connection, NeedsLock
from store.intake import signals as stored
from streams.processing.batch import Batch
from streams.records import Record, event_record

SOURCE = "mode rules"
_Given = list[tuple[Record, Signal]]


class Followed(NamedTuple):
    """The ordinary events that signals came to, for the batch to take like any others."""

    edits: list[tuple[Record, TimelineEvent]]
    faults: list[tuple[int, Record, Incident | Clear]]
    """Each has a place below zero, since it is none of the batch's records."""
    clock: datetime | None
    """Where the clock must end up. A signal moves it, as an incident does."""


def has_work(connection: Connection, rules: ModeRules | None, upto: datetime) -> bool:
    """Return whether a batch that reaches `upto` has work here even with no signal. One query."""
    return bool(stored.needing_work(connection, upto, rules.fingerprints if rules else None))


def follow_signals(
    batch: Batch,
    rules: ModeRules | None,
    records: Sequence[Record],
    clock: datetime,
    target: datetime | None,
) -> Followed:
    """Put edited rules into effect at `clock`, take the values, and run the timers.

    The timers run as far as the batch will move the clock: to `target`, or to its latest record.
    Without `rules` they still run, since they are stored.
    """
    given: dict[str, _Given] = defaultdict(list)
    reported = []
    for record in records:
        event = record.event
        if isinstance(event, Signal):
            given[event.name].append((record, event))
        elif type(event) is Incident or type(event) is Clear:
            reported.append(event.time)
    if (records or target) and not (given or reported):
        rules = None  # A command that only teaches or edits may not have the site's settings.
    for name in [name for name in given if not (rules and rules.reading(name))]:
        batch.notice(given.pop(name)[0][0], f"no mode rule reads the signal {name!r}")
    heard = [signal.time for some in given.values() for _, signal in some]
    if past := [time for time in heard if time <= batch.now]:
        target = max(*past, target or clock)
    upto = max([clock, *(time for time in (*reported, target or clock) if time <= batch.now)])

    waiting = stored.needing_work(batch.connection, upto, rules.fingerprints if rules else None)
    if not (names := waiting | given.keys()):
        return Followed([], [], target)
    if batch.is_shared:
        raise NeedsLock
    overrides, effects, watches = Overrides(batch.timeline), list[Effect](), list[Watch]()
    for name, own in _watches(batch, names, rules):
        values, old = _in_order(batch, given[name], own[0].time) if own else ([], [])
        for watch in own:
            follower = Follower(watch, batch.timeline.default_mode, overrides.hold)
            if rules:
                rule = rules.reading(name).get(watch.scope)
                follower.follow(rule, values, clock, batch.now)
                if rule and batch.live:
                    follower.doubt(rule, old, clock)
            follower.pass_time(upto)
            effects += follower.effects
        watches += [watch for watch in own if watch.time]
    stored.save(batch.connection, watches)
    batch.outcome.windows_opened += sum(type(effect) is ModeChange for effect in effects)
    return _as_records(effects, overrides, target)


def _watches(
    batch: Batch, names: set[str], rules: ModeRules | None
) -> Iterator[tuple[str, list[Watch]]]:
    """Yield each signal's watches, one for each scope, with the one that heard it last first."""
    known: dict[str, list[Watch]] = defaultdict(list)
    for watch in stored.watches(batch.connection, names):
        known[watch.signal].append(watch)
    for name in sorted(names):
        own = sorted(known[name], key=lambda watch: watch.time or batch.now, reverse=True)
        last, scopes = own[0] if own else Watch(name, ""), {watch.scope for watch in own}
        # What the signal said before a rule existed is no news to that rule either.
        new = [scope for scope in (rules.reading(name) if rules else ()) if scope not in scopes]
        yield name, own + [last.for_scope(scope) for scope in new]


def _in_order(
    batch: Batch, given: _Given, latest: datetime | None
) -> tuple[list[Signal], list[Signal]]:
    """Drop each value that is older than one before it. Of one instant's, the last stands.

    The dropped values that came last, and so may be the signal's present word, are returned too.
    """
    old: list[Signal] = []
    values: dict[datetime, Signal] = {}
    ignored: dict[str, list[Record]] = defaultdict(list)
    for record, signal in given:
        if latest and not signal.good and max(signal.time, batch.now) < latest:
            # The sender's clock is a little fast, which must not hide the loss of its source.
            signal = signal.model_copy(update={"time": latest})
        if latest and signal.time < latest:
            ignored["older than its latest"].append(record)
            old.append(signal)
            continue
        old.clear()
        values[signal.time] = signal
        if signal.time > batch.now + CLOCK_SKEW:
            ignored["dated in the future"].append(record)
        else:
            latest = signal.time
    for why, some in ignored.items():
        count = f"{len(some):,} values" if len(some) > 1 else "a value"
        batch.notice(some[0], f"{count} of {given[0][1].name!r}, {why}, set no mode")
    return list(values.values()), old


def _as_records(
    effects: Iterable[Effect], overrides: Overrides, clock: datetime | None
) -> Followed:
    edits, faults, _ = followed = Followed([], [], clock)
    for effect in effects:
        if isinstance(effect, Incident | Clear):
            faults.append((-1 - len(faults), event_record(effect, SOURCE), effect))
        elif edit := overrides.respected(effect) if isinstance(effect, Amendment) else effect:
            edits.append((event_record(edit, SOURCE), edit))
    return followed
