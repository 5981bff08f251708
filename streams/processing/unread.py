"""A live record that is rejected may have been an alarm, so its source gets an incident."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import timedelta
from typing import Any

from agent.events import Clear, Event, Incident
from agent.faults import HAZARD_FIELD, UNREAD, Origin, unread, unread_key
from agent.judging.never_quiet import Rules
from agent.reports import PlainReport
from agent.values import Scalar, flatten
from store.intake import rejects, standing
from streams.outcome import Reject
from streams.processing.batch import Batch
from streams.records import Record, decode, event_record

Take = Callable[[Sequence[Record]], None]


def report_unread(batch: Batch, rules: Rules, take: Take) -> None:
    """Keep the batch's rejects, and see that each live source of a new one has its incident."""
    if not (origins := batch.origins_of_rejects()):
        return
    batch.require_lock()
    before = {origin: rejects.last_from(batch.connection, origin.name) for origin in origins}
    new: dict[Origin, list[tuple[Record, Reject]]] = defaultdict(list)
    for record, reject in batch.keep_rejects():
        if record.origin and reject.new:
            new[record.origin].append((record, reject))
    for origin, own in new.items():
        key, last = unread_key(origin.name), before[origin]
        old = standing.uncleared(batch.connection, [key]).get(key)
        record, reject, hazard = _worst(own, rules)
        where = f"{reject.source}, line {reject.position}"
        cause = f"Reject {reject.number} ({where}): {reject.message}"
        incident = unread(batch.now, origin, _words_of(record), cause, hazard)
        # After a pause, whoever has taken the old incident on cannot know of this reject.
        has_paused = last is None or batch.now - last >= batch.repeat_window
        if old is None or has_paused or _is_new_danger(incident, old, batch.repeat_window):
            _take_aside(batch, take, [*_clears(batch, [old] if old else []), incident])


def end_unread(batch: Batch, take: Take) -> None:
    """Clear the incident of each source that has no reject waiting any more."""
    keys = standing.uncleared_keys(batch.connection, UNREAD)
    keys -= set(map(unread_key, rejects.origins_waiting(batch.connection)))
    if ended := standing.uncleared(batch.connection, keys).values():
        _take_aside(batch, take, _clears(batch, ended))


def _is_new_danger(incident: Incident, old: Incident, window: timedelta) -> bool:
    if (hazard := incident.fields.get(HAZARD_FIELD)) is None:
        return False
    return hazard != old.fields.get(HAZARD_FIELD) or incident.time - old.time >= window


def _worst(own: Sequence[tuple[Record, Reject]], rules: Rules) -> tuple[Record, Reject, str | None]:
    """Return the first reject that meets a `never_quiet` rule, and the rule, or else the first."""
    for record, reject in own:
        data = decode(record.raw) if isinstance(record.raw, bytes) else record.raw
        fields = _as_fields(data) if isinstance(data, Mapping) else {}
        report = PlainReport(_words_of(record), fields)
        if rule := rules.broken_by(report, str(fields.get("asset", ""))):
            return record, reject, rule
    return *own[0], None


def _as_fields(data: Mapping[str, Any]) -> dict[str, Any]:
    named = {name.removeprefix("fields."): value for name, value in flatten(dict(data)).items()}
    return {name: value for name, value in named.items() if isinstance(value, Scalar)}


def _words_of(record: Record) -> str:
    if isinstance(record.raw, Mapping):
        return json.dumps(dict(record.raw), default=str, ensure_ascii=False)
    # Without its zero bytes, UTF-16 is mostly readable too.
    return (record.raw or b"").replace(b"\0", b"").decode(errors="replace")


def _clears(batch: Batch, incidents: Iterable[Incident]) -> list[Event]:
    return [Clear(time=max(batch.now, one.time), incident=one.id) for one in incidents]


def _take_aside(batch: Batch, take: Take, events: Sequence[Event]) -> None:
    """Take Situate's own events, and leave them out of the reply to the batch's sender."""
    outcome = batch.outcome
    decisions, answers = outcome.decisions, outcome.answers
    outcome.decisions, outcome.answers = [], {}
    take([event_record(event, UNREAD) for event in events])
    for own in outcome.answers.values():  # A place below zero is that of no record.
        answers[min([0, *answers]) - 1] = own
    outcome.decisions, outcome.answers = decisions, answers
