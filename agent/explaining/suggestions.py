"""Suggest a label for a kind that has no ruling. Only a person turns a suggestion into one."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from agent.encoding.hypervectors import Floats, Sparse
from agent.encoding.lexical import LexicalEncoder
from agent.explaining.attribution import precedents
from agent.judging.judge import judge
from agent.judging.never_quiet import rules_of
from agent.model.model import Model
from agent.policy import Policy
from agent.reports import PlainReport, Question

SIMILAR = 0.5
"""The least cosine at which two texts count as alike. One changed word in four stays above it."""
_SOURCES = 3
_LIMIT = re.compile(r"(?:\b|pv|dev)((?:hi(?:gh)?|low?)(?:[ -]?(?:hi(?:gh)?|low?))?|hh|ll)\b")


class RuledKind(NamedTuple):
    """A kind, and the label that its ruling gives it in the mode in question."""

    entry: int
    text: str
    label: str


class Suggested(NamedTuple):
    label: str
    source: Literal["rulings", "cases"]
    entries: dict[int, float]
    """The ledger places of the rulings or cases that it comes from, each with its cosine."""


def suggest(
    questions: Sequence[Question], ruled: Sequence[RuledKind], model: Model | None, policy: Policy
) -> list[Suggested | None]:
    """Suggest a label for each question. All must be in the mode that `ruled` is for.

    >>> ask = lambda text: Question(text, {}, "site", "routine")
    >>> ruled = [RuledKind(7, "AHU13 supply flow fail", "expected")]
    >>> texts = "AHU14 supply flow fail", "AHU14 supply flow fail, smoke", "door open"
    >>> [one and one.label for one in suggest(list(map(ask, texts)), ruled, None, Policy())]
    ['expected', None, None]
    """
    found = []
    for question, by_rulings in zip(questions, _by_rulings(questions, ruled), strict=True):
        one = by_rulings or _by_cases(question, model)
        is_quiet = one is not None and one.label in policy.quiet_labels
        is_barred = is_quiet and rules_of(policy).broken_by(question, question.asset)
        found.append(None if is_barred else one)
    return found


def _by_rulings(
    questions: Sequence[Question], ruled: Sequence[RuledKind]
) -> list[Suggested | None]:
    """The nearest prototype names the label, provided that the nearest ruled kind agrees."""
    if not ruled or not questions:
        return [None] * len(questions)
    vectors = _unit_vectors([one.text for one in ruled] + [one.text for one in questions])
    known, asked = vectors[: len(ruled)], vectors[len(ruled) :]
    cosines: Floats = (asked @ known.T).toarray()
    labels = sorted({one.label for one in ruled})
    members = np.array([[one.label == label for label in labels] for one in ruled], dtype=float)
    lengths = np.linalg.norm(known.T @ members, axis=0)
    winners = (cosines @ members / np.maximum(lengths, 1e-9)).argmax(axis=1)
    found: list[Suggested | None] = []
    for row, winner in zip(cosines.round(2), winners, strict=True):
        own = members[:, winner] > 0
        nearest = [at for at in np.argsort(-row, kind="stable") if own[at] and row[at] >= SIMILAR]
        is_clear = nearest and row[nearest[0]] > row[~own].max(initial=0)
        sources = {ruled[at].entry: float(row[at]) for at in nearest[:_SOURCES]}
        found.append(Suggested(labels[winner], "rulings", sources) if is_clear else None)
    return found


def _by_cases(question: Question, model: Model | None) -> Suggested | None:
    """The guards have their say, except that a close call is just what a person should settle."""
    [verdict] = judge(model, [question])
    if model is None or verdict.label is None:
        return None
    if verdict.action == "review" and verdict.reason != "too_close":
        return None
    similar = precedents(model, question, _SOURCES)
    sources = {place: cosine for place, cosine in similar.items() if cosine >= SIMILAR}
    return Suggested(verdict.label, "cases", sources) if sources else None


def _unit_vectors(texts: list[str]) -> Sparse:
    bundles = LexicalEncoder().encode([PlainReport(text, {}) for text in texts])
    vectors = (bundles.members.astype(np.float64) @ bundles.codes).tocsr()
    lengths = np.sqrt(vectors.multiply(vectors).sum(axis=1))
    unit: Sparse = vectors.multiply(1 / np.maximum(lengths, 1e-9)[:, None]).tocsr()
    return unit


def limits_named(text: str, key: str | None) -> set[str]:
    """A high alarm that is expected says nothing of the low one, or of the one above it.

    >>> limits_named("FEED FLOW", "FI-7/PVHIHI"), limits_named("Level low-low", None)
    ({'hh'}, {'ll'})
    """
    found = _LIMIT.findall(f"{key or ''} | {text}".lower().replace("_", " "))
    return {re.sub(r"igh|[^hl]", "", limit) for limit in found}
