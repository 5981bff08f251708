"""`learn`: add many cases as one import, all of them or none.

While a service is using the store, one long transaction would hold up its live incidents. A large
import is then rehearsed a slice at a time, and only if all is well is it taken, again in slices.
"""

import logging
import pickle
import time
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, islice
from tempfile import TemporaryFile
from typing import Annotated

from agent.canonical import digest
from agent.decisions import Decision
from agent.events import Amendment, Case, ModeChange, Retraction, Signal
from agent.learning.step import MOST_CASES
from agent.plain import Hidden, Public, Renamed, shown_as
from agent.progress import Progress, no_progress
from store.db.database import Store
from store.delivery import leases
from store.intake.waiting import take_waiting
from streams.outcome import Outcome, Reject
from streams.processing.batch import Batch
from streams.processing.cases import retract_import, take_cases
from streams.processing.processor import PAUSE_SECONDS, Processor
from streams.records import Problem, Record, in_batches

log = logging.getLogger(__name__)

IMPORTING = "importing"
"""The lease that keeps a service from fitting a model to half of an import."""

_ENOUGH_TO_REFUSE = 1000
# A service weighs a few new cases at once, so even the first slice must be more than that.
_SLICE = MOST_CASES + 500
_LEASE_SECONDS = 60
_STOPPED = (
    "The import stopped with %d cases in. Repeat it to add the rest, "
    "or take those back with `situate retract --import %s`."
)


@dataclass(frozen=True)
class Imported(Public):
    id: Annotated[str | None, Renamed("import")]
    """The id for `retract --import`, or None if bad records stopped the import."""
    added: int
    duplicates: int
    rejects: Hidden[list[Reject]]
    revisions: Hidden[Sequence[Decision]] = ()
    """The revisions that mode changes among the records caused."""

    @shown_as("rejected")
    def rejected(self) -> int:
        return len(self.rejects)


class _Refused(Exception):
    """Rolls the import back."""


def learn(
    processor: Processor,
    records: Iterable[Record],
    *,
    skip_bad: bool = False,
    progress: Progress = no_progress,
) -> Imported:
    """Import the cases and any mode changes among them, and return once the fit is recorded."""
    rest = iter(records)
    first = list(islice(rest, _SLICE + 1))
    in_use = len(first) > _SLICE and leases.holders(processor.store)
    take = _in_slices if in_use else _at_once
    outcome = Outcome()
    try:
        import_id = take(processor, chain(first, rest), skip_bad, outcome, progress)
    except _Refused:
        return Imported(None, 0, 0, outcome.rejects)
    return Imported(
        import_id, outcome.cases_added, outcome.cases_repeated, outcome.rejects, outcome.made
    )


def _at_once(
    processor: Processor,
    records: Iterable[Record],
    skip_bad: bool,
    outcome: Outcome,
    progress: Progress,
) -> str:
    import_id = ""
    with processor.transaction() as batch:
        batch.outcome = outcome
        for chunk in in_batches(records):
            import_id = _take(processor, batch, chunk, import_id)
            if not skip_bad and len(outcome.rejects) >= _ENOUGH_TO_REFUSE:
                break
        if outcome.rejects and not skip_bad:
            raise _Refused
        import_id = _close(batch, import_id)
    processor.complete(outcome)
    processor.refit(progress)
    return import_id


def _in_slices(
    processor: Processor,
    records: Iterable[Record],
    skip_bad: bool,
    outcome: Outcome,
    progress: Progress,
) -> str:
    import_id = ""
    with TemporaryFile() as kept:
        count = 0
        contents: dict[tuple[str, str], int] = {}
        for chunk in in_batches(records, _SLICE):
            count += 1
            pickle.dump(chunk, kept)
            if not skip_bad:
                outcome.rejects += _rehearse(processor, chunk, contents)
                if len(outcome.rejects) >= _ENOUGH_TO_REFUSE:
                    break
        if outcome.rejects:
            raise _Refused
        kept.seek(0)
        with _holding_off_refits(processor.store, progress) as progress:
            try:
                for done in range(count):
                    progress("Adding", done, count)
                    import_id = _commit(processor, pickle.load(kept), import_id, outcome)
            except BaseException:
                if outcome.cases_added:
                    log.warning(_STOPPED, outcome.cases_added, import_id)
                raise
            with processor.transaction() as batch:
                _close(batch, import_id)
            processor.refit(progress)
    return import_id


def _commit(processor: Processor, chunk: list[Record], import_id: str, total: Outcome) -> str:
    time.sleep(PAUSE_SECONDS)
    with processor.transaction() as batch:
        import_id = _take(processor, batch, chunk, import_id)
    processor.complete(batch.outcome)
    total.cases_added += batch.outcome.cases_added
    total.cases_repeated += batch.outcome.cases_repeated
    total.rejects += batch.outcome.rejects
    total.made += batch.outcome.made
    return import_id


def _rehearse(
    processor: Processor, chunk: list[Record], contents: dict[tuple[str, str], int]
) -> list[Reject]:
    """Return the slice's rejects. `contents` stands in for the slices that were undone."""
    checked, own = [], dict[tuple[str, str], int]()
    for record in chunk:
        if isinstance(event := record.event, Case | ModeChange):
            key, content = (event.type, event.id), hash(event.digest())
            own.setdefault(key, content)
            if contents.get(key, content) != content:
                problem = Problem("conflict", f"id: {event.id!r} already has other content")
                record = replace(record, event=None, problem=problem)
        checked.append(record)
    contents.update({key: content for key, content in own.items() if key not in contents})
    with processor.rehearsal() as batch:
        _take(processor, batch, checked, "")
    return batch.outcome.rejects


@contextmanager
def _holding_off_refits(store: Store, progress: Progress) -> Iterator[Progress]:
    """Yield a progress function that also renews the lease, which so outlives no killed import."""
    holder, renew_at = uuid.uuid4().hex, 0.0

    def renewing(task: str, done: int, total: int) -> None:
        nonlocal renew_at
        if time.monotonic() > renew_at:
            leases.claim(store, holder, [IMPORTING], _LEASE_SECONDS)
            renew_at = time.monotonic() + _LEASE_SECONDS / 6
        progress(task, done, total)

    try:
        yield renewing
    finally:
        leases.claim(store, holder, [], _LEASE_SECONDS)


def _take(processor: Processor, batch: Batch, chunk: list[Record], import_id: str) -> str:
    """Return the import's id, which the first chunk settles."""
    cases = [(record, record.event) for record in chunk if isinstance(record.event, Case)]
    # The same cases on the same ledger get the same id, and so the same fingerprints.
    import_id = import_id or _name(batch, [case.id for _, case in cases])
    if others := [_checked(record) for record in chunk if not isinstance(record.event, Case)]:
        processor.take(batch, others)
    take_cases(batch, cases, import_id)
    batch.keep_rejects()
    return import_id


def _close(batch: Batch, import_id: str) -> str:
    import_id = import_id or _name(batch, [])
    for retraction in take_waiting(batch.connection, "import", [import_id], Retraction):
        retract_import(batch, retraction)
    return import_id


def _name(batch: Batch, first_ids: list[str]) -> str:
    return f"import-{digest([batch.head.root, first_ids])[:10]}"


def _checked(record: Record) -> Record:
    if record.event is None or isinstance(record.event, ModeChange | Amendment | Signal):
        return record
    message = f"type: learn takes cases; give {record.event.type} events to `situate run`"
    return replace(record, event=None, problem=Problem("invalid", message))
