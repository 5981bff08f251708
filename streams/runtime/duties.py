"""Background duties, such as timers and refits, which run even when no events arrive."""

import time
from abc import ABC, abstractmethod
from contextlib import suppress
from datetime import timedelta
from math import inf

from agent.errors import SituateError
from store.delivery import leases, outbox
from streams.processing.learning import IMPORTING
from streams.processing.processor import Processor

_OUTBOX_KEPT = timedelta(days=1)
_PRUNE_SECONDS = 600


def why(error: Exception) -> str:
    return str(error) if isinstance(error, SituateError) else f"{type(error).__name__}: {error}"


class Duty(ABC):
    """Work done in repeatable steps, by whichever process holds the lease of its name."""

    name: str
    interval: float
    """Seconds between steps."""
    patience: float = 120
    """The seconds after which a step counts as stuck."""
    follows_outbox = False
    """Whether each commit gives it work, and it should finish that before the process ends."""

    @abstractmethod
    def step(self) -> bool:
        """Take one step, and return True if there is more to do at once."""

    def prepare(self) -> None:
        """Set up. Every process calls this before it takes any event."""
        return

    def has_new_work(self) -> bool:
        """Return whether to cut short the pause after a failed step."""
        return False

    def interrupt(self) -> None:
        """Cut the current step short. Another thread calls this when the process is to stop."""
        return

    def stand_by(self) -> None:
        """Let go of what only the holder may have. This replaces `step` while another holds it."""
        return

    def close(self) -> None:
        """Release resources. This is called after the last step, on the same thread."""
        return


class Timers(Duty):
    """Moves the clock on, which judges open incidents again as windows start and run out."""

    name, interval = "timers", 0.5

    def __init__(self, processor: Processor) -> None:
        self._processor = processor
        self._prune_at = 0.0

    def step(self) -> bool:
        if self._processor.tick():
            return True
        if time.monotonic() >= self._prune_at:
            before = self._processor.now() - _OUTBOX_KEPT
            if not outbox.prune(self._processor.store, before):
                self._prune_at = time.monotonic() + _PRUNE_SECONDS
        return False


class _Interrupted(Exception):
    """Abandons a refit. It is still due, so the next holder of the lease does it."""


class Refits(Duty):
    name, interval, patience = "refits", 1.0, inf

    def __init__(self, processor: Processor) -> None:
        self._processor = processor
        self._interrupted = False

    def step(self) -> bool:
        if IMPORTING not in leases.holders(self._processor.store) and self._processor.refit_due():
            with suppress(_Interrupted):
                self._processor.refit(self._progress)
        return False

    def interrupt(self) -> None:
        self._interrupted = True

    def _progress(self, task: str, done: int, total: int) -> None:
        if self._interrupted:
            raise _Interrupted
