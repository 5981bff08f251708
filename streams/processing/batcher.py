"""Lets concurrent requests share a transaction, and so the cost of its commit."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Annotated, NamedTuple

from agent.decisions import Decision
from agent.errors import SituateError
from agent.events import Clear, Incident
from agent.plain import IfAny, Renamed
from store.db.database import StoreUnavailable
from streams.outcome import Notice, Outcome, Reject, Result
from streams.records import Record

SHARED_RECORDS = 2_000
WAITING_RECORDS = 100_000
_LONGEST_GATHERING = 0.01


class Busy(SituateError):
    """Too much is waiting. Nothing of this request was taken, and a retry is safe."""


class Reply(NamedTuple):
    """One request's part of a committed batch."""

    decisions: list[Decision]
    rejects: Annotated[list[Reject], Renamed("rejected")]
    notices: IfAny[list[Notice]]
    results: IfAny[Sequence[Result]] = ()


class _Request(NamedTuple):
    records: Sequence[Record]
    sources: set[str]
    shares: bool
    reply: asyncio.Future[Reply | Outcome]
    """A request that shares nothing gets the whole outcome."""


class Batcher:
    """Whatever arrives during one commit goes into the next. A lone request waits for nothing.

    Only incidents and clears share. A mode change holds for its whole batch, so in a shared
    one it would reach incidents that were sent before it.
    """

    def __init__(
        self,
        process: Callable[[Sequence[Record]], Outcome],
        complete: Callable[[Outcome], None] = lambda _: None,
    ) -> None:
        """`complete` does the revisions that `process` has put off, while other requests go on."""
        self._process, self._complete = process, complete
        self._thread = ThreadPoolExecutor(1, "batcher")
        self._queue: deque[_Request] = deque()
        self._waiting = 0
        self._arrival = asyncio.Event()
        self._draining: asyncio.Task[None] | None = None

    async def submit(self, records: Sequence[Record]) -> Reply:
        """Return the reply once the records are committed. Call this from only one event loop."""
        if self._waiting >= WAITING_RECORDS:
            raise Busy(f"over {WAITING_RECORDS:,} events are waiting; send these again shortly")
        shares = all(isinstance(record.event, Incident | Clear | None) for record in records)
        reply: asyncio.Future[Reply | Outcome] = asyncio.get_running_loop().create_future()
        self._queue.append(_Request(records, {record.source for record in records}, shares, reply))
        self._waiting += len(records)
        self._arrival.set()
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        if isinstance(answered := await reply, Reply):
            return answered
        if answered.put_off:
            await asyncio.to_thread(self._complete, answered)
        return Reply(answered.decisions, answered.rejects, answered.notices, answered.results)

    async def close(self) -> None:
        """Commit what has been submitted, then stop the thread."""
        if self._draining:
            await self._draining
        self._thread.shutdown()

    async def _drain(self) -> None:
        while self._queue:
            group, start = self._next_group(), time.monotonic()
            await self._commit(group)
            self._waiting -= sum(len(request.records) for request in group)
            await self._gather(len(group) + len(self._queue), time.monotonic() - start)

    async def _gather(self, senders: int, commit_seconds: float) -> None:
        """Wait for senders just answered, who tend to send again, but no longer than a commit."""
        with suppress(TimeoutError):
            async with asyncio.timeout(min(commit_seconds, _LONGEST_GATHERING)):
                while len(self._queue) < senders and self._waiting < SHARED_RECORDS:
                    self._arrival.clear()
                    await self._arrival.wait()

    def _next_group(self) -> list[_Request]:
        group = [first := self._queue.popleft()]
        size, sources = len(first.records), set(first.sources)
        while first.shares and self._queue:
            request = self._queue[0]
            size += len(request.records)
            # A reject finds its request by source, so no two requests in a group may share one.
            if not request.shares or size > SHARED_RECORDS or sources & request.sources:
                break
            sources |= request.sources
            group.append(self._queue.popleft())
        return group

    async def _commit(self, group: list[_Request]) -> None:
        records = [record for request in group for record in request.records]
        loop = asyncio.get_running_loop()
        try:
            outcome = await loop.run_in_executor(self._thread, self._process, records)
        except Exception as error:
            if len(group) > 1 and not isinstance(error, StoreUnavailable):
                for request in group:  # Retry each alone, so that only the faulty request fails.
                    await self._commit([request])
                return
            for request in group:
                if not request.reply.cancelled():
                    request.reply.set_exception(error)
            return
        start = 0
        for request in group:
            if not request.reply.cancelled():
                request.reply.set_result(
                    _own_part(request, start, outcome) if request.shares else outcome
                )
            start += len(request.records)


def _own_part(request: _Request, start: int, outcome: Outcome) -> Reply:
    places = range(start, start + len(request.records))
    return Reply(
        [decision for place in places for decision in outcome.answers.get(place, ())],
        [reject for reject in outcome.rejects if reject.source in request.sources],
        [notice for notice in outcome.notices if notice.source in request.sources],
    )
