"""Outcomes in the shape of the JSON report."""

from typing import Any

from orchestrator.events import HostOutcome, StateResult

FORMAT = 1


def state_shape(state: StateResult) -> dict[str, Any]:
    return {
        "id": state.id,
        "sls": state.sls,
        "function": state.function,
        "name": state.name,
        "result": state.result,
        "changes": state.changes,
        "comment": state.comment,
        "duration_ms": state.duration_ms,
    }


def host_shape(outcome: HostOutcome) -> dict[str, Any]:
    shape: dict[str, Any] = {"status": outcome.status, "error": outcome.error}
    if outcome.states is not None:
        shape["states"] = [state_shape(state) for state in outcome.states]
    if outcome.command is not None:
        shape["stdout"] = outcome.command.stdout.decode(errors="replace")
        shape["stderr"] = outcome.command.stderr.decode(errors="replace")
        shape["retcode"] = outcome.command.retcode
    if outcome.returned is not None:
        shape["return"] = outcome.returned.value
    if outcome.warnings:
        shape["warnings"] = list(outcome.warnings)
    return shape
