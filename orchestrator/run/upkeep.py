"""`orch hold` and `orch debts`. They need no tree, so that a broken one cannot stand in their way."""

from dataclasses import dataclass
from typing import Any, ClassVar

from orchestrator.errors import Locked
from orchestrator.events import Returned, Status
from orchestrator.fileserver.spec import TreeSpec
from orchestrator.run.host import Host, expect, operator
from orchestrator.run.visit import Visit
from thin_runtime.common.errors import HostError


async def _ask(visit: Visit, may_write: bool, request: str, **body: Any) -> dict[str, Any] | None:
    host = Host(visit, TreeSpec(), may_write)
    await host.start()
    visit.began = True
    try:
        answer: dict[str, Any] = expect(await host.session.ask(request, by=operator(), **body), dict)
    except HostError as error:
        visit.error = str(error)
        return None
    return answer


@dataclass(frozen=True, slots=True)
class HoldJob:
    """With no `reason`, the hold is released."""

    reason: str | None
    verb: ClassVar[str] = "hold"
    dry: ClassVar[bool] = False

    @property
    def subject(self) -> str:
        return self.reason or "--release"

    async def perform(self, visit: Visit) -> Status:
        answer = await _ask(visit, True, "hold", reason=self.reason)
        if answer is None:
            return "failed"
        if answer.get("running"):
            visit.warnings.append(f"{answer['running']}; the hold does not stop it")
        if not answer.get("root") and not visit.target.state_dir:
            visit.warnings.append("this is for the login's own applies; for those that run as root, add --sudo")
        released = f"released from: {answer['before']}" if answer.get("before") else "was not on hold"
        visit.returned = Returned(f"on hold: {self.reason}" if self.reason else released)
        return "changed" if self.reason or answer.get("before") else "ok"


@dataclass(frozen=True, slots=True)
class DebtsJob:
    clear: bool = False
    verb: ClassVar[str] = "debts"

    @property
    def subject(self) -> str:
        return "--clear" if self.clear else ""

    @property
    def dry(self) -> bool:
        return not self.clear

    async def perform(self, visit: Visit) -> Status:
        answer = await _ask(visit, self.clear, "debts", clear=self.clear)
        if answer is None:
            return "failed"
        if "locked" in answer:
            raise Locked(str(answer["locked"]))
        names = {"state": "title", "trigger": "kind", "cause": "cause", "since": "since"}
        debts = [expect(debt, dict) for debt in expect(answer.get("owed"), list)]
        visit.returned = Returned([{name: debt.get(key) for name, key in names.items()} for debt in debts])
        return "changed" if self.clear and debts else "ok"
