"""Split text into words, in any script. Stored fits depend on this, so it never changes."""

import unicodedata
from functools import cache

# Scripts written without spaces. Each character counts as a word, so word pairs are bigrams.
_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")
_ASCII = bytes(ord(chr(code).lower()) if chr(code).isalnum() else 32 for code in range(128)) * 2


def split_words(text: str) -> list[str]:
    """
    >>> split_words("Pump P-101 OFFLINE, Überdruck")
    ['pump', 'p', '101', 'offline', 'überdruck']
    >>> split_words("P7泵停机")
    ['p7', '泵', '停', '机']
    """
    if text.isascii():
        return text.encode().translate(_ASCII).decode().split()
    return "".join(map(_spaced, unicodedata.normalize("NFKC", text).casefold())).split()


@cache
def _spaced(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Cf" and character != "\u200b":
        return ""  # A soft hyphen or a joiner sits inside a word.
    if category[0] not in "LMN":
        return " "
    if category[0] == "L" and unicodedata.name(character, "").startswith(_UNSPACED):
        return f" {character} "
    return character
