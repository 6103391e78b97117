"""`orch show`: what an apply would use. Nothing on the host changes."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from orchestrator.bridge import bridged
from orchestrator.compiler.compile import Selection, high_state, low_state, wanted_by
from orchestrator.compiler.graph import drawn
from orchestrator.events import Returned, Status
from orchestrator.fileserver.spec import TreeSpec
from orchestrator.render.renderer import Renderer
from orchestrator.render.scope import Scope
from orchestrator.run.host import Host
from orchestrator.run.visit import Visit


@dataclass(frozen=True, slots=True)
class ShowJob:
    """`subject` is `grains`, `pillar`, `top`, `high`, `low` or `graph`."""

    subject: str
    tree: TreeSpec = field(default_factory=TreeSpec)
    selection: Selection = field(default_factory=Selection)
    graph_format: str = "tree"
    verb: ClassVar[str] = "show"
    dry: ClassVar[bool] = True

    async def perform(self, visit: Visit) -> Status:
        host = Host(visit, self.tree, may_write=False)
        host.opts["test"] = False  # templates are to render as for a real run
        scope = await host.open(with_pillar=self.subject != "grains")
        visit.returned = Returned(await bridged(lambda: self._value(visit, scope)))
        return "ok"

    def _value(self, visit: Visit, scope: Scope) -> Any:
        if self.subject == "grains":
            return dict(sorted(scope.grains.items(), key=lambda item: str(item[0])))
        if self.subject == "pillar":
            return scope.pillar
        if self.subject == "top":
            return _top(scope)
        if self.subject == "high":
            high = high_state(scope, self.selection)
            for declaration in high.declarations:
                visit.secrets.add_named({argument.key: argument.value for argument in declaration.arguments})
            return high.as_salt()
        low = low_state(scope, self.selection)
        visit.warnings += [warning.headline for warning in low.warnings]
        for chunk in low.chunks:
            visit.secrets.add_named(chunk.arguments)
        return [chunk.as_salt() for chunk in low.chunks] if self.subject == "low" else drawn(low, self.graph_format)


def _top(scope: Scope) -> dict[str, list[str]]:
    top: dict[str, dict[str, None]] = {}
    for include in wanted_by(scope, Renderer(scope, scope.site.states), Selection()):
        top.setdefault(include.saltenv, {})[include.sls] = None
    return {saltenv: list(names) for saltenv, names in top.items()}
