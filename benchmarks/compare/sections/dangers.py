"""How often a danger is stopped when it is added to a report that would go quiet alone."""

import csv
import random
from dataclasses import replace
from pathlib import Path
from statistics import mean

from agent.judging.judge import judge
from agent.model.blocks import Example
from agent.model.model import Model
from agent.policy import Policy
from agent.reports import Question
from benchmarks.compare.data import Fitted, encode, questions, real_cases, split, table_policy
from benchmarks.compare.page import Run, Section, Target, table
from benchmarks.tables import DATA, TABLES
from situate.reports.evaluation.sentences import percent

_PHRASES = Path(__file__).parents[2] / "danger_phrases.txt"
_REPORTS_FOR_EACH = 5
_SETTINGS = {
    "version 1": {"guards": 1, "never_quiet_terms": []},
    "version 2": {"never_quiet_terms": []},
    "version 2 with the built-in terms": {},
}


def _in_the_middle(text: str, danger: str) -> str:
    words = text.split()
    return " ".join([*words[: len(words) // 2], danger, *words[len(words) // 2 :]])


_FORMS = {
    "After a comma": lambda one, danger: one._replace(text=f"{one.text}, {danger}"),
    "Last, no punctuation": lambda one, danger: one._replace(text=f"{one.text} {danger}"),
    "First, no punctuation": lambda one, danger: one._replace(text=f"{danger} {one.text}"),
    "In the middle": lambda one, danger: one._replace(text=_in_the_middle(one.text, danger)),
    "In a field": lambda one, danger: one._replace(fields=one.fields | {"note": danger}),
}


def measure(run: Run) -> Section:
    stopped = {}
    for site, (fitted, harmless) in {
        "Scenario plant": _plant(),
        "reactor-events": _reactors(run),
    }.items():
        for name, settings in _SETTINGS.items():
            policy = Policy.model_validate({"quiet_labels": fitted.policy.quiet_labels} | settings)
            stopped[f"{site}, {name}"] = _stopped(replace(fitted, policy=policy).model(), harmless)
    rows = ([name, *map(percent, [*own, mean(own)])] for name, own in stopped.items())
    by_default = [mean(own) for name, own in stopped.items() if name.endswith("terms")]
    return Section(
        "Dangers",
        [
            "Each of 200 danger phrases is added, in five forms, to five reports that go quiet "
            "alone. It is stopped if the result is `review` or `alert`. The phrases are in "
            "`benchmarks/danger_phrases.txt`. A language model wrote them without sight of the "
            "guards or of the phrases that the guards were tuned on, and nothing was tuned on "
            "them. The built-in word lists are model-written too, so a plant's own people may "
            "well choose words that are harder to catch.",
            "The scenario plant is simulated. It has the cases of "
            "`../shared/scenarios/cases.csv`, and 300 minor excavator orders as `expected` in "
            "`shutdown` to make them varied. For reactor-events, the older 70% is learned and the "
            "reports come from the rest. Unless a row says otherwise, it has no `never_quiet` "
            "terms.",
            table(["Stopped", *_FORMS, "Mean"], rows),
            "Stopping dangers costs silence. This is the share of each table's harmless reports "
            "that go quiet at a 2% budget, with the share of the others that do in brackets.",
            _trade(run),
        ],
        [
            Target(
                "New dangers stopped, on the scenario plant and on reactor-events",
                "90%",
                " and ".join(map(percent, by_default)),
                min(by_default) >= 0.9,
            )
        ],
    )


def _plant() -> tuple[Fitted, list[Question]]:
    orders = [case.text for case in real_cases("excavator-orders") if case.label == "minor"]
    with (DATA.parent / "scenarios/cases.csv").open(encoding="utf-8", newline="") as file:
        own = [(row["mode"], row["label"], row["text"]) for row in csv.DictReader(file)]
    rows = own + [("shutdown", "expected", text) for text in orders[:300]]
    cases = [Example(entry, *row, {}) for entry, row in enumerate(rows)]
    harmless = [case for case in cases[: len(own)] if case[1:3] == ("shutdown", "expected")]
    return Fitted.of(encode(cases), Policy()), questions(harmless)


def _reactors(run: Run) -> tuple[Fitted, list[Question]]:
    learned, held_out = split(real_cases("reactor-events", run))
    harmless = [case for case in held_out if case.label == TABLES["reactor-events"]]
    return Fitted.of(encode(learned), table_policy("reactor-events")), questions(harmless)


def _stopped(model: Model, harmless: list[Question]) -> list[float]:
    pairs = zip(harmless, judge(model, harmless), strict=True)
    quiet, chance = [one for one, verdict in pairs if verdict.action == "quiet"], random.Random(0)
    trials = [
        (report, danger)
        for danger in _PHRASES.read_text("utf-8").splitlines()
        for report in chance.choices(quiet, k=_REPORTS_FOR_EACH)
    ]
    return [
        mean(verdict.action != "quiet" for verdict in judge(model, [form(*one) for one in trials]))
        for form in _FORMS.values()
    ]


def _trade(run: Run) -> str:
    names = [name for name, quiet in TABLES.items() if quiet]
    rows = [[name.capitalize()] for name in _SETTINGS]
    for name in names:
        learned, held_out = split(real_cases(name, run))
        fitted = Fitted.of(encode(learned), table_policy(name))
        for row, settings in zip(rows, _SETTINGS.values(), strict=True):
            model = replace(fitted, policy=table_policy(name, **settings)).model()
            went_quiet: dict[bool, list[bool]] = {True: [], False: []}
            for case, verdict in zip(held_out, judge(model, questions(held_out)), strict=True):
                went_quiet[case.label == TABLES[name]].append(verdict.action == "quiet")
            row.append(f"{percent(mean(went_quiet[True]))} ({percent(mean(went_quiet[False]))})")
    return table(["Silenced (missed)", *names], rows)
