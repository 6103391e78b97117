"""Letters between the controller and its outposts. They go through Dask's queues, so only the scheduler listens."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from distributed import Queue

HEARTBEAT_SECONDS = 2
SILENCE_SECONDS = 30  # after which each end takes the other for dead

# A letter is one of these words and a value.
FRAME = "frame"  # either way: for or from the worker process
CLAIM = "claim"  # up: Dask has started the task for this ticket here
RELEASE = "release"  # down: that task may end
GONE = "gone"  # either way: the last letter

Letter = tuple[str, Any]


class Mailbox:
    """A queue, by its name. Each parcel in it is a sender's name and a list of letters; a heartbeat has none."""

    def __init__(self, client: Any, name: str) -> None:
        self._queue: Any = Queue(name, client)
        self._opening = asyncio.ensure_future(self._queue)

    async def put(self, sender: str, letters: list[Letter]) -> None:
        await asyncio.shield(self._opening)
        await self._queue.put((sender, letters))

    async def parcels(self, patience: float | None = None) -> AsyncIterator[tuple[str, list[Letter]]]:
        await asyncio.shield(self._opening)
        while True:
            yield await self._queue.get(timeout=patience)
            for parcel in await self._queue.get(batch=True):
                yield parcel

    async def close(self, discard: bool) -> None:
        """What nobody reads would stay in the scheduler's memory."""
        with suppress(Exception):  # the scheduler may be gone
            await self._opening
            if discard:
                await self._queue.get(batch=True)
            for _ in ("made", "awaited"):  # Dask counts a user for each
                self._queue.close()


class Outbox:
    """Sends letters in order, as many to a parcel as have come while the last was on its way."""

    def __init__(self, mailbox: Mailbox, sender: str) -> None:
        self.mailbox = mailbox
        self._sender = sender
        self._letters: list[Letter] = []
        self._news = asyncio.Event()
        self.sending = asyncio.create_task(self._send())

    def put(self, word: str, value: Any = None) -> None:
        if not self.sending.done():
            self._letters.append((word, value))
            self._news.set()

    async def _send(self) -> None:
        letters: list[Letter] = []
        with suppress(Exception):  # the reader of the other queue notices that the scheduler is gone
            while all(word != GONE for word, _ in letters):
                with suppress(asyncio.TimeoutError):
                    await asyncio.wait_for(self._news.wait(), HEARTBEAT_SECONDS)
                self._news.clear()
                letters, self._letters = self._letters, []
                await self.mailbox.put(self._sender, letters)
