"""Rulings and shelvings as they are listed."""

from typing import Annotated, NamedTuple

from agent.naming import NAME
from agent.plain import Flat
from agent.rulings.rulebook import RecordedRuling
from agent.rulings.standing import RulingState, ruling_state
from store.queries.kinds import Ending, KindCount, kinds_by_id, ruling_endings
from streams.processing.processor import Processor


class ListedRuling(NamedTuple):
    """Its alarm's name is null until its kind has been seen."""

    ruling: Flat[RecordedRuling]
    alarm: Annotated[KindCount | None, NAME]
    state: RulingState
    ended: Ending | None
    seen: str
    """For an event that ends it."""


def list_rulings(processor: Processor, kind: str | None = None) -> list[ListedRuling]:
    """Return all that were ever recorded, oldest first."""
    rulebook, now = processor.rulebook(), processor.now()
    own = [one for one in rulebook.recorded() if kind in (None, one.kind)]
    with processor.store.read() as connection:
        endings = ruling_endings(connection)
        kinds = kinds_by_id(connection, {one.kind for one in own})
    return [
        ListedRuling(
            one,
            kinds.get(one.kind),
            ruling_state(rulebook, one, now),
            endings.get(one.id),
            rulebook.state(one.kind),
        )
        for one in own
    ]
