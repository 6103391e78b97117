"""Gives the link to a target, by whichever transport it names."""

import getpass
import logging
import resource
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from orchestrator.inventory.target import Target
from orchestrator.transport.link import Link, LoginSettings, Program

if TYPE_CHECKING:
    from orchestrator.transport.ssh.logins import SshLogins
    from orchestrator.transport.ssh.route import Routes

_FILES_WANTED = 65536
_FILES_FOR_A_HOST = 4  # a program's three pipes, and a file that is being copied
_FILES_SPARE = 48


def _raise_file_limit() -> int:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in (_FILES_WANTED, 10240):  # macOS refuses more than the second, whatever its hard limit says
        wanted = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        if soft == resource.RLIM_INFINITY or soft >= wanted:
            return wanted
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
            return wanted
    return soft


def most_hosts_at_once() -> int:
    """How many links fit this process's open-file limit, once that is raised as far as it goes."""
    return max(1, (_raise_file_limit() - _FILES_SPARE) // _FILES_FOR_A_HOST)


def _start_logging(verbosity: int) -> None:
    levels = (
        {"orchestrator": logging.INFO} if verbosity == 1 else {"orchestrator": logging.DEBUG, "asyncssh": logging.INFO}
    )
    for name, level in levels.items():
        logger = logging.getLogger(name)
        if not logger.handlers:
            logger.addHandler(logging.StreamHandler())
            logger.handlers[0].setFormatter(_PlainFormatter("%(asctime)s.%(msecs)03d %(message)s", "%H:%M:%S"))
        logger.setLevel(level)


class _PlainFormatter(logging.Formatter):
    """A message may quote a host, whose control characters must not reach the terminal."""

    def format(self, record: logging.LogRecord) -> str:
        return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in super().format(record))


class Connector:
    """One for each process: it keeps what is costly to load, such as keys and known hosts."""

    def __init__(self, settings: LoginSettings) -> None:
        self._settings = settings
        if settings.verbosity:
            _start_logging(settings.verbosity)

    @cached_property
    def routes(self) -> "Routes":
        from orchestrator.transport.ssh.route import Routes

        return Routes(self._settings)

    @cached_property
    def ssh(self) -> "SshLogins":
        from orchestrator.transport.ssh.logins import SshLogins

        _raise_file_limit()
        return SshLogins(self._settings, self.routes)

    def resolved(self, target: Target) -> tuple[str, int, str]:
        """The host, port and user that a login would use. Contacts nothing. Raises Unreachable for a bad setting."""
        if target.via is not None:
            return target.host, target.port or 22, target.user or getpass.getuser()
        hop = self.routes.to(target, look_up=False)
        return hop.host, hop.port, hop.user

    async def connect(self, target: Target) -> Link:
        """Raises Unreachable."""
        if target.via is None:
            return await self.ssh.connect(target)
        from orchestrator.transport.local import LocalLink

        return LocalLink(target, self._settings.connect_limit(target.connect_timeout))

    async def close(self) -> None:
        """End what links shared, once all of them are closed."""
        if "ssh" in vars(self):
            await self.ssh.close()


class _KeptLink:
    def __init__(self, link: Link) -> None:
        self.link = link

    async def start(self, script: str, or_login_bash: bool = False) -> Program:
        return await self.link.start(script, or_login_bash)

    @property
    def alive(self) -> bool:
        return self.link.alive

    def close(self) -> None:
        """It stays open for the next run."""


class KeepingConnector(Connector):
    """Keeps its links open from one run to the next, until `release`. A link that was lost is made anew."""

    def __init__(self, settings: LoginSettings) -> None:
        super().__init__(settings)
        self._kept: dict[str, _KeptLink] = {}

    async def connect(self, target: Target) -> Link:
        if target.name not in self._kept or not self._kept[target.name].alive:
            self._kept[target.name] = _KeptLink(await super().connect(target))
        return self._kept[target.name]

    async def close(self) -> None:
        """A run has ended, and more may follow."""

    async def release(self) -> None:
        for kept in self._kept.values():
            kept.link.close()
        await super().close()
