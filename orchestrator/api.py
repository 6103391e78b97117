"""The Python API. What `__all__` names is public; every other module may change.

`run`, `call` and `apply` block, and give a Report. `Run` is the same for asyncio, and gives each event as it
happens. The command line goes through the same jobs and the same Fleet.
"""

import asyncio
import os
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from orchestrator.compiler.compile import Selection
from orchestrator.errors import UsageError
from orchestrator.events import (
    CommandResult,
    Event,
    HostFinished,
    HostOutcome,
    HostStarted,
    Notice,
    Output,
    Returned,
    RunFinished,
    RunStarted,
    StateFinished,
    StateResult,
    StatesCompiled,
)
from orchestrator.fileserver.spec import TreeSpec, pillar_beside
from orchestrator.inventory.load import load_inventory
from orchestrator.inventory.select import select
from orchestrator.inventory.target import LOCAL, Target
from orchestrator.run.apply import ApplyJob
from orchestrator.run.call import CallJob
from orchestrator.run.command import CommandJob
from orchestrator.run.fleet import Fleet
from orchestrator.run.settings import Rollout, Scheduler, Settings, Share
from orchestrator.run.visit import Job
from orchestrator.transport.link import LoginSettings

__all__ = [
    "ApplyJob",
    "CallJob",
    "CommandJob",
    "CommandResult",
    "Event",
    "HostFinished",
    "HostOutcome",
    "HostStarted",
    "LOCAL",
    "LoginSettings",
    "Notice",
    "Output",
    "Report",
    "Returned",
    "Rollout",
    "Run",
    "RunFinished",
    "RunStarted",
    "Scheduler",
    "Selection",
    "Settings",
    "Share",
    "StateFinished",
    "StateResult",
    "StatesCompiled",
    "Target",
    "TreeSpec",
    "UsageError",
    "apply",
    "call",
    "load_inventory",
    "load_tree",
    "run",
    "select",
]

Folder = str | os.PathLike[str]


@dataclass(frozen=True, slots=True)
class Report:
    """`hosts` has every targeted host, in the inventory's order. `exit_code` is what the command would give."""

    run: str
    exit_code: int
    hosts: Mapping[str, HostOutcome]


class Run:
    """One job on some hosts. Nothing happens until it is iterated, or asked for its report; either may be done once.

    Leaving the iteration, or cancelling the task, stops the work on the hosts. `inventory` is what `mine.get` sees.
    """

    def __init__(
        self,
        job: Job,
        hosts: Sequence[Target],
        settings: Settings | None = None,
        inventory: Sequence[Target] | None = None,
    ) -> None:
        if not hosts:
            raise UsageError("no host was given")
        self._hosts = tuple(hosts)
        self._events: asyncio.Queue[Event | None] = asyncio.Queue()
        self._fleet = Fleet(job, self._hosts, settings or Settings(), self._events.put_nowait, inventory)
        self._used = False

    def stop(self, why: str = "stopped by the caller") -> None:
        """Start no further host and stop those at work. The events still go on to RunFinished."""
        self._fleet.stop(why)

    async def __aiter__(self) -> AsyncIterator[Event]:
        if self._used:
            raise RuntimeError("a Run runs once; make another")
        self._used = True
        running = asyncio.create_task(self._fleet.execute())
        running.add_done_callback(lambda _: self._events.put_nowait(None))
        try:
            while (event := await self._events.get()) is not None:
                yield event
        finally:
            self.stop()
            await running

    def __iter__(self) -> Iterator[Event]:
        """Hosts make progress only while the next event is awaited, so do not dwell on one."""
        loop, events = asyncio.new_event_loop(), aiter(self)
        try:
            while (event := loop.run_until_complete(_next(events))) is not None:
                yield event
        finally:
            self.stop()
            if pending := asyncio.all_tasks(loop):
                loop.run_until_complete(asyncio.wait(pending, timeout=30))
            loop.run_until_complete(loop.shutdown_asyncgens())
            loop.close()

    async def report(self) -> Report:
        outcomes: dict[str, HostOutcome] = {}
        async with aclosing(aiter(self)) as events:  # type: ignore[type-var]
            async for event in events:
                if isinstance(event, HostFinished):
                    outcomes[event.outcome.host] = event.outcome
                elif isinstance(event, RunFinished):
                    finished = event
        return Report(finished.run, finished.exit_code, {host.name: outcomes[host.name] for host in self._hosts})

    def wait(self) -> Report:
        """`report`, blocking."""
        return asyncio.run(self.report())


async def _next(events: AsyncIterator[Event]) -> Event | None:
    return await anext(events, None)


def load_tree(
    *states: Folder, pillar: Sequence[Folder] | None = None, overrides: Mapping[str, Any] | None = None
) -> TreeSpec:
    """As `--states`, `--pillar` and `--set`, with their defaults. Raises UsageError for a missing folder."""
    roots = tuple(map(Path, states or ["states"]))
    pillar_roots = pillar_beside(roots[0]) if pillar is None else tuple(map(Path, pillar))
    for folder in roots + pillar_roots:
        if not folder.is_dir():
            raise UsageError(f"there is no folder {folder}")
    return TreeSpec({"base": roots}, {"base": pillar_roots} if pillar_roots else {}, overrides or {})


def run(hosts: Sequence[Target], command: str, *, settings: Settings | None = None) -> Report:
    """Run a shell command on each host."""
    return Run(CommandJob(command), hosts, settings).wait()


def call(
    hosts: Sequence[Target],
    function: str,
    args: Sequence[Any] = (),
    kwargs: Mapping[str, Any] | None = None,
    *,
    tree: TreeSpec | None = None,
    settings: Settings | None = None,
) -> Report:
    """Call an execution function on each host."""
    return Run(CallJob(function, tuple(args), kwargs or {}, tree or TreeSpec()), hosts, settings).wait()


def apply(
    hosts: Sequence[Target], tree: TreeSpec, *sls: str, test: bool = False, settings: Settings | None = None
) -> Report:
    """Apply SLS files or, with none named, what the top file assigns."""
    return Run(ApplyJob(tree, Selection(sls), test), hosts, settings).wait()
