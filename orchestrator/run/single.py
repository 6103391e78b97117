"""`orch call state.single`: an apply of one state, with its lock, guards and sources."""

from collections.abc import Iterable
from typing import Any

from orchestrator.compiler.single import single_state
from orchestrator.events import Returned, StateResult, Status
from orchestrator.fileserver.spec import TreeSpec
from orchestrator.run.apply import apply_states
from orchestrator.run.visit import Visit


def as_salt(states: Iterable[StateResult]) -> dict[str, Any]:
    """Results in the shape that Salt's `state` functions return."""
    shaped = {}
    for number, state in enumerate(states):
        module, _, fun = state.function.partition(".")
        shaped["_|-".join([module, state.id, state.name, fun])] = {
            "name": state.name,
            "changes": state.changes,
            "result": state.result,
            "comment": state.comment,
            "duration": state.duration_ms,
            "__id__": state.id,
            "__sls__": state.sls or None,
            "__run_num__": number,
        }
    return shaped


async def apply_single(
    visit: Visit, tree: TreeSpec, dry: bool, /, fun: Any = None, name: Any = None, test: Any = False, **arguments: Any
) -> Status:
    if fun is None or name is None or not isinstance(test, bool | None):
        visit.error = "state.single takes FUNCTION name=NAME [test=True] [KEY=VALUE...]"
        return "failed"
    wait = 3600 if arguments.pop("queue", False) else 0
    status = await apply_states(
        visit, tree, dry or bool(test), wait, lambda scope: single_state(scope, str(fun), str(name), arguments)
    )
    visit.returned = Returned(as_salt(visit.states or ()))
    return status
