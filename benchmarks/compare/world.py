"""A simulated plant with any number of modes, for the study."""

from collections.abc import Iterable

import numpy as np

from agent.judging.judge import judge
from agent.model.blocks import Example
from agent.model.model import Model
from agent.reports import Question
from benchmarks.compare.data import questions
from situate.reports.evaluation.metrics import macro_f1

_KINDS = 200
_REVERSED = 0.15
_MISLABELLED = 0.03
DESCRIPTION = (
    f"The simulated plant has {_KINDS} kinds of report, each two words among three of filler. "
    f"Half of the kinds need attention, each mode reverses its own {_REVERSED:.0%} of them, and "
    f"{_MISLABELLED:.0%} of cases are mislabelled. The nth mode comes 1/n as often as the first."
)


class World:
    def __init__(self, modes: int, seed: int = 0) -> None:
        self._chance = chance = np.random.default_rng(seed)
        self.modes = [f"mode{number}" for number in range(modes)]
        self.shares = 1 / np.arange(1, modes + 1) / (1 / np.arange(1, modes + 1)).sum()
        letters = chance.choice(list("abcdefghijklmnopqrstuvwxyz"), (2 * _KINDS + 100, 6))
        words = ["".join(word) for word in letters]
        self._kinds = [f"{words[2 * kind]} {words[2 * kind + 1]}" for kind in range(_KINDS)]
        self._filler = words[2 * _KINDS :]
        usual = np.arange(_KINDS) % 2 == 0
        self._attention = usual ^ (chance.random((modes, _KINDS)) < _REVERSED)

    def cases(self, count: int, *, clean: bool = False) -> list[Example]:
        chance, filler = self._chance, self._filler
        modes = chance.choice(len(self.modes), count, p=self.shares)
        kinds = chance.integers(_KINDS, size=count)
        wrong = chance.random(count) < (0 if clean else _MISLABELLED)
        needed = self._attention[modes, kinds] ^ wrong
        columns = (modes, kinds, needed, *chance.integers(len(filler), size=(3, count)))
        rows = zip(*(column.tolist() for column in columns), strict=True)
        return [
            Example(
                number,
                self.modes[mode],
                "attention" if attention else "expected",
                f"{filler[a]} {self._kinds[kind]} {filler[b]} {filler[c]}",
                {},
            )
            for number, (mode, kind, attention, a, b, c) in enumerate(rows)
        ]


def judge_afresh(model: Model, batches: Iterable[list[Question]]) -> None:
    for batch in batches:
        model.verdicts.clear()  # Otherwise every timed turn but the first would only look them up.
        judge(model, batch)


def f1(model: Model, cases: list[Example]) -> float:
    verdicts = judge(model, questions(cases))
    return macro_f1([case.label for case in cases], [verdict.label for verdict in verdicts])
