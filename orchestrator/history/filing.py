"""What the recorder hands to the writer."""

from dataclasses import dataclass, field

from orchestrator.events import RunFinished, StateResult

HostRow = tuple[str, str, float, str | None, bytes]


@dataclass(frozen=True, slots=True)
class Filing:
    """How a run is stored. Runs of one `project` share an inventory and states; those of one `task`, their words.

    An `unmasked` run shows secrets, so only its hosts' statuses are stored, unless `keep_output` asks for more.
    """

    path: str
    project: str = ""
    task: str = ""
    days: float = 90
    keep_output: bool = False
    unmasked: bool = False
    command_line: str | None = None


@dataclass(slots=True)
class Batch:
    states: dict[str, list[StateResult]] = field(default_factory=dict)
    hosts: list[HostRow] = field(default_factory=list)
    end: RunFinished | None = None
