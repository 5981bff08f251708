"""The two forms in which a list is answered."""

from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

_T = TypeVar("_T")
_U = TypeVar("_U")


class Items(NamedTuple, Generic[_T]):
    items: Sequence[_T]


class Page(NamedTuple, Generic[_T]):
    items: Sequence[_T]
    next: int | None
    """The next page's `cursor`, or null after the last."""

    def map(self, change: Callable[[_T], _U]) -> "Page[_U]":
        return Page(list(map(change, self.items)), self.next)


def paged(items: Sequence[_T], cursor: int | None, limit: int | None) -> Page[_T]:
    """Return one page of a list that is in memory. With no limit, it goes to the end."""
    end = len(items) if limit is None else (cursor or 0) + limit
    return Page(items[cursor:end], end if end < len(items) else None)
