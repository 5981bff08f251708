"""Finds the open incidents that are quiet only for as long as a mode or a ruling lasts."""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, NamedTuple

from agent.decisions import Decision, Verdict
from agent.modes.timeline import FOREVER, Timeline
from agent.plain import Hidden, Spread, shown_as
from agent.rulings.applying import Situation
from agent.rulings.rulebook import Rulebook
from store.db.head import Head
from store.journal.decisions import StoredDecision
from store.queries.browsing import open_incidents
from streams.processing.processor import Processor

CHECKED = 2_000
"""How many of the newest open incidents are looked at."""
_EDGES_AHEAD = 6
_VERDICTS_KEPT = 10 * CHECKED


class Prospect(NamedTuple):
    mode: str
    verdict: Annotated[Verdict, Spread("label", "action")]


class Held(NamedTuple):
    decision: Decision
    until: datetime | None
    """When its mode or its ruling ends, or None if the current mode has no end."""
    mode: Hidden[str]
    verdict: Hidden[Verdict]

    @shown_as("then")
    def prospect(self) -> Prospect:
        """What today's model says of it in the mode that follows."""
        return Prospect(self.mode, self.verdict)


class HeldQuiet:
    def __init__(self, processor: Processor) -> None:
        self._processor = processor
        self._judged: tuple[int, dict[tuple[int, datetime | None, str], Verdict]] = (0, {})

    def held(self, scope: str = "") -> tuple[list[Held], bool]:
        """Return a scope's held incidents, soonest raised first, and whether all were checked."""
        processor, now = self._processor, self._processor.now()
        with processor.store.read() as connection:
            size, timeline = Head.load(connection).size, processor.timeline()
            rulebook = processor.rulebook()
            newest = open_incidents(connection, CHECKED + 1, scope)
        prospects = [
            (stored, until, mode)
            for stored in newest[-CHECKED:]
            if stored.decision.action == "quiet"
            for until, mode in _ahead(timeline, rulebook, stored, now)
        ]
        # Judging holds up batches, and consoles ask often. A verdict lasts until the ledger grows.
        known = self._judged[1] if self._judged[0] == size else {}
        asked = {
            (one.number, until, mode): (
                one.question._replace(mode=mode),
                _situation(timeline, one, until, now),
            )
            for one, until, mode in prospects
        }
        verdicts = {key: known[key] for key in asked if key in known}
        if new := [key for key in asked if key not in known]:
            verdicts.update(zip(new, processor.what_if([asked[key] for key in new]), strict=True))
        # Consoles ask about different scopes, so one's verdicts must not push out another's.
        self._judged = (size, known | verdicts if len(known) < _VERDICTS_KEPT else verdicts)

        found: dict[int, Held] = {}
        for stored, until, mode in prospects:
            if (verdict := verdicts[stored.number, until, mode]).action != "quiet":
                found.setdefault(stored.number, Held(stored.decision, until, mode, verdict))
        ordered = sorted(found.values(), key=lambda one: (one.until is None, one.until or now))
        return ordered, len(newest) <= CHECKED


def _ahead(
    timeline: Timeline, rulebook: Rulebook, stored: StoredDecision, now: datetime
) -> Iterator[tuple[datetime | None, str]]:
    """Yield each coming change with the mode then, and the default in case a mode has no end."""
    asset, kind = stored.decision.asset, stored.decision.kind
    of_rulings = rulebook.edges(kind, now, FOREVER, stored.incident.time)
    for edge in sorted({*timeline.edges(asset, now, kind=kind)[:_EDGES_AHEAD], *of_rulings}):
        if (mode := timeline.mode(asset, edge, kind)) != stored.mode or edge in of_rulings:
            yield edge, mode
    if timeline.default_mode != stored.mode:
        yield None, timeline.default_mode


def _situation(
    timeline: Timeline, stored: StoredDecision, time: datetime | None, now: datetime
) -> Situation:
    span = timeline.in_force(stored.decision.asset, time, stored.decision.kind) if time else None
    return Situation.of(stored.incident, time or now, span.stated_end if span else None)
