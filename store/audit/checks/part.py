"""Make the checks of `verify` on only the rows of one incident, one case or one mode change."""

from collections.abc import Iterable, Iterator
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, select

from agent.modes.series import series_id
from store.audit.checkpoints import Checkpoint
from store.audit.checks.derived import (
    kind_problems,
    ongoing_problems,
    priority_problems,
    revision_problems,
)
from store.audit.checks.journal import journal_problems, row_problems
from store.audit.checks.ledger import chosen_entry_problems, entry_problems
from store.audit.checks.sealed_rows import under_seals
from store.audit.checks.untrusted_rows import as_hash, stored_rows
from store.db.head import Head
from store.db.schema import clears, decisions, incidents, ledger, ongoing
from store.db.sql import among
from store.episodes.diagnoses import DIAGNOSIS_ENTRIES
from store.ledger import merkle
from store.ledger.erasures import Redactions
from store.ledger.rulings import RULEBOOK_ENTRIES

_l = ledger.c


def incident_problems(connection: Connection, id: str) -> Iterator[str]:
    """Check an incident, its revisions, clears and answers, and their seals and policies."""
    own = incidents.c.id == id
    number, key = (
        select(c).where(own).scalar_subquery() for c in (incidents.c[0], incidents.c.key)
    )
    cleared = select(ongoing.c.cleared_at).where(ongoing.c.incident == number).scalar_subquery()
    arrival = list(stored_rows(connection, incidents, own))
    if not arrival:
        return
    made = list(stored_rows(connection, decisions, decisions.c.incident == number))
    ended = [
        *stored_rows(connection, clears, clears.c.incident == id),
        *stored_rows(connection, clears, clears.c.key == key, clears.c.time == cleared),
    ]
    redactions = Redactions(connection)
    for table, rows in ((incidents, arrival), (decisions, made), (clears, ended)):
        for row in rows:
            yield from row_problems(connection, redactions, table, row)
    if not any(row[3] == 0 for row in made):
        yield f"revision 0 of incident {id!r} is missing"
    yield from revision_problems(connection, own)
    yield from priority_problems(connection, own)
    yield from kind_problems(connection, own)
    head = Head.load(connection)
    for run in _runs((row[1] for row in (*arrival, *made, *ended)), head.seals):
        yield from journal_problems(connection, head, only=under_seals(connection, head, run))
    yield from ongoing_problems(connection, own)

    # Find answers in two ways, so that an edit to either column does not hide one.
    answering = among(_l.decision, [row[0] for row in made])
    named = among(_l.id, [id, *(f"{id}#{revision}" for revision in range(len(made)))])
    yield from _history_problems(connection, answering, named)


def case_problems(connection: Connection, id: str) -> Iterator[str]:
    """Check every version and retraction of a case."""
    return _history_problems(connection, _l.id == id)


def change_problems(connection: Connection, id: str) -> Iterator[str]:
    """Check a mode change, and its amendments and withdrawal."""
    yield from _history_problems(connection, _l.id.in_([id, series_id(id)]))
    # One of these whose id was edited is no longer found by it, and there are few of them.
    yield from _kind_problems(connection, ("amend", "retract_change"))


def ruling_problems(connection: Connection) -> Iterator[str]:
    """Check every ruling and withdrawal, since one whose kind was edited is not found by it."""
    return _kind_problems(connection, RULEBOOK_ENTRIES)


def model_problems(connection: Connection, then: Checkpoint) -> Iterator[str]:
    """Check every case up to a checkpoint, since a decision's figures rest on all of them."""
    known = _l.entry < then.size
    yield from _kind_problems(connection, ("case", "retract_case"), known)
    leaves = connection.scalars(select(_l.fingerprint).where(known).order_by(_l.entry))
    if merkle.root_of(list(map(as_hash, leaves))).hex() != then.root:
        yield f"the first {then.size:,} ledger entries do not match the decision's root"


def diagnosis_problems(connection: Connection) -> Iterator[str]:
    """Check every diagnosis, since each has a say in what any upset looks like."""
    return _kind_problems(connection, DIAGNOSIS_ENTRIES)


def place_problems(
    connection: Connection, places: Iterable[int], checkpoint: Checkpoint | None = None
) -> Iterator[str]:
    """Check the entries at these places against a root, which is by default the head row's."""
    wanted = set(places)
    rows = list(stored_rows(connection, ledger, among(_l.entry, wanted)))
    yield from (f"ledger entry {lost} is missing" for lost in wanted - {row[0] for row in rows})
    yield from chosen_entry_problems(connection, rows, checkpoint or _latest(connection))


def size_problems(connection: Connection) -> Iterator[str]:
    """Count the ledger, since nothing points to a deleted answer, retraction or amendment."""
    size = Head.load(connection).size
    if (held := connection.scalar(select(func.count()).select_from(ledger))) != size:
        yield f"the ledger has {held:,} entries, and the head row counts {size:,}"


def _kind_problems(
    connection: Connection, kinds: Iterable[str], *more: ColumnElement[bool]
) -> Iterator[str]:
    redactions = Redactions(connection)
    for row in stored_rows(connection, ledger, _l.kind.in_(kinds), *more):
        yield from entry_problems(redactions, row[:-1], row[-1])


def _history_problems(connection: Connection, *ways: ColumnElement[bool]) -> Iterator[str]:
    rows = [row for way in ways for row in stored_rows(connection, ledger, way)]
    rows += stored_rows(connection, ledger, among(_l.replaces, [row[0] for row in rows]))
    # Any of the rows that are checked may rest on a redaction's word.
    rows += stored_rows(connection, ledger, _l.kind == "redaction")
    return chosen_entry_problems(connection, rows, _latest(connection))


def _latest(connection: Connection) -> Checkpoint:
    head = Head.load(connection)
    return Checkpoint(head.size, head.root)


def _runs(seals: Iterable[Any], last: int) -> list[range]:
    """Return runs of these seals, each with its successor, which would show a rewritten digest."""
    runs: list[range] = []
    for seal in sorted({seal for seal in seals if isinstance(seal, int) and 0 < seal <= last}):
        start = runs.pop().start if runs and seal <= runs[-1].stop else seal
        runs.append(range(start, min(seal + 1, last) + 1))
    return runs
