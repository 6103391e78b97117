"""`orch call`: one execution function."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from orchestrator.bridge import bridged
from orchestrator.events import Returned, Status
from orchestrator.fileserver.spec import TreeSpec
from orchestrator.run.host import Host
from orchestrator.run.visit import Visit
from thin_runtime.common.errors import HostError, describe


def is_failure(value: Any) -> bool:
    if isinstance(value, dict):
        return any(key in value and value[key] is not None and not value[key] for key in ("result", "success"))
    return value is False


@dataclass(frozen=True, slots=True)
class CallJob:
    """With `dry`, a function that writes is refused."""

    function: str
    args: tuple[Any, ...] = ()
    kwargs: Mapping[str, Any] = field(default_factory=dict)
    tree: TreeSpec = field(default_factory=TreeSpec)
    dry: bool = False
    verb: ClassVar[str] = "call"

    @property
    def subject(self) -> str:
        return self.function

    async def perform(self, visit: Visit) -> Status:
        if self.function == "state.single" and len(self.args) <= 2:
            from orchestrator.run.single import apply_single

            return await apply_single(
                visit, self.tree, self.dry, **dict(zip(("fun", "name"), self.args, strict=False), **self.kwargs)
            )
        host = Host(visit, self.tree, may_write=not (self.dry or visit.target.noop))
        scope = await host.open()
        visit.secrets.add_named(self.kwargs)
        visit.began = True
        try:
            value = await bridged(lambda: scope.call(self.function, list(self.args), dict(self.kwargs)))
        except (HostError, ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            visit.error = describe(error)  # a pure function raises here what the host would have caught
            return "failed"
        visit.returned = Returned(value)
        if host.retcode or is_failure(value):
            visit.error = f"{self.function} " + (
                f"ended with code {host.retcode}" if host.retcode else "reported failure"
            )
            return "failed"
        return "ok"
