"""Record in the ledger when a ruled kind comes too often, so that an audit needs no other alarm."""

from collections.abc import Sequence
from datetime import datetime

from agent.rulings.surges import count_raises
from store.journal.covering import read_tally, write_tally
from store.ledger.rulings import surge_entry
from streams.processing.batch import Batch


def note_raises(batch: Batch, default_mode: str, raises: Sequence[tuple[str, datetime]]) -> None:
    """Each is the kind and the time of a new incident in the default mode."""
    if not raises:
        return
    tally = read_tally(batch.connection, {kind for kind, _ in raises})
    if surges := count_raises(batch.rulebook, default_mode, raises, tally):
        batch.append([surge_entry(surge) for surge in surges])
        batch.rulebook = batch.rulebook.after([], surges=surges)
    write_tally(batch.connection, tally)
