"""The default encoder: a report is a bundle of its words, word pairs and role-bound fields.

A fact counts once more each time that its repeats double.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate, chain, count, pairwise
from typing import TypeVar

import numpy as np

from agent.encoders import Progress, Report, Spec, evidence, no_progress
from agent.hashing import DIMENSIONS, field_code, pair_code, pair_components, unpack, word_code
from agent.hypervectors import Bundles, Fact, Ints, assemble, ragged
from agent.values import Fields, Scalar
from agent.words import split_words

_T = TypeVar("_T")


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
        if len(reports) == 1:
            return _encode_one(words[0], reports[0].fields)
        return _encode_many(words, [report.fields for report in reports])


def _encode_one(words: list[str], fields: Fields) -> Bundles:
    """The plain way. For one report, NumPy's fixed costs are more than all the work."""
    singles, values, pairs = _tally(words), _tally(_facts(fields)), _tally(list(pairwise(words)))
    parts = [*map(word_code, singles), *map(field_code, values), *map(pair_code, pairs)]
    repeats = chain(singles.values(), values.values(), pairs.values())
    gains = np.fromiter(map(int.bit_length, repeats), np.int8, len(parts))
    row = np.array([0, len(parts)], dtype=np.int32)
    facts = [*singles, *values, *pairs]

    def credit(number: int) -> list[Fact]:
        fact = facts[number]
        if isinstance(fact, Fact):
            return [fact]
        return [Fact("text", word) for word in ([fact] if isinstance(fact, str) else fact)]

    return Bundles(
        assemble(gains, np.arange(len(parts), dtype=np.int32), row, len(parts)),
        unpack(np.frombuffer(b"".join(parts), np.int32), _starts(parts)),
        credit,
    )


def _encode_many(words: Sequence[list[str]], fields: list[Fields]) -> Bundles:
    """Facts are numbered across the batch: words, then fields, then pairs."""
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    word_facts = np.fromiter(map(numbers.__getitem__, chain.from_iterable(words)), np.int64)
    rows = np.arange(len(words)) << 32
    word_rows = rows.repeat(list(map(len, words)))
    values, field_facts, field_counts = _number_fields(fields, len(numbers))
    parts = [*map(word_code, numbers), *map(field_code, values)]
    packed = np.frombuffer(b"".join(parts), dtype=np.int32)
    starts = _starts(parts)

    adjacent = word_rows[1:] == word_rows[:-1]
    pairs, pair_facts = _numbered((word_facts[:-1] << 32 | word_facts[1:])[adjacent])
    whole_words = packed[starts[:-1]]
    paired = pair_components(whole_words[pairs >> 32], whole_words[pairs & 0xFFFFFFFF])
    starts = np.concatenate([starts, starts[-1] + np.arange(1, len(pairs) + 1, dtype=np.int32)])

    uses = np.concatenate(
        [
            word_rows | word_facts,
            rows.repeat(field_counts) | np.array(field_facts, dtype=np.int64),
            word_rows[1:][adjacent] | pair_facts + len(parts),
        ]
    )
    uses.sort()
    members, repeats = _runs(uses)
    gains = np.frexp(repeats)[1].astype(np.int8)
    sizes = np.bincount(members >> 32, minlength=len(words))
    vocabulary = list(numbers)

    def credit(fact: int) -> list[Fact]:
        if fact < len(vocabulary):
            return [Fact("text", vocabulary[fact])]
        if fact < len(parts):
            return [values[fact - len(vocabulary)]]
        both = divmod(int(pairs[fact - len(parts)]), 2**32)
        return [Fact("text", vocabulary[word]) for word in both]

    return Bundles(
        ragged(gains, members & 0xFFFFFFFF, sizes, len(parts) + len(pairs)),
        unpack(np.concatenate([packed, paired]), starts),
        credit,
    )


def _number_fields(reports: list[Fields], first: int) -> tuple[list[Fact], list[int], list[int]]:
    """The distinct facts; each use of one, numbered from `first`; how many each report has."""
    numbers: defaultdict[Fact, int] = defaultdict(count(first).__next__)
    seen: dict[object, list[int]] = {}
    uses: list[int] = []
    counts = []
    for fields in reports:
        before = len(uses)
        for item in fields.items():
            # True equals 1, and a list has no hash.
            key = item if type(item[1]) is str else repr(item)
            if (found := seen.get(key)) is None:
                found = seen[key] = [numbers[fact] for fact in _facts(dict([item]))]
            uses += found
        counts.append(len(uses) - before)
    return list(numbers), uses, counts


def _tally(facts: list[_T]) -> dict[_T, int]:
    once = dict.fromkeys(facts, 1)
    return once if len(once) == len(facts) else Counter(facts)


def _starts(parts: list[bytes]) -> Ints:
    """Where each part's components begin, and where the last one's end."""
    return np.fromiter(accumulate(map(len, parts), initial=0), np.int32, len(parts) + 1) >> 2


def _facts(fields: Fields) -> list[Fact]:
    return [Fact(role, _shown(value)) for role, value in evidence(fields)]


def _shown(value: Scalar) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)
    return str(value).strip().lower()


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
