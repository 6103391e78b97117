"""The run loop: the low state's steps in order, and then the listeners."""

import time
from _thread import allocate_lock, start_new_thread

from thin_runtime.common.chunk import Chunk
from thin_runtime.common.errors import Cancelled, HostError, describe
from thin_runtime.common.plans import result_of
from thin_runtime.common.scheduler import APPLY, PROBE, RUN, SKIP, Ledger, Result
from thin_runtime.engine.debts import Debts
from thin_runtime.engine.perform import Performance
from thin_runtime.engine.triggers import Triggers
from thin_runtime.host.access import Reader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _thread import LockType
    from typing import Any, Sequence

    from thin_runtime.common.plans import Change, Outcome
    from thin_runtime.common.scheduler import Verdict
    from thin_runtime.engine.debts import Debt
    from thin_runtime.host.context import RunContext


class Run:
    """`earlier` holds the results from before a reboot: (position, result, whether it changed, noop, ran)."""

    def __init__(
        self,
        context: "RunContext",
        chunks: "Sequence[tuple[Any, ...]]",
        steps: "Sequence[tuple[int, int]]",
        listeners: "Sequence[tuple[int, Sequence[int], str]]",
        earlier: "Sequence[tuple[int, bool | None, bool, bool, bool]]" = (),
    ) -> None:
        context.chunks = [Chunk(position, *fields) for position, fields in enumerate(chunks)]
        self._context = context
        self._steps = steps
        self._listeners = listeners
        self._ledger = Ledger([f"{chunk.sls}: {chunk.id}" for chunk in context.chunks])
        for position, result, changed, noop, ran in earlier:
            self._ledger.results[position] = Result(result, "", {"before reboot": True} if changed else {}, noop, ran)
        self._triggers = Triggers(Debts(context.state_dir, context.may_write), context.chunks, self._ledger.results)
        self._turn = 0  # the index of the current step, which orders the report
        self._merged: "dict[int, Outcome]" = {}  # applied with an earlier state, and not yet reported
        self._parallel: "dict[int, LockType]" = {}
        self._failed_hard = False

    def execute(self) -> "dict[str, Any]":
        try:
            self._take_steps()
        finally:
            self._wait_for(list(self._parallel))
        self._context.processes.stop_if_asked()
        if self._context.rebooting is not None and not self._failed_hard:
            return {**self._context.rebooting, "earlier": self._results_so_far()}
        self._listen()
        return {"owed": self._triggers.unanswered()}

    def _results_so_far(self) -> "list[tuple[Any, ...]]":
        return [(at, r.result, bool(r.changes), r.noop, r.ran) for at, r in self._ledger.results.items()]

    def _take_steps(self) -> None:
        for turn, (action, position) in enumerate(self._steps):
            self._turn = turn
            chunk = self._context.chunks[position]
            if position in self._merged:
                result = result_of(self._merged.pop(position))
                self._finish(chunk, result, self._turn, time.monotonic())
                continue
            if not self._merged and (self._failed_hard or self._context.rebooting is not None):
                return
            if not self._merged:
                self._context.processes.stop_if_asked()
            if position in self._ledger.results:
                continue
            if action != APPLY:
                self._probe(chunk, action)
            elif chunk.arguments.get("parallel"):
                self._start_parallel(chunk)
            else:
                self._step(chunk, self._turn)

    def _start_parallel(self, chunk: Chunk) -> None:
        def work(turn: int) -> None:
            try:
                self._step(chunk, turn)
            except Cancelled:
                pass
            except Exception as error:
                self._finish(chunk, Result(False, describe(error)), turn, time.monotonic())
            finally:
                running.release()

        running = self._parallel[chunk.position] = allocate_lock()
        running.acquire()
        start_new_thread(work, (self._turn,))

    def _wait_for(self, positions: "Sequence[int]") -> None:
        for position in positions:
            if position in self._parallel:
                with self._parallel[position]:
                    pass

    def _verdict(self, chunk: Chunk, debts: "Sequence[Debt]") -> "Verdict":
        if self._parallel:
            self._wait_for([at for kind, targets in chunk.links.items() if kind != "listen" for at in targets])
            self._context.processes.stop_if_asked()
        return self._ledger.verdict(chunk.links, [debt["kind"] for debt in debts])

    def _probe(self, chunk: Chunk, action: int) -> None:
        """Plan the target of a `prereq`. If its requisites rule it out, it is reported here, as in Salt."""
        verdict = self._verdict(chunk, self._triggers.due(chunk, listening=False))
        if verdict.action == RUN:
            result = Performance(self._context, chunk, verdict.watched, probing=True).run(self._apply)
            self._ledger.probes[chunk.position] = result
            return
        self._ledger.probes[chunk.position] = verdict.result()
        if action == PROBE:
            self._step(chunk, self._turn)

    def _step(self, chunk: Chunk, turn: int) -> None:
        if self._parallel:
            self._verdict(chunk, ())  # only once its requisites have ended is it known what it is owed
            if self._failed_hard:
                return
        debts = self._triggers.due(chunk, listening=False)
        verdict = self._verdict(chunk, debts)
        began = time.monotonic()
        if verdict.action == RUN:
            result = self._perform(Performance(self._context, chunk, verdict.watched), debts)
            if verdict.remark:
                result.comment += f" ({verdict.remark})"
        else:
            result = verdict.result()
            if verdict.action == SKIP:
                self._triggers.answered(chunk, debts)
        self._finish(chunk, result, turn, began)

    def _perform(self, performance: Performance, debts: "list[Debt]") -> Result:
        def apply(performance: Performance, change: "Change") -> "Outcome":
            self._triggers.starting(debts)
            return self._apply(performance, change)

        result = performance.run(apply if debts else self._apply)
        if result.result or performance.cannot_react:
            self._triggers.answered(performance.chunk, debts)
        for debt in self._triggers.inherited(debts) if performance.started else ():
            result.comment += f" (owed since {debt['since']}, when {debt['cause']} changed)"
        return result

    def _apply(self, performance: Performance, change: "Change") -> "Outcome":
        self._context.processes.stop_if_asked()
        if not self._only_writes_files(performance.chunk):
            self._context.channel.flush()  # the change may end us or the link, and the results so far must be out
        self._triggers.before_change(performance.chunk)
        outcome = self._apply_merged(performance, change) if change.batch is not None else None
        return outcome or change.apply(performance.writer())

    def _only_writes_files(self, chunk: Chunk) -> bool:
        """Such a change takes no longer than a packet, so the results of a row of them leave together."""
        return chunk.function.startswith("file.") and self._context.tree_entry is None

    def _apply_merged(self, performance: Performance, change: "Change") -> "Outcome | None":
        from thin_runtime.engine import batching

        leader = performance.chunk
        if change.batch is None or self._merged or self._failed_hard or not batching.may_lead(self._context, leader):
            return None
        later = (self._steps[turn] for turn in range(self._turn + 1, len(self._steps)))
        followers = batching.followers(self._context, self._ledger, leader, change.batch, later)
        if not followers:
            return None
        for chunk, _ in followers:
            self._triggers.before_change(chunk)
        try:
            outcomes = change.batch.apply(performance.writer(), [change.batch.item, *(b.item for _, b in followers)])
        except HostError:
            outcomes = None
        self._context.facts.outdate()
        if outcomes is None:
            return None
        self._merged.update(zip((chunk.position for chunk, _ in followers), outcomes[1:]))
        return outcomes[0]

    def _finish(self, chunk: Chunk, result: Result, turn: int, began: float) -> None:
        arguments, context = chunk.arguments, self._context
        if result.result and (arguments.get("reload_grains") or arguments.get("reload_modules")):
            try:
                self._reload(arguments)
            except (HostError, OSError) as error:
                result.result, result.comment = False, f"{result.comment}\nreloading failed: {describe(error)}"
        self._ledger.results[chunk.position] = result
        self._report(chunk.position, result, turn, began)
        self._triggers.after_change(chunk, result)
        if result.result is False and context.may_write and not chunk.noop:
            self._failed_hard |= bool(arguments.get("failhard", context.opts.get("failhard")))

    def _reload(self, arguments: "dict[str, Any]") -> None:
        from thin_runtime.compat.loader import reload_modules
        from thin_runtime.grains.collect import collect

        host = Reader(self._context)
        reload_modules(host)
        if arguments.get("reload_grains"):
            self._context.grains = collect(host)

    def _report(self, position: int, result: Result, turn: int, began: float) -> None:
        """A turn past the last step is a listener's."""
        head = (position, turn, round((time.monotonic() - began) * 1000, 1), result.result)
        try:
            self._context.channel.note("result", (*head, result.comment, result.changes))
        except (HostError, RecursionError) as error:
            self._context.channel.note("result", (*head, result.comment[:4000], {"not shown": describe(error)}))

    def _listen(self) -> None:
        heard = set()
        for number, (position, sources, problem) in enumerate(self._listeners):
            self._context.processes.stop_if_asked()
            chunk, turn, began = self._context.chunks[position], len(self._steps) + number, time.monotonic()
            debts = self._triggers.due(chunk, listening=True)
            fired, withheld = self._ledger.triggers(sources, self._ledger.results)
            if problem:
                self._report(position, Result(False, problem), turn, began)
            elif position not in heard and (fired or self._triggers.inherited(debts)):
                heard.add(position)
                performance = Performance(self._context, chunk, watched=True, listening=True)
                self._report(position, self._perform(performance, debts), turn, began)
            elif withheld:
                self._context.channel.note("remark", (position, withheld))
