"""A script's streams, for any transport: its start, the password on the way, and flow control."""

import asyncio
import logging
import os
from abc import ABC, abstractmethod
from collections import deque
from typing import Protocol

from orchestrator.errors import LinkLost, Unreachable
from orchestrator.events import Stream
from orchestrator.inventory.target import Target
from orchestrator.transport.launch import Launch
from orchestrator.transport.link import Program

_log = logging.getLogger(__name__)
_MOST_UNREAD = 1 << 20
_NOISE_KEPT = 1 << 13
_LINGER_SECONDS = 30


class Channel(Protocol):
    """A started command line, as a transport gives it. No method fails because the other end is gone."""

    def write(self, data: bytes) -> None: ...

    def write_eof(self) -> None: ...

    def pause_reading(self) -> None: ...

    def resume_reading(self) -> None: ...

    def release(self, started: bool) -> None:
        """Let go. What has not `started` its script may be ended by force."""


class ShellLink(ABC):
    """A link to anything that runs a command line. `spent` seconds of `limit` went on connecting."""

    reads_ahead = False  # whether the command line arrives as input, so that a shell may swallow what follows

    def __init__(self, target: Target, limit: float, spent: float = 0) -> None:
        self.target = target
        self.limit = limit
        self.terminal = target.tty and target.become_method == "sudo"
        self._spent = spent

    async def start(self, script: str, or_login_bash: bool = False) -> Program:
        spent, self._spent = self._spent, 0
        return Pipe(self, script, or_login_bash, self.limit - spent)

    @abstractmethod
    async def open(self, line: str, pipe: "Pipe") -> Channel:
        """Run `line`, and report to `pipe`. Raises Unreachable or LinkLost."""


class _Gate:
    """Holds back a stream until its marker."""

    def __init__(self, marker: bytes) -> None:
        self.noise = b""
        self.open = False
        self._marker = marker

    def feed(self, data: bytes) -> bytes:
        before, found, after = (self.noise + data).partition(self._marker)
        self.noise, self.open = before[-_NOISE_KEPT:], bool(found)
        return after


