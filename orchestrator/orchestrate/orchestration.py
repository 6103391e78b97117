"""Runs the steps of an orchestration file. Each is a run of its own over some hosts; the report is one."""

import asyncio
import signal
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

from orchestrator import events
from orchestrator.bridge import bridged
from orchestrator.compiler.compile import low_state
from orchestrator.compiler.lowstate import Chunk, LowState
from orchestrator.errors import TreeError
from orchestrator.events import GOOD, HostFinished, HostOutcome, Notice, RunFinished, RunStarted, Sink, Status
from orchestrator.inventory.target import Target
from orchestrator.orchestrate.steps import Step, steps_of
from orchestrator.orchestrate.tally import Part, Tally
from orchestrator.render.hostless import NAME, hostless_scope
from orchestrator.report.exit_codes import exit_code
from orchestrator.report.redaction import Secrets
from orchestrator.run.apply import ApplyJob
from orchestrator.run.call import CallJob
from orchestrator.run.fleet import Fleet, new_run_id
from orchestrator.run.settings import Settings
from orchestrator.runtime import find
from thin_runtime.common.binding import bind_state, retry_rules
from thin_runtime.common.errors import HostError
from thin_runtime.common.plans import Change, result_of
from thin_runtime.common.scheduler import APPLY, BLOCK, RUN, Ledger, Result


