"""Edit the timeline and move the clock, revising the decisions that either leaves wrong."""

from collections.abc import Collection, Sequence
from datetime import datetime

from agent.events import ModeChange, Retraction
from agent.modes.revisions import Hindsight, last_instant, trigger_at
from agent.modes.series import problem_with
from agent.modes.stretches import Stretches
from agent.modes.timeline import Timeline, TimelineEvent
from agent.policy import Policy
from agent.rulings.triggers import triggers_until
from store.intake.waiting import first_deliveries
from store.journal import ongoing
from store.journal.covering import outstaying
from store.journal.decisions import latest_in_pages
from store.journal.kinds import as_raised, move_arrivals
from store.journal.overdue import AsOf, make_live, overdue_among, put_off
from store.ledger import cases, changes
from store.ledger.entries import Entry
from streams.processing.batch import Batch
from streams.processing.deciding import Decider, PendingDecision
from streams.records import Record

SLICE = 500
"""On the wall clock, a transaction revises about this many incidents at most. The rest wait."""


def edit_timeline(
    batch: Batch, policy: Policy, edits: Sequence[tuple[Record, TimelineEvent]]
) -> None:
    """Record the edits, and supersede the cases whose mode they change."""
    if not edits:
        return
    given = [(record, event) for record, event in edits if isinstance(event, ModeChange)]
    recorded = changes.recorded_changes(batch.connection, [event.id for _, event in given])
    new: list[TimelineEvent] = []
    for record, change in given:
        entry = changes.change_entry(change)
        if change.id not in recorded and (problem := problem_with(change)):
            batch.reject(record, "invalid", problem)
        elif change.id not in recorded and batch.admits(record, "mode", change.mode):
            recorded[change.id] = entry
            new.append(change)
        elif recorded.get(change.id, entry) != entry:
            batch.reject(record, "conflict", f"id: {change.id!r} already has other content")
    others = [(record, event) for record, event in edits if not isinstance(event, ModeChange)]
    new += first_deliveries(batch.connection, [event for _, event in others])
    batch.append([changes.change_entry(event) for event in new])
    before, batch.timeline = batch.timeline, batch.timeline.after(new)
    for record, event in others:
        if not batch.timeline.knows(str(event.change)):
            batch.notice(record, f"there is no mode change {event.change!r} yet; this waits for it")
        elif isinstance(event, Retraction) and (gone := batch.timeline.change(str(event.change))):
            batch.doubt("mode", [gone.mode])

    edited = Stretches(batch.timeline.differences(before))
    for page in cases.standing_on_timeline(batch.connection, edited):
        moved = (moved_case(batch.timeline, policy, place, case) for place, case in page.items())
        batch.append([case for case in moved if case])


def correct(
    batch: Batch, decider: Decider, before: Timeline, size: int, clock: datetime
) -> set[int]:
    """Revise what the edits since `before` left wrong, and return those incidents' numbers.

    `size` is the ledger's size before the edits, and `clock` is where the clock is about to move
    to. An incident that was wrong as the clock stood is put right as of then, in one revision.
    """
    edited = batch.timeline.differences(before)
    begun = {scope: start for scope, start, _ in edited if start <= batch.clock}
    still_open = ongoing.open_after(batch.connection, begun)
    numbers = still_open.union(ongoing.reported_within(batch.connection, Stretches(edited)))
    numbers = _not_put_off(batch, numbers, still_open, AsOf(size, batch.clock))
    return _put_right(batch, decider, numbers, before, batch.clock, clock)


def revise(
    batch: Batch, decider: Decider, numbers: Collection[int], before: Timeline, since: datetime
) -> None:
    """Bring incidents that were put off up to date, from that timeline and that time."""
    wrong = set()
    if before is not batch.timeline:
        wrong = _put_right(batch, decider, numbers, before, since, batch.clock)
    _live_through(batch, decider, set(numbers) - wrong, since)


def _not_put_off(batch: Batch, numbers: set[int], still_open: set[int], as_of: AsOf) -> set[int]:
    """Return those to revise now. One that waits already will catch up with all of it at once."""
    waiting = overdue_among(batch.connection, numbers)
    if waiting and batch.live:
        make_live(batch.connection, waiting)
    if batch.may_put_off and len(numbers) > SLICE:
        put_off(batch.connection, numbers - waiting, as_of, live=batch.live, still_open=still_open)
        waiting = numbers
    batch.outcome.put_off |= waiting
    return numbers - waiting


def _put_right(
    batch: Batch,
    decider: Decider,
    numbers: Collection[int],
    before: Timeline,
    since: datetime,
    clock: datetime,
) -> set[int]:
    wrong = set()
    for page in latest_in_pages(batch.connection, numbers):
        raised = ((as_raised(one, before), as_raised(one, batch.timeline)) for one in page)
        move_arrivals(batch.connection, [(old, new) for old, new in raised if old.mode != new.mode])
        pending = []
        for latest in page:
            seen = Hindsight(before, batch.timeline, latest.living, latest.mode, latest.cleared)
            if seen.is_wrong(since):
                wrong.add(latest.number)
                right = seen.revision(clock)
                end = last_instant(latest.living, clock, latest.cleared)
                if not right and batch.rulebook.edges(
                    latest.decision.kind, since, end, latest.incident.time
                ):
                    right = trigger_at(batch.timeline, latest.incident, "ruling", end)
                if right:
                    pending.append(PendingDecision.revising(latest, right))
        batch.outcome.decisions += decider.decide(batch, pending)
    return wrong


def move_clock(
    batch: Batch, decider: Decider, to: datetime, settled: set[int] | None = None
) -> None:
    """Move the clock, judging open incidents again at each mode change, except those `settled`."""
    since = batch.clock
    if to <= since:
        return
    batch.head.clock = to
    batch.outcome.cleared += ongoing.closed_between(batch.connection, since, to)
    scopes = batch.timeline.scopes_changing(since, to)
    kinds = set(batch.rulebook.kinds_changing(since, to))
    numbers = ongoing.open_of_kinds(batch.connection, kinds, since)
    numbers |= ongoing.open_after(batch.connection, dict.fromkeys(scopes, since))
    numbers |= outstaying(batch.connection, batch.rulebook, since, to)
    numbers -= settled or set()
    numbers = _not_put_off(batch, numbers, numbers, AsOf(batch.head.size, since))
    _live_through(batch, decider, numbers, since)


def _live_through(batch: Batch, decider: Decider, numbers: set[int], since: datetime) -> None:
    """Judge the incidents again at each change of mode or ruling between then and the clock."""
    for page in latest_in_pages(batch.connection, numbers):
        pending = []
        for latest in page:
            triggers = triggers_until(
                batch.timeline,
                batch.rulebook,
                latest.living,
                latest.mode,
                # A ruling or a label may have revised it while it was overdue.
                since=max(since, latest.decision.time),
                clock=batch.clock,
                cleared=latest.cleared,
            )
            pending += [
                PendingDecision.revising(latest, each, n) for n, each in enumerate(triggers, 1)
            ]
        batch.outcome.decisions += decider.decide(batch, pending)


def moved_case(timeline: Timeline, policy: Policy, place: int, case: Entry) -> Entry | None:
    """Return the case moved to the mode that the timeline now gives it, or None if it stays."""
    assert case.asset is not None
    assert case.from_timeline is not None
    mode = timeline.mode(case.asset, case.from_timeline)
    if case.decision and case.label in policy.quiet_labels and mode == policy.default_mode:
        # An engineer who saw "shutdown" and answered "expected" has said nothing of routine.
        return None
    return None if mode == case.mode else case._replace(mode=mode, replaces=place)
