"""What stands in for words that were erased, and how an incident without its words is judged."""

import re

from agent.canonical import digest
from agent.decisions import Decision, Verdict

REDACTED = "[redacted]"
_STAND_IN = re.compile(r"\[redacted (k-[0-9a-f]{16})\]")


def stand_in(kind: str) -> str:
    """Return a redacted incident's text. It names the kind, which only the words could tell."""
    return f"[redacted {kind}]"


def redacted_kind(text: str) -> str | None:
    """Return the kind of a redacted incident, or None for one that has its words.

    >>> redacted_kind(stand_in("k-49b382e9d415b345")), redacted_kind("pump offline")
    ('k-49b382e9d415b345', None)
    """
    found = _STAND_IN.fullmatch(text)
    return found[1] if found else None


def erased_value(value: str) -> str:
    """Return what stands for a signal's value, by which a repeat of it can still be known."""
    return f"[redacted {digest(value.casefold())[:16]}]"


def is_erased(value: str, kept: str | None) -> bool:
    return kept is not None and kept.startswith("[redacted ") and kept == erased_value(value)


def without_words(latest: Decision | None) -> Verdict:
    """Judge a redacted incident. Nothing can show it harmless, so an alert stays one."""
    if latest and latest.action == "alert":
        return Verdict(latest.label, "alert", "redacted", latest.confidence, False, {})
    return Verdict(None, "review", "redacted", 0.0, False, {})
