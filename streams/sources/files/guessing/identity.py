"""Which columns say where an alarm is, which alarm it is, and what it means."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from streams.sources.files.guessing.profile import Column, variety

_FULL = 0.9
_MOST_TEXTS = 3

Matched = Callable[[Sequence[Column]], int]
"""Counts the clears that follow their raise, if these columns tell one alarm from another."""


@dataclass
class Identity:
    asset: list[Column] = field(default_factory=list)
    key: list[Column] = field(default_factory=list)
    text: list[Column] = field(default_factory=list)

    @property
    def tag(self) -> list[Column]:
        """The columns that a clear must share with its raise."""
        return self.asset + self.key


def by_headings(columns: Sequence[Column]) -> Identity:
    """Choose from headings and from the look of the values, before any rows are paired."""
    text = _texts(columns)
    rest = [one for one in _names(columns) if one not in text and one.filled >= _FULL]
    asset = [one for one in rest if one.hinted("asset") and not one.hinted("tag", "type")]
    rest = [one for one in rest if one not in asset and (one.is_number or not one.hinted("state"))]
    tags = [one for one in rest if one.hinted("tag") and not one.hinted("type", "condition")]
    tags = tags or [one for one in rest if one.hinted("code", "name") and len(one.counts) > 1]
    tags = tags or [one for one in rest if not one.hints and _is_like_a_tag(one)]
    key = sorted(tags, key=lambda one: (one.hinted("asset"), -len(one.counts)))[:1]
    asset.sort(key=lambda one: len(one.counts))
    # A "Location Tag" beside a "Source" is the unit, and the source is the equipment in it.
    if units := [one for one in tags if one.hinted("asset") and one not in key and not asset]:
        asset = [units[0], *key]
    conditions = [one for one in columns if one.hinted("condition") and not one.is_number]
    text = [one for one in conditions if one not in text and one.counts][:1] + text
    return Identity(asset, key, text)


def refined(first: Identity, columns: Sequence[Column], matched: Matched) -> Identity:
    """Return the finest identity under which the clears still find their raises.

    Under one that is too coarse, the clear of one alarm would end another that is still on.
    """
    found = Identity([], list(first.key), first.text)
    others = [one for one in _names(columns) if one not in first.tag + first.text]
    others.sort(key=lambda one: (not one.hinted("condition", "type"), -len(one.counts)))
    conditions = [one for one in first.text if one.hinted("condition")]
    best = matched(found.tag) if found.tag else 0
    for column in dict.fromkeys([*first.asset, *conditions, *others, *first.text]):
        if column not in (*first.asset, *conditions) and not _tells_apart(column, found.tag):
            continue
        count = matched([*found.tag, column])
        # Under a coarse identity a few clears match by chance, so the right column may lose some.
        spare = 0.7 if column.hinted("asset", "condition", "type", "tag") else 0.9
        if column in first.text and found.key and not column.hinted("condition"):
            if any(one in found.key for one in conditions):
                continue  # A tag with its condition is one alarm, whatever is said about it.
            spare = 1  # Texts get edited, so one belongs in the key only if it costs no pair.
        is_needless = not count and column not in (*first.asset, *conditions)
        if is_needless or count < spare * best or _names_each_raise(column, found.tag, count, best):
            continue
        best = max(best, count)
        is_place = not first.asset and found.key and _is_like_a_place(column, found.key)
        (found.asset if column in first.asset or is_place else found.key).append(column)
    if found.asset and not first.asset:
        found.asset = _with_parents(found.asset, columns, found.key + found.text)
    return found


def completed(found: Identity, columns: Sequence[Column]) -> Identity:
    """Add to the text what it lacks, so that no two alarms read alike."""
    text = found.text
    if not _says_enough(text):
        unused = [one for one in _names(columns) if one not in found.tag and not one.is_number]
        coded = all(one.is_number for one in found.key)
        names = [*(found.asset[-1:] if coded else []), *found.key] if found.key else unused
        text = list(dict.fromkeys(names + text))
    for column in _names(columns):
        is_sort = column.hinted("type", "name", "state") and column.share(_has_letters) > 0.5
        if is_sort and _tells_apart(column, found.asset + found.key[:1] + text):
            text = [*text, column]
    return Identity(found.asset, found.key, text)


def _tells_apart(column: Column, others: Sequence[Column]) -> bool:
    """Return whether it differs between rows that agree in the others, by more than a reading."""
    column = column.wordings if column.is_prose else column
    return not others or variety([*others, column]) > variety(others)


def _names_each_raise(column: Column, tag: Sequence[Column], matched: int, before: int) -> bool:
    """Return whether it is new for each raise of a tag, and pairs no more rows for all that."""
    if not tag or column.hinted("asset", "tag", "condition") or matched > before:
        return False
    return variety([*tag, column]) > max(_FULL * matched, 3 * variety(tag))


def _texts(columns: Sequence[Column]) -> list[Column]:
    worded = [one for one in columns if one.counts and not one.is_number]
    worded = [one for one in worded if len(one.counts) > 2 or not _is_flag(one)]
    texts = [
        one
        for one in worded
        if one.hinted("message", "description") and not one.hinted("rank", "type", "code")
    ]
    if not _says_enough([*texts, *(one for one in worded if one.hinted("condition"))]):
        prose = [
            one
            for one in worded
            if one.filled >= _FULL
            and (one.is_prose or one.hinted("comment"))
            and not one.hinted("rank", "measure", "asset", "condition")
        ]
        prose.sort(key=lambda one: (one.hinted("tag"), -len(one.counts)))
        texts += prose[:1]
    return [one for one in columns if one in texts][:_MOST_TEXTS]


def _says_enough(texts: Sequence[Column]) -> bool:
    """A description that some rows lack will do beside a condition, but no condition alone."""
    described = [one for one in texts if not one.hinted("condition")]
    return bool(described) and any(one.filled >= _FULL for one in texts)


def _names(columns: Sequence[Column]) -> list[Column]:
    """Return the columns that could name something, as a priority or a reading cannot."""
    return [
        one
        for one in columns
        if one.counts and not (one.is_measure or one.hinted("rank", "comment") or _is_flag(one))
    ]


def _has_letters(value: str) -> bool:
    return any(map(str.isalpha, value))


def _is_flag(column: Column) -> bool:
    return {value.casefold() for value in column.counts} <= {"true", "false", "0", "1"}


def _is_like_a_tag(column: Column) -> bool:
    mixed = column.share(lambda value: any(map(str.isdigit, value)) and " " not in value)
    return not column.is_number and len(column.counts) > 1 and mixed >= 0.7


def _is_like_a_place(column: Column, key: Sequence[Column]) -> bool:
    """Return whether it names the things that share one list of numbered faults."""
    named = not (column.is_number or column.is_prose or column.hinted("condition", "type"))
    return named and all(one.is_number for one in key)


def _with_parents(
    asset: list[Column], columns: Sequence[Column], used: list[Column]
) -> list[Column]:
    """Put first any names to the left that gather the assets, as a family gathers its members."""
    asset = [one for one in columns if one in asset]
    for column in reversed(columns[: columns.index(asset[0])]):
        gathers = variety([column, *asset]) == variety(asset)
        if column in used or column.is_number or not _names([column]) or not gathers:
            break
        asset.insert(0, column)
    return asset
