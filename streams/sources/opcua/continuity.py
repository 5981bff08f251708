"""When to ask for a refresh, and whether one that has ended can be believed."""

from collections.abc import Iterable

from streams.sources.opcua.refreshes import Gap, Notice, RefreshEnd, RefreshStart

_SO = "so alarms that began or ended unseen are not known yet"


class Continuity:
    """Follows one subscription's events. Times are seconds on a monotonic clock."""

    def __init__(self, queue_size: int, patience: float, every: float) -> None:
        self._queue_size, self._patience, self._every = queue_size, patience, every
        self._due, self._tries = 0.0, 0
        self._started = False
        self._end: RefreshEnd | None = None
        self._backlog = 0
        self._problem: str | None = None

    @property
    def warning(self) -> str | None:
        return self._problem and f"{self._problem}, {_SO}"

    def wants_refresh(self, now: float) -> bool:
        return now >= self._due

    def asked(self, now: float, refusal: str | None) -> None:
        if refusal:
            self._problem = f"the server refused ConditionRefresh with {refusal}"
        elif self._tries:
            self._problem = self._problem or "the server did not finish ConditionRefresh"
        # A refresh is work for the server, so one that keeps failing is asked for less often.
        self._due = now + min(self._patience * 2 ** min(self._tries, 16), self._every)
        self._due = max(self._due, now + self._patience)
        self._tries += 1

    def check(self, events: Iterable[Notice], more: bool, now: float) -> list[Notice]:
        """Return one message's notices.

        Some servers drop events from a full queue and do not say so. The end of a refresh is
        therefore held back until the server has no `more`, and has sent less than a full queue.
        """
        passed: list[Notice] = []
        for notice in events:
            self._backlog += 1
            if isinstance(notice, RefreshEnd):
                self._end = notice if self._started else None
            else:
                passed.append(notice)
                self._note(notice, now)
        # To a server, a size of 0 or 1 means its default or its least, and not that number.
        if self._backlog >= self._queue_size > 1:
            passed.append(Gap(f"the server's queue of {self._queue_size:,} events was full"))
            self._note(passed[-1], now)
        if not more:
            self._backlog = 0
            if self._end is not None:
                passed.append(self._end)
                self._started, self._end, self._problem = False, None, None
                self._due, self._tries = now + self._every, 0
        return passed

    def _note(self, notice: Notice, now: float) -> None:
        if isinstance(notice, RefreshStart):
            self._started, self._end = True, None
        elif isinstance(notice, Gap):
            self._started, self._end, self._problem = False, None, notice.why
            if not self._tries:
                self._due = now
