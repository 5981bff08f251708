"""Tell people of a standing alarm that was taken to be history, once it proves to be current."""

from collections.abc import Collection

from store.episodes.untold import untold_among
from store.journal.decisions import latest_in_pages
from streams.processing import ends
from streams.processing.batch import Batch
from streams.processing.deciding import Decider
from streams.processing.episodes import Episodes


def reopen_confirmed(batch: Batch, decider: Decider) -> Collection[int]:
    """Return the confirmed incidents that may need telling. Any assumed ends are dropped."""
    ids, batch.confirmed = batch.confirmed, set()
    if not (untold := untold_among(batch.connection, ids) if ids else {}):
        return ()
    batch.require_lock()  # A repeat reserves no asset.
    assumed = [number for number, is_assumed in untold.items() if is_assumed]
    ends.settle(batch, decider, assumed, dict.fromkeys(assumed))
    return untold


def tell_standing(batch: Batch, decider: Decider, numbers: Collection[int]) -> None:
    """No decision changes. The latest goes out again, as it does for any repeat."""
    standing = [
        latest
        for page in latest_in_pages(batch.connection, numbers)
        for latest in page
        if latest.decision.action != "quiet"
        and (latest.cleared is None or latest.cleared > batch.clock)
    ]
    if not standing:
        return
    batch.never_quiet.update(
        s.decision.number for s in standing if decider.meets_a_rule(s.incident)
    )
    Episodes(batch, decider.policy).confirm([latest.decision for latest in standing])
    given = {decision.number for decision in batch.outcome.decisions}
    batch.outcome.decisions += [s.decision for s in standing if s.decision.number not in given]
