"""Learn the older 70% of each real table, then judge the rest without learning."""

from collections.abc import Mapping
from datetime import timedelta
from statistics import mean

from benchmarks.compare.data import real_cases, split, table_policy
from benchmarks.compare.page import Run, Section, Target, table
from benchmarks.compare.peers import SCIKIT_LEARN, ScikitLearn, Torchhd
from benchmarks.tables import TABLES, load_table
from situate.reports.evaluation.backtest import Trial
from situate.reports.evaluation.history import History
from situate.reports.evaluation.metrics import Figures, macro_f1
from situate.reports.evaluation.sentences import percent, share, span
from streams.records import read_record

_TO_SILENCE = {
    "reactor-events": 0.8,
    "wildlife-strikes": 0.18,
    "excavator-orders": 0.11,
    "generator-outages": 0.5,
    "aircraft-accidents": 0.13,
}
_ENOUGH_TO_MISS = 50


def trial(name: str, run: Run, delay: timedelta | None = None) -> Figures:
    """As `situate evaluate`, with no `never_quiet` terms."""
    rows = load_table(name)
    records = (
        read_record({"type": "case"} | {key: cell for key, cell in row.items() if cell}, name, line)
        for line, row in enumerate(rows[: run.size(len(rows))], 2)
    )
    policy = table_policy(name, never_quiet_terms=[])
    return Trial(policy, delay=delay).run(History.read(records))


def scoreboard(head: str, scores: Mapping[str, list[float]]) -> str:
    rows = ([name, *(f"{one:.3f}" for one in (*own, mean(own)))] for name, own in scores.items())
    return table([head, *TABLES, "Mean"], rows)


def silence(reports: Mapping[str, Figures]) -> str:
    rows = (
        [
            name,
            share(report, "silenced"),
            share(report, "missed"),
            span(report, "missed"),
            percent(_worst_mode(report)),
        ]
        for name, report in reports.items()
        if TABLES[name]
    )
    worst = f"Worst mode with {_ENOUGH_TO_MISS} to miss"
    return table(["At a 2% budget", "Silenced", "Missed", "95% interval", worst], rows)


def measure(run: Run) -> Section:
    reports = {name: trial(name, run) for name in TABLES}
    peers: dict[str, list[float]] = {}
    for name in TABLES:
        learned, held_out = split(real_cases(name, run))
        models: dict[str, ScikitLearn | Torchhd] = {
            p: ScikitLearn(learned, p) for p in SCIKIT_LEARN
        }
        for peer, model in (models | {"torchhd centroids": Torchhd(learned)}).items():
            truths = [case.label for case in held_out]
            peers.setdefault(peer, []).append(macro_f1(truths, model.predict(held_out)))
    ours = [report["macro_f1"] for report in reports.values()]
    fixed = [report["fixed"]["macro_f1"] for report in reports.values()]
    errors = [report["calibration_error"] for report in reports.values()]
    lead = min(own - max(others) for own, *others in zip(ours, *peers.values(), strict=True))
    curves = {
        name: [(own["missed"] * 100, own["silenced"] * 100) for own in report["budgets"]]
        for name, report in reports.items()
        if report["budgets"] and report["missed_of"]
    }
    return Section(
        "Accuracy, frozen",
        [
            "Each learns the older 70% of a table and judges the rest. Situate runs as `situate "
            "evaluate` does, with no `never_quiet` terms. The peers have the words, the mode and "
            "the `size` and `struck` fields; scikit-learn has TF-IDF of words and word pairs, with "
            "balanced classes where it can. Situate also has the `feet` field.",
            scoreboard("Macro F1", {"Situate": ours, "Situate, `fixed`": fixed} | peers),
            scoreboard("Calibration error, in ten bins", {"Situate": errors}),
            silence(reports),
            run.plot(
                "silence",
                "Silenced against missed, at budgets from 0 to 20%",
                curves,
                xlabel="Missed, %",
                ylabel="Silenced, %",
            ),
        ],
        [
            Target("Frozen macro F1, mean", "0.84", f"{mean(ours):.4f}", mean(ours) >= 0.84),
            Target(
                "Frozen macro F1, least lead over a table's best peer",
                "-0.01",
                f"{lead:+.3f}",
                lead >= -0.01,
            ),
            *_silence_targets(reports),
            Target(
                "Calibration error, mean", "Under 0.03", f"{mean(errors):.3f}", mean(errors) < 0.03
            ),
        ],
    )


def _silence_targets(reports: Mapping[str, Figures]) -> list[Target]:
    missed = max(report["missed"] or 0 for report in reports.values())
    worst = max(_worst_mode(report) or 0 for report in reports.values())
    silenced = {name: reports[name]["silenced"] for name in _TO_SILENCE}
    return [
        Target("Missed, on the worst table", "At most 3%", percent(missed), missed <= 0.03),
        Target("Missed, in the worst mode", "At most 5%", percent(worst), worst <= 0.05),
        *(
            Target(f"Silenced on {name}", f"{goal:.0%}", percent(own), own >= goal)
            for (name, goal), own in zip(_TO_SILENCE.items(), silenced.values(), strict=True)
        ),
    ]


def _worst_mode(report: Figures) -> float | None:
    modes = [own for own in report["modes"].values() if own["missed_of"] >= _ENOUGH_TO_MISS]
    return max((own["missed"] for own in modes), default=None)
