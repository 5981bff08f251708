"""From raw text to an answer, with no store."""

from collections.abc import Callable

from benchmarks.compare.data import (
    LEXICAL,
    Fitted,
    encode,
    questions,
    real_cases,
    split,
    table_policy,
)
from benchmarks.compare.page import Run, Section, Target, table
from benchmarks.compare.peers import River, ScikitLearn, Torchhd, VowpalWabbit
from benchmarks.compare.world import judge_afresh
from benchmarks.measure import race

_TABLES = ("reactor-events", "wildlife-strikes", "excavator-orders")
_BATCH = 2000
_SINGLES = 500


def measure(run: Run) -> Section:
    batched, single = zip(*(_rates(name, run) for name in _TABLES), strict=True)

    def rows(rates: tuple[dict[str, float], ...]) -> list[list[str]]:
        return [[name, *(f"{own[name]:,.0f}" for own in rates)] for name in rates[0]]

    alone = [own["Situate"] / own["River naive Bayes"] for own in single]
    return Section(
        "Encoding and judging",
        [
            "Texts a second on one core, over the last 30% of each table: the best of seven turns. "
            "The peers give a label. Situate also checks every guard, with the default "
            "`never_quiet` terms, and gives a confidence and all scores; the row of labels alone "
            "leaves that out. Words that recur are hashed once, and the turns repeat the texts.",
            table([f"In batches of {_BATCH:,}", *_TABLES], rows(batched)),
            table(["One at a time", *_TABLES], rows(single)),
        ],
        [
            Target("Encode and judge, one at a time", "Ahead of River", *_range(alone, 1)),
        ],
    )


def _range(ratios: list[float], least: float) -> tuple[str, bool]:
    return f"{min(ratios):.2f} to {max(ratios):.2f} times", min(ratios) >= least


def _rates(name: str, run: Run) -> tuple[dict[str, float], dict[str, float]]:
    learned, held_out = split(real_cases(name, run))
    model = Fitted.of(encode(learned), table_policy(name)).model()
    labels = sorted({case.label for case in learned})
    scikit, torchhd = ScikitLearn(learned), Torchhd(learned)
    river, wabbit = River(labels), VowpalWabbit(labels)
    for case in learned:
        river.learn(case)
        wabbit.learn(case)
    batches = [held_out[at : at + _BATCH] for at in range(0, len(held_out), _BATCH)]
    few = held_out[:_SINGLES]

    def labels_alone() -> None:
        for batch in batches:
            for mode in {case.mode for case in batch}:
                placed = model.fit.space.place(LEXICAL.encode([c for c in batch if c.mode == mode]))
                model.prototypes.get(mode).scores(placed).argmax(axis=1)

    asked, asked_singly = list(map(questions, batches)), questions(few)
    batched: dict[str, Callable[[], object]] = {
        "Situate": lambda: judge_afresh(model, asked),
        "Situate, labels alone": labels_alone,
        "scikit-learn LinearSVC": lambda: [scikit.predict(batch) for batch in batches],
        "Vowpal Wabbit": lambda: [wabbit.predict(case) for case in held_out],
        "torchhd": lambda: [torchhd.predict(batch) for batch in batches],
    }
    single: dict[str, Callable[[], object]] = {
        "Situate": lambda: judge_afresh(model, ([one] for one in asked_singly)),
        "River naive Bayes": lambda: [river.predict(case) for case in few],
    }
    return (
        {runner: len(held_out) / seconds for runner, seconds in race(batched, 7).items()},
        {runner: len(few) / seconds for runner, seconds in race(single, 7).items()},
    )
