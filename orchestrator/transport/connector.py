"""Gives the link to a target, by whichever transport it names."""

from functools import cached_property
from typing import TYPE_CHECKING

from orchestrator.inventory.target import Target
from orchestrator.transport.link import Link, LoginSettings
from orchestrator.transport.local import LocalLink

if TYPE_CHECKING:
    from orchestrator.transport.ssh import SshLogins


class Connector:
    """One for each process: it keeps what is costly to load, such as keys and known hosts."""

    def __init__(self, settings: LoginSettings) -> None:
        self._settings = settings

    @cached_property
    def _ssh(self) -> "SshLogins":
        from orchestrator.transport.ssh import SshLogins  # asyncssh takes a fifth of a second to import

        return SshLogins(self._settings)

    async def connect(self, target: Target) -> Link:
        """Raises Unreachable."""
        return LocalLink(target) if target.via is not None else await self._ssh.connect(target)

    async def close(self) -> None:
        """End what links shared, once all of them are closed."""
