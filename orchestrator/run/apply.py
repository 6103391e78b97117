"""`orch apply`: compile a host's states, ship them, and collect a result for each."""

from bisect import bisect
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from hashlib import sha256
from typing import Any, ClassVar

from orchestrator.bridge import bridged
from orchestrator.compiler.compile import Selection, low_state
from orchestrator.compiler.lowstate import Chunk, LowState
from orchestrator.errors import LinkLost
from orchestrator.events import StateFinished, StateResult, StatesCompiled, Status
from orchestrator.fileserver.spec import TreeSpec
from orchestrator.fileserver.supply import Supply
from orchestrator.render.scope import Scope
from orchestrator.run.host import Host, expect
from orchestrator.run.reboot import await_return
from orchestrator.run.visit import Visit
from thin_runtime.common.errors import HostError

_TRIGGERS = ("watch", "watch_any", "onchanges", "onchanges_any", "listen")


@dataclass(frozen=True, slots=True)
class ApplyJob:
    """`wait_lock` is how many seconds to wait for another apply to end."""

    tree: TreeSpec
    selection: Selection = field(default_factory=Selection)
    dry: bool = False
    wait_lock: float = 0
    verb: ClassVar[str] = "apply"

    @property
    def subject(self) -> str:
        return " ".join(self.selection.sls)

    async def perform(self, visit: Visit) -> Status:
        return await apply_states(visit, self.tree, self.dry, self.wait_lock, lambda it: low_state(it, self.selection))


async def apply_states(
    visit: Visit, tree: TreeSpec, dry: bool, wait_lock: float, compile_for: Callable[[Scope], LowState]
) -> Status:
    visit.states = []
    may_write = not (dry or visit.target.noop)
    host = Host(visit, tree, may_write, wait_lock if may_write else None)
    scope = await host.open()
    if host.hold:
        visit.warnings.append(f"the host is on hold: {host.hold}")
    low = await bridged(lambda: compile_for(scope))
    visit.warnings += [warning.headline for warning in low.warnings]
    for chunk in low.chunks:
        visit.secrets.add_named(chunk.arguments)
    if host.downloads:
        host.downloads.allow_states(scope, low)
    supply = Supply(scope, low, host.shelf)
    shipment = await bridged(lambda: _shipment(visit, low, supply))
    visit.workplace.emit(StatesCompiled(visit.target.name, len(low.chunks)))
    collector = _Collector(visit, low)
    visit.began = True
    answer = await _run(host, supply, collector, shipment)
    for _ in low.chunks:
        if "rebooting" not in answer:
            break
        try:
            await await_return(host, expect(answer["rebooting"], str), expect(answer.get("patience"), float))
        except HostError as error:
            visit.error = f"the host did not reboot: {error}"
            return "failed"
        answer = await _run(host, supply, collector, {**shipment, "earlier": answer.get("earlier")})
    visit.warnings += map(str, expect(answer.get("owed"), list))
    collector.expect_all()
    return _status(visit.states, dry)


async def _run(host: Host, supply: Supply, collector: "_Collector", shipment: dict[str, Any]) -> dict[str, Any]:
    host.session.handlers.update(supply.handlers())
    host.session.listeners.update(result=collector.result, remark=collector.remark)
    try:
        answer: dict[str, Any] = expect(await host.session.ask("apply", **shipment), dict)
    except HostError as error:
        raise LinkLost(f"the run broke off on the host: {error}") from None
    return answer


def _status(states: list[StateResult], dry: bool) -> Status:
    if any(state.result is False for state in states):
        return "failed"
    changed = ((state.result is None and dry) or (state.result and state.changes) for state in states)
    return "changed" if any(changed) else "ok"


def _shipment(visit: Visit, low: LowState, supply: Supply) -> dict[str, Any]:
    """The low state in the form of `thin_runtime.engine.run.Run`."""
    in_triggers = {
        each
        for position, chunk in enumerate(low.chunks)
        for kind in _TRIGGERS
        if kind in chunk.links
        for each in (position, *chunk.links[kind])
    }
    return {
        "chunks": [
            (chunk.id, chunk.sls, chunk.saltenv, chunk.function, chunk.arguments, chunk.links, chunk.noop)
            + ("__slot__:" in repr(chunk.arguments), supply.files_of(chunk))
            + (_record_names(visit, chunk) if position in in_triggers else ("", ""))
            for position, chunk in enumerate(low.chunks)
        ],
        "steps": low.steps,
        "listeners": [(each.position, each.sources, each.problem) for each in low.listeners],
    }


def _record_names(visit: Visit, chunk: Chunk) -> tuple[str, str]:
    """A key and a title for the host's records. The name counts only where it tells `names` apart."""
    identity = (chunk.function.partition(".")[0], chunk.id, chunk.name if chunk.one_of_names else "")
    return sha256(ascii(identity).encode()).hexdigest()[:24], visit.secrets.text(f"{chunk.function} `{chunk.id}`")


class _Collector:
    """The host says only how a state ended. What the state is comes from the controller's own low state."""

    def __init__(self, visit: Visit, low: LowState) -> None:
        assert visit.states is not None
        self._visit = visit
        self._states = visit.states
        self._low = low
        self._turns: list[int] = []
        self._turn_of: dict[int, int] = {}

    def result(
        self, position: int, turn: int, duration: float, result: bool | None, comment: str, changes: Any
    ) -> None:
        low, listening = self._low, turn >= len(self._low.steps)
        if len(self._states) >= len(low.chunks) + len(low.listeners):
            raise LinkLost("the host broke the protocol: it sent more results than it has states")
        chunk = low.chunks[position]
        state = StateResult(
            f"listener_{chunk.id}" if listening else chunk.id,
            chunk.sls,
            f"{chunk.function.partition('.')[0]}.mod_watch" if listening else chunk.function,
            chunk.name,
            expect(result, bool, type(None)),
            expect(changes, dict),
            str(comment),
            expect(duration, float),
            chunk.noop,
        )
        state = self._visit.secrets.state(state, chunk.arguments)
        at = bisect(self._turns, turn)  # a `parallel` state is listed where it started
        self._turns.insert(at, turn)
        self._states.insert(at, state)
        if not listening:
            self._turn_of[position] = turn
        self._visit.workplace.emit(StateFinished(self._visit.target.name, state))

    def remark(self, position: int, words: str) -> None:
        if position in self._turn_of:
            at = bisect(self._turns, self._turn_of[position]) - 1
            comment = f"{self._states[at].comment} ({self._visit.secrets.text(str(words)[:1000])})"
            self._states[at] = replace(self._states[at], comment=comment)

    def expect_all(self) -> None:
        """Only a failure may end a run before its last state."""
        missing = len(self._low.chunks) - len(self._turn_of)
        if missing and not any(state.result is False for state in self._states):
            raise LinkLost(f"the host ended the run with no result for {missing} states")
        if missing:
            self._visit.warnings.append(f"failhard ended the run; {missing} states did not start")
