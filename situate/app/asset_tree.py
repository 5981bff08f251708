"""The known assets and scopes as a tree."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import lru_cache
from itertools import chain, pairwise

from agent.scopes import covering
from store.db.database import Store
from store.intake import names
from store.queries.browsing import count_assets

Children = Mapping[str, Sequence[str]]

_NEAR_MISSES = 3
_NAMES_COMPARED = 5_000  # Comparing spellings is slow, and a path is looked up as it is typed.


def natural_order(path: str) -> list[tuple[int, str]]:
    """
    >>> sorted(["unit10", "unit2"], key=natural_order)
    ['unit2', 'unit10']
    """
    parts = re.split(r"(\d+)", path)
    return [(len(part) if place % 2 else 0, part) for place, part in enumerate(parts)]


class AssetTree:
    def __init__(self, store: Store) -> None:
        self._store = store
        # Keep one tree with the timeline's scopes, and one of the assets alone.
        self._built = lru_cache(maxsize=2)(self._build)

    def children(self, scopes: Sequence[str] = ()) -> Children:
        """Map each path to its children. Include empty `scopes`, so that a mistyped one shows."""
        with self._store.read() as connection:
            count = count_assets(connection)
        return self._built(count, tuple(scopes))

    def look_up(self, text: str) -> tuple[bool, list[str]]:
        """Return whether the text is a path that covers an asset, and the paths most like it."""
        children = self.children()
        known = not text or text in children.get(covering(text)[1], ())
        return known, _containing(children, text) or _near_misses(children, text)

    def _build(self, _count: int, scopes: tuple[str, ...]) -> Children:
        """Assets are only ever added, so their count tells the cache when a tree is outdated."""
        with self._store.read() as connection:
            return _grow([*names.known(connection, "asset"), *scopes])


def _containing(children: Children, text: str) -> list[str]:
    """Return the paths that hold every word, with those that end in the last word first.

    >>> _containing(_grow(["u1/pump70", "u2/pump7", "u2/fan"]), "Pump7")
    ['u2/pump7', 'u1/pump70']
    """
    words = text.casefold().replace("/", " ").split() or [""]
    paths = list(chain.from_iterable(children.values()))
    for word in words:
        paths = [path for path in paths if word in path.casefold()]
    return sorted(
        paths, key=lambda path: (not path.casefold().endswith(words[-1]), path.count("/"))
    )


def _near_misses(children: Children, text: str) -> list[str]:
    """Walk down the tree by the names that are spelt most like each part of the text.

    >>> _near_misses(_grow(["unit1/pump", "unit1/fan", "yard/pump"]), "uint1/pmup")
    ['unit1/pump']
    """
    paths = [""]
    for part in text.casefold().split("/"):
        below = [_closest(children.get(path, ()), part) for path in paths]
        paths = list(chain.from_iterable(below))[:_NEAR_MISSES]
    return paths


def _closest(siblings: Sequence[str], name: str) -> list[str]:
    named = {path.rpartition("/")[2].casefold(): path for path in siblings[:_NAMES_COMPARED]}
    return [named[close] for close in get_close_matches(name, named, _NEAR_MISSES)]


def _grow(paths: Iterable[str]) -> Children:
    children = defaultdict(set)
    for path in paths:
        for child, parent in pairwise(covering(path)):
            children[parent].add(child)
    parents = sorted(children, key=natural_order)
    return {parent: sorted(children[parent], key=natural_order) for parent in parents}
