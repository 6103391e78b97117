"""A run that is over, or was, from the history or from a report file."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from orchestrator.errors import UsageError
from orchestrator.events import HostFinished, HostOutcome, RunFinished, RunStarted, Sink, Status
from orchestrator.report.shapes import FORMAT, field_of, outcome_from

_KNOWN_FIELDS = {"format", "run", "command", "subject", "dry", "started_at", "exit_code", "duration_ms", "hosts"}


@dataclass(frozen=True, slots=True)
class PastRun:
    """`outcome` loads one host's. `extra` holds what else is known, such as a receipt's own fields."""

    start: RunStarted
    exit_code: int
    duration_ms: float
    outcome: Callable[[str], HostOutcome]
    extra: dict[str, Any] = field(default_factory=dict)

    def outcomes(self) -> Iterator[HostOutcome]:
        return map(self.outcome, self.start.hosts)

    def replay(self, emit: Sink) -> None:
        counts: Counter[Status] = Counter()
        emit(self.start)
        for outcome in self.outcomes():
            counts[outcome.status] += 1
            emit(HostFinished(outcome))
        emit(RunFinished(self.start.run, self.exit_code, dict(counts), self.duration_ms))


def from_file(path: str) -> PastRun:
    try:
        with open(path, "rb") as file:
            return from_report(json.load(file))
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not a JSON report of orch: {error}") from None


def from_report(report: Any) -> PastRun:
    """Raises ValueError."""
    if field_of(report, "format", int) > FORMAT:
        raise ValueError(f"a newer orch wrote it (format {report['format']}; this one knows {FORMAT})")
    outcomes = {name: outcome_from(name, shape) for name, shape in field_of(report, "hosts", dict).items()}
    started_at, duration_ms = (field_of(report, key, int, float, default=0) for key in ("started_at", "duration_ms"))
    if not (0 <= started_at < 1e11 and 0 <= duration_ms < 1e14):
        raise ValueError("its times are out of range")
    start = RunStarted(
        field_of(report, "run", str),
        field_of(report, "command", str, default="apply"),
        field_of(report, "subject", str, default=""),
        tuple(outcomes),
        bool(report.get("dry")),
        started_at,
    )
    extra = {key: value for key, value in report.items() if key not in _KNOWN_FIELDS}
    return PastRun(start, field_of(report, "exit_code", int), duration_ms, outcomes.__getitem__, extra)
