"""Whether a mode's own cases are enough for anything in it to go quiet."""

import math
from collections import Counter
from collections.abc import Iterable
from fractions import Fraction
from typing import Literal, NamedTuple

from agent.policy import Policy
from situate.app.outlook import Outlook

_TO_GET_PAST = {
    "too_close": "label more cases of both sorts, and above all the reviews that are too close",
    "label": "label more quiet cases, since those so far look like ones that needed attention",
    "rule": "its quiet cases meet never_quiet rules; see dropped_never_quiet_terms",
    "novel": "give each quiet answer a second case",
}


class Readiness(NamedTuple):
    mode: str
    quiet_cases: int
    attention_cases: int
    state: Literal["ready", "too_few", "not_ready"]
    """With `too_few`, incidents can go quiet but the cases cannot vouch for the miss budget."""
    advice: str
    tried: int = 0  # How many of its newest quiet cases were judged as if reported again.
    would_go_quiet: int = 0


def readiness(
    cases: Iterable[tuple[str, str, int]], modes: Iterable[str], policy: Policy
) -> list[Readiness]:
    """Assess each mode that is in `modes` or in `cases`, given as (mode, label, count)."""
    quiet: Counter[str] = Counter()
    attention: Counter[str] = Counter()
    for mode, label, count in cases:
        (quiet if label in policy.quiet_labels else attention)[mode] += count
    every = sorted({*modes, *quiet, *attention}, key=lambda m: (-quiet[m] - attention[m], m))
    return [_of_mode(mode, quiet[mode], attention[mode], policy) for mode in every]


def with_outlook(counted: Readiness, outlook: Outlook | None) -> Readiness:
    """Correct what the counts promise by what the model really does."""
    if outlook is None or counted.state == "not_ready":
        return counted
    found = counted._replace(tried=outlook.tried, would_go_quiet=outlook.quiet)
    if 2 * outlook.quiet >= outlook.tried:
        return found
    [(obstacle, _)] = outlook.reasons.most_common(1)
    advice = _TO_GET_PAST.get(obstacle, counted.advice)
    if any(case.silence_cost for case in outlook.doubtful):
        advice = "check the cases that look mislabelled"
    return found._replace(state=found.state if outlook.quiet else "not_ready", advice=advice)


def _of_mode(mode: str, quiet: int, attention: int, policy: Policy) -> Readiness:
    lacking = [] if attention else ["that needed attention"]
    lacking += [] if quiet else [f"with a quiet label ({', '.join(policy.quiet_labels) or 'none'})"]
    if lacking:
        advice = f"label cases {', and cases '.join(lacking)}"
        return Readiness(mode, quiet, attention, "not_ready", advice)
    # The threshold is the ⌊budget·(n+1)⌋-th highest margin, and that rank must reach 1.
    budget = Fraction(repr(policy.miss_budget))
    short = math.ceil(1 / budget) - 1 - attention if budget else 0
    if short > 0:
        advice = (
            f"label {short:,} more that needed attention, "
            f"to vouch for the {100 * policy.miss_budget:g}% miss budget"
        )
        return Readiness(mode, quiet, attention, "too_few", advice)
    return Readiness(mode, quiet, attention, "ready", "")
