"""Integer hypervectors. Sums of integers are exact, so their order never matters."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
Sparse: TypeAlias = "csr_array"
Codes: TypeAlias = "csr_array | Ints"

UNIT = 2**18  # The length that a report's hypervector is scaled to.
_T = TypeVar("_T")


class Fact(NamedTuple):
    role: str
    value: str


@dataclass(frozen=True)
class Bundles:
    """Reports as sums of facts: row `i` is `members[i] @ codes`, kept factored to save memory."""

    members: Sparse  # A row for each report and a column for each fact.
    codes: Codes  # A row for each fact and a column for each dimension; sparse or dense.
    credit: Callable[[int], Sequence[Fact]] | None = None
    """Gives the facts that share the credit for a row of `codes`, such as both words of a pair."""

    @classmethod
    def dense(cls, rows: Sequence[Sequence[int]], codes: Ints, facts: Sequence[Fact]) -> "Bundles":
        """Build bundles from each report's fact numbers, and each fact's hypervector and name."""
        flat = np.array([number for row in rows for number in row], dtype=np.int32)
        members = incidence(flat, [len(row) for row in rows], len(codes))
        return cls(members, codes, lambda number: (facts[number],))

    def __len__(self) -> int:
        return int(self.members.shape[0])

    def take(self, rows: Ints) -> "Bundles":
        members, used = without_unused_columns(self.members[rows])
        return Bundles(members, self.codes[used])

    @classmethod
    def join(cls, parts: Sequence["Bundles"]) -> "Bundles":
        codes = [part.codes for part in parts]
        members = stack([part.members for part in parts], diagonal=True)
        if isinstance(codes[0], np.ndarray):
            return cls(members, np.concatenate([np.asarray(part) for part in codes]))
        return cls(members, stack(cast(list[Sparse], codes), diagonal=False))


def incidence(columns: Ints, lengths: Sequence[int] | Ints, width: int) -> Sparse:
    """Build a matrix of ones from all rows' column numbers and the length of each row."""
    return ragged(np.ones(len(columns), dtype=np.int8), columns, lengths, width)


def ragged(values: Ints, columns: Ints, lengths: Sequence[int] | Ints, width: int) -> Sparse:
    starts = np.zeros(len(lengths) + 1, dtype=np.int32)
    starts[1:] = np.asarray(lengths).cumsum()
    return assemble(values, columns.astype(np.int32, copy=False), starts, width)


def assemble(values: Ints, columns: Ints, starts: Ints, width: int) -> Sparse:
    import scipy.sparse  # It is slow to import, and a site with no cases never needs it.

    return scipy.sparse.csr_array((values, columns, starts), shape=(len(starts) - 1, int(width)))


def stack(parts: Sequence[Sparse], *, diagonal: bool) -> Sparse:
    """Stack matrices vertically. With `diagonal`, each part also gets columns of its own."""
    widths = [part.shape[1] for part in parts]
    offsets = np.cumsum([0, *widths]).tolist() if diagonal else [0] * len(parts) + widths[:1]
    return ragged(
        np.concatenate([part.data for part in parts]),
        np.concatenate([part.indices + at for part, at in zip(parts, offsets, strict=False)]),
        np.concatenate([np.diff(part.indptr) for part in parts]),
        offsets[-1],
    )


def without_unused_columns(matrix: Sparse) -> tuple[Sparse, Ints]:
    is_used = np.zeros(matrix.shape[1], dtype=bool)
    is_used[matrix.indices] = True
    used = is_used.nonzero()[0]
    numbers = np.empty(len(is_used), dtype=np.int32)
    numbers[used] = np.arange(len(used))
    return assemble(matrix.data, numbers.take(matrix.indices), matrix.indptr, len(used)), used


def product(left: Any, right: NDArray[Any]) -> NDArray[Any]:
    """Return `left @ right`, without widening a dense `left` of bytes to eight times its size."""
    if not isinstance(left, np.ndarray):
        return np.asarray(left @ right)
    columns = [np.einsum("ij,j->i", left, np.ascontiguousarray(column)) for column in right.T]
    return np.stack(columns, axis=1)


def numbered(things: Iterable[_T]) -> tuple[list[_T], Ints]:
    """Return the distinct things in order of first use, and the number of each thing given."""
    known: defaultdict[_T, int] = defaultdict(count().__next__)
    numbers = np.fromiter(map(known.__getitem__, things), np.int64)
    return list(known), numbers
