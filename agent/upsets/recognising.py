"""Say which diagnosis an upset looks like. The learner and the prototypes are those of cases."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from statistics import fmean, median
from typing import NamedTuple

from agent.explaining.attribution import Attribution, attribute
from agent.model.blocks import Block, Example
from agent.model.fit import Recipe
from agent.model.model import Model
from agent.model.prototypes import CacheObserver
from agent.policy import Policy
from agent.reports import Question
from agent.upsets.facts import FactEncoder, Trace, closeness, cut, facts_of

_LEAD = 0.2
_AS_CLOSE = 0.88
"""An upset must be at least this share as close to a name's cases as they are to each other."""
_USUAL_CLOSENESS = 0.75  # This stands in for what a name's few cases cannot yet show.
_NEAREST, _COMPARED = 2, 30
_UNLIKE, _REMEMBERED = 0.3, 250


class RecordedDiagnosis(NamedTuple):
    entry: int
    id: str
    upset: str
    name: str
    time: datetime
    since: datetime
    unit: str
    mode: str
    traces: tuple[Trace, ...]
    by: str | None = None
    note: str | None = None
    said: str | None = None
    """The name that the upset looked like just before."""


class Candidate(NamedTuple):
    name: str
    score: float


class Recognition(NamedTuple):
    looks_like: str | None = None
    candidates: Sequence[Candidate] = ()
    """With none, the upset is new."""
    closeness: float = 0.0
    needed: float = 0.0
    traces: Sequence[Trace] = ()
    """As far as they were taken into account."""


class Recogniser:
    """The same diagnoses always give the same fit, so any past answer can be worked out again."""

    def __init__(
        self, diagnoses: Sequence[RecordedDiagnosis], observer: CacheObserver | None = None
    ) -> None:
        self.diagnoses, self._observer = sorted(diagnoses), observer
        self._by_name = defaultdict[str, list[RecordedDiagnosis]](list)
        for one in self.diagnoses:
            self._by_name[one.name].append(one)
        self._model: Model | None = None
        self._lock = threading.RLock()
        self._cases: dict[tuple[str, float | None], tuple[list[frozenset[str]], float]] = {}

    @property
    def model(self) -> Model:
        if self._model is None:
            from agent.learning.refit import fit  # Numba is slow to import.

            encoder = FactEncoder()
            cases = [
                Example(one.entry, one.mode, one.name, _as_text(one.traces), {})
                for one in self.diagnoses
            ]
            blocks = [Block.encode(cases, encoder)]
            fitted = fit(blocks, Recipe(encoder.spec, "learned", pooled=False))
            model = Model(fitted, encoder, Policy(), observer=self._observer)
            model.add(blocks, fitted.cases)
            self._model = model
        return self._model

    def recognise(
        self, traces: Sequence[Trace], mode: str, age: float | None = None
    ) -> Recognition:
        """One that is still growing is held against its cases as they were at that `age`."""
        if not (self.diagnoses and traces):
            return Recognition()
        scores, facts = self.scores(traces, mode), facts_of(traces)
        ranked = sorted(scores, key=lambda name: (-scores[name], name))[:3]
        near = {name: _nearness(facts, self._cases_of(name, age)[0]) for name in ranked}
        if max(near.values()) < _UNLIKE:
            return Recognition()
        best, needed = ranked[0], _AS_CLOSE * self._cases_of(ranked[0], age)[1]
        leads = len(ranked) == 1 or scores[best] - scores[ranked[1]] >= _LEAD
        candidates = [Candidate(name, scores[name]) for name in ranked]
        looks_like = best if leads and near[best] >= needed else None
        return Recognition(looks_like, candidates, near[best], needed, traces)

    def of(
        self, traces: Sequence[Trace], mode: str, since: datetime, closes: datetime, now: datetime
    ) -> Recognition:
        """Recognise an upset as far as it had come by `now`."""
        if now >= closes:
            return self.recognise(traces, mode)
        age = max((now - since).total_seconds(), 0)
        return self.recognise(cut(traces, age), mode, age)

    def scores(self, traces: Sequence[Trace], mode: str) -> dict[str, float]:
        with self._lock:
            model = self.model
            placed = model.fit.space.place(model.encoder.encode([_question(traces, mode)]))
            [row] = model.prototypes.get(mode).scores(placed).tolist()
        return dict(zip(model.fit.labels, row, strict=True))

    def contributions(self, traces: Sequence[Trace], mode: str) -> Attribution:
        """Split the best name's lead among the diagnoses, and among the upset's alarms."""
        with self._lock:
            return attribute(self.model, _question(traces, mode), self.scores(traces, mode))

    def _cases_of(self, name: str, age: float | None) -> tuple[list[frozenset[str]], float]:
        """Return the facts of a name's latest cases, and how close those are to each other."""
        age = None if age is None else 60 * (age // 60 + 1)
        if not (found := self._cases.get((name, age))):
            own = self._by_name[name][-_COMPARED:]
            cases = [facts_of(one.traces if age is None else cut(one.traces, age)) for one in own]
            usual = [_nearness(one, cases[:n] + cases[n + 1 :]) for n, one in enumerate(cases)]
            typical = median(usual) if len(cases) > 1 else _USUAL_CLOSENESS
            if len(cases) <= _NEAREST + 1:
                typical = min(typical, _USUAL_CLOSENESS)
            if len(self._cases) > _REMEMBERED:
                self._cases.clear()
            found = self._cases[name, age] = cases, max(typical, 0.5)
        return found


def _nearness(facts: frozenset[str], cases: Sequence[frozenset[str]]) -> float:
    return fmean(sorted(closeness(facts, one) for one in cases)[-_NEAREST:] or [0])


def _as_text(traces: Sequence[Trace]) -> str:
    return " ".join(sorted(facts_of(traces)))


def _question(traces: Sequence[Trace], mode: str) -> Question:
    return Question(_as_text(traces), {}, "", mode)
