"""Outcomes in the shape of the JSON report, and back."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any, get_args

from orchestrator.events import CommandResult, HostOutcome, Returned, RunStarted, StateResult, Status

FORMAT = 1
NOT_KEPT = "the output was not stored; --keep-output stores it"  # a warning, on an outcome from the history
WORST_FIRST: tuple[Status, ...] = ("invalid", "failed", "unreachable", "unknown", "locked", "skipped", "changed", "ok")


def verdict(state: StateResult) -> str:
    """`failed`, `pending` (it would change), `changed` or `unchanged`."""
    if state.result:
        return "changed" if state.changes else "unchanged"
    return "pending" if state.result is None else "failed"


def notable(outcome: HostOutcome) -> list[StateResult]:
    """The states that failed, changed or would change."""
    return [state for state in outcome.states or () if state.changes or not state.result]


def kept_command(outcome: HostOutcome) -> CommandResult | None:
    """The command's result, if its output is known."""
    return None if NOT_KEPT in outcome.warnings else outcome.command


def run_shape(run: RunStarted) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "run": run.run,
        "command": run.command,
        "subject": run.subject,
        "dry": run.dry,
        "started_at": round(run.started_at, 3),
    }


def state_shape(state: StateResult) -> dict[str, Any]:
    shape = {
        "id": state.id,
        "sls": state.sls,
        "function": state.function,
        "name": state.name,
        "result": state.result,
        "changes": state.changes,
        "comment": state.comment,
        "duration_ms": state.duration_ms,
    }
    if state.noop:
        shape["noop"] = True
    return shape


def host_shape(outcome: HostOutcome) -> dict[str, Any]:
    shape: dict[str, Any] = {"status": outcome.status, "error": outcome.error}
    if outcome.states is not None:
        shape["states"] = [state_shape(state) for state in outcome.states]
    if outcome.command is not None:
        command = kept_command(outcome)
        shape["stdout"] = command and command.stdout.decode(errors="replace")
        shape["stderr"] = command and command.stderr.decode(errors="replace")
        shape["retcode"] = outcome.command.retcode
    if outcome.returned is not None:
        shape["return"] = outcome.returned.value
    if outcome.warnings:
        shape["warnings"] = list(outcome.warnings)
    return shape


def field_of(shape: Any, key: str, *kinds: type, default: Any = None) -> Any:
    """A field of a report that was read from a file. Raises ValueError."""
    if not isinstance(shape, dict):
        raise ValueError(f"an object with `{key}` was expected")
    value = shape.get(key, default)
    if not isinstance(value, kinds):
        raise ValueError(f"`{key}` is missing or of the wrong type")
    return value


def state_from(shape: Any) -> StateResult:
    return StateResult(
        field_of(shape, "id", str),
        str(shape.get("sls")),
        field_of(shape, "function", str),
        shape.get("name"),
        field_of(shape, "result", bool, type(None)),
        field_of(shape, "changes", dict),
        field_of(shape, "comment", str),
        field_of(shape, "duration_ms", int, float, type(None)) or 0.0,
        bool(shape.get("noop")),
    )


def outcome_from(host: str, shape: Any, duration_ms: float = 0.0) -> HostOutcome:
    """The inverse of `host_shape`. Raises ValueError."""
    if field_of(shape, "status", str) not in get_args(Status):
        raise ValueError(f"`{shape['status']}` is not a status")
    command = None
    if "retcode" in shape:
        texts = (field_of(shape, key, str, type(None)) or "" for key in ("stdout", "stderr"))
        stdout, stderr = (text.encode(errors="replace") for text in texts)
        command = CommandResult(stdout, stderr, field_of(shape, "retcode", int, type(None)))
    return HostOutcome(
        host,
        shape["status"],
        field_of(shape, "error", str, type(None)),
        tuple(map(state_from, field_of(shape, "states", list))) if "states" in shape else None,
        command,
        Returned(shape["return"]) if "return" in shape else None,
        tuple(map(str, field_of(shape, "warnings", list, default=[]))),
        duration_ms,
    )


def plain(value: Any, depth: int = 0) -> Any:
    """Only what every JSON reader takes: text keys, finite numbers, whole characters, and moderate nesting."""
    if isinstance(value, str):
        return value if value.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", value)
    if value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if depth > 120:
        return "(nested too deeply)"
    if isinstance(value, Mapping):
        return {_key(plain(key)): plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [plain(item, depth + 1) for item in value]
    return value.decode(errors="replace") if isinstance(value, bytes | bytearray) else plain(str(value))


def _key(key: Any) -> str:
    return key if isinstance(key, str) else json.dumps(key)


_encode = json.JSONEncoder(allow_nan=False, check_circular=False, default=plain).encode


def to_json(value: Any) -> str:
    """Valid JSON in printable ASCII, whatever a host sent."""
    try:
        text = _encode(value)
        if "\\ud" not in text:
            return text
    except (TypeError, ValueError, RecursionError):
        pass
    return _encode(plain(value))


_latest: tuple[HostOutcome | None, str] = None, ""


def host_json(outcome: HostOutcome) -> str:
    """Several reports and the history ask for the same outcome in turn, so the latest is remembered."""
    global _latest
    latest = _latest
    if latest[0] is not outcome:
        latest = _latest = outcome, to_json(host_shape(outcome))
    return latest[1]
