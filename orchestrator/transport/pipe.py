"""A started script's streams, for any transport."""

import asyncio
import os
import shlex
from collections.abc import Callable

from orchestrator.errors import Unreachable
from orchestrator.events import Stream
from orchestrator.inventory.target import Target


class Pipe:
    """Implements `Program`. The transport calls `received` and `ended`."""

    def __init__(self, target: Target, script: str) -> None:
        marker = os.urandom(8).hex()
        words = ["/bin/sh", "-c", f"echo {marker}; {script}"]
        self.command = shlex.join(["sudo", "-nH", *words] if target.sudo else words)
        self.retcode: int | None = None
        self.write: Callable[[bytes], None]
        self.close_input: Callable[[], None]
        self.close: Callable[[], None]
        self.writable = asyncio.Event()
        self.writable.set()
        self._marker: bytes | None = f"{marker}\n".encode()
        self._before = b""
        self._queue: asyncio.Queue[tuple[Stream, bytes] | None] = asyncio.Queue()

    def received(self, stream: Stream, data: bytes) -> None:
        if self._marker is not None:
            self._before += data
            _, found, data = self._before.partition(self._marker)
            if not found:
                return
            self._marker = None
        self._queue.put_nowait((stream, data))

    def ended(self, retcode: int | None) -> None:
        self.retcode = retcode
        self.writable.set()
        self._queue.put_nowait(None)

    async def drain(self) -> None:
        await self.writable.wait()

    async def read(self) -> tuple[Stream, bytes] | None:
        item = await self._queue.get()
        if item is None and self._marker is not None:
            raise Unreachable(self._before.decode(errors="replace").strip() or "the host's shell did not start")
        return item
