"""The sparse hypervector of a word, a word pair or a field. Stored fits depend on every bit.

A component is packed into 32 bits: its signed value above, its position below.
"""

import math
import zlib
from array import array
from functools import lru_cache
from typing import Any

import numpy as np

from agent.encoding.hypervectors import Fact, Ints, Sparse, assemble
from agent.words import split_words

DIMENSIONS = 2**17
_PIECE = 4
_LONGEST_WORD = 40
_FIELD_GAIN = 3
_POSITION_BITS = 24
_ALL_64 = 2**64 - 1


@lru_cache(maxsize=2**15)
def word_code(word: str) -> bytes:
    """Encode the whole word, then its pieces, so that a misspelling resembles the word."""
    padded = f"<{word[:_LONGEST_WORD]}>"
    pieces = {f"piece {padded[at : at + _PIECE]}": None for at in range(len(padded) - _PIECE + 1)}
    return array("i", map(feature_code, (word, *pieces))).tobytes()


@lru_cache(maxsize=2**12)
def field_code(fact: Fact) -> bytes:
    """Encode a value with its role, plus its magnitude or words, so near values look alike."""
    role, value = fact
    components = [feature_code(f"{role}={value}", _FIELD_GAIN)]
    try:
        number = float(value)
    except ValueError:
        components += [feature_code(f"{role}:{word}") for word in dict.fromkeys(split_words(value))]
    else:
        magnitude = f"{role}~{number < 0}{math.frexp(number)[1]}"
        components.append(feature_code(magnitude, _FIELD_GAIN))
    return array("i", components).tobytes()


@lru_cache(maxsize=2**14)
def pair_code(pair: tuple[str, str]) -> bytes:
    left, right = (array("I", word_code(word))[0] for word in pair)
    return array("I", [_pair_component(left, right)]).tobytes()


def pair_components(left: Ints, right: Ints) -> Ints:
    """Compute `pair_code` for many pairs at once, from the first component of each word."""
    wide = (side.astype(np.uint32).astype(np.uint64) for side in (left, right))
    return np.asarray(_pair_component(*wide), dtype=np.int32)


def unpack(components: Ints, starts: Ints) -> Sparse:
    values = (components >> _POSITION_BITS).astype(np.int8)
    return assemble(values, components & (DIMENSIONS - 1), starts, DIMENSIONS)


def feature_code(feature: str, gain: int = 1) -> int:
    mixed = zlib.crc32(feature.encode()) * 0x9E3779B1 >> 8
    return (gain if mixed >> 23 & 1 else -gain) << _POSITION_BITS | mixed & (DIMENSIONS - 1)


def _pair_component(left: Any, right: Any) -> Any:
    """Hash a pair, with the same result for Python integers and for uint64 arrays."""
    key = (left << 32 | right) * 0x9E3779B97F4A7C15 & _ALL_64
    mixed = ((key ^ key >> 32) * 0xBF58476D1CE4E5B9 & _ALL_64) >> 40
    value = (mixed >> 23) * 2 + 255 & 255
    return value << _POSITION_BITS | mixed & (DIMENSIONS - 1)
