"""Logins over asyncssh."""

import os
from typing import Any, cast

import asyncssh

from orchestrator.errors import Unreachable
from orchestrator.inventory.target import Target
from orchestrator.transport.link import Link, LoginSettings, Program
from orchestrator.transport.pipe import Pipe


class _Session(asyncssh.SSHClientSession[bytes]):
    def __init__(self, pipe: Pipe) -> None:
        self._pipe = pipe
        self._retcode: int | None = None

    def data_received(self, data: bytes, datatype: asyncssh.DataType) -> None:
        self._pipe.received("stderr" if datatype else "stdout", data)

    def exit_status_received(self, status: int) -> None:
        self._retcode = status

    def eof_received(self) -> bool:
        return True

    def connection_lost(self, exc: Exception | None) -> None:
        self._pipe.ended(self._retcode)


class SshLink:
    def __init__(self, target: Target, connection: asyncssh.SSHClientConnection) -> None:
        self._target = target
        self._connection = connection

    async def start(self, script: str) -> Program:
        pipe = Pipe(self._target, script)
        channel, _ = await self._connection.create_session(lambda: _Session(pipe), pipe.command, encoding=None)
        pipe.write, pipe.close_input, pipe.close = channel.write, channel.write_eof, channel.close
        return cast(Program, pipe)

    def close(self) -> None:
        self._connection.close()


class SshLogins:
    def __init__(self, settings: LoginSettings) -> None:
        self._settings = settings
        known = os.path.expanduser("~/.ssh/known_hosts")
        self._known_hosts = asyncssh.read_known_hosts(known) if os.path.exists(known) else asyncssh.SSHKnownHosts()

    async def connect(self, target: Target) -> Link:
        given: dict[str, Any] = {"port": target.port, "username": target.user, "client_keys": target.priv}
        try:
            connection = await asyncssh.connect(
                target.host,
                known_hosts=self._known_hosts,
                password=target.passwd,
                connect_timeout=self._settings.connect_timeout,
                keepalive_interval=15,
                **{name: value for name, value in given.items() if value is not None},
            )
        except (OSError, asyncssh.Error, TimeoutError) as error:
            raise Unreachable(str(error) or "timed out") from None
        return SshLink(target, connection)
