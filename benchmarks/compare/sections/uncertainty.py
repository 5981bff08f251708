"""What is lost when the declared mode may be wrong."""

import random

from agent.judging.judge import judge
from agent.model.blocks import Example
from agent.policy import Policy
from agent.reports import Question
from benchmarks.compare.data import Fitted, encode, real_cases, split, table_policy
from benchmarks.compare.page import Run, Section, table
from benchmarks.compare.world import World
from situate.reports.evaluation.metrics import Figures, TrialResult, scores
from situate.reports.evaluation.sentences import percent

_DOUBTS = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5)


def measure(run: Run) -> Section:
    trials = {
        name: (*split(real_cases(name, run)), table_policy(name, never_quiet_terms=[]))
        for name in ("reactor-events", "wildlife-strikes")
    }
    for modes in (2, 200):
        world = World(modes)
        cases = world.cases(run.size(50_000)), world.cases(run.size(3000), clean=True)
        trials[f"Simulated, {modes} modes"] = (*cases, Policy())
    rows, lines = [], {}
    for name, trial in trials.items():
        results = _compare(*trial)
        for doubt, pair in results.items():
            cells = (
                [f"{own['macro_f1']:.3f}", percent(own["silenced"]), percent(own["missed"])]
                for own in pair
            )
            rows.append([name, f"{doubt:.0%}", *map(" / ".join, zip(*cells, strict=True))])
        for side, way in enumerate(("taken as sure", "as a mixture")):
            points = [(doubt * 100, pair[side]["missed"] * 100) for doubt, pair in results.items()]
            lines[f"{name}, {way}"] = points
    return Section(
        "An uncertain mode",
        [
            "Each incident has two candidate modes, its true one and another at random, and the "
            "declared one is the wrong one with the chance given. Each cell shows the declared "
            "mode taken as sure, then both given as a mixture with their true chances. The miss "
            "budget is 2%, and the simulated plant is that of the section above.",
            table(["Cases", "Wrong", "Macro F1", "Silenced", "Missed"], rows),
            run.plot(
                "uncertainty",
                "Misses when the declared mode may be wrong",
                lines,
                xlabel="Chance that the mode is wrong, %",
                ylabel="Missed, %",
            ),
        ],
    )


def _compare(
    learned: list[Example], held_out: list[Example], policy: Policy
) -> dict[float, list[Figures]]:
    model, chance = Fitted.of(encode(learned), policy).model(), random.Random(0)
    modes = model.modes()
    others = [chance.choice([mode for mode in modes if mode != case.mode]) for case in held_out]
    draws = [chance.random() for _ in held_out]

    def score(asked: list[Question]) -> Figures:
        answers = zip(held_out, judge(model, asked), strict=True)
        judged = [TrialResult.of(case.label, case.mode, verdict) for case, verdict in answers]
        return scores(judged, policy.quiet_labels)

    results = {}
    for doubt in _DOUBTS:
        sure, mixed = [], []
        for case, other, draw in zip(held_out, others, draws, strict=True):
            declared, second = (other, case.mode) if draw < doubt else (case.mode, other)
            sure.append(Question(case.text, case.fields, "plant", declared))
            mixture = {declared: 1 - doubt, second: doubt}
            mixed.append(sure[-1]._replace(mode=mixture if doubt else declared))
        results[doubt] = [score(sure), score(mixed)]
    return results
