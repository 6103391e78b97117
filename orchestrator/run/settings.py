"""How a run goes through its hosts. Times are in seconds, and None is no limit."""

import math
import random
from dataclasses import dataclass, field

from orchestrator.errors import UsageError
from orchestrator.transport.link import LoginSettings


@dataclass(frozen=True, slots=True)
class Share:
    """A number of hosts, or a percentage of them."""

    amount: float
    percent: bool = False

    @classmethod
    def parse(cls, text: str) -> "Share":
        """Raises ValueError."""
        text = text.strip()
        share = cls(float(text[:-1]), True) if text.endswith("%") else cls(int(text))
        if not 0 <= share.amount <= (100 if share.percent else math.inf):
            raise ValueError(text)
        return share

    def of(self, total: int) -> int:
        return int(total * self.amount / 100 if self.percent else self.amount)


@dataclass(frozen=True, slots=True)
class Rollout:
    """The last of `batches` repeats. `health` is a shell command that each host of a batch must pass.

    `parallel` is how many hosts are at work at once; 0 leaves that to orch.
    """

    parallel: int = 0
    batches: tuple[Share, ...] = ()
    batch_wait: float = 0
    max_fail: Share | None = None
    health: str | None = None
    splay: float = 0
    run_timeout: float | None = None

    def start_delay(self) -> float:
        return random.uniform(0, self.splay)

    def allowed_failures(self, total: int) -> int:
        if self.max_fail is None:
            return 0 if self.batches else total
        return self.max_fail.of(total)


@dataclass(frozen=True, slots=True)
class Scheduler:
    """A Dask scheduler, and this end's files for TLS. Raises UsageError."""

    address: str
    ca: str | None = None
    cert: str | None = None
    key: str | None = None

    def __post_init__(self) -> None:
        from urllib.parse import urlsplit

        try:
            parts = urlsplit(self.address if "://" in self.address else f"tcp://{self.address}")
            if parts.scheme not in ("tcp", "tls") or not (parts.hostname and parts.port) or "@" in parts.netloc:
                raise ValueError
        except ValueError:
            raise UsageError(f"`{self.address}` is not a scheduler's address, such as tls://NAME:8786") from None
        if parts.scheme == "tcp" and (self.ca or self.cert or self.key):
            raise UsageError(f"files for TLS need an address with tls://, not `{self.address}`")
        if parts.scheme == "tcp" and not _is_loopback(parts.hostname):
            raise UsageError(
                f"a scheduler beyond loopback needs TLS: use tls://{parts.netloc}, --tls-ca and --tls-cert"
            )


def _is_loopback(host: str) -> bool:
    from ipaddress import ip_address

    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


@dataclass(frozen=True, slots=True)
class Settings:
    """`workers` is how many processes visit the hosts; 1 is this one alone, and None leaves it to orch."""

    login: LoginSettings = field(default_factory=LoginSettings)
    rollout: Rollout = field(default_factory=Rollout)
    host_timeout: float | None = None
    stream: bool = False
    show_secrets: bool = False
    detailed_exit_codes: bool = False
    workers: int | None = None
    scheduler: Scheduler | None = None
