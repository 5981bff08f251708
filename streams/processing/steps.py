"""The order in which a batch's events take effect."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from itertools import groupby
from typing import Any

from agent.events import (
    Acknowledgement,
    Amendment,
    Case,
    Clear,
    Defect,
    Diagnosis,
    Event,
    Incident,
    Label,
    ModeChange,
    Repair,
    Retraction,
    Ruling,
    Shelving,
    Signal,
    WorkNote,
)
from agent.modes.signal_rules import ModeRules
from agent.modes.timeline import Timeline
from agent.policy import Policy
from agent.upsets.recognising import Recogniser
from streams.processing import alarm_signals, clocks, imports
from streams.processing.acknowledging import take_acknowledgements
from streams.processing.answers import take_labels, take_waiting_labels
from streams.processing.batch import Batch
from streams.processing.cases import take_cases, take_retractions
from streams.processing.deciding import Decider
from streams.processing.defects import take_defects
from streams.processing.episodes import Episodes
from streams.processing.incidents import IncomingIncident, take_clears, take_incidents
from streams.processing.notes import take_carried_notes, take_notes, take_waiting_notes
from streams.processing.rejudging import correct, edit_timeline, move_clock, revise
from streams.processing.rulings import bound_old_rulings, judge_again, take_rulings
from streams.processing.signals import follow_signals
from streams.processing.standing import reopen_confirmed, tell_standing
from streams.processing.submissions import take_checked
from streams.processing.upsets import take_diagnoses
from streams.records import Record


class Steps:
    def __init__(
        self,
        batch: Batch,
        decider: Decider,
        policy: Policy,
        wall_clock: bool,
        mode_rules: ModeRules | None,
        recogniser: Callable[[Batch], Recogniser],
    ) -> None:
        self._batch, self._decider, self._policy = batch, decider, policy
        self._wall_clock, self._mode_rules = wall_clock, mode_rules
        self._recogniser = recogniser
        self._decisions_seen = len(batch.outcome.made)
        self._episodes = Episodes(batch, policy)

    def take(self, records: Sequence[Record], clock: datetime | None = None) -> None:
        """Apply the records in order, then advance the clock to at least `clock`, if given."""
        batch, decider = self._batch, self._decider
        bound_old_rulings(batch, self._policy)
        if self._wall_clock and clocks.is_ahead(batch.clock, batch.now):
            clocks.set_clock_back(batch, decider)
        records = imports.admit(batch, records)
        if self._wall_clock and batch.live:
            records = clocks.with_believed_times(batch, records)
        if (rules := self._mode_rules) and rules.keys:
            records = [*records, *alarm_signals.of_events(batch, rules, records)]
        edits: list[tuple[Record, Any]] = []
        in_order: list[tuple[int, Record, Any]] = []
        for place, record in enumerate(records):
            event = record.event
            if record.problem:
                batch.reject(record, *record.problem)
            elif isinstance(event, Signal):
                continue
            elif isinstance(event, Incident) or not _edits_timeline(event):
                in_order.append((place, record, event))
            else:
                edits.append((record, event))

        # 1. Mode changes, signals and clears hold for the whole batch, wherever they stand in it.
        before, size = batch.timeline, batch.head.size
        take_checked(batch, edits, partial(edit_timeline, batch, self._policy))
        imports.gave_changes(batch, [event for _, event in edits], size)
        now = max(batch.clock, batch.now) if self._wall_clock else batch.clock
        by_rules, faults, clock = follow_signals(batch, self._mode_rules, records, now, clock)
        edit_timeline(batch, self._policy, by_rules)
        edits += by_rules
        in_order += faults
        take_clears(batch, decider, [event for _, _, event in in_order if type(event) is Clear])

        # 2. Decisions that those changes left wrong are revised, and the wall clock catches up.
        settled = correct(batch, decider, before, size, now) if edits else None
        move_clock(batch, decider, now, settled)
        if edits:  # A ruling's `despite` may depend on the end of a mode change.
            overriding = {ruling.kind for ruling in batch.rulebook.standing() if ruling.despite}
            judge_again(batch, decider, overriding)
        self._take_waiting_labels()

        # 3. The rest goes in order, so that a case or a label counts for the very next incident.
        for step, run in groupby(in_order, key=lambda item: _step_for(item[2])):
            self._take_run(step, list(run))
            self._take_waiting_labels()
        if clock:
            self._follow([clock])
            self._take_waiting_labels()
        standing = reopen_confirmed(batch, decider)
        self._episodes.keep_up()
        imports.retell(batch, decider)
        tell_standing(batch, decider, standing)

    def revise(self, numbers: Sequence[int], before: Timeline, since: datetime) -> None:
        """Make revisions that an earlier batch has put off."""
        revise(self._batch, self._decider, numbers, before, since)
        self._take_waiting_labels()
        self._episodes.keep_up()

    def _take_run(self, step: type, run: list[tuple[int, Record, Any]]) -> None:
        batch, decider = self._batch, self._decider
        if step is Incident:
            self._follow([event.time for _, _, event in run])
            if arrivals := [IncomingIncident(*item) for item in run if type(item[2]) is Incident]:
                take_incidents(batch, decider, arrivals)
            clears = ((r, e) for _, r, e in run if type(e) is Clear and (e.note or e.by))
            take_carried_notes(batch, clears)
            return
        given = [(record, event) for _, record, event in run]
        if step is Case:
            take_cases(batch, given)
        elif step is Label:
            take_checked(batch, given, partial(take_labels, batch, decider, self._policy))
        elif step is Acknowledgement:
            self._episodes.keep_up()
            take_checked(batch, given, partial(take_acknowledgements, batch, self._policy))
        elif step is WorkNote:
            take_checked(batch, given, partial(take_notes, batch))
        elif step is Defect:
            take_checked(batch, given, partial(take_defects, batch, decider))
        elif step is Diagnosis:
            self._episodes.keep_up()
            take_checked(batch, given, partial(take_diagnoses, batch, self._recogniser(batch)))
        elif step is Ruling:
            take_checked(batch, given, partial(take_rulings, batch, decider))
        else:
            take_back = partial(imports.take_back, batch, decider)
            retract = partial(take_retractions, batch, self._policy, take_back=take_back)
            take_checked(batch, given, retract)

    def _follow(self, times: list[datetime]) -> None:
        """Move the clock to the latest time, ignoring future ones from a source's wrong clock."""
        if past := [time for time in times if time <= self._batch.now]:
            move_clock(self._batch, self._decider, max(past))

    def _take_waiting_labels(self) -> None:
        made = self._batch.outcome.made
        while len(made) > self._decisions_seen:
            ids = [decision.incident for decision in made[self._decisions_seen :]]
            self._decisions_seen = len(made)
            take_waiting_labels(self._batch, self._decider, self._policy, ids)
            take_waiting_notes(self._batch, ids)


def _step_for(event: Event) -> type:
    """Events of one step that stand together are taken together."""
    if type(event) is Incident or type(event) is Clear:
        return Incident
    if isinstance(event, Shelving) or (isinstance(event, Retraction) and event.ruling):
        return Ruling
    if isinstance(event, Retraction) and event.diagnosis:
        return Diagnosis
    return Defect if isinstance(event, Repair) else type(event)


def _edits_timeline(event: object) -> bool:
    if isinstance(event, Retraction):
        return event.change is not None
    return isinstance(event, ModeChange | Amendment)
