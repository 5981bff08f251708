"""Weight each dimension by its rarity, and by how well it tells the labels apart.

Rarity alone drowns the few telling words of a long narrative among its many rare ones.
"""

from collections.abc import Iterable

import numpy as np

from agent.encoding.hypervectors import Floats, Ints

_UNIT = 4
_PRIOR_CASES = 4
"""A dimension starts as if this many cases with the usual mix of labels had it."""
_TELLING_GAIN = 2.0
_MOST_TELLING = 2.0


def feature_weights(sizes: Ints, uses: Ints, uses_by_label: Iterable[Ints]) -> Ints:
    """Return fixed-point weights, with a row for each dimension and a column for each case set.

    `sizes` counts the cases of each label, and `uses` those that touch each dimension. Of 100
    cases, both dimensions here are in 20, but only the second goes with one label:

    >>> first, second = np.array([[10], [20]]), np.array([[10], [0]])
    >>> feature_weights(np.array([[50], [50]]), first + second, [first, second]).tolist()
    [[10], [26]]
    """
    from scipy.special import entr, rel_entr

    cases = sizes.sum(axis=0)
    usual = sizes / np.maximum(cases, 1)
    divergence = np.zeros(uses.shape)
    for share, own in zip(usual, uses_by_label, strict=True):
        divergence += rel_entr((own + _PRIOR_CASES * share) / (uses + _PRIOR_CASES), share)
    entropy = np.maximum(entr(usual).sum(axis=0), 1e-9)
    telling = np.sqrt(np.clip(divergence / entropy, 0, _MOST_TELLING**2))
    return _fixed_point(_rarity(cases, uses) * (1 + _TELLING_GAIN * telling))


def unseen_feature_weight(cases: int) -> int:
    return int(_fixed_point(_rarity(cases, 0)))


def _rarity(cases: Ints | int, uses: Ints | int) -> Floats:
    return np.asarray(1 + np.log((1 + cases) / (1 + uses)))


def _fixed_point(values: Floats) -> Ints:
    return np.asarray(np.minimum(np.rint(_UNIT * values), 255), dtype=np.uint8)
