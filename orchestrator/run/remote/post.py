"""Letters between the controller and its outposts. They go through Dask's queues, so only the scheduler listens."""

import asyncio
from collections import defaultdict, deque
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from distributed import Queue

HEARTBEAT_SECONDS = 2
SILENCE_SECONDS = 30  # after which each end takes the other for dead

# A letter is one of these words and a value.
FRAME = "frame"  # either way: for or from the worker process
PART = "part"  # the start of a FRAME, which may take longer than SILENCE_SECONDS to cross a slow link
CLAIM = "claim"  # up: Dask has started the task for this ticket here
RELEASE = "release"  # down: that task may end
GONE = "gone"  # either way: the last letter

_PART_BYTES = 1 << 20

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
        """With whole frames. Without `patience` it waits for ever, and takes all that is there at once."""
        await asyncio.shield(self._opening)
        parts: defaultdict[str, list[bytes]] = defaultdict(list)
        while True:
            first = await self._queue.get(timeout=patience)
            for sender, letters in [first, *([] if patience else await self._queue.get(batch=True))]:
                whole = []
                for word, value in letters:
                    if word == PART:
                        parts[sender].append(value)
                    else:
                        whole.append((word, b"".join([*parts.pop(sender, ()), value]) if word == FRAME else value))
                yield sender, whole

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
        self._letters: deque[Letter] = deque()
        self._news = asyncio.Event()
        self.sending = asyncio.create_task(self._send())

    def put(self, word: str, value: Any = None) -> None:
        if not self.sending.done():
            self._letters.append((word, value))
            self._news.set()

    def put_frame(self, frame: bytes) -> None:
        for start in range(0, len(frame), _PART_BYTES):
            self.put(PART if start + _PART_BYTES < len(frame) else FRAME, frame[start : start + _PART_BYTES])

    def _parcel(self) -> list[Letter]:
        letters: list[Letter] = []
        while self._letters and not (letters and letters[-1][0] == PART):
            letters.append(self._letters.popleft())
        if not self._letters:
            self._news.clear()
        return letters

    async def _send(self) -> None:
        letters: list[Letter] = []
        with suppress(Exception):  # the reader of the other queue notices that the scheduler is gone
            while all(word != GONE for word, _ in letters):
                with suppress(asyncio.TimeoutError):
                    await asyncio.wait_for(self._news.wait(), HEARTBEAT_SECONDS)
                letters = self._parcel()
                await self.mailbox.put(self._sender, letters)
