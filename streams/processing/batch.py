"""One transaction's work in progress, which each step of the processor adds to."""

import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from agent import limits
from agent.episodes.episode import REPEAT_WINDOW, News
from agent.events import Incident
from agent.faults import Origin
from agent.modes.timeline import Timeline
from agent.rulings.rulebook import Rulebook
from agent.values import clean
from store.db.database import Connection, NeedsLock
from store.db.head import Head
from store.delivery import outbox
from store.episodes.tracking import add_news
from store.intake import names
from store.intake.rejects import NewReject, keep
from store.journal.imports import Import
from store.journal.seals import Seal
from store.journal.turns import Turn, committing_at_once
from store.ledger.entries import Entry, append_entries
from streams.outcome import Notice, Outcome, Reject
from streams.records import Record, RejectCause, decode

DAWN = datetime.min.replace(tzinfo=UTC)


@dataclass
class Batch:
    connection: Connection
    head: Head
    timeline: Timeline
    rulebook: Rulebook
    now: datetime
    live: bool
    repeat_window: timedelta = REPEAT_WINDOW
    may_put_off: bool = False
    """Whether revisions may wait for later transactions. A replay needs them in their place."""
    is_shared: bool = False
    """Whether other batches may be in progress, so that this one must keep to its own assets."""
    turn: Turn | None = None
    confirmed: set[str] = field(default_factory=set)
    """The ids of stored incidents that a live source has just shown to be standing."""
    importing: Import | None = None
    """The import of history that the batch is part of."""
    retold: set[int] = field(default_factory=set)
    """The numbers of past incidents that have changed, so that their episodes are out of date."""
    locked_at: float = field(default_factory=time.perf_counter)
    """When the batch got the store to itself. A shared one does so only to commit."""
    news: list[News] = field(default_factory=list)
    outcome: Outcome = field(default_factory=Outcome)
    never_quiet: set[int] = field(default_factory=set)
    """The numbers of the batch's loud decisions whose incidents meet a `never_quiet` rule."""
    _unchained: list[Seal] = field(default_factory=list)
    _refused: list[tuple[Record, RejectCause, str]] = field(default_factory=list)
    _names: dict[str, set[str]] = field(default_factory=dict)
    _doubted: dict[names.NameKind, set[str]] = field(default_factory=dict)

    @property
    def clock(self) -> datetime:
        return self.head.clock or DAWN

    @property
    def assumed_end(self) -> datetime | None:
        return self.importing.assumed_end if self.importing else None

    def require_lock(self) -> None:
        """Say that what comes next is safe only while no other batch is in progress."""
        if self.is_shared:
            raise NeedsLock

    def append(self, entries: Sequence[Entry]) -> None:
        if entries:
            self.require_lock()
            append_entries(self.connection, self.head, entries)

    def write(self, seal: Seal, fit: int | None, policy: tuple[str, str]) -> None:
        if self.turn:
            self.turn.check(self.head)
        seal.write(self.connection, now=self.now, live=self.live, fit=fit, policy=policy)
        if self.turn:
            self._unchained.append(seal)  # The seal before it may not be known yet.
        else:
            seal.chain(self.connection)

    def reject(self, record: Record, cause: RejectCause, message: str) -> None:
        event = record.event
        # Such an incident is judged under another id, and a submission is answered as a conflict.
        if cause == "conflict" and (type(event) is Incident or getattr(event, "seen", None)):
            record.origin = None
        # A refused defect, repair or diagnosis hides no alarm, and must change nothing.
        if record.origin:
            data = decode(record.raw) if isinstance(record.raw, bytes) else record.raw
            if isinstance(data, Mapping) and data.get("type") in ("defect", "repair", "diagnosis"):
                record.origin = None
        self._refused.append((record, cause, message))

    def origins_of_rejects(self) -> set[Origin]:
        """Return the live sources of the rejects that have not been kept yet."""
        return {record.origin for record, _, _ in self._refused if record.origin and self.live}

    def has_refused(self, record: Record) -> bool:
        """Return whether the record that was just handled has been rejected."""
        return bool(self._refused) and self._refused[-1][0] is record

    def notice(self, record: Record, message: str) -> None:
        self.outcome.notices.append(Notice(record.source, record.position, message))

    def admits(self, record: Record, kind: names.NameKind, name: str) -> bool:
        """Register a mode or label name. Past the limit, reject the record and return False."""
        if kind not in self._names:
            self._names[kind] = names.known(self.connection, kind)
        if name not in (known := self._names[kind]):
            if len(known) >= (most := limits.MODES if kind == "mode" else limits.LABELS):
                limit = f"the limit of {most:,} different {kind}s"
                self.reject(record, "limit", f"{kind}: {name!r} is past {limit}")
                return False
            known.add(name)
            names.note(self.connection, kind, [name])
        return True

    def doubt(self, kind: names.NameKind, given: Iterable[str | None]) -> None:
        """Note names that may have lost their last use, so that a misspelt one leaves the lists."""
        self._doubted.setdefault(kind, set()).update(filter(None, given))

    def doubt_names_of(self, cases: Sequence[Entry]) -> None:
        self.doubt("label", (case.label for case in cases))
        self.doubt("mode", (case.mode for case in cases))

    def forget_unused_names(self) -> None:
        while self._doubted:
            names.forget_unused(self.connection, *self._doubted.popitem())
        self._names.clear()

    def keep_rejects(self) -> list[tuple[Record, Reject]]:
        refused, self._refused = self._refused, []
        refused.sort(key=lambda item: (item[0].source, item[0].position))
        new = [
            NewReject(
                *(clean(record.source), record.position, cause, message, record.content()),
                origin=record.origin.name if record.origin and self.live else None,
            )
            for record, cause, message in refused
        ]
        kept, found = keep(self.connection, self.head, new, self.now, self.live), []
        for one, (record, cause, _), (number, is_new) in zip(new, refused, kept, strict=True):
            reject = Reject(number, one.source, one.position, cause, one.message, is_new)
            self.outcome.rejects.append(reject)
            found.append((record, reject))
        return found

    def finish(self) -> None:
        """Write all that is numbered in the order of commits, and then the head."""
        connection, head, outcome = self.connection, self.head, self.outcome
        made = [decision.number for decision in outcome.made]
        repeated = sorted({decision.number for decision in outcome.decisions}.difference(made))
        if self.turn:
            self.turn.wait(connection, head)
            self.locked_at = time.perf_counter()
        self.keep_rejects()
        self.forget_unused_names()
        outcome.last_decision = head.decisions
        rejected = [reject.number for reject in outcome.rejects]
        lists = (made, repeated, rejected, outcome.cleared, outcome.defects)
        with committing_at_once(connection) if self.turn else nullcontext():
            for seal in self._unchained:
                seal.chain(connection)
            add_news(connection, head, self.news, self.now)
            outbox.add_batch(connection, head, self.now, self.live, lists)
            head.save(connection)
