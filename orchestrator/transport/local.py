"""A shell from a program on this machine: /bin/sh itself, or the one that a target names, such as `docker exec -i`."""

import asyncio
import logging
import os
import shlex
import signal
import subprocess
import threading
from contextlib import suppress
from typing import IO

from orchestrator.errors import Unreachable
from orchestrator.events import Stream
from orchestrator.inventory.target import Target
from orchestrator.transport.pipe import Channel, Pipe, ShellLink

_log = logging.getLogger(__name__)
_SHELLS = ("sh", "ash", "bash", "dash", "ksh", "zsh")
_TAKE_A_HOST = ("ssh", "docker", "podman", "nerdctl")
_READ_SIZE = 1 << 18


def shell_command(target: Target) -> list[str]:
    """`via`, completed to a command whose standard input is read by a shell on the host."""
    via = target.via or ()
    words = [word.replace("%h", target.host) for word in via]
    lacks_host = os.path.basename(via[0]) in _TAKE_A_HOST and (len(via) == 1 or via[-1].startswith("-"))
    if lacks_host and via[-1] != "--" and words == list(via):
        words.append(target.host)
    if target.host.startswith("-") and words != list(via):
        raise Unreachable(f"the host name `{target.host}` would be read as an option")
    return words if os.path.basename(via[-1]) in _SHELLS else [*words, "sh"]


class _Child(asyncio.Protocol):
    """Not asyncio's subprocess, which kills its child when it is closed: ours may be finishing a package transaction.

    It has a session of its own, so that a terminal's Ctrl-C reaches only the controller.
    """

    def __init__(self, words: list[str], pipe: Pipe) -> None:
        piped = subprocess.PIPE
        self._process = subprocess.Popen(words, 0, stdin=piped, stdout=piped, stderr=piped, start_new_session=True)
        assert self._process.stdout and self._process.stderr
        self._pipe = pipe
        self._loop = asyncio.get_running_loop()
        self._outputs: dict[Stream, IO[bytes]] = {"stdout": self._process.stdout, "stderr": self._process.stderr}
        self._input: asyncio.WriteTransport | None = None
        self._retcode: int | None = None
        self._released = False
        threading.Thread(target=self._wait, daemon=True).start()

    async def connect(self) -> None:
        self._input, _ = await self._loop.connect_write_pipe(lambda: self, self._process.stdin)
        self.resume_reading()

    def _wait(self) -> None:
        code = self._process.wait()
        with suppress(RuntimeError):  # the loop is closed
            self._loop.call_soon_threadsafe(self._exited, code if code >= 0 else 128 - code)

    def _exited(self, retcode: int) -> None:
        self._retcode = retcode
        if not self._released:
            (self._pipe.exited if self._outputs else self._pipe.ended)(retcode)

    def _read(self, stream: Stream) -> None:
        if data := os.read(self._outputs[stream].fileno(), _READ_SIZE):
            self._pipe.received(stream, data)
            return
        self._close_output(stream)
        if not self._outputs and self._retcode is not None:
            self._pipe.ended(self._retcode)

    def _close_output(self, stream: Stream) -> None:
        self._loop.remove_reader(self._outputs[stream])
        self._outputs.pop(stream).close()

    def pause_reading(self) -> None:
        for output in self._outputs.values():
            self._loop.remove_reader(output)

    def resume_reading(self) -> None:
        for stream, output in self._outputs.items():
            self._loop.add_reader(output, self._read, stream)

    def pause_writing(self) -> None:
        self._pipe.writable.clear()

    def resume_writing(self) -> None:
        self._pipe.writable.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self._pipe.writable.set()

    def write(self, data: bytes) -> None:
        if self._input is not None and not self._input.is_closing():
            self._input.write(data)

    def write_eof(self) -> None:
        if self._input is not None:
            self._input.close()

    def release(self, started: bool) -> None:
        self._released = True
        if self._input is not None and (self._input.get_write_buffer_size() or not self._input.is_closing()):
            self._input.abort()
        for stream in list(self._outputs):
            self._close_output(stream)
        if not started and self._process.returncode is None:
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGTERM)


class LocalLink(ShellLink):
    alive = True

    def __init__(self, target: Target, limit: float) -> None:
        super().__init__(target, limit)
        # Programs disagree on whether their arguments pass through a shell, so the line is sent as input.
        self.reads_ahead = bool(target.via)
        self._via = shell_command(target) if target.via else None
        _log.info("%s: %s", target.name, f"through {shlex.join(self._via)}" if self._via else "this machine")

    async def open(self, line: str, pipe: Pipe) -> Channel:
        words = self._via or shlex.split(line)[1:]  # past `exec`: there is no login shell to go through
        try:
            child = _Child(words, pipe)
        except OSError as error:
            raise Unreachable(f"cannot run {words[0]}: {error.strerror}") from None
        try:
            await child.connect()
        except BaseException:
            child.release(started=False)
            raise
        if self._via:
            child.write(f"{line}\n".encode())
        return child

    def close(self) -> None:
        """There is no connection."""
