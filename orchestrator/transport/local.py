"""A shell on this machine."""

import asyncio
from typing import cast

from orchestrator.inventory.target import Target
from orchestrator.transport.link import Program
from orchestrator.transport.pipe import Pipe


class _Child(asyncio.SubprocessProtocol):
    transport: asyncio.SubprocessTransport

    def __init__(self, pipe: Pipe) -> None:
        self._pipe = pipe

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.SubprocessTransport, transport)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._pipe.received("stdout" if fd == 1 else "stderr", data)

    def connection_lost(self, exc: Exception | None) -> None:
        self._pipe.ended(self.transport.get_returncode())


class LocalLink:
    def __init__(self, target: Target) -> None:
        self._target = target

    async def start(self, script: str) -> Program:
        pipe = Pipe(self._target, script)
        loop = asyncio.get_running_loop()
        transport, _ = await loop.subprocess_shell(lambda: _Child(pipe), f"exec {pipe.command}", start_new_session=True)
        stdin = cast(asyncio.WriteTransport, transport.get_pipe_transport(0))
        pipe.write, pipe.close_input, pipe.close = stdin.write, stdin.close, transport.close
        return cast(Program, pipe)

    def close(self) -> None:
        """There is no connection."""
