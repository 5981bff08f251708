"""The usual targets of ISA-18.2 and EEMUA 191, which are for one operator's console."""

from typing import Literal, NamedTuple

from agent.report import Figures
from agent.report.floods import FLOOD_STARTS_OVER
from agent.report.measures import BAD_ACTORS

TOP_SHARE = 0.05


class Standing(NamedTuple):
    value: float | None
    """None if the log cannot show it."""
    verdict: Literal["met", "manageable", "missed"] | None


def against_targets(figures: Figures, *, in_doubt: bool) -> dict[str, Standing]:
    """Return each measure that has a target, and how it stands. Doubt allows no verdict."""
    rate, floods = figures["per_ten_minutes"], figures["flood_share"]
    mean, top, stale = rate["mean"], figures["top_share"], figures["most_stale_on_a_day"]
    chattering, fleeting = len(figures["chattering"]), len(figures["fleeting"])
    has_ends = figures["with_ends"] or not figures["alarms"]
    # Of ten kinds or fewer, the ten commonest are all of them, which says nothing.
    ranks = figures["kinds"] > BAD_ACTORS
    unknown = Standing(None, None)
    peak = rate["worst"]
    standings = {
        "rate": unknown if mean is None else _rate(mean),
        "peak": unknown if peak is None else _held(peak, peak <= FLOOD_STARTS_OVER),
        "floods": unknown if floods is None else _held(floods, floods < 0.01),
        "top": _held(top, top <= TOP_SHARE) if ranks else Standing(top, None),
        "chattering": unknown if peak is None else _held(chattering, not chattering),
        "fleeting": _held(fleeting, not fleeting) if has_ends else unknown,
        "stale": _held(stale, stale < 5) if has_ends else unknown,
    }
    return {name: Standing(one.value, None) if in_doubt else one for name, one in standings.items()}


def _rate(mean: float) -> Standing:
    return Standing(mean, "met" if mean <= 1 else "manageable" if mean <= 2 else "missed")


def _held(value: float, met: bool) -> Standing:
    return Standing(value, "met" if met else "missed")
