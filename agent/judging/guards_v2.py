"""Version 2 of the guards. Stored decisions depend on it, so it never changes.

Unlike version 1, it judges each part of a report by itself, reads fields as well as text, asks a
warning word for evidence, and lets nothing go quiet on one answer that overturned an alert.
"""

import math
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache, partial
from itertools import repeat
from typing import NamedTuple

from agent.judging.guards import Objection, Scored, listed
from agent.judging.memo import Memo
from agent.judging.never_quiet import rules_of
from agent.judging.strangeness import Strangeness
from agent.judging.word_lists import says_no, says_yes
from agent.model.field_marks import field_marks, reading, value_words
from agent.model.model import Model
from agent.model.thresholds import Threshold, allowed_misses, threshold
from agent.model.vocabulary import Vocabulary
from agent.reports import Question, evidence
from agent.values import Scalar, as_role
from agent.words import split_words, telling_words

LONE_ANSWER = "one answer that overturned an alert"
"""The subject of a `too_close` objection that only a second case can lift."""

_ALWAYS_NOVEL = 0.5
_FEWEST_SIGHTINGS = 4
_BY_CHANCE = 0.001  # A warning word's sightings are less likely than this to be chance.
_MODES_REMEMBERED = 16


class _Findings(NamedTuple):
    strange: set[str]
    warnings: set[str]


class _Words(NamedTuple):
    """What the cases say of words in one mode. It holds from batch to batch, until they change."""

    strangeness: Strangeness
    warns: Callable[[str], bool]
    warns_everywhere: Callable[[str], bool]

    @classmethod
    def of(cls, model: Model, mode: str) -> "_Words":
        kept: dict[str, _Words] = model.guarded_words
        if mode not in kept:
            if len(kept) == _MODES_REMEMBERED:
                del kept[next(iter(kept))]
            own, every = model.vocabulary(mode), model.vocabulary(None)
            kept[mode] = cls(
                Strangeness(own, every),
                Memo(partial(_warns_in_mode, own, every)).__getitem__,
                Memo(partial(_warns, every)).__getitem__,
            )
        return kept[mode]


class GuardsV2:
    def __init__(self, model: Model, mode: str) -> None:
        self._model, self._mode = model, mode
        self._rules = rules_of(model.policy)
        self._own, self._all = model.vocabulary(mode), model.vocabulary(None)
        self._strangeness, self._warns, self._warns_everywhere = _Words.of(model, mode)
        self._novelty_limit = min(model.fit.novelty_limits.get(mode, 0.0), _ALWAYS_NOVEL)
        self._threshold = self.threshold(model, mode)
        # Fields recur within a batch far more than texts do.
        self._in_field = lru_cache(maxsize=None, typed=True)(self._read_field)

    @staticmethod
    def threshold(model: Model, mode: str, without: Collection[int] = ()) -> Threshold:
        """A case with a strange part would not have gone quiet, so it spends none of the budget."""
        if not without and mode in model.guarded_thresholds:
            return model.guarded_thresholds[mode]
        risks, budget = model.risks(mode, without), model.policy.miss_budget
        strangeness = Strangeness(model.vocabulary(mode), model.vocabulary(None), left_out=1)
        wanted = max(allowed_misses(len(risks.margins), budget), 1)
        margins = risks.margins.copy()
        for index, text in risks.riskiest_first():
            if strangeness.in_text(text):
                margins[index] = 0
            elif not (wanted := wanted - 1):
                break
        found = threshold(margins, budget)
        if not without:
            model.guarded_thresholds[mode] = found
        return found

    def objections(self, scored: Scored) -> Iterator[Iterator[Objection]]:
        model, pushes = self._model, [0.0] * len(scored.leads)
        if (lone := model.lone_answers()).count:
            gains = model.prototypes.get(self._mode).gains
            found = lone.greatest_push(scored.hypervectors, self._mode, gains, model.quiet_columns)
            pushes = found.tolist()
        return map(self._against, scored.questions, scored.leads.tolist(), pushes)

    def _against(self, question: Question, lead: float, lone_push: float) -> Iterator[Objection]:
        mode, words = self._mode, split_words(question.text)
        # Other modes' cases can raise an alert here, but cannot silence one.
        if not 0 < self._threshold.cases < self._own.cases:
            yield Objection("no_cases", mode)
        if question.conflict:
            yield Objection("conflict")
        if rule := self._rules.broken_by(question, question.asset):
            yield Objection("rule", subject=rule)
        strange, warnings = self._read(question, words)
        if (strange := strange - warnings) or not words:  # A warning is the more telling reason.
            yield Objection("novel", mode, listed(strange))
        if warnings and (everywhere := set(filter(self._warns_everywhere, warnings))):
            yield Objection("warning_word", subject=listed(everywhere))
        elif warnings:
            yield Objection("warning_word", mode, listed(warnings))
        if (needed := self._threshold.value) is not None and lead - lone_push <= needed:
            yield Objection("too_close", mode, "" if lead <= needed else LONE_ANSWER)

    def _read(self, question: Question, words: list[str]) -> _Findings:
        found = _Findings(self._strangeness.in_text(question.text, words), set())
        if not self._own.harmless.issuperset(words):
            telling = telling_words(words)
            if len(new := telling - self._own.known) / len(telling) > self._novelty_limit:
                found.strange.update(new)
            found.warnings.update(self._warnings(words))
        for name, values in question.fields.items():
            for _, value in evidence({name: values}):
                if not self._repeats_the_path(name, value, question.asset):
                    strange, warnings = self._in_field(name, value)
                    found.strange.update(strange)
                    found.warnings.update(warnings)
        return found

    def _repeats_the_path(self, name: str, value: Scalar, asset: str) -> bool:
        """A part of the asset's path is no evidence, but `fire: "1"` on line 1 is no such part."""
        if value not in asset.split("/"):
            return False
        return reading(value) is None or self._rules.term_in(name) is None

    def _read_field(self, name: str, value: Scalar) -> _Findings:
        # The role has lost the capitals that part the words of a name such as `H2SLevel`.
        role, names_a_hazard = as_role(name), self._rules.term_in(name) is not None
        is_strange = self._strangeness.in_field(name, value, names_a_hazard=names_a_hazard)
        marks, words = list(field_marks({role: value})), []
        if f"{role}:" not in self._own.harmless and not says_no(value):
            is_flag_or_reading = says_yes(value) or reading(value) is not None
            words = split_words(role) if is_flag_or_reading else value_words(value)
        elif says_no(value) or reading(value) is not None:
            marks = []  # A reading is judged by its distance from the usual ones.
        shown = {f"{role}={str(value)[:60]}"}
        return _Findings(shown if is_strange else set(), self._warnings([*marks, *words]))

    def _warnings(self, words: list[str]) -> set[str]:
        return set(filter(self._warns, self._all.known.intersection(words)))


def _warns_in_mode(own: Vocabulary, every: Vocabulary, word: str) -> bool:
    return word not in own.harmless and (_warns(own, word) or _warns(every, word))


def _warns(cases: Vocabulary, word: str) -> bool:
    """Tell whether a word is in too many cases for all to have needed attention by chance."""
    if word in cases.harmless:
        return False
    sightings = cases.sightings(word).attention
    share = cases.needed_attention / max(cases.cases, 1)
    chance = math.prod(repeat(share, sightings))  # A power may round differently elsewhere.
    return sightings >= _FEWEST_SIGHTINGS and chance < _BY_CHANCE
