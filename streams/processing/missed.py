"""Judge again the open incidents that have missed a revision."""

from collections.abc import Iterable

from agent.rulings.missed import missed_revision
from store.journal.settled import settled_and_open
from streams.processing.batch import Batch
from streams.processing.deciding import Decider, PendingDecision
from streams.processing.episodes import Episodes


def judge_missed(batch: Batch, decider: Decider, numbers: Iterable[int]) -> None:
    """Each is looked at again here, because it was found before the lock was taken."""
    episodes, known = Episodes(batch, decider.policy), (batch.timeline, batch.rulebook)
    pending = [
        PendingDecision.revising(latest, trigger)
        for latest in settled_and_open(batch.connection, numbers)
        if (trigger := missed_revision(*known, latest.incident, latest.decision, batch.clock))
    ]
    batch.outcome.decisions += decider.decide(batch, pending)
    episodes.keep_up()
