"""Judge reports: score them against their mode's prototypes, then let the guards object."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from agent.budget import quiet_margins
from agent.decisions import Reason, Verdict, likeliest
from agent.fits import margins
from agent.model import Model
from agent.values import Fields, Mixture
from agent.vocabulary import telling_words
from agent.words import split_words


class Question(NamedTuple):
    """A report, and the mode to judge it in."""

    text: str
    fields: Fields
    asset: str
    mode: str | Mixture
    conflict: bool = False
    """Its id was already taken by another incident."""

    @property
    def mixture(self) -> Mixture:
        return {self.mode: 1.0} if isinstance(self.mode, str) else self.mode


class Objection(NamedTuple):
    reason: Reason
    mode: str
    subject: str
    """The rule or the words objected to, where there are any."""


def judge(model: Model | None, questions: Sequence[Question]) -> list[Verdict]:
    if model is None or not model.casebook.size:
        return [_without_cases() for _ in questions]
    words = [split_words(question.text) for question in questions]
    scores, guarded, novel, has_cases = _score(model, questions, words)
    winners, leads = margins(scores)
    confidences = model.fit.calibration.confidence(winners, leads)
    labels, quiet = model.fit.labels, model.quiet_labels
    verdicts = []
    for row, (winner, confidence, values) in enumerate(
        zip(winners.tolist(), confidences.tolist(), scores.tolist(), strict=True)
    ):
        label = labels[winner]
        by_label = dict(zip(labels, values, strict=True))
        verdict = Verdict(label, "alert", "label", confidence, novel[row], by_label)
        if not has_cases[row]:
            verdict = _without_cases()
        elif label in quiet:
            found = _objections(model, questions[row], words[row], guarded[row], novel[row])
            if objection := next(found, None):
                verdict.action, verdict.reason = "review", objection.reason
            else:
                verdict.action, verdict.reason = "quiet", "within_budget"
        verdicts.append(verdict)
    return verdicts


def objections(model: Model, question: Question) -> tuple[list[Objection], dict[str, float]]:
    """All that the guards have against silence, and the quiet margin in each guarded mode."""
    words = split_words(question.text)
    _, [guarded], [novel], _ = _score(model, [question], [words])
    return list(_objections(model, question, words, guarded, novel)), guarded


def _without_cases() -> Verdict:
    return Verdict(None, "review", "no_cases", 0.0, True, {})


def _score(
    model: Model, questions: Sequence[Question], words: list[list[str]]
) -> tuple[np.ndarray, list[dict[str, float]], list[bool], list[bool]]:
    """Scores; the quiet margin in each mode whose guards count; novelty; whether cases count."""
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
    guarded: list[dict[str, float]] = [{} for _ in questions]
    novel, has_cases = [False] * len(questions), [False] * len(questions)
    # Sorted, so that a mixture is summed in one order whatever else is in the batch.
    for mode, rows in sorted(rows_by_mode.items()):
        asked = [questions[row] for row in rows]
        placed = model.fit.space.place(model.encoder.encode(asked, [words[row] for row in rows]))
        own = model.prototypes.get(mode).scores(placed)
        scores[rows] += own * [[one.mixture[mode]] for one in asked] if uncertain else own
        vocabulary, limit = model.vocabulary(mode), model.fit.novelty_limits.get(mode, 0.0)
        cases_count = bool(model.fit.rho or vocabulary.cases)
        for row, lead in zip(rows, quiet_margins(own, model.quiet_columns).tolist(), strict=True):
            has_cases[row] |= cases_count
            if not uncertain or _is_plausible(mode, questions[row], model.policy.miss_budget):
                guarded[row][mode] = lead
                novel[row] |= vocabulary.is_novel(words[row], limit)
    return scores, guarded, novel, has_cases


def _is_plausible(mode: str, question: Question, budget: float) -> bool:
    return question.mixture[mode] > budget or mode == likeliest(question.mode)


def _objections(
    model: Model, question: Question, words: list[str], leads: dict[str, float], novel: bool
) -> Iterator[Objection]:
    """In the order of precedence of a decision's `reason`."""
    for mode in leads:
        if model.threshold(mode).value is None:
            yield Objection("no_cases", mode, "")
    if question.conflict:
        yield Objection("conflict", "", "")
    if rule := model.rules.broken_by(question, question.asset, words):
        yield Objection("rule", "", rule)
    for mode in leads if novel else ():
        vocabulary = model.vocabulary(mode)
        if vocabulary.is_novel(words, model.fit.novelty_limits.get(mode, 0.0)):
            unknown = sorted(telling_words(words) - vocabulary.known)
            yield Objection("novel", mode, ", ".join(unknown[:10]))
    for counted_in in (*leads, None):
        if warnings := model.vocabulary(counted_in).warnings.intersection(words):
            yield Objection("warning_word", counted_in or "", ", ".join(sorted(warnings)))
    for mode, lead in leads.items():
        needed = model.threshold(mode).value
        if needed is not None and lead <= needed:
            yield Objection("too_close", mode, "")
