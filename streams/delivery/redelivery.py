"""Notice an open incident that people should have been told of and were not, and tell them.

Nothing that Situate does leaves one. An edit of the store or a partial restore can.
"""

import logging
import time
from collections.abc import Sequence
from dataclasses import replace

from agent.judging.never_quiet import rules_of
from agent.messages.page_queue import first_lane
from agent.messages.pages import Page
from agent.reports import PlainReport
from agent.rulings.missed import missed_revision
from store.db.head import Head
from store.delivery import owed
from store.delivery.pages import Pages
from store.journal.settled import settled_and_open, settled_numbers
from streams.delivery.channels import Channel
from streams.processing.processor import Processor
from streams.runtime.duties import Duty

log = logging.getLogger(__name__)
_AT_ONCE = 500
_PAUSE_SECONDS = 0.1
"""A pause between slices keeps the check from slowing live requests."""


class Mending(Duty):
    """One process mends for all, so it looks at every destination of these sorts in the store."""

    name, interval = "mending", 60.0

    def __init__(self, processor: Processor, sorts: Sequence[type[Channel]]) -> None:
        self._processor, self._store, self._sorts = processor, processor.store, sorts
        self._unchecked: list[int] = []

    def step(self) -> bool:
        if not self._unchecked:
            with self._store.read() as connection:
                self._unchecked = settled_numbers(connection)
        self._judge_missed(self._unchecked[:_AT_ONCE])
        del self._unchecked[:_AT_ONCE]
        if self._unchecked:
            time.sleep(_PAUSE_SECONDS)
            return True
        for sort in self._sorts:
            with self._store.read() as connection:
                destinations = owed.keeping_up(connection, sort.kind)
            for destination in destinations:
                self._page_untold(destination, resolve_replaced=sort.holds_alerts)
        return False

    def _judge_missed(self, numbers: Sequence[int]) -> None:
        with self._store.read() as connection:
            if (clock := Head.load(connection).clock) is None:
                return
            known = self._processor.timeline(), self._processor.rulebook()
            missed = [
                latest.number
                for latest in settled_and_open(connection, numbers)
                if missed_revision(*known, latest.incident, latest.decision, clock)
            ]
        if missed and (made := self._processor.judge_missed(missed).made):
            ids = [decision.incident for decision in made]
            log.warning("judged again, having missed a revision: %s", _listed(ids))

    def _page_untold(self, destination: str, *, resolve_replaced: bool) -> None:
        now = self._processor.now().timestamp()
        with self._store.read() as connection:  # Look first, since there is nearly always none.
            if not owed.untold(connection, destination, now):
                return
        with self._store.transaction() as connection:
            owed.hold_cursor(connection, destination)
            untold = [self._ranked(page) for page in owed.untold(connection, destination, now)]
            Pages(connection, destination).put(untold, resolve_replaced)
        if ids := [page.decision.incident for page in untold]:
            log.warning("%s: paging what was open with no page: %s", destination, _listed(ids))

    def _ranked(self, page: Page) -> Page:
        one, rules = page.decision, rules_of(self._processor.policy)
        rule = rules.broken_by(PlainReport(one.text, page.fields), one.asset)
        return replace(page, lane=first_lane(one.action, breaks_rule=bool(rule)))


def _listed(ids: Sequence[str]) -> str:
    return ", ".join(map(repr, ids[:5])) + (f" and {len(ids) - 5:,} more" if len(ids) > 5 else "")
