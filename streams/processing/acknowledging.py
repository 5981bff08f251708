"""Someone takes an episode on, or gives it back."""

from collections.abc import Sequence
from datetime import datetime

from agent.coverage import Coverage, coverage_of
from agent.episodes.episode import Episode, acknowledged
from agent.events import Acknowledgement
from agent.policy import Policy
from store.episodes.raises import raises_of
from store.episodes.reading import episode_of
from store.episodes.tracking import Loaded
from store.intake.waiting import first_deliveries, has_receipt
from store.journal.decisions import revisions_of
from store.ledger.notes import ack_entry
from streams.processing.batch import Batch
from streams.processing.notes import take_carried_notes
from streams.records import Record


def take_acknowledgements(
    batch: Batch, policy: Policy, given: Sequence[tuple[Record, Acknowledgement]]
) -> None:
    for record, ack in given:
        if has_receipt(batch.connection, ack.digest()):
            continue
        if (episode := episode_meant(batch, ack)) is None:
            named = f"kind: {ack.kind}" if ack.kind else f"incident: {ack.incident!r}"
            batch.reject(record, "invalid", f"{named} had no episode to acknowledge at that time")
            continue
        first_deliveries(batch.connection, [ack])
        # An author who saw the episode as it stands has the last word, whatever their clock says.
        time = batch.now if ack.seen else min(ack.time, batch.now)
        loaded = Loaded(batch.connection, batch.repeat_window)
        loaded.load_numbered({episode.number})
        if ack.undo:
            new = acknowledged(episode, time, ack.by, None)
        elif covers := _as_it_then_was(batch, policy, episode, time):
            new = acknowledged(episode, time, ack.by, covers.model_dump_json())
        else:
            new = episode
        loaded.tracker.episodes[episode.number] = new
        batch.news += loaded.save()
        batch.append([ack_entry(ack, episode.kind, episode.number)])
        if new.acknowledged_at != (None if ack.undo else time):
            batch.notice(record, "the episode has risen or been taken on since, so this has lapsed")
        take_carried_notes(batch, [(record, ack)])


def _as_it_then_was(
    batch: Batch, policy: Policy, episode: Episode, time: datetime
) -> Coverage | None:
    """Return what an acknowledgement covers, or None if something worse has come since its time."""
    raises = raises_of(batch.connection, episode, policy.priority_values)
    # A sender's clock may be a little fast, so what had arrived by then counts too.
    seen = [one for one in raises if min(one.time, one.arrived) <= time] or raises[:1]
    in_view = [one for one in seen if one.open or one is seen[-1]]
    covers = coverage_of([one.alarm for one in seen], [one.alarm for one in in_view])
    # A list shows the highest priority that the episode has had.
    covers = covers.model_copy(update={"priority": episode.priority or "medium"})
    later = (one for one in raises if min(one.time, one.arrived) > time)
    return None if any(covers.worse(one.alarm) for one in later) else covers


def episode_meant(batch: Batch, ack: Acknowledgement) -> Episode | None:
    """An acknowledgement that comes late, or names an old incident, never takes a newer episode."""
    if ack.kind:
        return episode_of(batch.connection, ack.kind, None if ack.seen else ack.time)
    revisions = revisions_of(batch.connection, [str(ack.incident)]).get(str(ack.incident), [])
    loud = [one.decision for one in revisions if one.decision.action != "quiet"]
    if not loud:
        return None
    return episode_of(batch.connection, loud[-1].kind, max(one.time for one in loud))
