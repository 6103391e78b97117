"""How a host ended, in the shapes that salt-ssh gives, and salt-ssh's exit codes."""

from datetime import datetime, timedelta
from typing import Any

from orchestrator.events import HostOutcome, StateResult
from orchestrator.report import exit_codes
from orchestrator.run.single import as_salt
from thin_runtime.common.text import to_text

_ANY_FAILURE = 20
_FAILURES = (exit_codes.INVALID, exit_codes.FAILED, exit_codes.UNREACHABLE, exit_codes.LOCKED)
_NON_ZERO = "The command resulted in a non-zero exit code"


def salt_exit_code(code: int) -> int:
    """Bad usage, a bug and a signal keep their codes."""
    return _ANY_FAILURE if code in _FAILURES else code


def answer_of(outcome: HostOutcome, started: datetime, of_states: bool) -> Any:
    """`started` is when the host's first state began. A run `of_states` answers with results, errors or text."""
    error = outcome.error or ""
    if outcome.status == "unreachable":
        return f"ssh: {error}"
    if outcome.status in ("invalid", "locked") or (of_states and outcome.states is None):
        return [error]
    if outcome.states is not None:
        return _states(outcome, started)
    if outcome.returned is not None:
        return outcome.returned.value
    if outcome.command is None:
        return _command("", error, 1)
    stdout, stderr, retcode = outcome.command.stdout, outcome.command.stderr, outcome.command.retcode
    return _command(to_text(stdout), to_text(stderr), 255 if retcode is None else retcode, error)


def _command(stdout: str, stderr: str, retcode: int, error: str = "") -> dict[str, Any]:
    answer = {"stdout": stdout, "stderr": stderr, "retcode": retcode, "parsed": None}
    return {**answer, "_error": error or _NON_ZERO} if retcode else answer


def _states(outcome: HostOutcome, clock: datetime) -> dict[str, Any]:
    """A run that was cut short gets a last, failed state: a script that reads only results must not see success."""
    states = list(outcome.states or ())
    if outcome.error:
        states.append(StateResult("end of the run", "", "no.None", "end of the run", False, {}, outcome.error, 0.0))
    results = as_salt(states)
    for result in results.values():
        result["start_time"] = f"{clock:%H:%M:%S.%f}"
        clock += timedelta(milliseconds=result["duration"] if 0 <= result["duration"] < 1e10 else 0)
    return results
