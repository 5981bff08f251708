"""Signs that an alarm is broken. Such an alarm needs a repair, and is never called expected."""

import re

_PART = r"(?:sensor|transmitter|probe|transducer|thermocouple|signal|wire|wiring|circuit|loop|i/o)"
_FAILS = r"(?:fail\w*|fault\w*|error|break|broken|lost|loss|open|short\w*)"
_FAILED_INSTRUMENT = re.compile(
    rf"\b(?:bad ?(?:pv|value|quality|measurement|input|signal|i/?o)|iop|unreliable"
    rf"|{_PART} {_FAILS}|{_FAILS} (?:in |of )?{_PART})\b",
    re.IGNORECASE,
)


def why_broken(text: str, key: str | None, share_in_alarm: float = 0) -> str | None:
    """
    >>> why_broken("FEED DENSITY", "DI1506A/BAD PV"), why_broken("level high", "LI-4", 0.2)
    ('it reports a failed instrument', None)
    """
    if _FAILED_INSTRUMENT.search(f"{key or ''} | {text}".replace("_", " ")):
        return "it reports a failed instrument"
    return "it stands most of the time" if share_in_alarm > 0.5 else None
