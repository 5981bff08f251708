"""Find a hazard term however it is typed. Version 2 of the guards depends on this."""

import re
import string
import unicodedata
from collections.abc import Iterable, Iterator

from agent.judging.memo import Memo
from agent.words import split_joined, split_words

_ACCENTS = re.compile("[\u0300-\u036f]")
# A text's shape has "a" for each small letter, "A" for each capital and "0" for each digit.
_SHAPES = bytes.maketrans(
    (string.ascii_letters + string.digits).encode(), b"a" * 26 + b"A" * 26 + b"0" * 10
)
_RUN_TOGETHER = ("aA", "AAa", "A0", "a0", "0A", "0a")
_NUMBERS = re.compile(r"[0-9]+")
_LAST_NUMBER = re.compile(r"(?<![0-9])[0-9]+(?=[a-z]*\b)")


class TermFinder:
    """A term is a word or several in a row, and a final * matches any ending.

    >>> finder = TermFinder(["h2s", "fire", "fumée*"])
    >>> [finder.find(text) for text in ("H₂S50ppm", "Zone3FireDetected", "FUMEES", "firewall")]
    ['h2s', 'fire', 'fumée*', None]
    """

    def __init__(self, terms: Iterable[str]) -> None:
        self._by_first_word: dict[str, list[tuple[str, str]]] = {}
        self._by_stem: dict[str, list[tuple[str, str]]] = {}
        for term in terms:
            words, is_stem = split_words(_plain(term)), term.rstrip().endswith("*")
            index = self._by_stem if is_stem and len(words) == 1 else self._by_first_word
            pattern = f" {' '.join(words)}{'' if is_stem else ' '}"
            index.setdefault("".join(words[:1]), []).append((pattern, term))
        self._stem_lengths = sorted(set(map(len, self._by_stem)))
        self._initials = {word[:1] for word in (*self._by_first_word, *self._by_stem)}
        self._opened_by = Memo(self._look_up).__getitem__

    def find(self, text: str) -> str | None:
        """Return the first term in the text."""
        for reading in _readings(text):
            if candidates := list(filter(None, map(self._opened_by, reading))):
                spaced = f" {' '.join(reading)} "
                for patterns in dict.fromkeys(candidates):
                    for pattern, term in patterns:
                        if pattern in spaced:
                            return term
        return None

    def _look_up(self, word: str) -> tuple[tuple[str, str], ...]:
        if word[:1] not in self._initials:
            return ()
        stems = (one for size in self._stem_lengths for one in self._by_stem.get(word[:size], ()))
        return (*self._by_first_word.get(word, ()), *stems)


def _plain(text: str) -> str:
    """Remove accents, and write subscripts and wide letters as plain ones."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))


def _readings(text: str) -> Iterator[list[str]]:
    plain = _plain(text)
    yield split_words(plain)
    shape = plain.encode("ascii", "replace").translate(_SHAPES).decode()
    if any(map(shape.__contains__, _RUN_TOGETHER)):
        parted = " ".join(split_words(split_joined(plain)))
        yield parted.split()
        # A formula has digits of its own, so "h2s50ppm" is also tried with only its reading apart.
        for numbers in (_LAST_NUMBER, _NUMBERS):
            yield numbers.sub(r" \g<0> ", parted).split()
