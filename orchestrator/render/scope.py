"""All that one host's templates can see and call. Nothing in here is shared with another host."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from orchestrator.fileserver.site import Site
from orchestrator.inventory.target import Target
from orchestrator.matching import Subject
from orchestrator.runtime import find, runtime
from thin_runtime.common.binding import call_function
from thin_runtime.common.data import HostData
from thin_runtime.common.registry import PURE

# Function, arguments, keywords, and the position of the state whose template calls. Raises HostError.
HostCall = Callable[[str, Sequence[Any], Mapping[str, Any], int | None], Any]


class NeedsHost(BaseException):
    """A file template called the host before the run, when it could not yet see what earlier states do."""


class Peers(Protocol):
    """The inventory's hosts, for `mine.get`."""

    @property
    def targets(self) -> Sequence[Target]: ...

    def each(self, targets: Sequence[Target], work: Callable[["Scope"], Any], key: str) -> dict[str, Any]:
        """`work` on each of these hosts at once, by name. It is done once in a run for each host and `key`."""


def _refuse(*_: object) -> Any:
    raise NeedsHost


@dataclass(frozen=True)
class Scope(HostData):
    site: Site
    target: Target
    call_host: HostCall
    note_secret: Callable[[Any], None]  # to be told of every value that was decrypted
    peers: Peers | None = None
    host_grains: dict[str, Any] = field(default_factory=dict)
    host_pillar: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    position: int | None = None

    @property
    def grains(self) -> dict[str, Any]:
        return self.host_grains

    @property
    def pillar(self) -> dict[str, Any]:
        return self.host_pillar

    @property
    def opts(self) -> dict[str, Any]:
        return self.options

    @property
    def subject(self) -> Subject:
        return Subject(self.target.name, self.grains, self.pillar, self.target.groups, self.opts.get("nodegroups", {}))

    def with_pillar(self, pillar: dict[str, Any]) -> "Scope":
        return replace(self, host_pillar=pillar)

    def ahead_of_run(self) -> "Scope":
        """A scope in which a call to the host raises NeedsHost."""
        return replace(self, call_host=_refuse)

    def for_state(self, position: int) -> "Scope":
        return replace(self, position=position)

    def knows(self, function: str) -> bool:
        return function in runtime().index["function"]

    def call(self, function: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        """Answered here if it is pure, and by the host otherwise. Raises HostError."""
        entry = find("function", function)
        if entry is not None and entry.effect == PURE:
            return call_function(function, entry, self, args, kwargs)
        return self.call_host(function, args, kwargs, self.position)
