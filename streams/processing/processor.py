"""The one way in for every event: one batch, one transaction."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

from agent.decisions import Verdict
from agent.encoding.encoder import Spec
from agent.episodes.episode import REPEAT_WINDOW
from agent.events import Clear, Incident
from agent.judging.judge import judge, threshold_of
from agent.limits import DEFAULT_CACHE_BYTES
from agent.messages.routes import Route
from agent.model.model import Model
from agent.modes.signal_rules import ModeRule, ModeRules
from agent.modes.timeline import Timeline
from agent.policy import Policy
from agent.progress import Progress, no_progress
from agent.reports import Question
from agent.rulings.applying import RulingJudge, Situation
from agent.rulings.rulebook import Rulebook
from agent.upsets.recognising import Recogniser
from store.db.database import Connection, NeedsLock, Store
from store.db.head import Head
from store.episodes.diagnoses import Diagnoses
from store.episodes.finding_upsets import are_current, draft_upsets, find_upsets, keep_draft
from store.episodes.untold import recent_and_untold
from store.journal.imports import Import
from store.journal.overdue import any_overdue, decided_after, take_overdue
from store.journal.turns import began_since
from store.models.embeddings import Loader
from store.models.known import Known, LedgerReader
from store.models.replica import ModelMaker
from streams.outcome import Observer, Outcome
from streams.processing.alarm_signals import of_ends
from streams.processing.batch import DAWN, Batch
from streams.processing.clocks import is_ahead
from streams.processing.deciding import Decider
from streams.processing.learner import Learner
from streams.processing.missed import judge_missed
from streams.processing.rejudging import SLICE, revise
from streams.processing.side_by_side import changes_between, may_share, reserve
from streams.processing.signals import has_work
from streams.processing.steps import Steps
from streams.processing.unread import report_unread
from streams.processing.upsets import newsworthy, tell_upsets
from streams.records import Record

Clock = Literal["wall", "events"]

PAUSE_SECONDS = 0.02
"""A long job waits this long between its transactions, so that live batches get in."""
_TICK_SECONDS = 10
"""The longest that the timers leave busy workers alone."""


class View(NamedTuple):
    """The state as of the ledger's end. Use `model` only inside the `with` that gave it."""

    connection: Connection
    head: Head
    timeline: Timeline
    model: Model | None
    rulebook: Rulebook


class _Undo(Exception):
    """Leaves a transaction without committing it."""


