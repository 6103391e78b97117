"""Command lines over an SSH connection."""

import os
import signal
from contextlib import suppress
from functools import cache

import asyncssh

from orchestrator.errors import LinkLost, Unreachable
from orchestrator.inventory.target import Target
from orchestrator.transport.pipe import Channel, Pipe, ShellLink
from orchestrator.transport.ssh.connection import Connection
from orchestrator.transport.ssh.options import Options
from orchestrator.transport.ssh.patterns import matches
from orchestrator.transport.ssh.route import Hop

_WINDOW = 4 << 20
_LARGEST_PACKET = 1 << 17


class _Session(asyncssh.SSHClientSession[bytes]):
    _channel: asyncssh.SSHClientChannel[bytes]

    def __init__(self, pipe: Pipe) -> None:
        self._pipe = pipe
        self._retcode: int | None = None
        self._whole = self._released = False

    def connection_made(self, chan: asyncssh.SSHClientChannel[bytes]) -> None:
        self._channel = chan

    def data_received(self, data: bytes, datatype: asyncssh.DataType) -> None:
        self._pipe.received("stderr" if datatype else "stdout", data)

    def exit_status_received(self, status: int) -> None:
        self._retcode = status
        self._pipe.exited(status)

    def exit_signal_received(self, name: str, core_dumped: bool, msg: str, lang: str) -> None:
        self.exit_status_received(128 + signal.Signals.__members__.get(f"SIG{name}", 127))

    def eof_received(self) -> bool:
        self._whole = True
        return True

    def connection_lost(self, exc: Exception | None) -> None:
        """An exit status can overtake the output, so it counts only if the output has ended too."""
        if not self._released:
            self._pipe.ended(self._retcode if self._whole or exc is None else None)

    def pause_writing(self) -> None:
        self._pipe.writable.clear()

    def resume_writing(self) -> None:
        self._pipe.writable.set()

    def write(self, data: bytes) -> None:
        with suppress(BrokenPipeError):
            self._channel.write(data)

    def write_eof(self) -> None:
        self._channel.write_eof()

    def pause_reading(self) -> None:
        self._channel.pause_reading()

    def resume_reading(self) -> None:
        self._channel.resume_reading()

    def release(self, started: bool) -> None:
        self._released = True
        self._channel.abort()


def _environment(options: Options) -> list[tuple[bytes, bytes]]:
    patterns = [f"!{word[1:]}" if word.startswith("-") else word for word in options.words("sendenv")]
    variables = {name: os.environ[name] for name in _names_matching(tuple(patterns)) if name in os.environ}
    variables.update(word.partition("=")[::2] for word in options.words("setenv"))
    return [(os.fsencode(name), os.fsencode(value)) for name, value in variables.items()]


@cache
def _names_matching(patterns: tuple[str, ...]) -> list[str]:
    return [name for name in os.environ if matches(name, patterns)]


class SshLink(ShellLink):
    def __init__(self, target: Target, hop: Hop, connection: Connection, spent: float) -> None:
        super().__init__(target, hop.limit, spent)
        self._connection = connection
        self._environment = _environment(hop.options)

    @property
    def alive(self) -> bool:
        return not self._connection.is_closed()

    async def open(self, line: str, pipe: Pipe) -> Channel:
        session = _Session(pipe)
        try:
            await self._connection.create_session(
                lambda: session, line, env=self._environment, encoding=None, window=_WINDOW, max_pktsize=_LARGEST_PACKET
            )
        except (asyncssh.Error, OSError) as error:
            if isinstance(error, asyncssh.ChannelOpenError) and self.alive:
                raise Unreachable(f"the host allows no session: {error.reason}") from None
            raise LinkLost("the connection was lost") from None
        self._connection.stop_hurrying()
        return session

    def close(self) -> None:
        self._connection.close()
