"""Judge reports: score them against their mode's prototypes, then let the guards object."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from agent.budget import quiet_margins
from agent.decisions import Action, Reason, Verdict, likeliest
from agent.fits import margins
from agent.hypervectors import Floats
from agent.model import Model
from agent.values import Fields, Mixture
from agent.vocabulary import telling_words
from agent.words import split_words

_ACTIONS: dict[Reason, Action] = {"label": "alert", "within_budget": "quiet"}
_PRECEDENCE = (
    *("label", "no_cases", "conflict", "rule"),
    *("novel", "warning_word", "too_close", "within_budget"),
)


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


class _Guards:
    """One mode's guards, looked up once for a whole batch."""

    def __init__(self, model: Model, mode: str) -> None:
        self._rules = model.rules
        self._own, self._all = model.vocabulary(mode), model.vocabulary(None)
        self._limit = model.fit.novelty_limits.get(mode, 0.0)
        self._needed = model.threshold(mode).value

    def check(
        self, question: Question, words: list[str], lead: float, quiet: bool
    ) -> tuple[bool, Reason]:
        """Whether it is novel, and the first that `objections` would list."""
        novel = self._own.is_novel(words, self._limit)
        if not quiet:
            return novel, "label"
        if self._needed is None:
            return novel, "no_cases"
        if question.conflict:
            return novel, "conflict"
        if self._rules.broken_by(question, question.asset, words):
            return novel, "rule"
        if novel:
            return novel, "novel"
        if not (self._own.warnings.isdisjoint(words) and self._all.warnings.isdisjoint(words)):
            return novel, "warning_word"
        return novel, "within_budget" if lead > self._needed else "too_close"


def judge(model: Model | None, questions: Sequence[Question]) -> list[Verdict]:
    if model is None or not model.casebook.size:
        return [_without_cases() for _ in questions]
    words = [split_words(question.text) for question in questions]
    scores, leads_by_mode = _score(model, questions, words)
    winners, leads = margins(scores)
    confidences = model.fit.calibration.confidence(winners, leads).tolist()
    labels, quiet = model.fit.labels, model.quiet_labels
    won = [labels[winner] for winner in winners.tolist()]
    checked: dict[int, tuple[bool, Reason]] = {}
    for mode, own in leads_by_mode.items():
        check = _Guards(model, mode).check
        for row, lead in own:
            found = check(questions[row], words[row], lead, won[row] in quiet)
            checked[row] = _stricter(found, checked[row]) if row in checked else found
    verdicts = []
    for row, values in enumerate(scores.tolist()):
        novel, reason = checked[row]
        by_label = dict(zip(labels, values))  # noqa: B905 (strict doubles its cost)
        action = _ACTIONS.get(reason, "review")
        verdicts.append(Verdict(won[row], action, reason, confidences[row], novel, by_label))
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
    return list(_objections(model, question, words, leads)), leads


def _without_cases() -> Verdict:
    return Verdict(None, "review", "no_cases", 0.0, True, {})


def _stricter(one: tuple[bool, Reason], other: tuple[bool, Reason]) -> tuple[bool, Reason]:
    return one[0] or other[0], min(one[1], other[1], key=_PRECEDENCE.index)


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


def _objections(
    model: Model, question: Question, words: list[str], leads: dict[str, float]
) -> Iterator[Objection]:
    """In the order of precedence of a decision's `reason`."""
    for mode in leads:
        if model.threshold(mode).value is None:
            yield Objection("no_cases", mode, "")
    if question.conflict:
        yield Objection("conflict", "", "")
    if rule := model.rules.broken_by(question, question.asset, words):
        yield Objection("rule", "", rule)
    for mode in leads:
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
