"""One state given as a call, as in Salt's `state.single`."""

from collections.abc import Mapping
from typing import Any

from orchestrator.compiler.compile import own_states
from orchestrator.compiler.declarations import DeclarationReader
from orchestrator.compiler.lowstate import LowState, lower
from orchestrator.compiler.model import HighState
from orchestrator.errors import Problem
from orchestrator.render.document import Document, Origin
from orchestrator.render.scope import Scope


def single_state(scope: Scope, function: str, name: str, arguments: Mapping[str, Any]) -> LowState:
    """Raises TreeError."""
    problems: list[Problem] = []
    origin = Origin(Document("state.single", "", None, lambda _: None))
    reader = DeclarationReader("", scope.site.saltenv, (), problems)
    declarations = reader.read(name, {function: [dict(arguments)]}, origin)
    return lower(HighState(tuple(declarations)), problems, own_states(scope.site), noop=scope.target.noop)