class Processor:
    """Any thread may call it, and any number of processes may share its store."""

    def __init__(
        self,
        store: Store,
        policy: Policy | None = None,
        *,
        clock: Clock = "events",
        live: bool | None = None,
        background_refits: bool = False,
        encoder: Spec | None = None,
        loader: Loader | None = None,
        cache_bytes: int = DEFAULT_CACHE_BYTES,
        observer: Observer | None = None,
        mode_rules: Sequence[ModeRule] | None = None,
        repeat_window: timedelta = REPEAT_WINDOW,
        unit_depth: int | None = None,
        usual_route: Route | None = None,
        now: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        """Only `live` decisions page anyone. By default they are those made on the wall clock."""
        self.store, self.policy, self.now = store, policy or Policy(), now
        self.repeat_window, self.unit_depth = repeat_window, unit_depth
        self.usual_route = usual_route or Route()
        """The choices of the destination that rankings and previews imagine."""
        self.mode_rules = None if mode_rules is None else ModeRules(mode_rules)
        self.importing: Import | None = None
        """The import that its batches are part of. Only a processor of history may have one."""
        self._wall_clock = clock == "wall"
        self._live = self._wall_clock if live is None else live
        self._observer = observer or Observer()
        maker = ModelMaker(store, self.policy, loader, cache_bytes, self._observer)
        self._learner = Learner(maker, encoder, self._observer, background_refits)
        self._decider = Decider(self._learner, self.policy)
        self.diagnoses = Diagnoses(self._observer.of_upsets())
        self._lock = threading.RLock()
        self._ledger = LedgerReader(store, self.policy.default_mode)
        self._model_rewinds = 0
        self._has_timers = background_refits
        self._ticked, self._is_sharing = DAWN, False
        self._revising = threading.Lock()

    @property
    def rewinds(self) -> int:
        """How often the store has turned out to have lost commits, as after a failover."""
        return self._ledger.rewinds

    def process(
        self, records: Sequence[Record], clock: datetime | None = None, *, share: bool = False
    ) -> Outcome:
        """Process and commit a batch. With no records, only move the wall clock on.

        With `share`, the batch is written beside those of other processes wherever that is safe.
        """
        outcome = self.commit(records, clock, share=share)
        # In a service, an incident that happens to come as a shutdown runs out need not wait.
        if not self._has_timers or not all(type(r.event) in (Incident, Clear) for r in records):
            self.complete(outcome)
        return outcome

    def commit(
        self, records: Sequence[Record], clock: datetime | None = None, *, share: bool = False
    ) -> Outcome:
        """Do as `process` does, but leave any revisions that are put off for `complete`."""
        self.embed(records)
        if share and self._wall_clock and may_share(records):
            with suppress(NeedsLock):
                return self._commit_beside_others(records)
        with self.transaction() as batch:
            size = batch.head.size
            self.take(batch, records, clock)
            if batch.head.size > size:
                self._learner.settle(batch)
        return batch.outcome

    def embed(self, records: Sequence[Record]) -> None:
        """Embed a batch's incidents before taking the lock, and not while others wait for it."""
        if replica := self._learner.replica:
            incidents = [r.event for r in records if isinstance(r.event, Incident)]
            replica.model.encoder.prepare(incidents)

    def complete(self, outcome: Outcome) -> None:
        """Make the revisions that were put off, a slice at a time, and add them to the outcome."""
        if outcome.put_off or not self._has_timers:
            while self._revise_a_slice():
                pass
        if outcome.put_off:
            with self.store.read() as connection:  # Other processes may have made some of them.
                made = decided_after(connection, outcome.put_off, outcome.last_decision)
            outcome.made += made
            outcome.decisions += made

    def tick(self) -> bool:
        """Move the wall clock on, and return whether revisions may still be waiting."""
        if not self._may_skip_a_tick():
            self.commit([])
            self._ticked = self.now()
            self.find_upsets()
        if self._live:
            self._tell_recent_history()
        return self._revise_a_slice()

    def find_upsets(self) -> None:
        """Bring the upsets up to date. Batches leave that to this, so that they stay quick."""
        with self.store.read() as connection:
            head, rewinds = Head.load(connection), self.rewinds
            if are_current(connection, head, self.unit_depth):
                return
            draft = draft_upsets(connection, head, self.unit_depth)
        with self.transaction() as batch:
            stores = batch.connection, batch.head, batch.timeline
            if not (draft and rewinds == self.rewinds and keep_draft(*stores, draft)):
                find_upsets(*stores, self.unit_depth)
        with self.store.read() as connection:
            found = newsworthy(connection, self.diagnoses.recogniser(connection), self.now())
        if found:
            with self.transaction() as batch:
                tell_upsets(batch, found)

    def preview(self, records: Sequence[Record]) -> Outcome:
        """Return the outcome that `process` would have, and keep nothing."""
        with self.rehearsal() as batch:
            self.take(batch, [])  # What is due anyway is no effect of these records.
            before, since = batch.timeline, batch.clock
            batch.outcome = Outcome()
            self.take(batch, records)
            batch.keep_rejects()
        numbers = sorted(batch.outcome.put_off)
        for start in range(0, len(numbers), SLICE):
            time.sleep(PAUSE_SECONDS)
            with self.rehearsal() as later:
                later.timeline, later.rulebook = batch.timeline, batch.rulebook
                later.head.clock = batch.head.clock
                revise(later, self._decider, numbers[start : start + SLICE], before, since)
            batch.outcome.made += later.outcome.made
            batch.outcome.decisions += later.outcome.made
        return batch.outcome

    @contextmanager
    def rehearsal(self) -> Iterator[Batch]:
        """Yield a batch that is then rolled back."""
        with suppress(_Undo), self.transaction() as batch:
            yield batch
            raise _Undo

    @contextmanager
    def transaction(self, *, share: bool = False) -> Iterator[Batch]:
        """Lock the store, catch up with the ledger, and on leaving write the outbox and commit."""
        write = self.store.write_beside_others if share else self.store.write
        with self._lock:
            committed = None
            try:
                with write() as connection:
                    began = time.perf_counter()
                    head = Head.load(connection)
                    committed = head.size
                    *_, timeline, rulebook = self._catch_up_with_model(connection, head)
                    batch = Batch(
                        *(connection, head, timeline, rulebook, self.now(), self._live),
                        repeat_window=self.repeat_window,
                        may_put_off=self._wall_clock,
                        is_shared=share,
                        importing=self.importing,
                        locked_at=began,
                    )
                    yield batch
                    batch.finish()
            except BaseException:
                if committed is not None:
                    self._learner.roll_back_to(committed)
                raise
            self._ledger.note_commit(head, batch.timeline, batch.rulebook)
        ended = time.perf_counter()
        self._observer.timed(ended - began, ended - batch.locked_at)
        self._observer.committed(batch.outcome)

    def is_free(self, seconds: float) -> bool:
        """Return whether the batch in progress, if any, ends within that time."""
        if is_free := self._lock.acquire(timeout=seconds):
            self._lock.release()
        return is_free

    def take(self, batch: Batch, records: Sequence[Record], clock: datetime | None = None) -> None:
        self._steps(batch).take(records, clock)
        if (rules := self.mode_rules) and rules.keys and (ends := [*of_ends(batch, rules)]):
            self._steps(batch).take(ends)
        report_unread(batch, self._decider.rules, lambda own: self._steps(batch).take(own))

    def judge_missed(self, numbers: Sequence[int]) -> Outcome:
        """Revise those of these open incidents that have missed a revision, and commit."""
        with self.transaction() as batch:
            judge_missed(batch, self._decider, numbers)
        return batch.outcome

    def timeline(self) -> Timeline:
        with self.store.read() as connection:
            return self._ledger.catch_up(connection, Head.load(connection)).timeline

    def rulebook(self) -> Rulebook:
        with self.store.read() as connection:
            return self._ledger.catch_up(connection, Head.load(connection)).rulebook

    @contextmanager
    def view(self) -> Iterator[View]:
        """Yield the current state. Batches in this process wait until the block ends."""
        with self._lock, self.store.read() as connection:
            head = Head.load(connection)
            *_, timeline, rulebook = self._catch_up_with_model(connection, head)
            replica = self._learner.follow(connection, head.size)
            yield View(connection, head, timeline, replica.model if replica else None, rulebook)

    def what_if(self, asked: Sequence[tuple[Question, Situation]]) -> list[Verdict]:
        """Return what today's model and rulings would say, without recording any decision."""
        with self.view() as view:
            ruler = RulingJudge(view.rulebook, self.policy, view.model)
            verdicts = judge(view.model, [question for question, _ in asked])
            return [ruler.verdict(*one, own) for one, own in zip(asked, verdicts, strict=True)]

    def refit_due(self) -> bool:
        with self.view() as view:
            return self._learner.is_due(view.connection, view.head.size)

    def refit(self, progress: Progress = no_progress) -> bool:
        """Fit all standing cases while judging goes on. Return False if the fit was current."""
        with self._lock, self.store.read() as connection:
            size, *_ = self._catch_up_with_model(connection, Head.load(connection))
            rewinds = self.rewinds
            if self._learner.is_current(connection, size):
                return False
            recipe = self._learner.recipe(connection, size)
            in_use = self._learner.modes_in_use()
        refit = self._learner.compute(recipe, size, progress)
        for mode in in_use:  # Build prototypes before taking the lock, so that no batch waits.
            refit.model.prepare(mode)
            threshold_of(refit.model, mode)
        with self.transaction() as batch:
            if rewinds == self.rewinds:  # Otherwise the fit is of cases that the store has lost.
                self._learner.record(batch, refit)
            self._learner.settle(batch)
        return True

    def _commit_beside_others(self, records: Sequence[Record]) -> Outcome:
        self._is_sharing = True
        try:
            with self.transaction(share=True) as batch:
                self._learner.settle(batch)  # Load any new fit before others wait for us.
                reserve(batch, records)
                self.take(batch, records)
        finally:
            self._is_sharing = False
        return batch.outcome

    def _steps(self, batch: Batch) -> Steps:
        settings = self.policy, self._wall_clock, self.mode_rules
        return Steps(batch, self._decider, *settings, self._recogniser)

    def _recogniser(self, batch: Batch) -> Recogniser:
        """Return the fit of the diagnoses, once the upsets have been brought up to date."""
        batch.require_lock()
        find_upsets(batch.connection, batch.head, batch.timeline, self.unit_depth)
        return self.diagnoses.recogniser(batch.connection)

    def _catch_up_with_model(self, connection: Connection, head: Head) -> Known:
        """Also drop a model that was made from lost entries. The caller holds the lock."""
        known = self._ledger.catch_up(connection, head)
        if self._model_rewinds != self.rewinds:
            self._model_rewinds = self.rewinds
            self._learner.forget()
        return known

    def _tell_recent_history(self) -> None:
        """Tell people of what history has lately raised and left standing, loud and untold."""
        with self.store.read() as connection:
            ids = recent_and_untold(connection, self.now())
        if ids:
            with self.transaction() as batch:
                batch.confirmed.update(ids)
                self.take(batch, [])

    def _may_skip_a_tick(self) -> bool:
        """A tick stops all workers. While they are busy, their batches move the clock anyway."""
        now = self.now()
        if self.store.is_sqlite or not 0 <= (now - self._ticked).total_seconds() < _TICK_SECONDS:
            return False
        with self.store.read() as connection:
            head = Head.load(connection)
            *_, timeline, rulebook = self._ledger.catch_up(connection, head)
            is_due = changes_between(timeline, rulebook, head.clock or DAWN, now)
            is_due = is_due or has_work(connection, self.mode_rules, now)
            is_due = is_due or is_ahead(head.clock, now)
            return not is_due and (self._is_sharing or began_since(connection, self._ticked))

    def _revise_a_slice(self) -> bool:
        """Revise some overdue incidents, and let others write. Return False if there were none."""
        with self.store.read() as connection:
            if not any_overdue(connection):
                return False
        with self._revising:  # Two threads would fill each other's pauses.
            with self.transaction() as batch:
                batch.live, groups = take_overdue(batch.connection, SLICE)
                steps = self._steps(batch)
                for (size, since), numbers in groups.items():
                    steps.revise(numbers, self._ledger.timeline_at(batch.connection, size), since)
            time.sleep(PAUSE_SECONDS)
        return True
