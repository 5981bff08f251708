"""A fit, the cases that count under it, and what is derived from them for each mode."""

from collections.abc import Collection
from typing import Any

import numpy as np

from agent.decisions import Verdict
from agent.encoding.encoder import Encoder
from agent.encoding.hypervectors import Floats, Ints
from agent.limits import DEFAULT_CACHE_BYTES
from agent.model.blocks import Block
from agent.model.casebook import Casebook, StoredBlock
from agent.model.fit import Fit, Weights
from agent.model.lone_answers import LoneAnswers
from agent.model.prototypes import CacheObserver, PrototypeCache
from agent.model.thresholds import Risks, Threshold, quiet_margins, threshold
from agent.model.vocabulary import Vocabulary
from agent.policy import Policy


class Model:
    """A model starts with no cases: `add` the fit's own, then any that were weighed after it."""

    def __init__(
        self,
        fit: Fit,
        encoder: Encoder,
        policy: Policy,
        cache_bytes: int = DEFAULT_CACHE_BYTES,
        observer: CacheObserver | None = None,
    ) -> None:
        self.fit, self.encoder, self.policy = fit, encoder, policy
        self.quiet_labels = frozenset(policy.quiet_labels)
        self.quiet_columns = np.array([label in self.quiet_labels for label in fit.labels], bool)
        self.casebook = Casebook(fit)
        self.prototypes = PrototypeCache(
            fit,
            self.casebook,
            encoder.dimensions,
            0 if policy.strategy == "transient" else cache_bytes,
            observer or CacheObserver(),
        )
        self._vocabularies: dict[str | None, Vocabulary] = {}
        self._thresholds: dict[str, Threshold] = {}
        self._lone_answers: LoneAnswers | None = None
        self.guarded_thresholds: dict[str, Threshold] = {}
        """The guards may keep their own thresholds here. Any change of the cases empties it."""
        self.guarded_words: dict[str, Any] = {}
        """The same goes for what they have worked out about the words in each mode."""
        self.verdicts: dict[bytes, Verdict] = {}
        """And for the verdicts on recent questions, since half of a plant's reports repeat."""

    def add(self, blocks: list[Block], cases: Weights) -> None:
        """Add the blocks' cases. `cases` has a row for each of them, in the same order."""
        start = 0
        for block in blocks:
            self._update(self.casebook.add(block, cases.take(slice(start, start + len(block)))), 1)
            start += len(block)

    def remove(self, entries: Ints) -> None:
        for stored in self.casebook.remove(entries):
            self._update(stored, -1)

    def modes(self) -> list[str]:
        """Return the modes that have standing cases."""
        return sorted(
            {
                stored.block.modes.names[code]
                for stored in self.casebook.blocks
                for code in np.unique(stored.block.modes.codes[stored.standing])
            }
        )

    def prepare(self, mode: str) -> None:
        """Build everything that judging in this mode needs, ahead of time."""
        self.prototypes.get(mode)
        self.vocabulary(mode)
        self.vocabulary(None)
        self.lone_answers()

    def vocabulary(self, mode: str | None) -> Vocabulary:
        """Return the vocabulary of one mode's cases, or of all cases if `mode` is None."""
        if mode not in self._vocabularies:
            vocabulary = Vocabulary(self.casebook.lexicon)
            for stored in self.casebook.blocks:
                self._count(vocabulary, mode, stored, 1)
            self._vocabularies[mode] = vocabulary
        return self._vocabularies[mode]

    def threshold(self, mode: str) -> Threshold:
        """Return the threshold that holds the miss budget with no help from any other guard."""
        if mode not in self._thresholds:
            self._thresholds[mode] = threshold(self.risks(mode).margins, self.policy.miss_budget)
        return self._thresholds[mode]

    def risks(self, mode: str, without: Collection[int] = ()) -> Risks:
        """Return the mode's cases that needed attention, but for those at the places `without`."""
        scores: list[Floats] = [np.empty((0, len(self.fit.labels)))]
        rows: list[tuple[Block, Ints]] = []
        for stored in self.casebook.blocks:
            needed = stored.in_mode(mode) & ~stored.block.labels.among(self.quiet_labels)
            if without:
                needed &= ~np.isin(stored.block.entries, list(without))
            scores.append(stored.cases.held_out[needed])
            rows.append((stored.block, needed.nonzero()[0]))
        return Risks(quiet_margins(np.concatenate(scores), self.quiet_columns), rows)

    def lone_answers(self) -> LoneAnswers:
        if self._lone_answers is None:
            self._lone_answers = LoneAnswers(self.fit, self.casebook, self.quiet_labels)
        return self._lone_answers

    def _update(self, stored: StoredBlock, sign: int) -> None:
        self._lone_answers = None
        self.guarded_thresholds.clear()
        self.guarded_words.clear()
        self.verdicts.clear()
        self.prototypes.update(stored, sign)
        for mode, vocabulary in self._vocabularies.items():
            self._count(vocabulary, mode, stored, sign)
        for mode in stored.block.modes.names:
            self._thresholds.pop(mode, None)

    def _count(
        self, vocabulary: Vocabulary, mode: str | None, stored: StoredBlock, sign: int
    ) -> None:
        quiet = stored.block.labels.among(self.quiet_labels)
        vocabulary.count(stored.block, stored.words, stored.in_mode(mode), quiet, sign)