class Pipe:
    """Implements `Program`. The transport calls `received`, `exited` and `ended`, and works `writable`."""

    def __init__(self, link: ShellLink, script: str, or_login_bash: bool, seconds: float) -> None:
        self.retcode: int | None = None
        self.writable = asyncio.Event()
        self._link = link
        self._loop = asyncio.get_running_loop()
        self._channel: Channel | None = None
        self._gates: dict[Stream, _Gate] = {}
        self._early: list[bytes] = []  # input from before the start, kept in case it has to be sent again
        self._unread: deque[tuple[Stream, bytes]] = deque()
        self._bytes_received = self._bytes_read = 0
        self._news = asyncio.Event()
        self._settled = asyncio.Event()  # the script has started, or never will
        self._failure: Exception | None = None
        self._linger: asyncio.TimerHandle | None = None
        self._sending = self._input_closed = self._paused = self._ended = False
        self._starting = asyncio.create_task(self._start(script, or_login_bash))
        self._deadline = self._loop.call_later(seconds, self._time_out)

    async def _start(self, script: str, or_login_bash: bool) -> None:
        link = self._link
        try:
            while not await self._attempt(
                Launch(link.target, script, link.terminal, os.urandom(8).hex(), or_login_bash)
            ):
                link.terminal = True
        except Exception as error:
            self._give_up(error)
        finally:
            self._deadline.cancel()
            self._early.clear()
            self._settled.set()

    async def _attempt(self, launch: Launch) -> bool:
        """Whether the script started; if not, it needs a terminal."""
        self._launch, self._ended, self._sending, self.retcode = launch, False, False, None
        self._gates = {"stdout": _Gate(launch.marker("stdout")), "stderr": _Gate(launch.marker("stderr"))}
        self.writable.set()
        line = launch.line()
        _log.debug("%s: starting %s", launch.target.name, line)
        self._channel = await self._link.open(line, self)
        if not launch.may_prompt and not self._link.reads_ahead:
            self._send_early()
        await self._await_marker(launch, self._channel)
        if self._gates["stdout"].open:
            self._send_early()
            return True
        if self.retcode is None:
            raise LinkLost("the connection was lost")
        if launch.wants_terminal(self._said()):
            _log.info("%s: %s needs a terminal", launch.target.name, launch.method)
            self._channel.release(started=False)
            return False
        raise Unreachable(launch.why_it_failed(self._said(), self.retcode))

    async def _await_marker(self, launch: Launch, channel: Channel) -> None:
        answered, errors = 0, self._gates["stderr"]
        while not self._gates["stdout"].open and not self._ended:
            if launch.may_prompt and not errors.open and launch.prompts_in(errors.noise) > answered:
                channel.write(launch.answer(answered > 0))
                _log.info("%s: gave %s the password", launch.target.name, launch.method)
                answered += 1
            self._news.clear()
            await self._news.wait()
        if launch.must_prompt and not answered and not self._ended:
            raise Unreachable(f"{launch.method} wanted a password, and then did not ask for it")

    def _send_early(self) -> None:
        if self._channel is not None and not self._sending:
            self._sending = True
            self._channel.write(b"".join(self._early))
            if self._input_closed:
                self._channel.write_eof()

    def _said(self) -> str:
        words = (self._launch.last_words(gate.noise) for gate in reversed(self._gates.values()))
        return next(filter(None, words), "")

    def _time_out(self) -> None:
        if self._gates and self._gates["stdout"].open:
            return
        said = f"; the host last said: {self._said()}" if self._said() else ""
        self._give_up(Unreachable(f"timed out after {self._link.limit:g} s, waiting for a shell to start{said}"))

    def _give_up(self, error: Exception) -> None:
        self._failure = self._failure or error
        self.close()

    def received(self, stream: Stream, data: bytes) -> None:
        if not self._gates[stream].open:
            data = self._gates[stream].feed(data)
        if data:
            self._unread.append((stream, data))
            self._bytes_received += len(data)
            if self._bytes_received - self._bytes_read > _MOST_UNREAD and self._channel is not None:
                self._paused = True
                self._channel.pause_reading()
        self._news.set()

    def exited(self, retcode: int) -> None:
        """The process is gone, but output may be on its way. If a daemon holds the streams, they never end."""
        if not self._ended:
            self._linger = self._loop.call_later(_LINGER_SECONDS, self._end_if_quiet, retcode, self._bytes_received)

    def _end_if_quiet(self, retcode: int, received_before: int) -> None:
        if self._unread or self._bytes_received != received_before:
            self.exited(retcode)
        else:
            self.ended(retcode)

    def ended(self, retcode: int | None) -> None:
        if self._linger is not None:
            self._linger.cancel()
        if not self._ended:
            self.retcode, self._ended = retcode, True
        self.writable.set()
        self._news.set()

    def write(self, data: bytes) -> None:
        if not self._settled.is_set():
            self._early.append(data)
        if self._sending and self._channel is not None and not self._input_closed:
            self._channel.write(data)

    async def drain(self) -> None:
        await self._settled.wait()
        await self.writable.wait()

    def close_input(self) -> None:
        if self._sending and self._channel is not None and not self._input_closed:
            self._channel.write_eof()
        self._input_closed = True

    async def read(self) -> tuple[Stream, bytes] | None:
        await self._settled.wait()
        if self._failure is not None:
            raise self._failure
        while not self._unread:
            if self._ended:
                return None
            if self._paused and self._channel is not None:
                self._paused = False
                self._channel.resume_reading()
            else:
                self._news.clear()
                await self._news.wait()
        self._bytes_read += len(self._unread[0][1])
        return self._unread.popleft()

    def close(self) -> None:
        self._starting.cancel()
        self._deadline.cancel()
        self._settled.set()
        self.ended(None)
        channel, self._channel = self._channel, None
        if channel is not None:
            channel.release(self._gates["stdout"].open)
