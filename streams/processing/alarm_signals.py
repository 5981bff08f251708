"""An alarm that a mode rule names becomes a signal: `raised` while it is open and not shelved."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from agent.events import Clear, Incident, Signal
from agent.modes.signal_rules import CLEARED, RAISED, ModeRules
from store.intake.signals import watches
from store.journal.ongoing import raised_since
from streams.processing.batch import Batch
from streams.records import Record, event_record

_SOURCE = "mode rules"


class AlarmSignal(Signal):
    kind: str | None = None
    """The alarm's own, which the mode that it sets must spare."""


def of_events(batch: Batch, rules: ModeRules, records: Sequence[Record]) -> Iterator[Record]:
    for event in (record.event for record in records):
        if isinstance(event, Incident | Clear) and event.key in rules.keys and event.asset:
            name = f"{event.asset}/{event.key}"
            if not rules.reading(name):
                continue
            if isinstance(event, Clear):
                yield _signal(name, event.time, CLEARED)
            elif event.ongoing and not _is_shelved(batch, kind := event.kind, event.time):
                yield _signal(name, event.time, RAISED, kind)


def of_ends(batch: Batch, rules: ModeRules) -> Iterator[Record]:
    """End each mode whose alarm was cleared in another way, as by hand, or has been shelved."""
    for watch in watches(batch.connection):
        rule = rules.reading(watch.signal).get(watch.scope)
        if rule and rule.key and watch.mode and watch.time:
            asset, clock = watch.signal.removesuffix(f"/{rule.key}"), max(batch.clock, watch.time)
            ends = [
                clock if _is_shelved(batch, kind, clock) else cleared
                for kind, cleared in raised_since(batch.connection, asset, rule.key, watch.time)
            ]
            if all(end and end <= clock for end in ends):
                yield _signal(watch.signal, max([watch.time, *filter(None, ends)]), CLEARED)


def _is_shelved(batch: Batch, kind: str, time: datetime) -> bool:
    return any(one.label is None for one in batch.rulebook.in_force(kind, "", time))


def _signal(name: str, time: datetime, value: str, kind: str | None = None) -> Record:
    signal = AlarmSignal.model_construct(time=time, name=name, value=value, kind=kind)
    return event_record(signal, _SOURCE)
