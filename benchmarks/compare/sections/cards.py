"""The card experiment of "Durable memory, transient prototypes", on Situate's own prototypes."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np

from agent.encoding.encoder import Spec
from agent.encoding.hypervectors import Bundles, Fact
from agent.policy import Policy
from agent.progress import Progress, no_progress
from agent.reports import Report
from benchmarks.compare.page import Run, Section, Target, duration, table
from benchmarks.measure import best_time
from store.db.database import Store
from streams.processing.learning import learn
from streams.processing.processor import Processor
from streams.records import read_record

_DIMENSIONS = 1024
_PHASES = ("a", "b", "a")
_CONDITIONS = {"Fixed": "fixed", "Transient": "transient", "Cached": "cached"}


class Cards:
    """An encoder that looks a card's hypervector up by its number."""

    spec: Spec = {"name": "cards", "version": 1}  # noqa: RUF012
    dimensions = _DIMENSIONS

    def __init__(self, seed: int) -> None:
        self._chance = np.random.default_rng(seed)
        self._patterns = self._chance.choice(np.array([-1, 1], np.int8), (2, _DIMENSIONS))
        self._vectors: list[Any] = []

    def deal(self, mode: str, count: int, noise: float) -> list[tuple[str, str]]:
        """The texts and labels of noisy copies. Stripes are class 0 in A, and class 1 in B."""
        dealt = []
        for label in (0, 1):
            pattern = self._patterns[label ^ (mode == "b")]
            for flips in self._chance.random((count, _DIMENSIONS)) < noise:
                dealt.append((f"card {len(self._vectors)}", f"class {label}"))
                self._vectors.append(np.where(flips, -pattern, pattern))
        return dealt

    def prepare(self, reports: Sequence[Report], progress: Progress = no_progress) -> None:
        """The cards are already dealt."""

    def encode(self, reports: Sequence[Report]) -> Bundles:
        codes = np.array([self._vectors[int(report.text.split()[1])] for report in reports])
        facts = [Fact("text", report.text) for report in reports]
        return Bundles.dense([[row] for row in range(len(reports))], codes, facts)


class Game(NamedTuple):
    accuracies: list[float]
    same_on_return: bool
    same_fingerprint: bool
    switch_seconds: float


def play(seed: int, strategy: str, *, wrong: bool = False) -> Game:
    cards = Cards(seed)
    common = {"time": "2026-01-01T00:00:00Z", "asset": "table"}
    cases = [
        common | {"type": "case", "mode": mode, "text": text, "label": label}
        for mode in "ab"
        for text, label in cards.deal(mode, 20, 0.2)
    ]
    queries = {mode: cards.deal(mode, 200, 0.4) for mode in "ab"}
    policy = Policy.model_validate({"strategy": strategy, "weighting": "uniform"})
    with (
        TemporaryDirectory() as folder,
        Store.open(Path(folder, "cards.db")) as store,
        # A store opens only released encoders, and this one exists for the experiment alone.
        patch("store.models.replica.open_encoder", return_value=cards),
    ):
        processor = Processor(store, policy, encoder=cards.spec)
        learn(processor, [read_record(case, "cards", line) for line, case in enumerate(cases)])
        with processor.view() as view:
            before = view.head.root
        accuracies, answers = [], []
        for phase, mode in enumerate(_PHASES):
            declared = {"a": "b", "b": "a"}[mode] if wrong else mode
            incidents = [
                common | {"id": f"{phase} {text}", "text": text, "mode": declared}
                for text, _ in queries[mode]
            ]
            made = processor.process([read_record(one, "cards", 1) for one in incidents]).made
            right = [one.label == card[1] for one, card in zip(made, queries[mode], strict=True)]
            accuracies.append(sum(right) / len(right))
            answers.append([one.scores for one in made])
        with processor.view() as view:
            assert view.model is not None
            prototypes = view.model.prototypes
            switch = best_time(lambda: [prototypes.get(mode).gains for mode in "ba"], 20) / 2
            return Game(accuracies, answers[0] == answers[2], view.head.root == before, switch)


def measure(run: Run) -> Section:
    seeds = range(max(1, round(10 * run.scale)))
    games = {name: [play(seed, way) for seed in seeds] for name, way in _CONDITIONS.items()}
    games["Wrong context"] = [play(seed, "cached", wrong=True) for seed in seeds]
    means = {name: np.mean([g.accuracies for g in own], axis=0) for name, own in games.items()}
    stable = all(g.same_on_return and g.same_fingerprint for own in games.values() for g in own)
    rows = (
        [
            name,
            *(f"{accuracy:.1%}" for accuracy in means[name]),
            f"{sum(game.same_on_return for game in own)} of {len(own)}",
            f"{sum(game.same_fingerprint for game in own)} of {len(own)}",
            duration(float(np.median([game.switch_seconds for game in own]))),
        ]
        for name, own in games.items()
    )
    overall = [float(own.mean()) for own in means.values()]
    heads = ["Condition", "A", "B", "A again", "Same scores", "Same fingerprint", "A switch"]
    return Section(
        "The card experiment",
        [
            'From the article "Durable memory, transient prototypes": two simulated patterns of '
            "1,024 components swap labels between the contexts A and B. Each class and context has "
            "20 cases with 20% of their components flipped, and 200 incidents with 40%. It runs "
            f"through the processor and a real store with `uniform` weighting, on {len(seeds)} "
            "seeds. A transient switch is a rebuild.",
            table(heads, rows),
        ],
        [
            Target(
                "Cards: fixed, transient, cached, wrong context",
                "About 50%, 100%, 100%, 0%",
                ", ".join(f"{accuracy:.1%}" for accuracy in overall),
                stable and bool(np.allclose(overall, [0.5, 1, 1, 0], atol=[0.05, *[0.001] * 3])),
            )
        ],
    )
