"""A kind is one alarm that repeats. Rulings name kinds by their ids, so this never changes."""

import re
import unicodedata
from functools import lru_cache

from agent.canonical import digest
from agent.redaction import redacted_kind
from agent.words import split_words

# A number is a measured value only if it stands free: AHU13, P-101 and 4.5bar are words.
_VALUE = re.compile(
    r"(?=[-+0-9])(?<![^\s(\[=:<>])[-+]?[0-9]{1,30}(?:[.,][0-9]{1,30})*"
    r"(?=$|[\s)\]%\u00b0]|[.,;:!](?:\s|$))"
)
_THOUSANDS = re.compile(r"[-+]?[0-9]{1,3}(?:,[0-9]{3})+")
KIND_ID = re.compile(r"k-[0-9a-f]{16}")


@lru_cache(maxsize=2**14)
def kind_of(asset: str, key: str | None, text: str) -> str:
    """Return the id of an incident's kind, which is the same in every store.

    With a key, the text's measured values are left out. With none, a number may be the danger.

    >>> same = lambda key, one, other: kind_of("a", key, one) == kind_of("a", key, other)
    >>> same("LT1", "level 81.2 high", "Level 83 HIGH"), same(None, "level 81 high", "level 9 high")
    (True, False)
    >>> same("LT1", "level high", "level high high"), same("F", "AHU13 fail", "AHU14 fail")
    (False, False)
    """
    if kind := redacted_kind(text):
        return kind
    text = unicodedata.normalize("NFKC", text)
    if key:
        words, values = split_words(without_values(text)), []
    else:
        words, values = split_words(text), _VALUE.findall(text)
    return f"k-{digest([asset, key, words, values])[:16]}"


def measured_values(text: str) -> list[float]:
    """Return the free-standing numbers of a text, in order.

    >>> measured_values("AHU13 at -4,5 C for 1,200.5 s (limit: 95,000)")
    [-4.5, 1200.5, 95000.0]
    """
    return list(map(_number, _VALUE.findall(unicodedata.normalize("NFKC", text))))


def without_values(text: str) -> str:
    return _VALUE.sub(" ", text)


def _number(written: str) -> float:
    """The last comma or point is the decimal mark, except for commas that could part thousands.

    A source that writes three decimals after a comma is so read a thousand times too large, but
    always, so its values still compare.
    """
    if _THOUSANDS.fullmatch(written):
        return float(written.replace(",", ""))
    *whole, fraction = re.split(r"[.,]", written)
    return float(f"{''.join(whole)}.{fraction}" if whole else fraction)
