"""Which words the cases have: what the novelty and warning-word guards go by."""

import math
from collections import Counter
from itertools import filterfalse

import numpy as np

from agent.blocks import Block
from agent.hypervectors import Mask

_WARNING_CASES = 3
_USUAL_SHARE = 0.99


class Vocabulary:
    """The words of some cases, with how many quiet cases and how many others have each."""

    def __init__(self) -> None:
        self.cases = 0
        self.attention: Counter[str] = Counter()
        self.quiet: Counter[str] = Counter()
        self.known: set[str] = set()
        self.warnings: set[str] = set()

    def count(self, block: Block, chosen: Mask, quiet: Mask, sign: int = 1) -> None:
        """Count the chosen cases of a block in, or with a sign of -1 out again."""
        if not chosen.any():
            return
        self.cases += sign * int(chosen.sum())
        sides = np.stack([chosen & ~quiet, chosen & quiet], axis=1).astype(np.int32)
        counts = block.words.T @ sides * sign
        used = np.flatnonzero(counts.any(axis=1))
        for number, (more, fewer) in zip(used.tolist(), counts[used].tolist(), strict=True):
            word = block.vocabulary[number]
            needed = self.attention[word] = self.attention.get(word, 0) + more
            harmless = self.quiet[word] = self.quiet.get(word, 0) + fewer
            if needed or harmless:
                self.known.add(word)
            else:
                self.known.discard(word)
            if needed >= _WARNING_CASES and not harmless:
                self.warnings.add(word)
            else:
                self.warnings.discard(word)

    def is_novel(self, words: list[str], limit: float) -> bool:
        if self.known.issuperset(words):
            return not words
        telling = telling_words(words)
        return len(telling - self.known) / len(telling) > limit


def telling_words(words: list[str]) -> set[str]:
    """The words that count towards novelty: no numbers, unless the text is only a code.

    >>> telling_words(["pump", "7"]), telling_words(["4711"])
    ({'pump'}, {'4711'})
    """
    return set(filterfalse(str.isdigit, words)) or set(words)


def novelty_limits(cases: Block) -> dict[str, float]:
    """For each mode, the share of unknown words that 99% of its cases show when left out."""
    rows = np.arange(len(cases), dtype=np.int32).repeat(np.diff(cases.words.indptr))
    telling = np.array([not word.isdigit() for word in cases.vocabulary], dtype=bool)
    kept = telling[cases.words.indices]
    rows, words = rows[kept], cases.words.indices[kept]
    word_counts = np.maximum(np.bincount(rows, minlength=len(cases)), 1)
    modes = cases.modes.codes[rows]
    limits = {}
    for code, mode in enumerate(cases.modes.names):
        own = np.flatnonzero(modes == code)
        alone = np.bincount(words[own])[words[own]] == 1
        shares = np.bincount(rows[own][alone], minlength=len(cases)) / word_counts
        shares = np.sort(shares[cases.modes.codes == code])
        limits[mode] = float(shares[math.ceil(_USUAL_SHARE * len(shares)) - 1])
    return limits
