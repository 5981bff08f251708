"""A refit: every case's weight, and the out-of-fold scores that the guards go by."""

import numpy as np

from agent.blocks import Block
from agent.calibration import calibrate
from agent.descent import FOLDS, Descent
from agent.encoders import Progress, no_progress
from agent.fits import SAME_MODE, WEIGHT_UNIT, Calibration, Fit, Recipe, Weights
from agent.hypervectors import UNIT, Bundles, Floats, Ints
from agent.space import Space
from agent.vocabulary import novelty_limits

_COST = 0.5
_BASELINE = UNIT // 2
_IDF_UNIT = 8
_RHOS = (12, 6, 17)
"""0.6, 0.3 and 0.85. The first stands unless another does better."""
_CASES_TO_CHOOSE_RHO = 20_000


def fit(blocks: list[Block], recipe: Recipe, progress: Progress = no_progress) -> Fit:
    if not blocks:
        nothing = Weights(np.empty(0, np.int64), np.empty((0, 0), np.int32), np.empty((0, 0)))
        return Fit(recipe, [], Space(None, 0, True), 0, [], Calibration([], []), {}, nothing)
    cases = Block.join(blocks)
    names = sorted(cases.labels.names)
    labels = cases.labels.positions_in(names)
    costs = 1 / np.sqrt(np.bincount(labels))
    costs = np.round(_COST * costs / costs[labels].mean(), 6)
    if recipe.weighting == "uniform":
        space, rho = Space(None, 0, cosine=True), SAME_MODE if recipe.pooled else 0
        weights = np.eye(len(names), dtype=np.int32)[labels]
        held_out = _centroid_scores(cases, space, weights, recipe.pooled)
    else:
        space = Space(_idf(cases.bundles), _BASELINE, cosine=False)
        rho = SAME_MODE if recipe.pooled else _choose_rho(cases, space, labels, costs)
        real, held_out = _solve(_descent(cases, space), labels, costs, rho, progress)
        weights = np.rint(real * WEIGHT_UNIT).astype(np.int32)
    return Fit(
        recipe,
        names,
        space,
        rho,
        costs.tolist(),
        calibrate(held_out, labels),
        novelty_limits(cases),
        Weights(cases.entries, weights, held_out.astype(np.float32)),
    )


def _idf(bundles: Bundles) -> Ints | None:
    codes = bundles.codes
    if isinstance(codes, np.ndarray):
        return None
    uses = np.bincount(bundles.members.indices, minlength=codes.shape[0])
    counts = np.bincount(codes.indices, uses.repeat(np.diff(codes.indptr)), codes.shape[1])
    rarity = (1 + len(bundles)) / (1 + np.minimum(counts, len(bundles)))
    return np.asarray(np.rint(_IDF_UNIT * (1 + np.log(rarity))), dtype=np.uint8)


def _descent(cases: Block, space: Space) -> Descent:
    return Descent(space.place(cases.bundles), cases.modes.codes, cases.text_keys % FOLDS)


def _solve(
    descent: Descent, labels: Ints, costs: Floats, rho: int, progress: Progress = no_progress
) -> tuple[Floats, Floats]:
    """Each label against the rest. With two labels, one is the mirror of the other."""
    problems = 1 if len(costs) == 2 else len(costs)
    solved = []
    for label in range(problems):
        progress("Fitting", label, problems)
        signs = np.where(labels == label, 1.0, -1.0)
        solved.append(descent.solve(signs, costs[labels], rho / SAME_MODE))
    progress("Fitting", problems, problems)
    if len(costs) == 2:
        solved.append((-solved[0][0], -solved[0][1]))
    weights, held_out = zip(*solved, strict=True)
    return np.stack(weights, axis=1), np.stack(held_out, axis=1)


def _choose_rho(cases: Block, space: Space, labels: Ints, costs: Floats) -> int:
    if len(cases.modes.names) == 1:
        return _RHOS[0]
    sample = np.arange(0, len(cases), -(-len(cases) // _CASES_TO_CHOOSE_RHO))
    descent, labels = _descent(cases.take(sample), space), labels[sample]
    signs = np.where(labels[:, None] == np.arange(len(costs)), 1, -1)

    def loss(rho: int) -> float:
        held_out = _solve(descent, labels, costs, rho)[1]
        return float((costs[labels, None] * np.maximum(1 - signs * held_out, 0) ** 2).sum())

    return min(_RHOS, key=loss)


def _centroid_scores(cases: Block, space: Space, weights: Ints, pooled: bool) -> Floats:
    """Each case's cosine with the centroids of the other folds of its mode."""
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
