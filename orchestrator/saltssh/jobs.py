"""The engine's jobs, with the few turns that salt-ssh gives them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from orchestrator.compiler.compile import Selection, low_state, own_states
from orchestrator.compiler.declarations import DeclarationReader
from orchestrator.compiler.lowstate import LowState, lower
from orchestrator.compiler.model import HighState
from orchestrator.errors import Problem, TreeError
from orchestrator.events import Returned, Status
from orchestrator.fileserver.spec import TreeSpec
from orchestrator.render.document import Document, Origin
from orchestrator.render.functions import CONTROLLER_FUNCTIONS
from orchestrator.render.scope import Scope
from orchestrator.run.apply import apply_states
from orchestrator.run.call import CallJob
from orchestrator.run.show import ShowJob
from orchestrator.run.visit import Visit
from orchestrator.runtime import find
from thin_runtime.common.registry import PURE, READS

_MISSING = "\0missing"


@dataclass(frozen=True, slots=True)
class StatesJob:
    """Applies `high`, or else the selection. With `test` None, a host's own option `test` decides."""

    subject: str
    tree: TreeSpec
    selection: Selection = field(default_factory=Selection)
    high: Mapping[Any, Any] | None = field(default=None, repr=False)
    test: bool | None = None
    wait_lock: float = 0
    top: str | None = None
    verb: ClassVar[str] = "apply"

    @property
    def dry(self) -> bool:
        return bool(self.tree.options.get("test")) if self.test is None else self.test

    async def perform(self, visit: Visit) -> Status:
        dry = bool(visit.target.minion_opts.get("test", self.dry)) if self.test is None else self.test
        return await apply_states(visit, self.tree, dry, self.wait_lock, self._compile)

    def _compile(self, scope: Scope) -> LowState:
        if self.top:  # only now, since the pillar keeps its usual top file
            scope = replace(scope, options={**scope.opts, "state_top": self.top})
        if self.high is None:
            return low_state(scope, self.selection)
        problems: list[Problem] = []
        origin = Origin(Document(self.subject, "", None, lambda _: None))
        reader = DeclarationReader("", scope.site.saltenv, (), problems)
        declarations = tuple(each for id_, body in self.high.items() for each in reader.read(id_, body, origin))
        return lower(HighState(declarations), problems, own_states(scope.site), noop=scope.target.noop)


@dataclass(frozen=True, slots=True)
class QueryJob(ShowJob):
    """Answers `show_states`, `sls_exists` or `id_exists` from the compiled states."""

    question: str = ""
    ids: tuple[str, ...] = ()

    async def perform(self, visit: Visit) -> Status:
        try:
            await ShowJob.perform(self, visit)
        except TreeError as error:
            if self.question != "sls_exists":
                raise
            visit.returned, visit.error = Returned(False), error.problems[0].headline
            return "failed"
        assert visit.returned is not None
        compiled = visit.returned.value
        if self.question == "show_states":
            visit.returned = Returned(list(dict.fromkeys(chunk["__sls__"] for chunk in compiled)))
        else:
            visit.returned = Returned(all(id_ in compiled for id_ in self.ids))
        return "ok"


@dataclass(frozen=True, slots=True)
class FunctionJob(CallJob):
    """As in salt-ssh, False from a function that only looks, such as file.file_exists, is an answer."""

    async def perform(self, visit: Visit) -> Status:
        if self.function in ("grains.item", "pillar.item") and "default" not in self.kwargs:
            return await self._present_items(visit)
        status = await CallJob.perform(self, visit)
        if visit.returned and visit.returned.value is False and _only_looks(self.function):
            visit.error = None
            return "ok"
        return status

    async def _present_items(self, visit: Visit) -> Status:
        """salt-ssh leaves out a key that is missing, where `salt` gives it as empty."""
        status = await replace(self, kwargs={**self.kwargs, "default": _MISSING}).perform(visit)
        if visit.returned and isinstance(items := visit.returned.value, dict):
            visit.returned = Returned({key: value for key, value in items.items() if value != _MISSING})
        return status


def _only_looks(function: str) -> bool:
    entry = find("function", function)
    return function in CONTROLLER_FUNCTIONS or (entry is not None and entry.effect in (PURE, READS))
