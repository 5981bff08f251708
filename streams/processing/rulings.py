"""Record rulings, shelvings and their withdrawals, and judge their open incidents again."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from difflib import get_close_matches

from agent.coverage import Coverage
from agent.episodes.episode import is_outstanding
from agent.events import Retraction, Ruling, Shelving
from agent.modes.revisions import trigger_at
from agent.policy import Policy
from agent.rulings.applying import as_entry, never_quiet_entries
from agent.rulings.covering import bounded_later, coverage_for
from agent.rulings.rulebook import EVERY_MODE, RecordedRuling, Rulebook
from agent.rulings.standing import still_applying
from store.db.database import Connection
from store.episodes.tracking import Loaded
from store.journal.covering import histories
from store.journal.decisions import latest_in_pages, revisions_of
from store.journal.kinds import seen_kinds
from store.journal.ongoing import open_of_kinds
from store.ledger.rulings import bounds_entry, ruling_entry, withdrawal_entry
from streams.processing.batch import Batch
from streams.processing.deciding import Decider, PendingDecision
from streams.records import Record

RulingEvent = Ruling | Shelving | Retraction


def take_rulings(
    batch: Batch, decider: Decider, given: Sequence[tuple[Record, RulingEvent]]
) -> None:
    new: dict[str, RecordedRuling] = {}
    for record, event in given:
        if not isinstance(event, Retraction) and _is_new(batch, decider.policy, record, event, new):
            new[event.id] = as_recorded(event)._replace(waits=event.time > batch.now)
    _record(batch, decider.policy, list(new.values()))
    seen = seen_kinds(batch.connection, [ruling.kind for ruling in new.values()])
    kinds = {ruling.kind for ruling in new.values()}
    for record, event in given:
        if isinstance(event, Retraction):
            kinds.update(withdraw(batch, record, event))
        elif event.id in new and event.kind not in seen:
            batch.notice(record, f"kind {event.kind} has not been seen yet; this waits for it")
    judge_again(batch, decider, kinds)


def bound_old_rulings(batch: Batch, policy: Policy) -> None:
    """Finish the migration to format 3: append what each older quiet answer covers from now on.

    Opening the store cannot do this. It has no settings, and may be migrating only a copy, whose
    ledger must stay that of the original.
    """
    quiet, rulebook = (None, *policy.quiet_labels), batch.rulebook
    if rulebook.unbounded_labels.isdisjoint(quiet):
        return
    batch.require_lock()
    old = [one for one in rulebook.standing() if one.covers is None and one.label in quiet]
    past = histories(batch.connection, {one.kind for one in old}, policy)
    clock, mode = batch.head.clock, policy.default_mode
    new = [bounded_later(one, past.get(one.kind, ()), clock, mode) for one in old]
    batch.append([bounds_entry(ruling) for ruling in new])
    batch.rulebook = rulebook.after(new)


def judge_again(batch: Batch, decider: Decider, kinds: Collection[str]) -> None:
    """Revise the open incidents of these kinds that now get another ruling or another action."""
    numbers = open_of_kinds(batch.connection, kinds, batch.clock)
    for page in latest_in_pages(batch.connection, numbers):
        pending = []
        for latest in page:
            time = max(batch.clock, latest.decision.time)
            trigger = trigger_at(batch.timeline, latest.incident, "ruling", time)
            pending.append(PendingDecision.revising(latest, trigger))
        changed = [
            one
            for one, (old, *_), new in zip(
                pending, page, decider.verdicts(batch, pending), strict=True
            )
            if (new.ruling, new.action) != (old.ruling, old.action)
        ]
        batch.outcome.decisions += decider.decide(batch, changed)
    _excuse_episodes(batch, decider, kinds)


def _excuse_episodes(batch: Batch, decider: Decider, kinds: Collection[str]) -> None:
    """An episode with nothing open gets no revision, so ask whether its last raise is now quiet."""
    loaded = Loaded(batch.connection, batch.repeat_window)
    loaded.load(kinds, ())
    episodes = loaded.tracker.episodes
    idle = {
        one.incident: one
        for one in episodes.values()
        if not (one.open or one.expected or one.worse)
        and (not one.ended or is_outstanding(one, batch.now))
    }
    last = [own[-1] for own in revisions_of(batch.connection, idle).values()]
    pending = [
        PendingDecision.revising(
            one,
            trigger_at(batch.timeline, one.incident, "ruling", max(batch.clock, one.decision.time)),
        )
        for one in last
    ]
    for one, verdict in zip(last, decider.verdicts(batch, pending), strict=True):
        episode = idle[one.incident.id]
        if (
            verdict.ruling
            and verdict.action == "quiet"
            and episode.priority == one.decision.priority
        ):
            episodes[episode.number] = episode._replace(expected=True, one_off_alert=None)
    loaded.save()


def problem_with(policy: Policy, event: Ruling | Shelving) -> str | None:
    """Return why this site's settings do not allow the event, if they do not."""
    most = timedelta(hours=policy.shelve_max_hours)
    if isinstance(event, Shelving) and event.until - event.time > most:
        limit = f"{policy.shelve_max_hours:g} hours (shelve_max_hours)"
        return f"until: a shelving lasts at most {limit}; for longer, make a ruling"
    entries = never_quiet_entries(policy) if event.despite else []
    for named in event.despite:
        if as_entry(named) not in map(as_entry, entries):
            near = get_close_matches(named.lower(), entries)
            hint = f"; the nearest are {', '.join(near)}" if near else ""
            return f"despite: {named!r} is not among the never_quiet entries{hint}"
    return None


