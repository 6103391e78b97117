"""Folds what each step did on a host into that host's one outcome. Until the end, the states wait in a spool."""

import pickle
from dataclasses import dataclass, replace

from orchestrator.compiler.lowstate import Chunk
from orchestrator.events import HostOutcome, StateResult, Status
from orchestrator.report.redaction import Secrets
from orchestrator.report.spool import Spool, Ticket
from orchestrator.run.remote.messages import packed
from thin_runtime.common.scheduler import Result

_WORST_LAST: tuple[Status, ...] = ("ok", "changed", "skipped", "locked", "unreachable", "unknown", "failed", "invalid")


@dataclass(frozen=True, slots=True)
class Part:
    """What one step did on one host."""

    ending: HostOutcome  # without its states
    states: Ticket


class Tally:
    def __init__(self, secrets: Secrets) -> None:
        self.spool = Spool()
        self._endings: dict[str, HostOutcome] = {}
        self._states: dict[str, list[Ticket]] = {}
        self._secrets = secrets

    def part(self, outcome: HostOutcome) -> Part:
        return Part(replace(outcome, states=None), self.spool.put(packed(outcome.states or ()).decode("latin-1")))

    def add(self, chunk: Chunk, part: Part) -> None:
        ending = part.ending
        before = self._endings.get(ending.host) or HostOutcome(ending.host, "ok")
        error = ending.error and f"step `{self._secrets.text(chunk.id)}`: {ending.error}"
        self._states.setdefault(ending.host, []).append(part.states)
        self._endings[ending.host] = replace(
            before,
            status=max(before.status, ending.status, key=_WORST_LAST.index),
            error="\n".join(filter(None, [before.error, error])) or None,
            warnings=tuple(dict.fromkeys(before.warnings + ending.warnings)),
            duration_ms=before.duration_ms + ending.duration_ms,
            bug=before.bug or ending.bug,
        )

    def outcome(self, host: str) -> HostOutcome:
        parts = (pickle.loads(self.spool.get(ticket).encode("latin-1")) for ticket in self._states.get(host, ()))
        states = tuple(state for part in parts for state in part)
        return replace(self._endings.get(host) or HostOutcome(host, "ok"), states=states)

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
