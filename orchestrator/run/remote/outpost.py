"""What runs inside a Dask worker.

A task knows only a ticket. It claims that, and the controller answers with the host, once. So a task that Dask runs
again has nothing to do. The visit itself is made by a worker process of ours: rendering needs a main thread to limit.
"""

import asyncio
import os
from collections import defaultdict
from contextlib import suppress
from typing import Any

from distributed import get_client, get_worker

from orchestrator import __version__
from orchestrator.run.remote.messages import Line
from orchestrator.run.remote.post import CLAIM, FRAME, GONE, RELEASE, SILENCE_SECONDS, Mailbox, Outbox
from orchestrator.run.remote.processes import Processes

_outposts: dict[tuple[str, str], "_Outpost"] = {}


class _Outpost:
    """One run in one Dask worker. It passes frames between the controller and a worker process."""

    def __init__(self, channel: str, address: str) -> None:
        client: Any = get_client()
        name = f"{address} {os.urandom(4).hex()}"
        self._key = channel, address
        self._inbox = Mailbox(client, f"{channel} {name}")
        self._outbox = Outbox(Mailbox(client, channel), name)
        self._line = Line(self._outbox.put_frame, lambda: self._outbox.put(GONE))
        self._released: defaultdict[int, asyncio.Event] = defaultdict(asyncio.Event)
        self._serving = asyncio.create_task(self._serve())

    async def hold(self, ticket: int) -> None:
        released = self._released[ticket]
        self._outbox.put(CLAIM, ticket)
        await released.wait()

    async def _serve(self) -> None:
        processes, dismissed = Processes([self._line]), False
        with suppress(Exception):  # whatever it is, the controller sees this outpost go
            await processes.start()
            await self._relay()
            dismissed = True
        del _outposts[self._key]
        self._outbox.put(GONE)
        if dismissed:
            self._outbox.sending.cancel()
        for released in self._released.values():
            released.set()
        await processes.close()
        await self._inbox.close(discard=True)
        await self._outbox.mailbox.close(discard=False)

    async def _relay(self) -> None:
        parcels = self._inbox.parcels(SILENCE_SECONDS)
        while True:
            _, letters = await asyncio.wait_for(anext(parcels), SILENCE_SECONDS + 1)  # the scheduler may be cut off
            for word, value in letters:
                if word == GONE:
                    return
                if word == FRAME:
                    self._line.send(value)
                elif word == RELEASE and value in self._released:
                    self._released.pop(value).set()


async def visit(channel: str, ticket: int, version: str) -> None:
    """The Dask task. It lasts as long as the visit, so that Dask knows how busy each worker is."""
    address = get_worker().address
    if version != __version__:
        raise RuntimeError(f"{address} has orch {__version__}, and the controller {version}")
    if (channel, address) not in _outposts:
        _outposts[channel, address] = _Outpost(channel, address)
    await _outposts[channel, address].hold(ticket)
