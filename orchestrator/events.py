"""What a run yields. Reports, the history and the Python API see nothing else. Secrets are masked already."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

Status = Literal["ok", "changed", "failed", "invalid", "unreachable", "locked", "skipped", "unknown"]
GOOD: tuple[Status, ...] = ("ok", "changed")
Stream = Literal["stdout", "stderr"]


@dataclass(frozen=True, slots=True)
class StateResult:
    """`result` is None for "would change"."""

    id: str
    sls: str
    function: str
    name: str
    result: bool | None
    changes: dict[str, Any]
    comment: str
    duration_ms: float
    noop: bool = False


@dataclass(frozen=True, slots=True)
class CommandResult:
    """`retcode` is None if the command was cut off."""

    stdout: bytes
    stderr: bytes
    retcode: int | None


@dataclass(frozen=True, slots=True)
class Returned:
    """What a function or `show` gave, which may be None."""

    value: Any


@dataclass(frozen=True, slots=True)
class HostOutcome:
    """How a host ended. `states` are in the order that they ran. `bug` marks an error as orch's own fault."""

    host: str
    status: Status
    error: str | None = None
    states: tuple[StateResult, ...] | None = None
    command: CommandResult | None = None
    returned: Returned | None = None
    warnings: tuple[str, ...] = ()
    duration_ms: float = 0.0
    bug: bool = False


@dataclass(frozen=True, slots=True)
class RunStarted:
    """`command` is the verb, such as `apply`; `subject` is what it is given, such as the SLS names."""

    run: str
    command: str
    subject: str
    hosts: tuple[str, ...]
    dry: bool
    started_at: float


@dataclass(frozen=True, slots=True)
class HostStarted:
    host: str


@dataclass(frozen=True, slots=True)
class StatesCompiled:
    host: str
    count: int


@dataclass(frozen=True, slots=True)
class StateFinished:
    host: str
    state: StateResult


@dataclass(frozen=True, slots=True)
class Output:
    """Part of a command's output, as it comes. Only runs that stream have these."""

    host: str
    stream: Stream
    data: bytes


@dataclass(frozen=True, slots=True)
class HostFinished:
    """Comes once for every targeted host, whatever happened to it."""

    outcome: HostOutcome


@dataclass(frozen=True, slots=True)
class Notice:
    """Progress of the whole run, such as a pause between batches."""

    text: str


@dataclass(frozen=True, slots=True)
class RunFinished:
    run: str
    exit_code: int
    counts: dict[Status, int]
    duration_ms: float


Event = RunStarted | HostStarted | StatesCompiled | StateFinished | Output | HostFinished | Notice | RunFinished
Sink = Callable[[Event], None]
