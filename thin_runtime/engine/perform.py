"""One state from start to end: guards, plan, apply, `check_cmd` and `retry`. The only place that catches its errors."""

import time

from thin_runtime.common import registry
from thin_runtime.common.binding import bind_state, retry_rules, suggestion
from thin_runtime.common.errors import HostError, Missing, describe
from thin_runtime.common.plans import Change, Failed, NoReaction, Unchanged, combine, result_of
from thin_runtime.common.scheduler import Result
from thin_runtime.engine import guards
from thin_runtime.engine.slots import filled
from thin_runtime.host.access import Reader, Writer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

    from thin_runtime.common.chunk import Chunk
    from thin_runtime.common.plans import Outcome, Plan
    from thin_runtime.host.context import RunContext

_GUARD_KEYS = ("onlyif", "unless")  # their slots are filled one by one, as each is asked


class Performance:
    """`watched` means that the state's watcher is due; `listening`, that only the watcher runs."""

    def __init__(
        self,
        context: "RunContext",
        chunk: "Chunk",
        watched: bool = False,
        listening: bool = False,
        probing: bool = False,
    ) -> None:
        self.chunk = chunk
        self.started = False  # its guards let it through
        self.cannot_react = False
        self._guards_answered = False
        self._context = context
        self._watched = watched
        self._listening = listening
        self._probing = probing
        self._rehearsing = not context.may_write or chunk.noop
        limit = chunk.arguments.get("state_timeout", context.opts.get("state_timeout"))
        self._deadline = time.monotonic() + limit if limit else None
        self._applies = not (self._rehearsing or probing)
        pending = context.pending if self._rehearsing else None
        self._host = Reader(context, chunk, pending, self._deadline, self.writer if self._applies else None)

    def writer(self) -> Writer:
        assert self._applies, "a dry or noop state never gets a Writer"
        writer = Writer(self._context, self.chunk, self._deadline)
        writer.arguments, writer.runas = self._host.arguments, self._host.runas
        return writer

    def run(self, apply: "Callable[[Performance, Change], Outcome]") -> Result:
        result = self._attempt(apply)
        if self._applies and self.chunk.arguments.get("retry"):
            result = self._retried(result, apply)
        result.noop = self.chunk.noop
        return result

    def plan(self) -> "Plan":
        """What the state would do. Nothing that goes wrong in here can reach another state."""
        try:
            entry = self._entry()
            reason = guards.reason_to_skip(self._host, self.chunk.arguments)
            self._guards_answered = True
            if reason:
                return Unchanged(reason)
            self.started = True
            return self._plan_with(entry)
        except Missing as missing:
            if self._applies:
                return Failed(str(missing))
            action = f"fail, unless an earlier state mends this: {missing}"
            if self._context.pending:
                action = f"run once earlier states have made what it needs (for now, {missing})"
            return Change(action, {}, lambda _: Failed("not planned"))
        except Exception as error:
            return Failed(describe(error))

    def _entry(self) -> "registry.Entry":
        name = self.chunk.function
        entry = self._host.find("state", name)
        if entry is None:
            raise HostError(f"there is no state {name}{suggestion(name, registry.INDEX['state'])}")
        return entry

    def _plan_with(self, entry: "registry.Entry") -> "Plan":
        name = self.chunk.function
        arguments = self.chunk.arguments
        if self.chunk.has_slots:
            arguments = {
                key: item if key in _GUARD_KEYS else filled(self._host, item) for key, item in arguments.items()
            }
        self._host.arguments = arguments
        self._host.runas = None if "runas" in entry.parameters else arguments.get("runas")
        plan: "Plan" = NoReaction() if self._listening else entry.call(self._host, **bind_state(name, entry, arguments))
        settled = isinstance(plan, Failed) or (isinstance(plan, Change) and plan.answers_watch)
        if not self._listening and (settled or not self._watched):
            return plan
        watcher = self._host.find("watcher", name)
        if watcher is None:
            return plan
        reaction: "Plan" = watcher.call(self._host, **bind_state(name, watcher, arguments))
        if not isinstance(plan, Change):
            return reaction
        return combine([plan, reaction], "") if isinstance(reaction, Change) else plan

    def _attempt(self, apply: "Callable[[Performance, Change], Outcome]") -> Result:
        plan = self.plan()
        self.cannot_react = isinstance(plan, NoReaction)
        if not isinstance(plan, Change):
            return self._checked(result_of(plan))
        result = self._carried_out(plan, apply)
        result.triggers = plan.triggers
        return result

    def _carried_out(self, plan: Change, apply: "Callable[[Performance, Change], Outcome]") -> Result:
        if not self._applies:
            if not self._probing:
                self._context.pending.update(plan.effects)
            return Result(None, f"would {plan.action}", plan.predicted)
        try:
            return self._checked(result_of(apply(self, plan)))
        except Exception as error:
            return self._checked(Result(False, describe(error)))
        finally:
            self._context.facts.outdate()

    def _checked(self, result: Result) -> Result:
        """`check_cmd` has the last word, even if a guard said to skip, unless the state takes that argument itself."""
        commands = self.chunk.arguments.get("check_cmd")
        if not (commands and self._applies and self._guards_answered) or "check_cmd" in self._entry().parameters:
            return result
        try:
            objection = guards.check_cmd_objection(self._host, commands)
        except HostError as error:
            objection = str(error)
        return Result(objection is None, f"{result.comment}\n{objection or 'check_cmd passed'}", result.changes)

    def _retried(self, result: Result, apply: "Callable[[Performance, Change], Outcome]") -> Result:
        until, pauses = retry_rules(self.chunk.arguments["retry"])
        earlier = []
        for attempt, pause in enumerate(pauses, 1):
            if result.result == until or (self._deadline and time.monotonic() + pause > self._deadline):
                break
            earlier.append(f"attempt {attempt}: {result.comment}")
            self._context.processes.sleep(pause)
            self._context.facts.outdate()
            done_before = result.changes
            result = self._attempt(apply)
            result.changes = result.changes or done_before
        result.comment = "\n".join([*earlier, result.comment])
        return result
