"""Find the parts of a report that are unlike a mode's quiet cases, for version 2 of the guards.

A danger is often a few words added to a familiar report. So each part is judged by itself, and the
familiar words around it cannot dilute it. Stored decisions depend on this, so it never changes.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import filterfalse

from agent.judging.memo import Memo
from agent.judging.terms import TermFinder
from agent.judging.word_lists import ALARMING, FILLER, says_no, says_yes
from agent.model.field_marks import STEPS_TO_DOUBLE, reading, reading_marks, value_words
from agent.model.vocabulary import Vocabulary
from agent.values import Scalar, as_role
from agent.words import split_joined, split_words

# Each word gets points for how unusual it is in the mode's quiet cases.
_USUAL, _UNCOMMON, _STRANGE, _TOO_MANY = 0, 1, 2, 4
_WINDOW = 3  # This many words in a row are strange together if they have `_TOO_MANY` points.
_RARE = 500  # A word is rare if fewer than one in this many quiet cases have it.

_CLAUSE_END = re.compile(
    r"[,;:!?()\[\]|\n\u2013\u2014\u3001\u3002\uff01\uff0c\uff1a\uff1b]|\.(?=\s)|\s[-/]+\s"
)
_ENDINGS = ("", "s", "es", "e", "ed", "d", "ing", "ly", "ion", "ions", "ment")
_SHORTEST_STEM = 4
_SHORTEST_WORD = 3
_ALARMING = TermFinder(ALARMING)


class Strangeness:
    """It remembers what the cases say of each word, so make a new one when they change."""

    def __init__(self, own: Vocabulary, everywhere: Vocabulary, left_out: int = 0) -> None:
        """With `left_out` of 1, a case that needed attention is read as if it were a new report."""
        self._own, self._everywhere, self._left_out = own, everywhere, left_out
        self._points = Memo(self._points_of).__getitem__
        self._stands_out = Memo(self._is_strange).__getitem__
        self._holds_only_codes = Memo(self._has_no_value_marks).__getitem__

    def in_text(self, text: str, words: list[str] | None = None) -> set[str]:
        """Return the unusual words of each strange part. `words` saves splitting the text."""
        if words and not any(map(self._stands_out, filterfalse(str.isdigit, words))):
            return set()
        return _strange_parts(text, self._points)

    def in_field(self, name: str, value: Scalar, *, names_a_hazard: bool) -> bool:
        """Compare a value with those that the quiet cases have in the same field."""
        role, harmless = as_role(name), self._own.harmless
        if names_a_hazard and says_no(value):
            return False
        if f"{role}:" not in harmless:
            return not says_no(value) and (names_a_hazard or self._in_new_field(name, value))
        if (number := reading(value)) is not None:
            within = 1 if names_a_hazard else STEPS_TO_DOUBLE
            # A single digit is more likely a priority or a state than a measurement.
            is_setting = number.is_integer() and abs(number) < 10
            return harmless.isdisjoint(reading_marks(role, number, 0 if is_setting else within))
        words = value_words(value)
        if names_a_hazard and not words:
            # What looks like a code may be a reading such as "500mg/m3", or a state.
            return not self._holds_only_codes(role)
        new = {word for word in words if f"{role}:{word}" not in harmless}
        # A value of one word is a setting, such as a priority, which no text can vouch for.
        if not new or names_a_hazard or len(words) == 1:
            return bool(new)
        text = split_joined(str(value))
        return bool(_strange_parts(text, lambda w: self._points(w) if w in new else _USUAL))

    def _has_no_value_marks(self, role: str) -> bool:
        bare = f"{role}:"
        return not any(mark.startswith(bare) and mark != bare for mark in self._own.harmless)

    def _in_new_field(self, name: str, value: Scalar) -> bool:
        """With nothing to compare it with, a field is read as the words that it stands for."""
        if says_yes(value):
            return bool(self.in_text(split_joined(name)))
        if reading(value) is not None:
            return _TOO_MANY in map(self._points, split_words(split_joined(name)))
        return bool(value_words(value) and self.in_text(split_joined(str(value))))

    def _is_strange(self, word: str) -> bool:
        return _says_something(word) and self._points(word) >= _STRANGE

    def _points_of(self, word: str) -> int:
        own = self._own
        quiet = own.sightings(word).quiet if word in own.harmless else 0
        is_rare = not quiet or quiet * _RARE < own.cases - own.needed_attention
        if _is_alarming(word):
            return _TOO_MANY if is_rare else _UNCOMMON
        if quiet:
            return _UNCOMMON if is_rare else _USUAL
        is_harmless_elsewhere = (
            word in self._everywhere.harmless and sum(own.sightings(word)) <= self._left_out
        )
        if is_harmless_elsewhere or not own.harmless.isdisjoint(_other_forms(word)):
            return _UNCOMMON
        return _STRANGE


def _strange_parts(text: str, points_of: Callable[[str], int]) -> set[str]:
    clauses = list(filter(None, map(_what_it_says, _CLAUSE_END.split(text))))
    # With no punctuation to set it apart, an addition shows only as a strange first or last word.
    ends = (clauses[0][0], clauses[-1][-1]) if clauses else ()
    found = {word for word in ends if points_of(word) >= _STRANGE}
    for words in clauses:
        points = list(map(points_of, words))
        if max(points) < _STRANGE:
            continue
        strange = [word for word, own in zip(words, points, strict=True) if own >= _STRANGE]
        windows = (points[at : at + _WINDOW] for at in range(len(words)))
        if 2 * len(strange) >= len(words) or max(map(sum, windows)) >= _TOO_MANY:
            found.update(strange)
    return found


def _what_it_says(clause: str) -> list[str]:
    # Numbers are left out first, since they seldom recur and would only crowd the caches.
    return list(filter(_says_something, filterfalse(str.isdigit, split_words(clause))))


@lru_cache(maxsize=2**14)
def _is_alarming(word: str) -> bool:
    return _ALARMING.find(word) is not None


@lru_cache(maxsize=2**14)
def _says_something(word: str) -> bool:
    """Filler, numbers, tags and stray letters say nothing. A Chinese character is a word."""
    is_short = word.isascii() and len(word) < _SHORTEST_WORD
    return _is_alarming(word) or not (is_short or word in FILLER or any(map(str.isdigit, word)))


def _other_forms(word: str) -> Iterator[str]:
    for ending in _ENDINGS:
        if word.endswith(ending) and len(stem := word.removesuffix(ending)) >= _SHORTEST_STEM:
            yield from (stem + other for other in _ENDINGS)
