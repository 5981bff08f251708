"""The default encoder: hashed words, pieces of words, word pairs and role-bound fields."""

import math
import zlib
from array import array
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, count

import numpy as np

from agent.encoders import Progress, Report, Spec, evidence, no_progress
from agent.hypervectors import Bundles, Fact, Ints, ragged
from agent.values import Scalar
from agent.words import split_words

DIMENSIONS = 2**17
_PIECE = 4
_LONGEST_WORD = 40
_WORD_GAIN, _PIECE_GAIN, _PAIR_GAIN, _FIELD_GAIN = 1, 1, 1, 3
# A component is packed into 32 bits: its signed value above, its position below.
_POSITION_BITS = 24
_MIX = 0x9E3779B1


class LexicalEncoder:
    spec: Spec = {"name": "lexical", "version": 1}  # noqa: RUF012
    dimensions = DIMENSIONS

    def prepare(self, reports: Sequence[Report], progress: Progress = no_progress) -> None:
        """Hashing needs no preparation."""

    def encode(
        self, reports: Sequence[Report], words: Sequence[list[str]] | None = None
    ) -> Bundles:
        if words is None:
            words = [split_words(report.text) for report in reports]
        numbers: defaultdict[str, int] = defaultdict(count().__next__)
        word_facts = np.fromiter(map(numbers.__getitem__, chain.from_iterable(words)), np.int64)
        word_rows = np.arange(len(reports)).repeat(list(map(len, words)))
        fields, field_members = _field_facts(reports, len(numbers))
        parts = [*map(_word_code, numbers), *map(_field_code, fields)]
        packed = np.frombuffer(b"".join(parts), dtype=np.int32)
        lengths = np.fromiter(map(len, parts), np.int64, len(parts)) >> 2

        adjacent = word_rows[1:] == word_rows[:-1]
        pairs, pair_facts = _numbered((word_facts[:-1] << 32 | word_facts[1:])[adjacent])
        whole_words = packed[lengths.cumsum() - lengths]
        pair_codes = _pair_codes(whole_words[pairs >> 32], whole_words[pairs & 0xFFFFFFFF])

        word_rows <<= 32
        uses = np.concatenate(
            [
                word_rows | word_facts,
                word_rows[1:][adjacent] | pair_facts + len(parts),
                np.array(field_members, dtype=np.int64),
            ]
        )
        uses.sort()
        members, repeats = _runs(uses)
        packed = np.concatenate([packed, pair_codes])
        lengths = np.concatenate([lengths, np.ones(len(pairs), dtype=np.int64)])

        vocabulary = list(numbers)

        def credit(fact: int) -> list[Fact]:
            if fact < len(vocabulary):
                return [Fact("text", vocabulary[fact])]
            if fact < len(parts):
                return [fields[fact - len(vocabulary)]]
            both = divmod(int(pairs[fact - len(parts)]), 2**32)
            return [Fact("text", vocabulary[word]) for word in both]

        return Bundles(
            ragged(
                # A fact counts once more each time that its repeats double.
                np.frexp(repeats)[1].astype(np.int8),
                members & 0xFFFFFFFF,
                np.bincount(members >> 32, minlength=len(reports)),
                len(lengths),
            ),
            ragged(
                (packed >> _POSITION_BITS).astype(np.int8),
                packed & (DIMENSIONS - 1),
                lengths,
                DIMENSIONS,
            ),
            credit,
        )


def _field_facts(reports: Sequence[Report], first: int) -> tuple[list[Fact], list[int]]:
    """The distinct facts, numbered from `first`, and each use of one as `row << 32 | number`."""
    numbers: defaultdict[Fact, int] = defaultdict(count(first).__next__)
    seen: dict[object, list[int]] = {}
    members = []
    for row, report in enumerate(reports):
        for name, value in report.fields.items():
            # True equals 1, and a list has no hash.
            key = (name, value) if type(value) is str else (name, repr(value), None)
            if key not in seen:
                found = evidence({name: value})
                seen[key] = [numbers[Fact(role, _shown(one))] for role, one in found]
            for number in seen[key]:
                members.append(row << 32 | number)
    return list(numbers), members


def _runs(ordered: Ints) -> tuple[Ints, Ints]:
    """As `np.unique` with counts, at a fraction of its fixed cost."""
    edges = np.ones(len(ordered) + 1, dtype=bool)
    edges[1:-1] = ordered[1:] != ordered[:-1]
    starts = edges.nonzero()[0]
    return ordered[starts[:-1]], starts[1:] - starts[:-1]


def _numbered(values: Ints) -> tuple[Ints, Ints]:
    """Likewise `np.unique` with the inverse."""
    order = values.argsort()
    distinct, repeats = _runs(values[order])
    numbers = np.empty_like(order)
    numbers[order] = np.arange(len(distinct)).repeat(repeats)
    return distinct, numbers


def _shown(value: Scalar) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)
    return str(value).strip().lower()


def _component(feature: str, gain: int) -> int:
    mixed = zlib.crc32(feature.encode()) * _MIX >> 8
    return (gain if mixed >> 23 & 1 else -gain) << _POSITION_BITS | mixed & (DIMENSIONS - 1)


@lru_cache(maxsize=2**15)
def _word_code(word: str) -> bytes:
    """The whole word first, then its pieces, which let a misspelling resemble it."""
    padded = f"<{word[:_LONGEST_WORD]}>"
    pieces = dict.fromkeys(padded[at : at + _PIECE] for at in range(len(padded) - _PIECE + 1))
    components = [_component(f"piece {piece}", _PIECE_GAIN) for piece in pieces]
    return array("i", [_component(word, _WORD_GAIN), *components]).tobytes()


@lru_cache(maxsize=2**12)
def _field_code(fact: Fact) -> bytes:
    """The value bound to its role, and its magnitude or its words, so that near values meet."""
    role, value = fact
    components = [_component(f"{role}={value}", _FIELD_GAIN)]
    try:
        number = float(value)
    except ValueError:
        words = dict.fromkeys(split_words(value))
        components += [_component(f"{role}:{word}", _WORD_GAIN) for word in words]
    else:
        magnitude = f"{role}~{number < 0}{math.frexp(number)[1]}"
        components.append(_component(magnitude, _FIELD_GAIN))
    return array("i", components).tobytes()


def _pair_codes(left: Ints, right: Ints) -> Ints:
    key = left.astype(np.uint64) << 32 | right.astype(np.uint32)
    key *= np.uint64(0x9E3779B97F4A7C15)
    mixed = ((key ^ key >> 32) * np.uint64(0xBF58476D1CE4E5B9) >> 40).astype(np.int32)
    values = (mixed >> 23) * (2 * _PAIR_GAIN) - _PAIR_GAIN
    return values << _POSITION_BITS | mixed & (DIMENSIONS - 1)
