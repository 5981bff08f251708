"""Run an asynchronous generator on a thread, so that a session lives through a slow commit."""

import asyncio
import queue
import threading
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import Generic, TypeVar

T = TypeVar("T")

_CLOSING_SECONDS = 3


class Background(Generic[T]):
    def __init__(self, items: AsyncGenerator[T, None], held: int, name: str) -> None:
        """The generator is paused while `held` of its items wait to be taken."""
        self._held = held
        self._queue: queue.SimpleQueue[T | Exception] = queue.SimpleQueue()
        self._stopping = threading.Event()
        self._thread = threading.Thread(
            target=asyncio.run, args=[self._run(items)], name=name, daemon=True
        )
        self._thread.start()

    def take(self, seconds: float | None) -> T | Exception | None:
        """Return the next item, or the error that followed the last, or None after a wait."""
        try:
            return self._queue.get(timeout=seconds)
        except queue.Empty:
            return None

    def close(self) -> None:
        self._stopping.set()
        self._thread.join(_CLOSING_SECONDS)

    async def _run(self, items: AsyncGenerator[T, None]) -> None:
        task = asyncio.create_task(self._fill(items))
        while not (task.done() or self._stopping.is_set()):
            await asyncio.wait([task], timeout=0.1)
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task

    async def _fill(self, items: AsyncGenerator[T, None]) -> None:
        ending: Exception = ConnectionError("the connection ended")
        try:
            async with aclosing(items):
                async for item in items:
                    self._queue.put(item)
                    while self._queue.qsize() >= self._held:
                        await asyncio.sleep(0.1)
        except Exception as error:
            ending = error
        finally:
            self._queue.put(ending)
