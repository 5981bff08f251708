"""A refit: every case's weight, and the out-of-fold scores that the guards go by."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import count

import numpy as np

from agent.encoding.hypervectors import UNIT, Floats, Ints
from agent.learning.descent import FOLDS, Descent
from agent.model.blocks import Block
from agent.model.calibration import Calibration, calibrate
from agent.model.fit import SAME_MODE, WEIGHT_UNIT, Fit, Recipe, Weights
from agent.model.space import Space
from agent.model.vocabulary import novelty_limits
from agent.progress import Progress, no_progress

_COST = 0.5
_RARE_LABEL_POWER = 0.65
"""How far rare labels are favoured: at 0 every case costs the same, and at 1 every label does."""
_RHOS = (12, 6, 17, 19)
"""The rhos to try, out of SAME_MODE: 0.6, 0.3, 0.85 and 0.95. The first wins a tie."""
_COST_FACTORS = (0.5, 2.5)
"""Noisy labels want a lower cost, and clean ones a higher. One is taken if it is clearly better."""
_CLEARLY_BETTER = 0.98
_UNCONVERGED = 0.1  # A score in the last pass of descent may be this far from the final one.
_FEWEST_TO_CHOOSE_COST = 500
_FACTS_TO_CHOOSE_BY = 400_000
"""Above this many facts the choices are made on a sample, since each candidate costs a fit."""


def fit(
    blocks: list[Block],
    recipe: Recipe,
    progress: Progress = no_progress,
    rhos: Sequence[int] = _RHOS,
) -> Fit:
    """Fit the cases. Learned weighting chooses among `rhos`, and its cost, by cross-validation."""
    if not blocks:
        nothing = Weights(np.empty(0, np.int64), np.empty((0, 0), np.int32), np.empty((0, 0)))
        return Fit(recipe, [], Space(None, 0, True), 0, [], Calibration([], []), {}, nothing)
    cases = Block.join(blocks)
    names = sorted(cases.labels.names)
    labels = cases.labels.positions_in(names)
    costs = np.bincount(labels) ** -_RARE_LABEL_POWER
    costs = np.round(_COST * costs / costs[labels].mean(), 6)
    if recipe.weighting == "uniform":
        space, rho = Space(None, 0, cosine=True), SAME_MODE if recipe.pooled else 0
        weights = np.eye(len(names), dtype=np.int32)[labels]
        held_out = fitted = _centroid_scores(cases, space, weights, recipe.pooled)
    else:
        if recipe.pooled or len(cases.modes.names) == 1:
            rhos = (SAME_MODE,) if recipe.pooled else rhos[:1]
        rho, costs = _choose(cases, labels, costs, rhos, progress)
        # Equal texts share a fold here, so that the miss budget also holds for new wordings.
        descent = Descent(cases.bundles, labels, cases.modes.codes, cases.text_keys % FOLDS)
        real, held_out, fitted = _solve(descent, labels, costs, rho, partial(progress, "Fitting"))
        space, weights = descent.space, np.rint(real * WEIGHT_UNIT).astype(np.int32)
    return Fit(
        recipe,
        names,
        space,
        rho,
        costs.tolist(),
        calibrate(held_out, labels),
        novelty_limits(cases),
        Weights(cases.entries, weights, _worse_of(held_out, fitted, labels).astype(np.float32)),
    )


def _choose(
    cases: Block, labels: Ints, costs: Floats, rhos: Sequence[int], progress: Progress
) -> tuple[int, Floats]:
    """Return the rho, and then the costs, that do best out of fold."""
    factors = _COST_FACTORS if len(cases) >= _FEWEST_TO_CHOOSE_COST else ()
    if len(rhos) + len(factors) == 1:
        return rhos[0], costs
    rows = np.arange(0, len(cases), cases.bundles.members.nnz // _FACTS_TO_CHOOSE_BY + 1)
    sample, labels = cases.take(rows), labels[rows]
    # Equal texts fall in different folds here, since reports that repeat are part of the work.
    folds = np.random.RandomState(0).permutation(len(rows)) % FOLDS
    descent = Descent(sample.bundles, labels, sample.modes.codes, folds)
    done, total = count(), (len(rhos) + len(factors)) * (_problems(costs) + 1)

    def held_out(rho: int, tried: Floats) -> Floats:
        def step(*_: int) -> None:
            progress("Choosing how to fit", next(done) + 1, total)

        return np.asarray(_solve(descent, labels, tried, rho, step)[1])

    def loss(scores: Floats) -> float:
        shortfalls = np.maximum(1 - _signs(labels, costs) * scores, 0)
        return float((costs[labels, None] * shortfalls**2).sum())

    rho, scores = min(((rho, held_out(rho, costs)) for rho in rhos), key=lambda one: loss(one[1]))
    best, to_beat = costs, _CLEARLY_BETTER * _soft_errors(scores, labels, costs)
    for tried in (np.round(costs * factor, 6) for factor in factors):
        if (errors := _soft_errors(held_out(rho, tried), labels, costs)) < to_beat:
            best, to_beat = tried, errors
    return rho, best


def _solve(
    descent: Descent, labels: Ints, costs: Floats, rho: int, step: Callable[[int, int], None]
) -> Floats:
    """Fit each label against the rest. Return weights, out-of-fold scores and fitted scores."""
    signs, problems = _signs(labels, costs), _problems(costs)
    found = np.zeros((3, *signs.shape), dtype=np.float32)
    for label in range(problems):
        step(label, problems)
        weights, scores = descent.solve(signs[:, label].copy(), costs[labels], rho / SAME_MODE)
        found[:, :, label] = weights, *scores.T
    if problems < len(costs):
        found[:, :, 1] = -found[:, :, 0]
    step(problems, problems)
    return found


def _worse_of(held_out: Floats, fitted: Floats, labels: Ints) -> Floats:
    """Give a case its score in the full fit where that is wrong, and worse than out of fold.

    This happens when one text has had both labels. The threshold must then hold its repeats back.
    """
    own_fitted, own_held_out = (_own_margins(scores, labels) for scores in (fitted, held_out))
    is_worse = own_fitted < np.minimum(own_held_out, 0)
    slack = _UNCONVERGED * (labels[:, None] == np.arange(fitted.shape[1]))
    return np.where(is_worse[:, None], fitted - slack, held_out)


def _own_margins(scores: Floats, labels: Ints) -> Floats:
    """Return how far each case's own label leads the best other."""
    is_own = labels[:, None] == np.arange(scores.shape[1])
    return np.asarray(scores[is_own] - np.where(is_own, scores.min(), scores).max(axis=1))


