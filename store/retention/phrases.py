"""Find phrases in stored text, however it was quoted or encoded on the way in."""

import json
import re
from collections.abc import Iterable, Iterator

from agent.redaction import REDACTED

# In JSON, a line break is a backslash and a letter.
_SPACE = r"(?:\s|\\[nrt])+"
_STARTS, _ENDS = r"(?:(?<![a-z0-9])|(?<=\\[nrt]))", r"(?![a-z0-9])"


class Phrases:
    r"""Match any of some phrases as whole words, whatever their case and spacing.

    >>> name = Phrases(["Ann Müller"])
    >>> name.found_in('{"by": "ANN  M\\u00fcller"}'), name.found_in("Joann Müller")
    (True, False)
    >>> name.erased_from("7;ann müller;ok".encode("cp1252"))
    b'7;[redacted];ok'
    """

    def __init__(self, phrases: Iterable[str]) -> None:
        forms = {form for phrase in phrases if phrase.split() for form in _patterns(phrase)}
        # The longest comes first, so that no part of it is left behind by a shorter one.
        either = "|".join(sorted(forms, key=lambda form: (-len(form), form)))
        self._pattern = re.compile(either, re.IGNORECASE) if forms else None

    def __bool__(self) -> bool:
        return self._pattern is not None

    def found_in(self, value: object) -> bool:
        if isinstance(value, bytes):
            value = value.decode(errors="surrogateescape")
        return isinstance(value, str) and bool(self._pattern and self._pattern.search(value))

    def erased_from(self, value: bytes) -> bytes:
        text = value.decode(errors="surrogateescape")
        erased = self._pattern.sub(REDACTED, text) if self._pattern else text
        return erased.encode(errors="surrogateescape")


def strings_in(value: object) -> Iterator[str]:
    """Yield the text values in decoded JSON, but not its keys."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def _patterns(phrase: str) -> Iterator[str]:
    words = phrase.split()
    starts = _STARTS if _is_plain(words[0][0]) else ""
    ends = _ENDS if _is_plain(words[-1][-1]) else ""
    for spelling in zip(*map(_spellings, words), strict=True):
        yield starts + _SPACE.join(map(re.escape, spelling)) + ends


def _is_plain(character: str) -> bool:
    """Other scripts may have no spaces between words, so a phrase there can start anywhere."""
    return character.isascii() and character.isalnum()


def _spellings(word: str) -> tuple[str, ...]:
    in_json = (json.dumps(word, ensure_ascii=only_ascii)[1:-1] for only_ascii in (False, True))
    try:
        in_windows = word.encode("cp1252").decode(errors="surrogateescape")
    except UnicodeEncodeError:
        in_windows = word
    return word, word.replace('"', '""'), in_windows, *in_json
