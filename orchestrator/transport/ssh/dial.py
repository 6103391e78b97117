"""Byte streams to an SSH server. Each is what asyncssh takes as a `tunnel`."""

import asyncio
import os
import signal
import socket
import subprocess
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import suppress
from typing import Any

from orchestrator.errors import Unreachable
from orchestrator.transport.ssh.config import in_user_shell
from orchestrator.transport.ssh.route import Hop

_FAMILIES = {"any": socket.AF_UNSPEC, "inet": socket.AF_INET, "inet6": socket.AF_INET6}
_Address = tuple[Any, ...]


class Dropped(Unreachable):
    """The server hung up before authentication, as a busy one does."""


class Direct:
    """Starts to connect when it is made. As a context manager it closes a socket that asyncssh has not taken."""

    def __init__(self, hop: Hop, threads: Executor) -> None:
        self._hop = hop
        self._threads = threads
        self._taken = False
        self._opening = asyncio.create_task(self._open())

    def __enter__(self) -> "Direct":
        return self

    def __exit__(self, *error: object) -> None:
        opening = self._opening
        if not (self._taken or opening.cancel() or opening.cancelled() or opening.exception()):
            opening.result().close()

    async def create_connection(self, factory: Callable[[], Any], host: str, port: int) -> tuple[Any, Any]:
        stream = await self._opening
        self._taken = True
        return await asyncio.get_running_loop().create_connection(factory, sock=stream)

    async def _open(self) -> socket.socket:
        *earlier, last = await self._look_up(self._hop.host, self._hop.port)
        for address in earlier:  # one that is silent must leave time for the others
            with suppress(OSError, asyncio.TimeoutError):
                return await asyncio.wait_for(self._connect(address), min(10, self._hop.limit / (len(earlier) + 1)))
        return await self._connect(last)

    async def _look_up(self, host: str, port: int) -> list[_Address]:
        family = _FAMILIES[self._hop.options.choice("addressfamily", *_FAMILIES)]
        question = (os.fsencode(host) if host.isascii() else host, port, family, socket.SOCK_STREAM)
        with suppress(socket.gaierror):
            return list(socket.getaddrinfo(*question, flags=socket.AI_NUMERICHOST))
        return list(await asyncio.get_running_loop().run_in_executor(self._threads, socket.getaddrinfo, *question))

    async def _connect(self, address: _Address) -> socket.socket:
        stream = socket.socket(*address[:3])
        try:
            stream.setblocking(False)
            if source := self._hop.options.text("bindaddress"):
                stream.bind((source, 0))
            await asyncio.get_running_loop().sock_connect(stream, address[4])
        except BaseException:
            stream.close()
            raise
        return stream


class Proxy:
    """A ProxyCommand, in the user's shell. `said` is the end of its standard error."""

    def __init__(self, command: str) -> None:
        self.said = b""
        self._command = command
        self._process: asyncio.subprocess.Process | None = None
        self._listener: asyncio.Task[None] | None = None

    async def create_connection(self, factory: Callable[[], Any], host: str, port: int) -> tuple[Any, Any]:
        ours, theirs = socket.socketpair()
        with theirs:
            words = in_user_shell(f"exec {self._command}")
            self._process = await asyncio.create_subprocess_exec(
                *words, stdin=theirs.fileno(), stdout=theirs.fileno(), stderr=subprocess.PIPE, start_new_session=True
            )
        self._listener = asyncio.create_task(self._listen(self._process))
        return await asyncio.get_running_loop().create_connection(factory, sock=ours)

    async def _listen(self, process: asyncio.subprocess.Process) -> None:
        while process.stderr and (data := await process.stderr.read(4096)):
            self.said = (self.said + data)[-500:]
        await process.wait()

    async def close(self) -> None:
        """It is given a moment to see the end of its input, and to say why it failed."""
        if self._process is None or self._listener is None:
            return
        try:
            await asyncio.wait([self._listener], timeout=0.2)
        finally:
            if self._process.returncode is None:
                with suppress(OSError):
                    os.killpg(self._process.pid, signal.SIGHUP)
        await asyncio.wait([self._listener], timeout=0.5)
