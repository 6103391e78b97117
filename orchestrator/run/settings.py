"""How a run goes through its hosts. Times are in seconds, and None is no limit."""

import math
import random
from dataclasses import dataclass, field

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
    """The last of `batches` repeats. `health` is a shell command that each host of a batch must pass."""

    parallel: int = 128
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
class Settings:
    login: LoginSettings = field(default_factory=LoginSettings)
    rollout: Rollout = field(default_factory=Rollout)
    host_timeout: float | None = None
    stream: bool = False
    show_secrets: bool = False
    detailed_exit_codes: bool = False
