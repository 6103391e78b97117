"""What every transport gives: a link to a host, on which programs can be started."""

from dataclasses import dataclass, field
from typing import Protocol

from orchestrator.events import Stream

DEFAULT_CONNECT_SECONDS = 30.0
_A_YEAR = 365 * 86400.0


@dataclass(frozen=True, slots=True)
class LoginSettings:
    """What holds for every host of a run. It carries the user's answers too, so no process has to ask again."""

    connect_timeout: float | None = None  # wins over the inventory and the SSH configuration; 0 is no limit
    accept_new_host_keys: bool = False
    config_file: str | None = None  # as `ssh -F`
    ssh_options: tuple[str, ...] = ()  # as `ssh -o`
    keys: tuple[str, ...] = ()  # offered first, on every hop
    verbosity: int = 0
    logins_at_once: int = 10  # to one server: past this, sshd's default MaxStartups drops them
    jump_password: str | None = field(default=None, repr=False)
    passphrases: tuple[str, ...] = field(default=(), repr=False)
    trusted_keys: frozenset[tuple[str, str]] = frozenset()  # pairs of a known_hosts name and a key in base64

    def connect_limit(self, *otherwise: float | None) -> float:
        """The first limit that is set, in seconds."""
        limits = (self.connect_timeout, *otherwise, DEFAULT_CONNECT_SECONDS)
        return next(limit for limit in limits if limit is not None) or _A_YEAR


class Program(Protocol):
    """A script that runs on a host, with the privileges that the inventory asks for."""

    def write(self, data: bytes) -> None: ...

    async def drain(self) -> None:
        """Wait until little of what was written is still unsent."""

    def close_input(self) -> None: ...

    async def read(self) -> tuple[Stream, bytes] | None:
        """The script's next output, without what login scripts print; None once it has ended.

        Raises Unreachable if the script never started, as when sudo refuses, and LinkLost if that is not known.
        """

    @property
    def retcode(self) -> int | None:
        """Known once `read` has given None, unless the link was lost."""

    def close(self) -> None:
        """Let go of the streams. The script sees the end of its input; it is not killed."""


class Link(Protocol):
    async def start(self, script: str, or_login_bash: bool = False) -> Program:
        """Run a POSIX shell script. It may show in an argument list, so it must hold no secret.

        With `or_login_bash` the script is one line of ASCII, and may be run as the module `login_bash` describes.
        """

    @property
    def alive(self) -> bool: ...

    def close(self) -> None: ...
