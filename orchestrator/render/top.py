"""Top files, of states and of pillar: which SLS files a host is given."""

from dataclasses import dataclass

from orchestrator.errors import Problem, TreeError
from orchestrator.fileserver.tree import Environments
from orchestrator.matching import BadExpression, matches
from orchestrator.render.document import Origin
from orchestrator.render.renderer import Renderer
from orchestrator.render.scope import Scope


@dataclass(frozen=True, slots=True)
class Assignment:
    """`sls` may be a glob. `origin` is None for a name from the command line."""

    saltenv: str
    sls: str
    origin: Origin | None = None
    ignore_missing: bool = False


def assignments(renderer: Renderer, scope: Scope, environments: Environments, only: str | None) -> list[Assignment]:
    """In the top file's order. `only` names the one environment that counts."""
    saltenv = only or "base"
    if not environments[saltenv].is_file("top.sls"):
        raise TreeError(Problem(f"there is no top.sls in {', '.join(map(str, environments[saltenv].roots))}"))
    document = renderer.document(saltenv, "top.sls")
    found = []
    for name, targets in (document.data or {}).items():
        for expression, items in targets.items():
            origin = Origin(document, (name, str(expression)))
            try:
                if matches(str(expression), scope.subject):
                    found += [
                        Assignment(name, sls, origin.at(at)) for at, sls in enumerate(items) if isinstance(sls, str)
                    ]
            except BadExpression as error:
                raise TreeError(origin.problem(str(error))) from None
    return found