def _is_new(
    batch: Batch,
    policy: Policy,
    record: Record,
    event: Ruling | Shelving,
    new: dict[str, RecordedRuling],
) -> bool:
    """Tell whether the event is to be recorded. One that is wrong is rejected."""
    given = as_recorded(event)
    if known := new.get(event.id) or batch.rulebook.get(event.id):
        said = ("kind", "mode", "label", "time", "until", "despite", "by", "reason")
        if any(getattr(known, name) != getattr(given, name) for name in said):
            batch.reject(record, "conflict", f"id: {event.id!r} already has other content")
        return False
    if event.id in batch.rulebook.defects:
        batch.reject(record, "conflict", f"id: {event.id!r} is a defect's")
        return False
    if problem := problem_with(policy, event):
        batch.reject(record, "invalid", problem)
        return False
    return (given.label is None or batch.admits(record, "label", given.label)) and (
        given.mode == EVERY_MODE or batch.admits(record, "mode", given.mode)
    )


def as_recorded(event: Ruling | Shelving) -> RecordedRuling:
    mode, label = (event.mode, event.label) if isinstance(event, Ruling) else (EVERY_MODE, None)
    return RecordedRuling(
        *(event.id, event.kind, mode, label, event.time, event.until),
        despite=event.despite,
        ranges=event.ranges if isinstance(event, Ruling) else (),
        covers=event.covers,
        by=event.by or None,
        reason=event.reason or None,
    )


def bounded(
    connection: Connection,
    policy: Policy,
    rulebook: Rulebook,
    clock: datetime,
    rulings: Sequence[RecordedRuling],
) -> list[RecordedRuling]:
    """Give each quiet answer what it covers, from the stored history unless it says so itself."""
    quiet = (None, *policy.quiet_labels)
    wanted = {one.kind for one in rulings if one.label in quiet and one.covers is None}
    past = histories(connection, wanted, policy) if wanted else {}

    def covers(ruling: RecordedRuling) -> Coverage | None:
        if ruling.label not in quiet:
            return None
        again = any(
            one.label in policy.quiet_labels
            and (one.mode == ruling.mode or EVERY_MODE in (one.mode, ruling.mode))
            for one in still_applying(rulebook, ruling.kind, ruling.time)
        )
        history = past.get(ruling.kind, ())
        return ruling.covers or coverage_for(
            ruling, history, clock, policy.default_mode, again=again
        )

    return [ruling._replace(covers=covers(ruling)) for ruling in rulings]


def _record(batch: Batch, policy: Policy, rulings: list[RecordedRuling]) -> None:
    if not rulings:
        return
    rulings = bounded(batch.connection, policy, batch.rulebook, batch.clock, rulings)
    placed = [ruling._replace(entry=place) for place, ruling in enumerate(rulings, batch.head.size)]
    batch.append([ruling_entry(ruling) for ruling in placed])
    batch.rulebook = batch.rulebook.after(placed)


def withdraw(batch: Batch, record: Record, retraction: Retraction) -> list[str]:
    """Return the kinds whose ruling, shelving or defect this withdraws, if it has any yet."""
    id = str(retraction.ruling)
    if (defect := batch.rulebook.defects.get(id)) and defect.repaired:
        batch.reject(record, "invalid", f"ruling: {id} is a defect that has been repaired")
        return []
    if batch.rulebook.is_withdrawn(id):
        batch.notice(record, f"ruling {id!r} had already been ended")
        return []
    batch.outcome.defects += [batch.head.size] if defect else []
    batch.append([withdrawal_entry(retraction)])
    batch.rulebook = batch.rulebook.after([], [id])
    if defect:
        return list(defect.kinds)
    if (ruling := batch.rulebook.get(id)) is None:
        batch.notice(record, f"there is no ruling {id!r} yet; the retraction waits for it")
        return []
    batch.doubt("mode", [ruling.mode])
    batch.doubt("label", [ruling.label])
    return [ruling.kind]
