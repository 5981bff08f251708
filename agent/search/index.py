"""Rank cases by their facts. Incidents and notes are ranked in just the same way.

Each term of a query is answered by the one fact of a case that is closest to it, within the
term's role if it has one. A score is the sum over the terms, with negative evidence subtracted.
This is a bundle's role probe without its crosstalk, and without the dilution that would rank a
case lower for having more fields.
"""

from array import array
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from agent.encoding.embeddings import values
from agent.errors import SituateError
from agent.priorities import urgency
from agent.scopes import covers
from agent.search.query import Hit, HitType, Match, Method, Query, Results, Searchable, Term
from agent.values import as_scope

Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]


class Closeness(NamedTuple):
    """How close one phrase is to each wording, and whether that is close enough to be relevant."""

    similarity: NDArray[np.float32]
    relevant: Mask


class Matcher(Protocol):
    @property
    def method(self) -> Method: ...

    def compare(self, phrases: Sequence[str]) -> list[Closeness]:
        """Compare each phrase with every one of the index's wordings."""


class _Names:
    """A column of strings that repeat, as numbers."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}
        self._column = array("q")

    def append(self, name: str) -> None:
        self._column.append(self.numbers.setdefault(name, len(self.numbers)))

    def column(self) -> NDArray[np.int64]:
        return np.array(self._column)

    def among(self, names: Iterable[str]) -> Mask:
        wanted = np.zeros(len(self.numbers), np.bool_)
        wanted[[self.numbers[name] for name in names if name in self.numbers]] = True
        return wanted[self.column()]


class SearchIndex:
    """The cases in force, in columns. It only grows: a removed case is masked."""

    def __init__(self) -> None:
        self.wordings: list[str] = []  # Each distinct value, in order of arrival.
        self._cases: list[Searchable] = []
        self._rows: dict[tuple[HitType, str], int] = {}
        self._in_force = bytearray()
        self._times = array("d")
        self._first_facts = array("q")
        self._modes, self._labels, self._assets = _Names(), _Names(), _Names()
        self._types, self._priorities = _Names(), _Names()
        self._urgencies = array("b")
        self._groups = array("q")  # Repeats share the row of the first of them.
        self._firsts: dict[Hashable, int] = {}
        self._fact_roles, self._fact_wordings = _Names(), _Names()
        self._facts = 0

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, case: Searchable) -> None:
        """Add a case, in place of any that has its type and id."""
        self.remove(case.id, case.type)
        row = self._rows[case.type, case.id] = len(self._cases)
        self._groups.append(self._firsts.setdefault(same, row) if (same := case.sameness) else row)
        self._types.append(case.type)
        self._cases.append(case)
        self._in_force.append(True)
        self._times.append(case.time.timestamp())
        self._first_facts.append(self._facts)
        self._modes.append(case.mode)
        self._labels.append(case.label)
        self._assets.append(case.asset)
        self._priorities.append(case.priority or "none")
        self._urgencies.append(urgency(case.priority))
        for value in values(case.report):
            if value.shown not in self._fact_wordings.numbers:
                self.wordings.append(value.shown)
            self._fact_roles.append(value.role)
            self._fact_wordings.append(value.shown)
            self._facts += 1

    def remove(self, id: str, type: HitType = "case") -> None:
        if (row := self._rows.pop((type, id), None)) is not None:
            self._in_force[row] = False

    def of_types(self, types: Iterable[HitType]) -> Mask:
        return np.array(self._in_force).view(np.bool_) & self._types.among(types)

    def passing(self, query: Query) -> Mask:
        """Return a mask of the cases that pass the exact filters. Refuse a role no case has."""
        for term in query.terms():
            if term.role and term.role not in self._fact_roles.numbers:
                known = ", ".join(sorted(self._fact_roles.numbers)[:30])
                raise SituateError(f"no case has the role {term.role!r}; the roles are: {known}")
        passing = self.of_types(query.types)
        notes = self.of_types(["note"])  # A note has no mode, and may help in any.
        for names, name in ((self._modes, query.mode), (self._labels, query.label)):
            if name:
                passing &= names.among([name.strip().lower()]) | (
                    notes if names is self._modes else False
                )
        if query.choice.is_narrowed:
            passing &= self._priorities.among(query.choice.names())
        if scope := as_scope(query.asset or ""):
            assets = (a for a in self._assets.numbers if covers(scope, a))
            passing &= self._assets.among(assets)
        if query.since:
            passing &= np.array(self._times) >= query.since.timestamp()
        if query.until:
            passing &= np.array(self._times) < query.until.timestamp()
        return passing

    def rank(self, query: Query, passing: Mask, matcher: Matcher) -> Results:
        """Return the best passing cases relevant to every wanted term. Ties go to the newest."""
        terms = query.terms()
        closeness = matcher.compare([term.phrase for term in terms])
        wordings = self._fact_wordings.column()
        starts = np.array(self._first_facts)
        scores = np.zeros(len(self._cases), np.float32)
        for term, close in zip(terms, closeness, strict=True):
            similarity = close.similarity * close.relevant if term.sign > 0 else close.similarity
            by_fact = similarity[wordings]
            if term.role:
                by_fact *= self._fact_roles.among([term.role])
            best = np.maximum.reduceat(by_fact, starts) if self._facts > len(starts) else by_fact
            scores += term.sign * best
            if term.sign > 0:
                passing = passing & (best > 0)
        times = np.array(self._times)
        rows, counts = self._without_repeats(np.flatnonzero(passing), scores, times)
        total = len(rows)
        if len(rows) > query.limit and not query.choice.urgent_first:
            rows = rows[scores[rows] >= np.partition(scores[rows], -query.limit)[-query.limit]]
        first = [-np.array(self._urgencies)[rows]] if query.choice.urgent_first else []
        order = np.lexsort((-times[rows], -scores[rows], *first))[: query.limit]
        hits = tuple(
            self._hit(row, terms, closeness, matcher.method, int(counts[row]))
            for row in rows[order]
        )
        return Results(matcher.method, hits, total=total)

    def _without_repeats(
        self, rows: Rows, scores: NDArray[np.float32], times: NDArray[np.float64]
    ) -> tuple[Rows, Rows]:
        """Keep the best of each set of repeats. Also return how many each row stands for."""
        counts = np.ones(len(self._cases), np.intp)
        if self._firsts:
            rows = rows[np.lexsort((-times[rows], -scores[rows]))]
            groups = np.array(self._groups)[rows]
            _, best, sizes = np.unique(groups, return_index=True, return_counts=True)
            rows = rows[best]
            counts[rows] = sizes
        return rows, counts

    def _hit(
        self, row: int, terms: list[Term], closeness: list[Closeness], method: Method, count: int
    ) -> Hit:
        case = self._cases[row]
        facts = [(value, self._fact_wordings.numbers[value.shown]) for value in values(case.report)]
        matches = []
        for term, close in zip(terms, closeness, strict=True):
            found = [
                (float(close.similarity[wording]), value)
                for value, wording in facts
                if term.role in (None, value.role) and (term.sign < 0 or close.relevant[wording])
            ]
            if found:
                similarity, value = max(found, key=lambda pair: pair[0])
                if similarity:
                    matches.append(
                        Match(value.role, value.shown, str(term), term.sign * similarity)
                    )
        return Hit(
            case, sum(match.contribution for match in matches), method, tuple(matches), count
        )
