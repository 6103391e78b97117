"""Who visits the hosts. The fleet decides which host starts when, and does not mind where the visit runs."""

import asyncio
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Protocol

from orchestrator.errors import UsageError
from orchestrator.events import HostOutcome, Sink
from orchestrator.inventory.target import Target
from orchestrator.run.settings import Settings
from orchestrator.run.visit import Job, Workplace
from orchestrator.transport.connector import most_hosts_at_once

# Unless the user asks for more. A host of 100 states takes half a megabyte, and these keep a run under 500 in all.
_AT_ONCE, _AT_ONCE_WITH_WORKERS, _MOST_WORKERS = 128, 256, 4
_LEAST_AT_ONCE = 8  # for a worker to be busy
# How many hosts repay a worker's start. Jobs that render cost three times what a login does.
_RENDERING = dict.fromkeys(("apply", "call", "show"), 64)
_HOSTS_FOR_A_WORKER = {**_RENDERING, **dict.fromkeys(("run", "copy", "fetch", "hold", "debts"), 128)}


class Crew(Protocol):
    async def visit(self, job: Job, target: Target) -> HostOutcome:
        """When cancelled, it stops the work on the host and returns the outcome so far. `skipped` if it never began."""

    async def close(self) -> None: ...


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # a container's quota; `max` is none
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        cores = min(cores, max(1, round(quota / period)))
    return cores


def _can_leave(job: Job) -> bool:
    """Whether the job holds all that it needs, and gives all its results as events."""
    from orchestrator.run.remote.shipping import tree_of

    tree = tree_of(job)
    if tree and tree.depot and tree.depot.is_live:  # each download is to be made once
        return False
    return job.verb in _HOSTS_FOR_A_WORKER and (job.verb not in _RENDERING or tree is not None)


def workers_for(job: Job, hosts: int, settings: Settings) -> int:
    """How many worker processes to start, where the largest batch has `hosts`. Mostly none."""
    workers = settings.workers
    if workers is None:
        worthwhile = hosts // _HOSTS_FOR_A_WORKER.get(job.verb, hosts + 1)
        busy = (settings.rollout.parallel or hosts) // _LEAST_AT_ONCE
        workers = min(worthwhile, busy, _MOST_WORKERS)
        workers = min(workers, usable_cores()) if workers > 1 else 0
    return min(workers, hosts) if workers > 1 and hosts > 1 and _can_leave(job) else 0


def with_width(settings: Settings, hosts: int, processes: int = 1) -> Settings:
    """Settles how many hosts are at work at once. Workers do not widen a run that is to stop at failures."""
    rollout = settings.rollout
    wide = (processes > 1 or settings.scheduler is not None) and rollout.allowed_failures(hosts) >= hosts
    width = rollout.parallel or (_AT_ONCE_WITH_WORKERS if wide else _AT_ONCE)
    if hosts > 1 and settings.scheduler is None:
        width = min(width, most_hosts_at_once() * processes)
    return replace(settings, rollout=replace(rollout, parallel=width))


def crew_for(
    run: str,
    job: Job,
    batches: Sequence[Sequence[Target]],
    settings: Settings,
    inventory: Sequence[Target],
    emit: Sink,
    halted: asyncio.Event,
) -> tuple[Crew, int]:
    """The crew, and how many hosts it takes at once. `halted` is set once no host may start. Raises UsageError."""
    hosts = sum(map(len, batches))
    if settings.scheduler is not None and (job.verb, job.subject) != ("show", "hosts"):
        _check_for_cluster(job)
        from orchestrator.run.remote.cluster import Cluster

        home = Workplace(run, with_width(settings, hosts), inventory, emit)
        return Cluster(job, home, settings.scheduler, halted), home.settings.rollout.parallel
    workers = workers_for(job, max(map(len, batches), default=0), settings)
    settings = with_width(settings, hosts, workers or 1)
    if not workers:
        return Workplace(run, settings, inventory, emit), settings.rollout.parallel
    from orchestrator.run.remote.pool import Pool

    login = replace(settings.login, logins_at_once=max(1, settings.login.logins_at_once // workers))
    return Pool(
        job, Workplace(run, replace(settings, login=login), inventory, emit), workers
    ), settings.rollout.parallel


def _check_for_cluster(job: Job) -> None:
    from orchestrator.run.remote.shipping import tree_of

    tree = tree_of(job)
    if job.verb == "fetch" or not _can_leave(job) or (tree and tree.depot):
        raise UsageError("fetch, bundles and `--fetch-on controller` cannot run on a cluster: they need this machine")
    if find_spec("distributed") is None:
        raise UsageError("--scheduler needs Dask: pip install 'orch[cluster]'")
