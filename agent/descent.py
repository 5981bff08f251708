"""Dual coordinate descent on the squared hinge loss (Hsieh et al., ICML 2008), compiled.

The dual form gives each case a weight, which is what makes a score a sum over cases. Each fold
is a lane beside the full fit, so one pass over memory serves them all. No step is reordered or
threaded, so the same input gives the same weights.
"""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from agent.hypervectors import UNIT, Floats, Ints
from agent.space import Hypervectors

FOLDS = 7
_LANES = FOLDS + 1
_MOST_PASSES = 30
_TOLERANCE = 0.004


class Descent:
    """One set of cases, to be fitted against any number of targets."""

    def __init__(self, cases: Hypervectors, modes: Ints, folds: Ints) -> None:
        members, codes = cases.members, cases.codes
        if isinstance(codes, np.ndarray):
            starts = np.arange(len(codes) + 1, dtype=np.int64) * codes.shape[1]
            facts = (starts, np.empty(0, dtype=np.int32), codes.reshape(-1))
        else:
            facts = (codes.indptr.astype(np.int64), codes.indices, codes.data)
        self._matrix = (members.indptr, members.indices, members.data, *facts)
        self._scales = (cases.scales / UNIT).astype(np.float32)
        self._baseline = np.float32(cases.baseline / UNIT)
        self._modes, self._folds = modes.astype(np.int32), folds.astype(np.int32)
        self._shape = (int(modes.max()) + 2, codes.shape[1] + 1, _LANES)
        self._squares = _squared_lengths(self._matrix, self._scales, codes.shape[1])
        self._squares += self._baseline**2

    def solve(self, signs: Floats, costs: Floats, rho: float) -> tuple[Floats, Floats]:
        """Each case's signed weight in the full fit, and its score out of fold."""
        alphas = np.zeros((len(signs), _LANES), dtype=np.float32)
        held_out = np.zeros(len(signs), dtype=np.float32)
        # One sum for each mode, and last the sum over all modes.
        sums = np.zeros(self._shape, dtype=np.float32)
        shuffle = np.random.RandomState(0)  # The generator whose stream NumPy never changes.
        cases = (self._scales, self._squares, self._modes, self._folds)
        targets = (signs.astype(np.float32), (0.5 / costs).astype(np.float32))

        def sweep(order: Ints, learn: bool) -> float:
            shares = (np.float32(rho), np.float32(1 - rho), self._baseline)
            state = (alphas, sums, held_out)
            return float(_sweep(self._matrix, cases, targets, shares, state, order, learn))

        for _ in range(_MOST_PASSES):
            if sweep(shuffle.permutation(len(signs)), True) < _TOLERANCE * len(signs):
                break
        sweep(np.arange(len(signs)), False)
        return alphas[:, FOLDS] * signs, held_out


@njit(cache=True, nogil=True)
def _write_out(matrix: Any, row: int, positions: NDArray[Any], values: NDArray[Any]) -> int:
    """List the components of one case, repeats included, and return how many there are."""
    row_starts, facts, gains, fact_starts, fact_positions, fact_values = matrix
    count = 0
    for member in range(row_starts[row], row_starts[row + 1]):
        start, end = fact_starts[facts[member]], fact_starts[facts[member] + 1]
        for at in range(start, end):
            positions[count] = fact_positions[at] if len(fact_positions) else at - start
            values[count] = np.float32(gains[member]) * np.float32(fact_values[at])
            count += 1
    return count


@njit(cache=True, nogil=True)
def _scratch(matrix: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    row_starts, facts, _, fact_starts, _, _ = matrix
    longest = 0
    for row in range(len(row_starts) - 1):
        length = 0
        for fact in facts[row_starts[row] : row_starts[row + 1]]:
            length += fact_starts[fact + 1] - fact_starts[fact]
        longest = max(longest, length)
    return np.empty(longest + 1, np.uint32), np.empty(longest + 1, np.float32)


@njit(cache=True, nogil=True)
def _squared_lengths(matrix: Any, scales: Floats, dimensions: int) -> NDArray[np.float32]:
    positions, values = _scratch(matrix)
    vector = np.zeros(dimensions)
    squares = np.zeros(len(scales), np.float32)
    for row in range(len(scales)):
        count = _write_out(matrix, row, positions, values)
        for at in range(count):
            vector[positions[at]] += values[at] * scales[row]
        for at in range(count):
            squares[row] += vector[positions[at]] ** 2
            vector[positions[at]] = 0
    return squares


@njit(cache=True, nogil=True)
def _sweep(
    matrix: Any, cases: Any, targets: Any, shares: Any, state: Any, order: Ints, learn: bool
) -> float:
    """Visit each case once, and return how far the full fit was from its optimum."""
    scales, squares, modes, folds = cases
    signs, ridges = targets
    shared, own, baseline = shares
    alphas, sums, held_out = state
    positions, values = _scratch(matrix)
    scores, steps = np.empty(_LANES, np.float32), np.empty(_LANES, np.float32)
    everywhere = sums[-1]
    distance = 0.0
    for row in order:
        count = _write_out(matrix, row, positions, values)
        for at in range(count):
            values[at] *= scales[row]
        positions[count], values[count] = len(everywhere) - 1, baseline
        here = sums[modes[row]]
        scores[:] = 0
        for at in range(count + 1):
            position, value = positions[at], values[at]
            for lane in range(_LANES):
                mixed = shared * everywhere[position, lane] + own * here[position, lane]
                scores[lane] += value * mixed
        held_out[row] = scores[folds[row]]
        if not learn:
            continue
        moved = False
        for lane in range(_LANES):
            alpha = alphas[row, lane]
            slope = signs[row] * scores[lane] - 1 + ridges[row] * alpha
            step = max(-slope / (squares[row] + ridges[row]), -alpha) * (lane != folds[row])
            alphas[row, lane] = alpha + step
            steps[lane] = step * signs[row]
            moved |= step != 0
        distance += abs(steps[FOLDS])
        if moved:
            for at in range(count + 1):
                position, value = positions[at], values[at]
                for lane in range(_LANES):
                    everywhere[position, lane] += value * steps[lane]
                    here[position, lane] += value * steps[lane]
    return distance
