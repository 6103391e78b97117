"""The compiler's front door: from a host's scope to its high and low state."""

import re
from dataclasses import dataclass

from orchestrator.compiler.gather import gather
from orchestrator.compiler.includes import Include
from orchestrator.compiler.lowstate import LowState, lower
from orchestrator.compiler.model import HighState
from orchestrator.errors import Problem, TreeError
from orchestrator.fileserver.site import Site
from orchestrator.render.renderer import Renderer
from orchestrator.render.scope import Scope
from orchestrator.render.top import assignments


@dataclass(frozen=True, slots=True)
class Selection:
    """Which states of a tree. With no `sls`, those that the top file assigns."""

    sls: tuple[str, ...] = ()
    only: tuple[str, ...] = ()  # IDs, with all that they need
    exclude: tuple[tuple[str, str], ...] = ()  # ("sls", glob) or ("id", ID)
    noop: tuple[str, ...] = ()  # globs on SLS names


def wanted_by(scope: Scope, renderer: Renderer, selection: Selection) -> list[Include]:
    site = scope.site
    if selection.sls:
        return [Include(site.saltenv, sls, None) for sls in selection.sls]
    assigned = assignments(renderer, scope, site.states, site.spec.saltenv)
    if not assigned:
        raise TreeError(Problem(f"the top file assigns nothing to {scope.target.name}"))
    return [Include(each.saltenv, each.sls, each.origin, ignore_missing=each.ignore_missing) for each in assigned]


def _gathered(scope: Scope, selection: Selection, problems: list[Problem]) -> HighState:
    renderer = Renderer(scope, scope.site.states)
    wanted = wanted_by(scope, renderer, selection)
    return gather(renderer, scope.site.states, wanted, problems, selection.noop, selection.exclude)


def high_state(scope: Scope, selection: Selection) -> HighState:
    problems: list[Problem] = []
    high = _gathered(scope, selection, problems)
    if problems:
        raise TreeError(problems)
    return high


def low_state(scope: Scope, selection: Selection) -> LowState:
    """Raises TreeError with all of the tree's mistakes."""
    problems: list[Problem] = []
    high = _gathered(scope, selection, problems)
    return lower(high, problems, own_states(scope.site), selection.only, scope.target.noop)


def own_states(site: Site) -> dict[str, str]:
    """The text of the tree's state modules, by their file names and virtual names."""
    found = {}
    for path, source in site.python.items():
        if path.startswith("_states/"):
            virtual = re.findall(r"""^__virtualname__ *= *["'](\w+)""", source.decode(), re.MULTILINE)
            found.update(dict.fromkeys([path.split("/")[1].removesuffix(".py"), *virtual], source.decode()))
    return found
