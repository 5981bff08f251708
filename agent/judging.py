"""Judge reports: score them against their mode's prototypes, then let the guards object."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from agent.budget import quiet_margins
from agent.decisions import Verdict, likeliest
from agent.fits import margins
from agent.guards import PRECEDENCE, Guards, Objection, Question
from agent.hypervectors import Floats
from agent.model import Model
from agent.words import split_words

__all__ = ["Question", "judge", "objections"]

_RANKS = {reason: rank for rank, reason in enumerate(PRECEDENCE)}


def judge(model: Model | None, questions: Sequence[Question]) -> list[Verdict]:
    if model is None or not model.casebook.size:
        return [_without_cases() for _ in questions]
    words = [split_words(question.text) for question in questions]
    scores, leads_by_mode = _score(model, questions, words)
    verdicts = _unguarded(model, scores)
    for mode, leads in leads_by_mode.items():
        guards = Guards(model, mode)
        for row, lead in leads:
            verdict = verdicts[row]
            if novel := guards.is_novel(words[row]):
                verdict.novel = True
            if verdict.action != "alert":
                for reason, _, _ in guards.objections(questions[row], words[row], lead, novel):
                    if _RANKS[reason] < _RANKS[verdict.reason]:
                        verdict.action, verdict.reason = "review", reason
                    break
    if not model.fit.rho:  # Other modes' cases do not count.
        for row, question in enumerate(questions):
            if not any(model.vocabulary(mode).cases for mode in question.mixture):
                verdicts[row] = _without_cases()
    return verdicts


def objections(model: Model, question: Question) -> tuple[list[Objection], dict[str, float]]:
    """All that the guards have against silence, and the quiet margin in each guarded mode."""
    words = split_words(question.text)
    _, leads_by_mode = _score(model, [question], [words])
    leads = {mode: lead for mode, own in leads_by_mode.items() for _, lead in own}
    found: list[Objection] = []
    for mode, lead in leads.items():
        guards = Guards(model, mode)
        bare = guards.objections(question, words, lead, guards.is_novel(words))
        found += [guards.with_subject(objection, question, words) for objection in bare]
    return sorted(dict.fromkeys(found), key=lambda one: _RANKS[one.reason]), leads


def _without_cases() -> Verdict:
    return Verdict(None, "review", "no_cases", 0.0, True, {})


def _unguarded(model: Model, scores: Floats) -> list[Verdict]:
    winners, leads = margins(scores)
    confidences = model.fit.calibration.confidence(winners, leads).tolist()
    labels, quiet = model.fit.labels, model.quiet_labels
    won = [labels[winner] for winner in winners.tolist()]
    by_label: list[dict[str, float]] = [{} for _ in won]
    for label, column in zip(labels, scores.T.tolist(), strict=True):  # Quicker than row by row.
        for own, score in zip(by_label, column, strict=True):
            own[label] = score
    return [
        Verdict(label, "quiet", "within_budget", confidence, False, own)
        if label in quiet
        else Verdict(label, "alert", "label", confidence, False, own)
        for label, confidence, own in zip(won, confidences, by_label, strict=True)
    ]


def _score(
    model: Model, questions: Sequence[Question], words: list[list[str]]
) -> tuple[Floats, dict[str, Iterable[tuple[int, float]]]]:
    """Scores; and for each mode, the rows that its guards count for, with their quiet margins."""
    rows_by_mode: defaultdict[str, list[int]] = defaultdict(list)
    uncertain = False
    for row, question in enumerate(questions):
        if isinstance(question.mode, str):
            rows_by_mode[question.mode].append(row)
        else:
            uncertain = True
            for mode in question.mode:
                rows_by_mode[mode].append(row)

    scores = np.zeros((len(questions), len(model.fit.labels)))
    guarded: dict[str, Iterable[tuple[int, float]]] = {}
    # Sorted, so that a mixture is summed in one order whatever else is in the batch.
    for mode, rows in sorted(rows_by_mode.items()):
        asked = [questions[row] for row in rows]
        placed = model.fit.space.place(model.encoder.encode(asked, [words[row] for row in rows]))
        own = model.prototypes.get(mode).scores(placed)
        if len(rows_by_mode) == 1 and not uncertain:
            scores += own
        else:
            scores[rows] += own * [[one.mixture[mode]] for one in asked] if uncertain else own
        guarded[mode] = zip(rows, quiet_margins(own, model.quiet_columns).tolist(), strict=True)
        if uncertain:
            budget = model.policy.miss_budget
            guarded[mode] = [
                pair for pair in guarded[mode] if _is_plausible(mode, questions[pair[0]], budget)
            ]
    return scores, guarded


def _is_plausible(mode: str, question: Question, budget: float) -> bool:
    return question.mixture[mode] > budget or mode == likeliest(question.mode)
