"""An alarm's priority, which comes from its field `priority` or `severity`."""

from bisect import bisect_left
from functools import lru_cache
from typing import Annotated, Literal, get_args

import orjson
from pydantic import AfterValidator, BeforeValidator

from agent.values import Fields, Scalar, as_role

Priority = Literal["urgent", "high", "medium", "low"]
PRIORITIES: tuple[Priority, ...] = get_args(Priority)
"""The priorities, worst first."""

PRIORITY_FIELDS = ("priority", "severity")

_WORDS: dict[str, Priority] = {
    **{priority: priority for priority in PRIORITIES},
    **dict.fromkeys(("critical", "emergency", "u"), "urgent"),
    **dict.fromkeys(("major", "h"), "high"),
    **dict.fromkeys(("warning",), "medium"),
    **dict.fromkeys(("minor", "info", "l"), "low"),
}
_OPC_UA_BANDS = (200, 600, 800)


def _as_pairs(value: object) -> object:
    if isinstance(value, str):  # An environment variable holds JSON.
        value = orjson.loads(value)
    if isinstance(value, dict):
        return [(str(code), str(level).strip().lower()) for code, level in value.items()]
    return value


PriorityValues = Annotated[
    tuple[tuple[str, Priority], ...],
    BeforeValidator(_as_pairs),
    AfterValidator(lambda pairs: tuple(sorted(pairs))),
]
"""A site's own codes, each with its priority. It is given as a table and held as pairs."""


def priority_of(
    fields: Fields, values: PriorityValues = (), key: str | None = None
) -> Priority | None:
    """Return an alarm's priority. Its key shows whether its severity is on OPC UA's scale.

    Other numbers run upwards in some systems and downwards in others, so none is guessed.

    >>> priority_of({"Severity": "Major"}), priority_of({"priority": "U 15"})
    ('high', 'urgent')
    >>> priority_of({"priority": 1}), priority_of({"priority": 1}, (("1", "urgent"),))
    (None, 'urgent')
    >>> [priority_of({"severity": number}, key="opcua/a/b") for number in (200, 201, 801)]
    ['low', 'medium', 'urgent']
    """
    for name in _priority_fields(tuple(fields)):
        if isinstance(value := fields[name], list):
            continue
        if priority := priority_named(value, values):
            return priority
        if name == "severity" and type(value) is int and key and key.startswith("opcua/"):
            return PRIORITIES[-1 - bisect_left(_OPC_UA_BANDS, value)]
    return None


@lru_cache(maxsize=1024, typed=True)
def priority_named(code: Scalar, values: PriorityValues = ()) -> Priority | None:
    """Return the priority that a site's code or a known word stands for."""
    word = str(code).strip().casefold().removesuffix(".0")
    for own, priority in values:
        if own.strip().casefold() == word:
            return priority
    # Honeywell writes a letter and a finer rank from 00 to 15. A bare letter could be anything.
    letter, _, rank = word.partition(" ")
    if len(letter) == 1:
        return _WORDS.get(letter) if len(rank) == 2 and rank.isdecimal() else None
    return _WORDS.get(word)


def urgency(priority: Priority | None) -> int:
    """Return a number that is higher for a worse priority. No priority ranks as medium.

    >>> urgency("urgent") > urgency("high") > urgency(None) == urgency("medium") > urgency("low")
    True
    """
    return len(PRIORITIES) - PRIORITIES.index(priority or "medium")


def higher(one: Priority | None, other: Priority | None) -> Priority | None:
    """Return the worse of two priorities. It is None only if both are."""
    return max(one, other, key=urgency) if one and other and one != other else one or other


@lru_cache(maxsize=1024)
def _priority_fields(names: tuple[str, ...]) -> list[str]:
    return [name for wanted in PRIORITY_FIELDS for name in names if as_role(name) == wanted]
