"""Where a fit places reports: rare features weighted, unit length, and a constant component."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agent.encoding.hypervectors import (
    UNIT,
    Bundles,
    Codes,
    Floats,
    Ints,
    Sparse,
    assemble,
    product,
)


@dataclass(frozen=True)
class Space:
    feature_weights: Ints | None
    """Each dimension's inverse document frequency, raised where it tells labels apart."""
    baseline: int
    """The constant last component of every hypervector, which lets a prototype lean one way."""
    cosine: bool
    """Whether to scale by the true length. Ignoring the overlaps between facts is quicker."""
    padding: int = 0
    """Added to each squared length, so that a very short report gets no extreme score."""

    def place(self, bundles: Bundles) -> "Hypervectors":
        members, codes = bundles.members, bundles.codes
        if self.feature_weights is not None and not isinstance(codes, np.ndarray):
            weighted = codes.data * self.feature_weights.take(codes.indices).astype(np.int32)
            codes = assemble(weighted, codes.indices, codes.indptr, codes.shape[1])
        if self.cosine:
            squares = _squared_rows(members.astype(np.int32) @ codes)
        else:
            gains = np.square(members.data, dtype=np.int64)
            squares = _row_sums(gains * _squared_rows(codes).take(members.indices), members)
        lengths = np.sqrt(np.maximum(squares + self.padding, 1))
        scales = np.maximum(np.rint(UNIT / lengths), 1).astype(np.int64)
        return Hypervectors(members, codes, scales, self.baseline)


@dataclass(frozen=True)
class Hypervectors:
    """Row `i` is `scales[i] * members[i] @ codes`, followed by `baseline`."""

    members: Sparse
    codes: Codes
    scales: Ints
    baseline: int

    def take(self, rows: Ints) -> "Hypervectors":
        bundles = Bundles(self.members, self.codes).take(rows)
        return Hypervectors(bundles.members, bundles.codes, self.scales[rows], self.baseline)

    def dot(self, vectors: NDArray[Any]) -> Floats:
        """Return the dot product of each row with each column, summing integers before rounding."""
        sums = self.members @ product(self.codes, vectors[:-1])
        scaled: Floats = sums * self.scales[:, None].astype(float)
        scaled += vectors[-1] * float(self.baseline)
        return scaled

    def add_to(self, bundles: Ints, weights: Ints) -> None:
        """Add each row to each column of `bundles`, as many times as `weights` says."""
        bundles[-1] += weights.sum(axis=0) * self.baseline
        facts = self.members.T @ (weights * self.scales[:, None])
        codes = self.codes
        if isinstance(codes, np.ndarray) or codes.nnz > codes.shape[1] // 16:
            bundles[:-1] += product(codes.T, facts)
        else:  # Update only the few dimensions that these cases touch.
            spread = facts.repeat(np.diff(codes.indptr), axis=0) * codes.data[:, None]
            np.add.at(bundles, codes.indices, spread)

    def overlaps_with(self, others: "Hypervectors") -> Floats:
        """Return each row's overlap with each of the others, where a unit length gives 1.

        Integers are summed before any rounding, so a row's result is the same in any batch.
        """
        exact = self.members @ (self.codes @ others._columns)
        sums = exact if isinstance(exact, np.ndarray) else exact.toarray()
        scales = np.outer(self.scales / UNIT, others.scales / UNIT)
        return np.asarray(sums * scales + (self.baseline / UNIT) ** 2)

    @cached_property
    def _columns(self) -> Any:
        rows: Any = self.members.copy().astype(np.int64) @ self.codes
        return rows.T if isinstance(rows, np.ndarray) else rows.T.tocsr()

    def overlaps(self) -> Floats:
        """Return the dot products of all pairs of a few rows, scaled so that UNIT counts as 1."""
        members, codes = self.members, self.codes
        if not isinstance(codes, np.ndarray):  # Drop unused dimensions, which slow SciPy down.
            used, columns = np.unique(codes.indices, return_inverse=True)
            codes = assemble(codes.data, columns.astype(np.int32), codes.indptr, len(used))
        gains = members.data * (self.scales / UNIT).repeat(np.diff(members.indptr))
        rows: Any = assemble(gains, members.indices, members.indptr, members.shape[1]) @ codes
        square = rows @ rows.T
        dense: Floats = square if isinstance(square, np.ndarray) else square.toarray()
        return dense + (self.baseline / UNIT) ** 2


def _squared_rows(matrix: Codes) -> Ints:
    if isinstance(matrix, np.ndarray):
        return np.asarray(np.einsum("ij,ij->i", matrix, matrix, dtype=np.int64))
    return _row_sums(np.square(matrix.data, dtype=np.int64), matrix)


def _row_sums(values: Ints, layout: Sparse) -> Ints:
    running = np.zeros(len(values) + 1, dtype=np.int64)
    np.add.accumulate(values, out=running[1:])
    ends = running.take(layout.indptr)
    return ends[1:] - ends[:-1]
