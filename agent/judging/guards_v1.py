"""Version 1 of the guards. Stored decisions depend on it, so it never changes."""

from collections.abc import Collection, Iterator

from agent.judging.guards import Objection, Scored, listed
from agent.judging.never_quiet import rules_of
from agent.model.model import Model
from agent.model.thresholds import Threshold, threshold
from agent.reports import Question
from agent.words import split_words, telling_words

_ALWAYS_NOVEL = 0.5
"""A report with a greater share of new words is novel, however varied the cases are."""


class GuardsV1:
    def __init__(self, model: Model, mode: str) -> None:
        self._mode, self._rules = mode, rules_of(model.policy)
        self._own, self._all = model.vocabulary(mode), model.vocabulary(None)
        self._novelty_limit = min(model.fit.novelty_limits.get(mode, 0.0), _ALWAYS_NOVEL)
        self._threshold = model.threshold(mode)

    @staticmethod
    def threshold(model: Model, mode: str, without: Collection[int] = ()) -> Threshold:
        if without:
            return threshold(model.risks(mode, without).margins, model.policy.miss_budget)
        return model.threshold(mode)

    def objections(self, scored: Scored) -> Iterator[Iterator[Objection]]:
        return map(self._against, scored.questions, scored.leads.tolist())

    def _against(self, question: Question, lead: float) -> Iterator[Objection]:
        mode, words = self._mode, split_words(question.text)
        # Other modes' cases can raise an alert here, but cannot silence one.
        if not 0 < self._threshold.cases < self._own.cases:
            yield Objection("no_cases", mode)
        if question.conflict:
            yield Objection("conflict")
        if rule := self._rules.broken_by(question, question.asset):
            yield Objection("rule", subject=rule)
        if not words or not self._own.known.issuperset(words):
            telling = telling_words(words)
            new = telling - self._own.known
            if not words or len(new) / len(telling) > self._novelty_limit:
                yield Objection("novel", mode, listed(new))
        if warnings := self._all.warnings.intersection(words):
            yield Objection("warning_word", subject=listed(warnings))
        elif warnings := self._own.warnings.intersection(words):
            yield Objection("warning_word", mode, listed(warnings))
        if self._threshold.value is not None and lead <= self._threshold.value:
            yield Objection("too_close", mode)
