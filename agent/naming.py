"""How an alarm is named to people: its priority, asset, tag and text.

The console does the same in `parts/naming.js`, and a test holds the two together.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

from agent.plain import Spread
from agent.priorities import Priority

_SEEN_CHARACTERS = 60  # A list may cut a text off after this many.
_OPC_UA_NAME = re.compile(r"opcua/.*?[/;]s=(.+)")
_HASH = re.compile(r"(?:[a-z]+[-_:])?(?:[0-9a-f]{16,}|[0-9a-f]{8}(?:-[0-9a-f]{4,12}){4})")
_WORD = re.compile(r"[^\W_]+")


class Named(Protocol):
    """A decision, an episode or a kind."""

    @property
    def priority(self) -> Priority | None: ...
    @property
    def asset(self) -> str: ...
    @property
    def key(self) -> str | None: ...
    @property
    def text(self) -> str: ...


class AlarmName(NamedTuple):
    asset: str
    key: str | None
    text: str
    priority: Priority | None

    @classmethod
    def read(cls, shown: Mapping[str, Any]) -> "AlarmName":
        """Undo `name_parts`."""
        return cls(*(shown[name] for name in cls._fields))


NAME = Spread(*AlarmName._fields)
"""The keys that name an alarm in JSON. A kind that has not been seen has only nulls."""
name_parts = NAME.of


def alarm_source(alarm: Named) -> str:
    """Return all of an alarm's name that comes before its text."""
    tag = shown_tag(alarm.asset, alarm.key, alarm.text)
    return "  ".join(filter(None, (alarm.priority and alarm.priority.upper(), alarm.asset, tag)))


def shown_tag(asset: str, key: str | None, text: str) -> str | None:
    """Return what a key tells a person beyond the asset and the text, if anything.

    >>> shown_tag("unit2/pump7", "XA-217", "pump offline"), shown_tag("turbine/22", "22", "stop")
    ('XA-217', 'code 22')
    >>> shown_tag("unit2/XA-217", "xa_217", "pump offline"), shown_tag("a", "0f" * 8, "down")
    (None, None)
    >>> shown_tag("pump7", "opcua/dcs/nsu=urn:plant;s=XA217.Trip", "offline")
    'XA217.Trip'
    """
    return _shown_tag(asset, key, text[:_SEEN_CHARACTERS]) if key and key != text else None


@lru_cache(maxsize=4096)
def _shown_tag(asset: str, key: str, text: str) -> str | None:
    if key.startswith("opcua/"):  # Only a node whose id is a string has a name.
        key = found[1] if (found := _OPC_UA_NAME.fullmatch(key)) else ""
    if not key or _HASH.fullmatch(key.lower()):
        return None
    # A bare number could be taken for the asset's, or for a reading.
    tag = f"code {key}" if key.isascii() and key.isdecimal() else key
    return None if _words(tag) in _words(f"{asset} {text}") else tag


def _words(text: str) -> str:
    return f" {' '.join(_WORD.findall(text.lower()))} "
