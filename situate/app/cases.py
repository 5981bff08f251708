"""Cases: listed, shown with their proofs, and traced to the decisions that they shaped."""

import time
from itertools import islice
from typing import Annotated, NamedTuple

from agent.plain import Flat, Spread, shown_as
from agent.values import Fields
from situate.app.decisions import Numbered
from situate.app.lists import Page
from situate.app.proofs import Inclusion, inclusion, ledger_at
from store.audit.auditor import Auditor, NotFound
from store.audit.checks.part import case_problems, size_problems
from store.audit.damage import Findings
from store.audit.history import Act, case_history
from store.db.database import Connection
from store.db.head import Head
from store.db.packing import from_json
from store.ledger.cases import author, case_state
from store.ledger.entries import Entry, read_entries

_TRACING_SECONDS = 0.15
_TRACED_AT_ONCE = 25


class Case(NamedTuple):
    entry: Annotated[Entry, Spread("id", "time", "asset", "text", "mode", "label")]

    @shown_as("fields")
    def fields(self) -> Fields:
        fields: Fields = from_json(self.entry.details).get("fields", {})
        return fields

    @shown_as("by")
    def by(self) -> str | None:
        return author(self.entry)


class CaseVersion(NamedTuple):
    case: Flat[Case]
    seen: str
    """Send this with a retraction, to withdraw only this version."""
    standing: bool
    """False once it is retracted."""
    proof: Inclusion
    history: list[Act]
    problems: list[str]
    """What is broken among the rows behind this."""


class Shaped(NamedTuple):
    decision: Flat[Numbered]
    contribution: float


def show_case(connection: Connection, found: Findings, id: str, entry: int | None) -> CaseVersion:
    found.add(case_problems(connection, id))
    history = case_history(connection, id)
    places = [act.entry for act in history if act.kind == "case" and entry in (None, act.entry)]
    if not places:
        where = "" if entry is None else f" at ledger entry {entry}"
        raise NotFound(f"there is no case {id!r}{where}")
    found.add(size_problems(connection))
    place = places[-1]
    case = read_entries(connection, [place])[place]
    proof, stands = inclusion(connection, place, ledger_at(connection)), place == history[-1].entry
    return CaseVersion(Case(case), case_state(case), stands, proof, history, found.problems)


def trace_case(auditor: Auditor, id: str, entry: int | None, cursor: int | None) -> Page[Shaped]:
    """Each decision is recomputed, so a page holds what a short time could find."""
    if (earliest := next(auditor.shaped_by(id, entry=entry), None)) is None:
        return Page([], None)
    with auditor.store.read() as connection:
        end = Head.load(connection).decisions + 1
    first, before = earliest[0].number, end if cursor is None else min(cursor, end)
    deadline, items = time.monotonic() + _TRACING_SECONDS, []
    while before > first:
        start = max(before - _TRACED_AT_ONCE, first)
        onward = auditor.shaped_by(id, after=start - 1, entry=entry)
        run = list(islice(onward, before - start))  # Decisions are numbered without gaps.
        items += [Shaped(Numbered(one), share) for one, share in run[::-1] if share]
        before = start
        if time.monotonic() > deadline:
            break
    return Page(items, before if before > first else None)
