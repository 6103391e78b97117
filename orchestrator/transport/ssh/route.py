"""The way to a target: its SSH settings, and those of each bastion before it."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from orchestrator.inventory.target import Target
from orchestrator.transport.link import LoginSettings
from orchestrator.transport.ssh.config import SshConfig
from orchestrator.transport.ssh.options import BadSetting, Option, Options, parse_option

_JUMP = re.compile(r"(?:ssh://)?(?:(?P<user>.+)@)?(?:\[(?P<address>.+)\]|(?P<name>[^:@\[\]]+))(?::(?P<port>\d+))?")
_MOST_HOPS = 10


@dataclass(frozen=True, eq=False)
class Hop:
    """One login. `keys` were named outside the SSH configuration."""

    options: Options
    through: "Hop | None"
    limit: float
    keys: tuple[str, ...]
    password: str | None = field(repr=False)
    passphrase: str | None = field(repr=False)

    @cached_property
    def host(self) -> str:
        return self.options.host

    @cached_property
    def port(self) -> int:
        return self.options.port

    @property
    def user(self) -> str:
        return self.options.user

    @property
    def proxy_command(self) -> str:
        return "" if self.through else self.options.expand(self.options.text("proxycommand"), for_shell=True)

    @cached_property
    def known_as(self) -> str:
        """The name under which known_hosts lists it."""
        plain = self.host if self.port == 22 else f"[{self.host}]:{self.port}"
        return self.options.text("hostkeyalias", plain).lower()

    @property
    def chain(self) -> "list[Hop]":
        """From the first bastion to this hop."""
        return [*self.through.chain, self] if self.through else [self]

    def __str__(self) -> str:
        """Equal for hops that can share a connection."""
        way = f" through {self.through}" if self.through else f" by `{self.proxy_command}`" * bool(self.proxy_command)
        return f"{self.user}@{self.host} port {self.port}{way}"


def _stated(place: str, **values: object) -> list[Option]:
    return [Option(keyword, [str(value)], place) for keyword, value in values.items() if value is not None]


def _parsed(lines: Sequence[str], place: str) -> list[Option]:
    return [option for line in lines if (option := parse_option(line, place))]


class Routes:
    def __init__(self, settings: LoginSettings) -> None:
        self._settings = settings

    @cached_property
    def config(self) -> SshConfig:
        return SshConfig(self._settings.config_file)

    def to(self, target: Target, look_up: bool = True) -> Hop:
        """Raises BadSetting. As in ssh, options from the command line are for the target, and not for its bastions."""
        first = [
            *_stated("the inventory", user=target.user, port=target.port),
            *_parsed(self._settings.ssh_options, "-o"),
            *_stated("the inventory", proxyjump=target.jump),
            *_parsed(target.ssh_options, "the inventory's ssh_options"),
        ]
        options = self.config.resolve(target.host, first, look_up)
        return self._hop(target, options, self._bastion(target, options, look_up, 0), target.passwd)

    def _hop(self, target: Target, options: Options, through: Hop | None, password: str | None) -> Hop:
        limit = self._settings.connect_limit(target.connect_timeout, options.seconds("connecttimeout"))
        own = [target.priv] if target.priv and target.priv != "agent-forwarding" else []  # salt-ssh's word for none
        keys = tuple(map(os.path.expanduser, [*self._settings.keys, *own]))
        return Hop(options, through, limit, keys, password, target.priv_passwd)

    def _bastion(self, target: Target, behind: Options, look_up: bool, depth: int) -> Hop | None:
        """The last hop before the host that `behind` describes. Only a chain's first hop may have its own way."""
        jumps = behind.expand(behind.text("proxyjump"))
        hop = None
        for jump in jumps.split(",") if jumps else ():
            parts = _JUMP.fullmatch(jump.strip())
            if not parts:
                raise behind.mistake("proxyjump", "a list of [user@]host[:port]")
            if depth >= _MOST_HOPS:
                raise BadSetting(f"ProxyJump goes round in a loop at {jump}; give that host `ProxyJump none`")
            first = _stated("ProxyJump", user=parts["user"], port=parts["port"])
            options = self.config.resolve(parts["address"] or parts["name"], first, look_up)
            through = hop or self._bastion(target, options, look_up, depth + 1)
            hop = self._hop(target, options, through, self._settings.jump_password)
        return hop
