"""Where the broker is, and which topics mean what. This needs no MQTT library."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import combinations, zip_longest
from typing import NamedTuple, Self
from urllib.parse import urlsplit

from pydantic import Field, model_validator

from agent.events import EVENT_TYPES
from streams.sources.files.roles.mapping import FileMapping, Names

_PORTS = {"mqtt": 1883, "mqtts": 8883}
NO_SPARKPLUG = "Sparkplug B is binary and is not read; have the gateway publish JSON or text too"
_NAME = re.compile(r"\{(\w+)\}")


class Address(NamedTuple):
    url: str
    host: str
    port: int
    tls: bool


def broker_address(url: str) -> Address:
    """
    >>> broker_address("mqtts://broker.example")
    Address(url='mqtts://broker.example', host='broker.example', port=8883, tls=True)
    """
    # No message shows the address, since it may hold a password.
    if "@" in url:
        raise ValueError("must hold no user or password; give username and password_env")
    try:
        parts = urlsplit(url)
        port = _PORTS[parts.scheme] if parts.port is None else parts.port
        rest = parts.path.strip("/") or parts.query or parts.fragment
        if parts.scheme in _PORTS and parts.hostname and port and not rest:
            return Address(url, parts.hostname, port, parts.scheme == "mqtts")
    except (KeyError, ValueError):
        pass
    raise ValueError("must be like mqtt://HOST:1883, or mqtts://HOST:8883 for TLS")


class Grant(NamedTuple):
    """What one topic may send."""

    topic: str
    types: frozenset[str]
    scope: str
    """Its own assets. The empty scope is the whole site."""
    signals: str
    """Its own signals, besides those that are named under `scope`."""
    adopts: bool
    """Whether the settings name no assets for it, so that those it raises alarms on are its own."""


class Subscription(FileMapping):
    """A topic filter, and how to read its payloads. A level such as `{unit}` is a named `+`."""

    topic: str = Field(min_length=1, max_length=1000)
    asset: str = Field(default="{topic}", description="The asset, unless the payload names one.")
    signal: str | None = Field(default=None, description="The signal whose values these are.")
    types: Names = Field(
        default=["incident", "clear", "signal"], description="The types of event that it may send."
    )
    scope: str | None = Field(
        default=None, description="The assets that it may speak for. By default, `asset` and below."
    )

    @cached_property
    def levels(self) -> list[str]:
        return ["+" if _NAME.fullmatch(level) else level for level in self.topic.split("/")]

    @property
    def filter(self) -> str:
        return "/".join(self.levels)

    def mapping_for(self, topic: str) -> FileMapping:
        """Return the mapping for one topic, with that topic's levels in its defaults.

        >>> Subscription(topic="a/{unit}/#", asset="p/{unit}").mapping_for("a/u2/x").defaults
        {'asset': 'p/u2'}
        """
        own = self.model_dump(include=set(FileMapping.model_fields), exclude_unset=True)
        own["defaults"] = {
            role: self._filled(one, topic) for role, one in self._templates().items()
        }
        return FileMapping(**own)

    def grant_for(self, topic: str) -> Grant:
        """A mapping that takes the asset or the signal's name from a column lets it be any.

        >>> Subscription(topic="a/{unit}/#", asset="p/{unit}").grant_for("a/u2/x").scope
        'p/u2'
        """
        given, is_set = self._templates(), self.scope is not None
        scope = self.scope if self.scope is not None else given["asset"]
        scope = "" if "asset" in self.columns and not is_set else scope
        signals = "" if "name" in self.columns and not is_set else given.get("name", scope)
        types = frozenset([*self.types, given.get("type", "").lower()])
        is_named = is_set or "asset" in self.model_fields_set or "asset" in self.defaults
        # A blank level would drop out of the path, and so widen the scope.
        whole = "/".join(level.strip() or "_" for level in topic.split("/"))
        path = self._filled(scope, whole if is_named else topic)
        parts = path.replace(self.asset_separator or "/", "/").split("/")
        scope = "/".join(filter(None, map(str.strip, parts))) or ("_" if scope else "")
        return Grant(topic, types, scope, self._filled(signals, topic), adopts=not is_named)

    def _filled(self, template: str, topic: str) -> str:
        named = zip(map(_NAME.fullmatch, self.topic.split("/")), topic.split("/"), strict=False)
        values = {"topic": topic} | {name[1]: level for name, level in named if name}
        return _NAME.sub(lambda name: values[name[1]], template)

    def _templates(self) -> dict[str, str]:
        signal = {"type": "signal", "name": self.signal} if self.signal else {}
        return {"asset": self.asset, **signal, **{str(k): v for k, v in self.defaults.items()}}

    @model_validator(mode="after")
    def _is_well_formed(self) -> Self:
        for place, level in enumerate(self.levels, 1):
            is_wildcard = level == "+" or (level == "#" and place == len(self.levels))
            if not is_wildcard and re.search(r"[+#{}\0]", level):
                raise ValueError("+ and {name} must each be a whole level, and # the last")
        if self.levels[0] == "$share":
            raise ValueError("a shared subscription would give Situate only some of the messages")
        if is_sparkplug(self.levels):
            raise ValueError(NO_SPARKPLUG)
        if unknown := set(self.types) - EVENT_TYPES.keys():
            raise ValueError(f"types: {min(unknown)!r} is not one of {', '.join(EVENT_TYPES)}")
        known = {"topic", *_NAME.findall(self.topic)}
        for template in (*self._templates().values(), self.scope or ""):
            if unknown := set(_NAME.findall(template)) - known:
                raise ValueError(f"{{{min(unknown)}}} is not a level of {self.topic!r}")
        return self


def is_sparkplug(levels: Sequence[str]) -> bool:
    """The state of a host is the one Sparkplug message that is text."""
    return levels[0] == "spBv1.0" and list(levels[1:2]) != ["STATE"]


def any_overlap(filters: Sequence[str]) -> bool:
    """Return whether some topic may match two of the filters.

    >>> any_overlap(["a/#", "+/b"]), any_overlap(["a/#", "b/#", "c/+", "c/+/d"])
    (True, False)
    """

    def meet(one: str, other: str) -> bool:
        for pair in zip_longest(one.split("/"), other.split("/")):
            if "#" in pair:
                return True
            if pair[0] != pair[1] and ("+" not in pair or None in pair):
                return False
        return True

    return any(meet(*pair) for pair in combinations(filters, 2))


def covers(wider: Sequence[str], levels: Sequence[str]) -> bool:
    """Return whether a filter matches a topic, or all that another filter matches.

    >>> covers(["a", "#"], ["a"]), covers(["a", "+"], ["a", "#"]), covers(["#"], ["$SYS"])
    (True, False, False)
    """
    if wider[0] in ("+", "#") and levels[0].startswith("$"):
        return False
    for own, other in zip_longest(wider, levels):
        if own == "#":
            return True
        if own != other and not (own == "+" and other not in (None, "#")):
            return False
    return True


def filters_of(subscriptions: Sequence[Subscription]) -> list[str]:
    """Leave out each filter that another covers, since a broker may send a copy for each."""
    every = {one.filter: one.levels for one in subscriptions}
    return [
        name
        for name, levels in every.items()
        if not any(other != levels and covers(other, levels) for other in every.values())
    ]
