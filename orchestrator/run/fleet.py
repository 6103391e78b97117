"""Many hosts: how many at once, in which batches, and when to stop."""

import asyncio
import os
import signal
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, repeat

from orchestrator.events import GOOD, HostFinished, HostOutcome, Notice, RunFinished, RunStarted, Sink, Status
from orchestrator.inventory.target import Target
from orchestrator.report.exit_codes import exit_code
from orchestrator.run.crew import Crew, crew_for, with_width
from orchestrator.run.garbage import Sweeper, is_held_back
from orchestrator.run.health import CheckedJob
from orchestrator.run.settings import Rollout, Settings
from orchestrator.run.visit import Job, Workplace
from orchestrator.transport.connector import Connector


def new_run_id() -> str:
    return f"{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}-{os.urandom(2).hex()}"


def batches_of(targets: Sequence[Target], rollout: Rollout) -> Iterator[Sequence[Target]]:
    sizes = [max(1, share.of(len(targets))) for share in rollout.batches] or [len(targets)]
    start = 0
    for size in chain(sizes, repeat(sizes[-1])):
        if start >= len(targets):
            return
        yield targets[start : start + size]
        start += size


class Fleet:
    """One run of one job. `inventory` is all hosts, of which `targets` are chosen; the mine reads it.

    With a `connector`, whose connections may outlive the run, every visit is made in this process.
    """

    def __init__(
        self,
        job: Job,
        targets: Sequence[Target],
        settings: Settings,
        emit: Sink,
        inventory: Sequence[Target] | None = None,
        connector: Connector | None = None,
    ) -> None:
        health = settings.rollout.health
        self.run = new_run_id()
        self._job: Job = CheckedJob(job, health) if health and not job.dry else job
        self._targets = targets
        self._settings = settings
        self._emit = emit
        self._connector = connector
        self._inventory = targets if inventory is None else inventory
        self._counts: Counter[Status] = Counter()
        self._bug = False
        self._sweeper: Sweeper | None = None
        self._signal: int | None = None
        self._why_stopped: str | None = None
        self._stopped = asyncio.Event()
        self._visiting: set[asyncio.Task[HostOutcome]] = set()

    def interrupt(self, signal_number: int) -> None:
        self._signal = self._signal or signal_number
        self.stop(f"interrupted by {signal.Signals(signal_number).name}")

    def stop(self, why: str) -> None:
        """Start no further host, and stop those at work."""
        self._start_no_more(why)
        for task in self._visiting:
            task.cancel(why)

    def _start_no_more(self, why: str) -> None:
        self._why_stopped = self._why_stopped or why
        self._stopped.set()

    async def execute(self) -> RunFinished:
        job, began, limit = self._job, time.monotonic(), self._settings.rollout.run_timeout
        names = tuple(target.name for target in self._targets)
        batches = list(batches_of(self._targets, self._settings.rollout))
        crew, at_once = self._crew(batches)  # first, as it may refuse
        if (len(names) > at_once or len(batches) > 1) and is_held_back():
            self._sweeper = Sweeper()
        self._emit(RunStarted(self.run, job.verb, job.subject, names, job.dry, time.time()))
        timer = limit and asyncio.get_running_loop().call_later(
            limit, self.stop, f"the run timed out after {limit:g} s"
        )
        try:
            await self._roll_out(crew, batches, at_once)
        finally:
            if timer:
                timer.cancel()
            self.stop("the run was cancelled")
            await asyncio.gather(*self._visiting, return_exceptions=True)
            await crew.close()
        code = exit_code(self._counts, self._signal, self._bug, self._settings.detailed_exit_codes)
        finished = RunFinished(self.run, code, dict(self._counts), round((time.monotonic() - began) * 1000, 1))
        self._emit(finished)
        return finished

    def _crew(self, batches: Sequence[Sequence[Target]]) -> tuple[Crew, int]:
        if self._connector is None:
            return crew_for(self.run, self._job, batches, self._settings, self._inventory, self._emit, self._stopped)
        settings = with_width(self._settings, len(self._targets))
        return Workplace(self.run, settings, self._inventory, self._emit, self._connector), settings.rollout.parallel

    async def _roll_out(self, crew: Crew, batches: Sequence[Sequence[Target]], at_once: int) -> None:
        rollout = self._settings.rollout
        await self._pause(rollout.start_delay(), "before the start")
        for number, batch in enumerate(batches):
            if number:
                await self._pause(rollout.batch_wait, "before the next batch")
            waiting = iter(batch)
            await asyncio.gather(*(self._work(crew, waiting) for _ in range(min(at_once, len(batch)))))

    async def _pause(self, seconds: float, when: str) -> None:
        if seconds and not self._why_stopped:
            self._emit(Notice(f"waiting {seconds:.0f} s {when}"))
            with suppress(asyncio.TimeoutError):
                await asyncio.wait_for(self._stopped.wait(), seconds)

    async def _work(self, crew: Crew, waiting: Iterator[Target]) -> None:
        for target in waiting:
            outcome = HostOutcome(target.name, "skipped")
            if not self._why_stopped:
                task = asyncio.create_task(crew.visit(self._job, target))
                self._visiting.add(task)
                await asyncio.wait([task])
                self._visiting.discard(task)
                outcome = outcome if task.cancelled() else task.result()
                if self._sweeper:
                    self._sweeper.host_ended()
            if outcome.status == "skipped" and not outcome.error:
                outcome = replace(outcome, error=f"not started: {self._why_stopped}")
            self._record(outcome)

    def _record(self, outcome: HostOutcome) -> None:
        self._counts[outcome.status] += 1
        self._bug |= outcome.bug
        failures = sum(count for status, count in self._counts.items() if status not in GOOD)
        allowed = self._settings.rollout.allowed_failures(len(self._targets))
        if failures > allowed:
            self._start_no_more(f"more than {allowed} hosts ended badly" if allowed else "an earlier host ended badly")
        self._emit(HostFinished(outcome))
