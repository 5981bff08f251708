"""Sorted collections that never change. An edited copy shares all but a page with the original."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cached_property
from itertools import accumulate
from typing import Any, Generic, Self, TypeVar

_PAGE = 256
_T = TypeVar("_T", bound=tuple[Any, ...])
Key = tuple[Any, ...]
"""The first few values of an item. It sorts just before every item that begins with them."""


class _Page(list[_T]):
    @cached_property
    def reach(self) -> list[datetime]:
        """For intervals, the latest end of each item and of those before it."""
        return list(accumulate((item[2] for item in self), max))


class Ordered(Generic[_T]):
    """
    >>> one = Ordered().edited([(3, "c"), (1, "a")])
    >>> two = one.edited([(2, "b")], removed=[(3, "c")])
    >>> list(one.onward((2,))), list(two.onward((2,))), two.before((2,))
    ([(3, 'c')], [(2, 'b')], (1, 'a'))
    """

    def __init__(self) -> None:
        self._pages: list[_Page[_T]] = []
        self._firsts: list[_T] = []

    def __bool__(self) -> bool:
        return bool(self._pages)

    def edited(self, added: Iterable[_T], removed: Iterable[_T] = ()) -> Self:
        """Return a copy without `removed`, which must be in this one, and with `added`."""
        copies: dict[int, list[_T]] = {}
        for item in removed:
            page = self._copy_for(item, copies)
            del page[bisect_left(page, item)]
        for item in added:
            self._copy_for(item, copies).append(item)
        if not copies:
            return self
        new = type(self)()
        new._pages, new._firsts = self._pages.copy(), self._firsts.copy()
        for number, items in sorted(copies.items(), reverse=True):
            items.sort()
            size = _PAGE if len(items) > 2 * _PAGE else 2 * _PAGE
            pages = [_Page(items[at : at + size]) for at in range(0, len(items), size)]
            new._pages[number : number + 1] = pages
            new._firsts[number : number + 1] = [page[0] for page in pages]
        return new

    def before(self, key: Key) -> _T | None:
        """Return the last item that sorts before the key."""
        if not (number := bisect_left(self._firsts, key)):
            return None
        page = self._pages[number - 1]
        return page[bisect_left(page, key) - 1]

    def onward(self, key: Key = ()) -> Iterator[_T]:
        """Yield the items from the key on."""
        for number in range(max(bisect_left(self._firsts, key) - 1, 0), len(self._pages)):
            page = self._pages[number]
            for place in range(bisect_left(page, key), len(page)):
                yield page[place]

    def _copy_for(self, item: _T, copies: dict[int, list[_T]]) -> list[_T]:
        number = max(bisect_right(self._firsts, item) - 1, 0)
        if number not in copies:
            copies[number] = list(self._pages[number]) if self._pages else []
        return copies[number]


class Intervals(Ordered[_T]):
    """Items that begin with a start, an id and an end."""

    def reaching(self, time: datetime, floor: Key, ceiling: Key) -> Iterator[_T]:
        """Yield the items between two keys that end after `time`, the last first."""
        for number in reversed(range(bisect_left(self._firsts, ceiling))):
            if self._reach[number] <= time:
                return
            page = self._pages[number]
            for place in reversed(range(bisect_left(page, ceiling))):
                if page[place] < floor:
                    return
                if page.reach[place] <= time:
                    break
                if page[place][2] > time:
                    yield page[place]

    @cached_property
    def _reach(self) -> list[datetime]:
        return list(accumulate((page.reach[-1] for page in self._pages), max))
