"""Folds what each step did on a host into that host's one outcome."""

from dataclasses import replace

from orchestrator.compiler.lowstate import Chunk
from orchestrator.events import HostOutcome, StateResult, Status
from orchestrator.report.redaction import Secrets
from thin_runtime.common.scheduler import Result

_WORST_LAST: tuple[Status, ...] = ("ok", "changed", "skipped", "locked", "unreachable", "unknown", "failed", "invalid")


class Tally:
    def __init__(self, secrets: Secrets) -> None:
        self.outcomes: dict[str, HostOutcome] = {}
        self._secrets = secrets

    def add(self, chunk: Chunk, outcome: HostOutcome) -> None:
        before = self.outcomes.get(outcome.host) or HostOutcome(outcome.host, "ok", states=())
        error = outcome.error and f"step `{self._secrets.text(chunk.id)}`: {outcome.error}"
        self.outcomes[outcome.host] = replace(
            before,
            status=max(before.status, outcome.status, key=_WORST_LAST.index),
            error="\n".join(filter(None, [before.error, error])) or None,
            states=(*(before.states or ()), *(outcome.states or ())),
            warnings=tuple(dict.fromkeys(before.warnings + outcome.warnings)),
            duration_ms=before.duration_ms + outcome.duration_ms,
            bug=before.bug or outcome.bug,
        )

    def as_state(self, host: str, chunk: Chunk, result: Result, duration_ms: float = 0) -> HostOutcome:
        """A step that is not an apply, in the shape of one state."""
        fields = result.result, result.changes, result.comment, duration_ms, chunk.noop
        state = StateResult(chunk.id, chunk.sls, chunk.function, chunk.name, *fields)
        changed = result.changed and not chunk.noop
        status: Status = "failed" if result.result is False else "changed" if changed else "ok"
        return HostOutcome(host, status, states=(self._secrets.state(state, chunk.arguments),), duration_ms=duration_ms)

    def of_call(self, chunk: Chunk, outcome: HostOutcome) -> HostOutcome:
        """As in Salt, a function that ran counts as a change."""
        if outcome.status not in ("ok", "failed"):
            return outcome
        changes = {"ret": outcome.returned.value} if outcome.returned else {}
        result = Result(outcome.status == "ok", outcome.error or f"called {chunk.name}", changes)
        return self.as_state(outcome.host, chunk, result, outcome.duration_ms)
