"""What every transport gives: a link to a host, on which programs can be started."""

from dataclasses import dataclass
from typing import Protocol

from orchestrator.events import Stream


@dataclass(frozen=True, slots=True)
class LoginSettings:
    """What holds for every host of a run."""

    connect_timeout: float = 30.0
    accept_new_host_keys: bool = False


class Program(Protocol):
    """A script that runs on a host, with the privileges that the inventory asks for."""

    def write(self, data: bytes) -> None: ...

    async def drain(self) -> None:
        """Wait until little of what was written is still unsent."""

    def close_input(self) -> None: ...

    async def read(self) -> tuple[Stream, bytes] | None:
        """The script's next output, without what login scripts print; None once it has ended.

        Raises Unreachable if the script never started, as when sudo refuses.
        """

    @property
    def retcode(self) -> int | None:
        """Known once `read` has given None, unless the link was lost."""

    def close(self) -> None: ...


class Link(Protocol):
    async def start(self, script: str) -> Program:
        """Run a POSIX shell script. It may show in an argument list, so it must hold no secret."""

    def close(self) -> None: ...