def _problems(costs: Floats) -> int:
    """With two labels, the second mirrors the first and needs no fit of its own."""
    return 1 if len(costs) == 2 else len(costs)


def _signs(labels: Ints, costs: Floats) -> Floats:
    return np.where(labels[:, None] == np.arange(len(costs)), 1.0, -1.0)


def _soft_errors(held_out: Floats, labels: Ints, costs: Floats) -> float:
    """Count the errors out of fold, and a close call as part of one.

    The cost changes the scale of the scores, so the margins are first brought to one scale.
    """
    margins = _own_margins(held_out, labels)
    from scipy.special import expit

    return float(costs[labels] @ expit(-4 * margins / (np.abs(margins).mean() or 1)))


def _centroid_scores(cases: Block, space: Space, weights: Ints, pooled: bool) -> Floats:
    """Return each case's cosine with the centroids of the other folds of its mode."""
    scores = np.zeros(weights.shape)
    groups = np.zeros_like(cases.modes.codes) if pooled else cases.modes.codes
    for group in np.unique(groups):
        rows = np.flatnonzero(groups == group)
        placed = space.place(cases.bundles.take(rows))
        folds = cases.text_keys[rows] % FOLDS
        for fold in np.unique(folds):
            centroids = np.zeros((placed.codes.shape[1] + 1, weights.shape[1]), dtype=np.int64)
            placed.add_to(centroids, weights[rows] * (folds != fold)[:, None])
            lengths = np.maximum(np.linalg.norm(centroids, axis=0), 1)
            scores[rows[folds == fold]] = placed.dot(centroids)[folds == fold] / (lengths * UNIT)
    return scores
