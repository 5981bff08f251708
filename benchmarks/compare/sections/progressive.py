"""Judge each row of a real table, then learn it."""

from datetime import timedelta
from statistics import mean

from benchmarks.compare.data import real_cases, split
from benchmarks.compare.page import Run, Section, Target
from benchmarks.compare.peers import River, VowpalWabbit
from benchmarks.compare.sections.accuracy import scoreboard, silence, trial
from benchmarks.tables import TABLES
from situate.reports.evaluation.metrics import macro_f1


def measure(run: Run) -> Section:
    reports = {name: trial(name, run, timedelta(0)) for name in TABLES}
    ours = [report["macro_f1"] for report in reports.values()]
    peers = {
        name: [_judge_then_learn(peer, table, run) for table in TABLES]
        for name, peer in (("Vowpal Wabbit", VowpalWabbit), ("River naive Bayes", River))
    }
    missed = max(report["missed"] or 0 for report in reports.values())
    return Section(
        "Accuracy, judging then learning",
        [
            "The last 30% again, but each row is learned as soon as it has been judged. Situate "
            "runs as `situate evaluate --progressive` does. Vowpal Wabbit has `--oaa`, word pairs, "
            "and the text crossed with the mode.",
            scoreboard("Macro F1", {"Situate": ours} | peers),
            silence(reports),
        ],
        [
            Target(
                "Judge, then learn: macro F1, mean", "0.86", f"{mean(ours):.4f}", mean(ours) >= 0.86
            ),
            Target(
                "Missed while learning, worst table", "At most 3%", f"{missed:.1%}", missed <= 0.03
            ),
        ],
    )


def _judge_then_learn(peer: type[River | VowpalWabbit], name: str, run: Run) -> float:
    learned, held_out = split(real_cases(name, run))
    model, answers = peer(sorted({case.label for case in learned + held_out})), []
    for case in learned:
        model.learn(case)
    for case in held_out:
        answers.append(model.predict(case))
        model.learn(case)
    return macro_f1([case.label for case in held_out], answers)
