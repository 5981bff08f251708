"""Judge the held-out incidents again with one thing changed. Nothing here goes on learning."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from agent.encoding.encoder import Encoder
from agent.judging.judge import judge
from agent.learning.refit import fit
from agent.model.blocks import Block
from agent.model.fit import Fit, Recipe
from agent.model.model import Model
from agent.policy import Policy
from agent.progress import Progress
from agent.reports import Question
from situate.reports.evaluation.metrics import Figures, TrialResult, scores

_BUDGETS = (0.0, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2)
_HISTORY_DIVISORS = (32, 16, 8, 4, 2)
_FEWEST_CASES = 10


class WhatIf:
    def __init__(
        self,
        cases: Block,
        learned: Fit,
        encoder: Encoder,
        policy: Policy,
        held_out: Sequence[tuple[Question, str]],
    ) -> None:
        """`learned` is the fit of `cases`, and `held_out` pairs each question with its label."""
        self._cases, self._fit, self._encoder, self._policy = cases, learned, encoder, policy
        self._held_out = held_out

    def figures(self, progress: Progress) -> Figures:
        size, own_budget = len(self._cases), self._policy.miss_budget
        sizes = [size // by for by in _HISTORY_DIVISORS if size // by >= _FEWEST_CASES]
        done, steps = 0, len(sizes) + 2

        def step() -> None:
            nonlocal done
            done += 1
            progress("Comparing", done, steps)

        progress("Comparing", 0, steps)
        frozen = self._scores(self._cases, self._fit)
        budgets = []
        if frozen["silenced_of"]:
            budgets = [
                {"budget": budget} | self._scores(self._cases, self._fit, miss_budget=budget)
                for budget in sorted({*_BUDGETS, own_budget})
            ]
        step()
        curve = []
        for count in sizes:
            latest = self._cases.take(np.arange(size - count, size))
            curve.append({"cases": count} | self._refitted(latest, self._fit.recipe))
            step()
        fixed = self._refitted(self._cases, replace(self._fit.recipe, pooled=True))
        step()
        return {
            "frozen": frozen,
            "fixed": fixed,
            "gain_over_fixed": frozen["macro_f1"] - fixed["macro_f1"],
            "budgets": budgets,
            "learning_curve": [*curve, {"cases": size} | frozen],
        }

    def _refitted(self, cases: Block, recipe: Recipe) -> Figures:
        return self._scores(cases, fit([cases], recipe))

    def _scores(self, cases: Block, learned: Fit, **changes: float) -> Figures:
        model = Model(learned, self._encoder, self._policy.model_copy(update=changes))
        model.add([cases], learned.cases)
        verdicts = judge(model, [question for question, _ in self._held_out])
        judged = [
            TrialResult.of(truth, str(question.mode), verdict)
            for (question, truth), verdict in zip(self._held_out, verdicts, strict=True)
        ]
        return scores(judged, self._policy.quiet_labels)
