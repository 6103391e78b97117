"""Other hosts' answers, for `mine.get`. As in salt-ssh they are asked for when a template wants them."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from orchestrator.bridge import bridged, wait_for
from orchestrator.events import HostOutcome, Status
from orchestrator.inventory.target import Target
from orchestrator.render.scope import Scope
from orchestrator.run.visit import Visit, Workplace
from thin_runtime.common.errors import HostError

Opener = Callable[[Visit], Awaitable[Scope]]


@dataclass(frozen=True, slots=True)
class _Question:
    open: Opener
    work: Callable[[Scope], Any]
    answers: dict[str, Any]  # beside the outcome, in which secrets would be masked
    verb: ClassVar[str] = "mine"
    subject: ClassVar[str] = ""
    dry: ClassVar[bool] = True

    async def perform(self, visit: Visit) -> Status:
        scope = await self.open(visit)
        try:
            self.answers[visit.target.name] = await bridged(lambda: self.work(scope))
        except HostError as error:
            visit.error = str(error)
            return "failed"
        return "ok"


class Mine:
    """Implements `Peers`."""

    def __init__(self, workplace: Workplace, open_peer: Opener) -> None:
        self._workplace = workplace
        self._open = open_peer
        self._at_once = asyncio.Semaphore(workplace.settings.rollout.parallel)
        self._asked: dict[tuple[str, str], asyncio.Task[HostOutcome]] = {}
        self._answers: dict[str, dict[str, Any]] = {}

    @property
    def targets(self) -> Sequence[Target]:
        return self._workplace.inventory

    def each(self, targets: Sequence[Target], work: Callable[[Scope], Any], key: str) -> dict[str, Any]:
        """A host that cannot answer raises HostError: left out, it would silently drop out of a configuration."""
        question = _Question(self._open, work, self._answers.setdefault(key, {}))
        for target in targets:
            if (target.name, key) not in self._asked:
                self._asked[target.name, key] = asyncio.create_task(self._ask(question, target))
        for target in targets:
            outcome = wait_for(asyncio.shield(self._asked[target.name, key]))
            if outcome.status != "ok":
                raise HostError(f"the mine has no answer from {target.name}: {outcome.error}")
        return {target.name: question.answers[target.name] for target in targets}

    async def _ask(self, question: _Question, target: Target) -> HostOutcome:
        async with self._at_once:
            return await Visit(self._workplace, target).conduct(question)
