"""Judge reports: score them against their mode's prototypes, then let the guards object."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from hashlib import sha256
from itertools import compress

import numpy as np
import orjson

from agent.decisions import Verdict, likeliest
from agent.encoding.hypervectors import Floats
from agent.judging.guards import PRECEDENCE, Guards, Objection, Scored
from agent.judging.guards_v1 import GuardsV1
from agent.judging.guards_v2 import GuardsV2
from agent.model.calibration import margins
from agent.model.model import Model
from agent.model.thresholds import Threshold, quiet_margins
from agent.reports import Question

GUARD_VERSIONS: dict[int, type[Guards]] = {1: GuardsV1, 2: GuardsV2}
"""A decision's policy names one of these, so none is ever changed or removed."""

_MOST_REMEMBERED = 10_000
_RANKS = {reason: rank for rank, reason in enumerate(PRECEDENCE)}


def judge(model: Model | None, questions: Sequence[Question]) -> list[Verdict]:
    """Equal questions may share one verdict, so callers must not change it."""
    if model is None or not model.casebook.size:
        return [_without_cases() for _ in questions]
    known, keys = model.verdicts, [sha256(orjson.dumps(one[:])).digest() for one in questions]
    if len(known) > _MOST_REMEMBERED:
        known.clear()
    if new := {key: one for key, one in zip(keys, questions, strict=True) if key not in known}:
        known.update(zip(new, _judge_anew(model, list(new.values())), strict=True))
    return [known[key] for key in keys]


def _judge_anew(model: Model, questions: Sequence[Question]) -> list[Verdict]:
    scores, guarded = _score(model, questions)
    verdicts = _unguarded(model, scores)
    for mode, (rows, scored) in guarded.items():
        guards = GUARD_VERSIONS[model.policy.guards](model, mode)
        for row, found in zip(rows, guards.objections(scored), strict=True):
            verdict = verdicts[row]
            verdict.meets_a_rule = False  # The rules are the same in every mode.
            for reason, _, _ in found:
                verdict.novel |= reason == "novel"
                verdict.meets_a_rule |= reason == "rule"
                if _RANKS[reason] < _RANKS[verdict.reason]:
                    verdict.action, verdict.reason = "review", reason
    if not model.fit.rho:  # With a rho of 0, other modes' cases do not count.
        for row, question in enumerate(questions):
            if not any(model.vocabulary(mode).cases for mode in question.mixture):
                verdicts[row] = _without_cases()
    return verdicts


def objections(model: Model, question: Question) -> tuple[list[Objection], dict[str, float]]:
    """Return every objection to going quiet, and the quiet margin in each mode."""
    _, guarded = _score(model, [question])
    leads = {mode: float(scored.leads[0]) for mode, (_, scored) in guarded.items()}
    found: list[Objection] = []
    for mode, (_, scored) in guarded.items():
        found += next(GUARD_VERSIONS[model.policy.guards](model, mode).objections(scored))
    return sorted(dict.fromkeys(found), key=lambda one: _RANKS[one.reason]), leads


def threshold_of(model: Model, mode: str, without: Collection[int] = ()) -> Threshold:
    return GUARD_VERSIONS[model.policy.guards].threshold(model, mode, without)


def _without_cases() -> Verdict:
    return Verdict(None, "review", "no_cases", 0.0, True, {})


def _unguarded(model: Model, scores: Floats) -> list[Verdict]:
    winners, leads = margins(scores)
    confidences = model.fit.calibration.confidence(winners, leads).tolist()
    labels, quiet = model.fit.labels, model.quiet_labels
    verdicts = []
    for winner, confidence, row in zip(winners.tolist(), confidences, scores.tolist(), strict=True):
        label, own = labels[winner], dict(zip(labels, row, strict=True))
        if label in quiet:
            verdicts.append(Verdict(label, "quiet", "within_budget", confidence, False, own))
        else:
            verdicts.append(Verdict(label, "alert", "label", confidence, False, own))
    return verdicts


def _score(
    model: Model, questions: Sequence[Question]
) -> tuple[Floats, dict[str, tuple[list[int], Scored]]]:
    """Return the scores and, for each mode, the rows to guard and their quiet margins."""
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
    placed = model.fit.space.place(model.encoder.encode(questions))
    guarded = {}
    # Sort the modes, so that a mixture is summed in one order whatever else is in the batch.
    for mode, rows in sorted(rows_by_mode.items()):
        of_mode = placed if len(rows) == len(questions) else placed.take(np.array(rows))
        own = model.prototypes.get(mode).scores(of_mode)
        leads = quiet_margins(own, model.quiet_columns)
        if uncertain:
            scores[rows] += own * [[questions[row].mixture[mode]] for row in rows]
            counts = [is_plausible(mode, questions[row], model.policy.miss_budget) for row in rows]
            rows, leads = list(compress(rows, counts)), leads[counts]
            of_mode = of_mode.take(np.flatnonzero(counts))
        else:
            scores[rows] += own
        if rows:
            guarded[mode] = rows, Scored([questions[row] for row in rows], of_mode, leads)
    return scores, guarded


def is_plausible(mode: str, question: Question, budget: float) -> bool:
    return question.mixture[mode] > budget or mode == likeliest(question.mode)