class Orchestration:
    """`base` names the orchestration file, and gives the tree and options of every step."""

    def __init__(
        self,
        base: ApplyJob,
        targets: Sequence[Target],
        settings: Settings,
        emit: Sink,
        inventory: Sequence[Target] | None = None,
    ) -> None:
        self.run = new_run_id()
        self._base = base
        self._targets = targets
        self._inventory = inventory
        self._settings = settings
        self._emit = emit
        self._scope = hostless_scope(base.tree, "an orchestration file", base.dry)
        self._secrets = Secrets(settings.show_secrets)
        self._tally = Tally(self._secrets)
        self._fleets: set[Fleet] = set()
        self._announced: set[str] = set()
        self._signal: int | None = None
        self._why_stopped: str | None = None
        self._stopped = asyncio.Event()

    def interrupt(self, signal_number: int) -> None:
        self._signal = self._signal or signal_number
        self.stop(f"interrupted by {signal.Signals(signal_number).name}")

    def stop(self, why: str) -> None:
        self._why_stopped = self._why_stopped or why
        self._stopped.set()
        for fleet in self._fleets:
            fleet.stop(why)

    async def execute(self) -> RunFinished:
        began, bug = time.monotonic(), False
        counts: Counter[Status] = Counter()
        with closing(self._tally.spool):
            for outcome in await self._outcomes():
                counts[outcome.status] += 1
                bug |= outcome.bug
                self._emit(HostFinished(outcome))
        code = exit_code(counts, self._signal, bug, self._settings.detailed_exit_codes)
        finished = RunFinished(self.run, code, dict(counts), round((time.monotonic() - began) * 1000, 1))
        self._emit(finished)
        return finished

    async def _outcomes(self) -> Iterable[HostOutcome]:
        self._secrets.add_named(self._scope.pillar)
        try:
            low = await bridged(lambda: low_state(self._scope, self._base.selection))
            steps = steps_of(low.chunks, self._base, self._targets)
        except TreeError as error:
            words = self._secrets.error(str(error))
            self._start([target.name for target in self._targets])
            return [HostOutcome(target.name, "invalid", words, ()) for target in self._targets]
        names = self._hosts_of(steps)
        self._start(names)
        await self._take_steps(low, steps)
        return map(self._tally.outcome, names)

    def _hosts_of(self, steps: Sequence[Step]) -> list[str]:
        aimed_at = {target.name for step in steps for target in step.targets}
        local = not aimed_at or any(step.job is None for step in steps)
        return [target.name for target in self._targets if target.name in aimed_at] + [NAME] * local

    def _start(self, names: Sequence[str]) -> None:
        self._emit(RunStarted(self.run, "orchestrate", self._base.subject, tuple(names), self._base.dry, time.time()))

    async def _take_steps(self, low: LowState, steps: Sequence[Step]) -> None:
        ledger = Ledger([self._secrets.text(step.chunk.id) for step in steps])
        tasks: dict[int, asyncio.Task[None]] = {}
        rollout = self._settings.rollout
        if rollout.run_timeout:
            why = f"the run timed out after {rollout.run_timeout:g} s"
            asyncio.get_running_loop().call_later(rollout.run_timeout, self.stop, why)
        await self._pause(rollout.start_delay())
        for step in steps:
            self._secrets.add_named(step.chunk.arguments)
        for action, position in low.steps:
            step = steps[position]
            earlier = [tasks[at] for links in step.chunk.links.values() for at in links if at in tasks]
            task = asyncio.create_task(self._take(step, position, action != APPLY, ledger, earlier))
            if action == APPLY:
                tasks[position] = task
            if action != APPLY or not step.chunk.arguments.get("parallel"):
                await task
        await asyncio.gather(*tasks.values())

    async def _take(
        self, step: Step, position: int, probing: bool, ledger: Ledger, earlier: Sequence["asyncio.Task[None]"]
    ) -> None:
        await asyncio.gather(*earlier)
        chunk, verdict = step.chunk, ledger.verdict(step.chunk.links)
        names = [target.name for target in step.targets] if step.job else [NAME]
        if self._why_stopped or verdict.action == BLOCK:
            why = f"not started: {self._why_stopped}" if self._why_stopped else verdict.remark
            result, parts = Result(False, why), [self._tally.part(HostOutcome(name, "skipped", why)) for name in names]
        elif verdict.action != RUN:
            result = verdict.result()
            parts = self._alike(names, chunk, result)
        else:
            result, parts = await self._with_retries(step, probing)
        result.noop = chunk.noop
        (ledger.probes if probing else ledger.results)[position] = result
        for part in () if probing else parts:
            self._tally.add(chunk, part)
        failhard = chunk.arguments.get("failhard", self._base.tree.options.get("failhard"))
        if result.result is False and failhard and not (probing or self._base.dry or chunk.noop):
            self._why_stopped = self._why_stopped or f"the step `{self._secrets.text(chunk.id)}` failed hard"

    async def _with_retries(self, step: Step, probing: bool) -> tuple[Result, list[Part]]:
        dry = probing or self._base.dry or step.chunk.noop
        until, pauses = retry_rules(None if dry else step.chunk.arguments.get("retry"))
        result, parts = await self._attempt(step, dry, probing)
        for pause in pauses:
            if result.result == until or await self._pause(pause):
                break
            result, parts = await self._attempt(step, dry, probing)
        return result, parts

    async def _pause(self, seconds: float) -> bool:
        """True if the run was stopped."""
        with suppress(asyncio.TimeoutError):
            await asyncio.wait_for(self._stopped.wait(), seconds)
        return self._why_stopped is not None

    async def _attempt(self, step: Step, dry: bool, probing: bool) -> tuple[Result, list[Part]]:
        chunk = step.chunk
        if step.job is None:
            result = self._test_state(step, dry)
            return result, self._alike([NAME], chunk, result)
        job = replace(step.job, dry=step.job.dry or dry)
        if isinstance(job, CallJob) and job.dry:
            result = Result(None, f"would call {chunk.name}", {"call": chunk.name})
            return result, self._alike([target.name for target in step.targets], chunk, result)
        if not probing:
            self._emit(Notice(f"step {self._secrets.text(chunk.id)}: {len(step.targets)} hosts"))
        parts = await self._run_on_hosts(step, job, quiet=probing) if step.targets else []
        endings = [part.ending for part in parts]
        failed = [each.host for each in endings if each.status not in GOOD and each.host not in step.may_fail]
        changes = {each.host: True for each in endings if each.status == "changed"}
        if chunk.noop:
            parts = [
                Part(replace(it.ending, status="ok"), it.states) if it.ending.host in changes else it for it in parts
            ]
        if len(failed) > step.allow_fail:
            return Result(False, f"failed on {', '.join(failed)}", changes), parts
        return Result(None if dry and changes else True, "", changes), parts

    def _alike(self, hosts: Sequence[str], chunk: Chunk, result: Result) -> list[Part]:
        return [self._tally.part(self._tally.as_state(host, chunk, result)) for host in hosts]

    async def _run_on_hosts(self, step: Step, job: ApplyJob | CallJob, quiet: bool) -> list[Part]:
        parts: list[Part] = []

        def forward(event: events.Event) -> None:
            if isinstance(event, HostFinished):
                outcome = self._tally.of_call(step.chunk, event.outcome) if isinstance(job, CallJob) else event.outcome
                parts.append(self._tally.part(outcome))
            elif isinstance(event, events.HostStarted) and event.host in self._announced:
                return
            elif not quiet and not isinstance(event, RunStarted | RunFinished):
                self._announced.update([event.host] if isinstance(event, events.HostStarted) else [])
                self._emit(event)

        settings = self._settings
        rollout = replace(settings.rollout, splay=0, run_timeout=None)
        rollout = replace(rollout, batches=(step.batch,)) if step.batch else rollout
        settings = replace(settings, rollout=rollout, host_timeout=step.timeout or settings.host_timeout)
        fleet = Fleet(job, step.targets, settings, forward, self._inventory)
        fleet.run = self.run
        self._fleets.add(fleet)
        try:
            await fleet.execute()
        finally:
            self._fleets.discard(fleet)
        return parts

    def _test_state(self, step: Step, dry: bool) -> Result:
        """These look at nothing but the pillar, and apply nothing."""
        name, host = step.chunk.function, self._scope
        entry = find("state", name)
        try:
            if entry is None:
                raise HostError(f"there is no state {name}")
            plan = entry.call(host, **bind_state(name, entry, step.chunk.arguments))
        except HostError as error:
            return Result(False, str(error))
        if isinstance(plan, Change) and dry:
            return Result(None, f"would {plan.action}", plan.predicted)
        nothing: Any = None
        return result_of(plan.apply(nothing) if isinstance(plan, Change) else plan)
