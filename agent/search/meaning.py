"""Match by the cosine of embeddings."""

from collections.abc import Sequence

import numba
import numpy as np
from numpy.typing import NDArray

from agent.encoding.embeddings import NUMBER, UNIT, UNRELATED, Embedder, Embeddings, Vectors
from agent.progress import Progress, no_progress
from agent.search.index import Closeness
from agent.search.query import Method
from agent.search.words import WordIndex

BLOCK = 4096
LOOSE = 0.15  # A hit in this lowest part of the relevant range is only loosely related.


class MeaningMatcher:
    """Holds the embedding of each of a search index's wordings.

    Ranking is not relevance: some wording is always the closest. One is relevant only if its
    cosine is `floor` of the way from what this model gives unrelated phrases up to 1.

    To a model, P-1203 means much the same as P-1302. So a phrase of nothing but tags and numbers
    is matched by its words, and a value that is only a number is not embedded.
    """

    method: Method = "meaning"

    def __init__(
        self, embedder: Embedder, embeddings: Embeddings, words: WordIndex, floor: float
    ) -> None:
        self._words = words
        self._embedder = embedder
        self._embeddings = embeddings
        # Keep the vectors in blocks, so that adding a case does not copy them all.
        self._blocks: list[Vectors] = []
        cosines = _cosines(embedder.embed(UNRELATED), embedder.embed_queries(UNRELATED))
        unrelated = float(cosines[~np.eye(len(UNRELATED), dtype=np.bool_)].mean())
        self.least_cosine = unrelated + floor * (1 - unrelated)
        self.close_cosine = self.least_cosine + LOOSE * (1 - self.least_cosine)

    @property
    def held(self) -> int:
        return sum(map(len, self._blocks))

    def catch_up(self, wordings: Sequence[str], progress: Progress = no_progress) -> None:
        """Take in the wordings added since the last call."""
        held = self.held
        self._embeddings.prepare([w for w in wordings[held:] if not NUMBER.fullmatch(w)], progress)
        while held < len(wordings):
            some = wordings[held : held + BLOCK - held % BLOCK]
            rows = [row for row, wording in enumerate(some) if not NUMBER.fullmatch(wording)]
            vectors = np.zeros((len(some), self._embeddings.spec.dimensions), np.int16)
            vectors[rows] = self._embeddings.vectors([some[row] for row in rows])
            if held % BLOCK:
                self._blocks[-1] = np.concatenate([self._blocks[-1], vectors])
            else:
                self._blocks.append(vectors)
            held += len(vectors)

    def compare(self, phrases: Sequence[str]) -> list[Closeness]:
        queries = self._embedder.embed_queries(phrases)
        cosines = np.concatenate([_cosines(block, queries) for block in self._blocks], axis=1)
        # A cosine below zero is noise, which negative evidence would turn into a bonus.
        return [
            self._words.closeness(phrase, every_word=True)
            if _is_tag(phrase)
            else Closeness(row, row >= self.least_cosine)
            for phrase, row in zip(phrases, cosines.clip(0, 1), strict=True)
        ]


def _is_tag(phrase: str) -> bool:
    return all(any(map(str.isdigit, part)) for part in phrase.split())


@numba.njit(cache=True, nogil=True)
def _cosines(vectors: Vectors, queries: Vectors) -> NDArray[np.float32]:
    """Return a row of cosines for each query. Both sides have length UNIT, so sums fit 32 bits.

    This is compiled because NumPy has no fast 16-bit product, and floats would double the scan.
    """
    cosines = np.empty((len(queries), len(vectors)), np.float32)
    for row in range(len(vectors)):
        for query in range(len(queries)):
            total = np.int32(0)
            for column in range(vectors.shape[1]):
                total = np.int32(total + np.int32(vectors[row, column] * queries[query, column]))
            cosines[query, row] = total / (UNIT * UNIT)
    return cosines
