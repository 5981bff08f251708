"""How a record is shown as JSON, by the command line, the API and the Python interface alike.

A record is a named tuple or a dataclass, and its keys are its fields. Where that is not the whole
story, the record says so with the marks here. The API's schemas are made from the same marks.

>>> class Pump(NamedTuple):
...     name: str
...     serial: Hidden[int]
>>> class Visit(NamedTuple):
...     pump: Flat[Pump]
...     note: IfAny[str]
...     @shown_as("letters")
...     def length(self) -> int:
...         return len(self.pump.name)
>>> to_json(Visit(Pump("P7", 123), ""))
b'{"name":"P7","letters":2}'
"""

from collections.abc import Callable
from functools import cache
from operator import attrgetter
from typing import Annotated, Any, NamedTuple, TypeVar, get_type_hints

import orjson
from pydantic import BaseModel

_T = TypeVar("_T")
_OPTIONS = orjson.OPT_UTC_Z | orjson.OPT_PASSTHROUGH_DATACLASS


class Spread:
    """Show these attributes of a value as keys of the record that holds it. None gives nulls."""

    def __init__(self, *names: str, **renamed: str) -> None:
        self.attributes = dict(zip(names, names, strict=True)) | renamed

    def of(self, value: object) -> dict[str, Any]:
        return {key: value and getattr(value, name) for key, name in self.attributes.items()}


class Renamed(NamedTuple):
    key: str


Flat = Annotated[_T, "flat"]
"""All of its keys go into the record that holds it. None has no keys."""
Hidden = Annotated[_T, "hidden"]
IfAny = Annotated[_T, "if any"]
"""It is left out when it is empty."""


def shown_as(*keys: str) -> Callable[[_T], _T]:
    """Show what a method or a property returns under each key, in place of any such field."""

    def mark(method: _T) -> _T:
        vars(getattr(method, "fget", method))["shown_as"] = keys
        return method

    return mark


class Key(NamedTuple):
    name: str
    read: Callable[[Any], Any]
    mark: object
    type: Any
    attribute: str


@cache
def keys_of(record: type) -> list[Key]:
    keys = {}

    def add(name: str, read: Callable[[Any], Any], hint: Any, attribute: str) -> None:
        mark = getattr(hint, "__metadata__", [None])[-1]
        name = mark.key if isinstance(mark, Renamed) else name
        if mark != "hidden":
            keys[name] = Key(name, read, mark, hint.__origin__ if mark else hint, attribute)

    for name, hint in get_type_hints(record, include_extras=True).items():
        add(name, attrgetter(name), hint, name)
    for name, member in vars(record).items():
        for key in getattr(method := getattr(member, "fget", member), "shown_as", ()):
            add(key, method, get_type_hints(method, include_extras=True)["return"], name)
    return sorted(keys.values(), key=lambda one: one.name != "id")


def to_json(value: object) -> bytes:
    return orjson.dumps(value, _shown, _OPTIONS)


def plain(value: object) -> Any:
    """Return what a program would read from the value's JSON."""
    return orjson.loads(to_json(value))


def _shown(record: Any) -> dict[str, Any]:
    if isinstance(record, BaseModel):
        return record.model_dump(mode="json")
    if not (keys := keys_of(record.__class__)):
        raise TypeError(f"{record.__class__.__name__} is not a record")
    shown = {}
    for name, read, mark, _, _ in keys:
        value = read(record)
        if mark is None:
            shown[name] = value
        elif isinstance(mark, Spread):
            shown |= mark.of(value)
        elif mark == "flat":
            shown |= {} if value is None else _shown(value)
        elif value or mark != "if any":
            shown[name] = value
    return shown


class Public:
    """A result of the Python interface."""

    __slots__ = ()

    def to_dict(self) -> dict[str, Any]:
        """Return it as the command line's `--json` prints it."""
        shown: dict[str, Any] = plain(self)
        return shown
