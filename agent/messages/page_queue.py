"""The order in which waiting pages are sent, and when one that failed is tried again."""

from enum import IntEnum

from agent.decisions import Action

_FIRST_RETRY = 0.25
_LAST_RETRY = 10.0
_LONGEST_WAIT_ASKED = 3600.0


class Lane(IntEnum):
    """A destination's queue has these lanes, which are served in order. Stores hold the numbers.

    Pages that have failed have lanes of their own, so that no new page queues behind them.
    """

    RULE = 0
    RULE_RETRY = 1
    ALERT = 2
    ALERT_RETRY = 3
    REVIEW = 4
    REVIEW_RETRY = 5
    RESOLVE = 6
    RESOLVE_RETRY = 7
    HELD = 8  # One-off pages that were sent, until their hold runs out.

    @property
    def is_retry(self) -> bool:
        return self % 2 == 1

    def after_failure(self) -> "Lane":
        return Lane(min(self | 1, Lane.RESOLVE_RETRY))


def first_lane(action: Action, *, breaks_rule: bool) -> Lane:
    """Put `never_quiet` matches first, then alerts, then reviews."""
    if breaks_rule:
        return Lane.RULE
    return Lane.ALERT if action == "alert" else Lane.REVIEW


def wait_granted(asked: float) -> float:
    """Limit a receiver's `Retry-After`, so that one wrong header cannot stop pages for days."""
    return min(max(asked, 0.0), _LONGEST_WAIT_ASKED)


def retry_wait(failures: int, *, took: float = 0, asked: float = 0) -> float:
    """Return the seconds that a page waits after this many failures, the last of which `took`."""
    doubling = min(_FIRST_RETRY * 2.0 ** min(failures - 1, 16), _LAST_RETRY)
    # Nothing else is sent during an attempt, so a page that keeps hanging is tried less often.
    return max(doubling, 5 * took if failures > 2 else 0, wait_granted(asked))
