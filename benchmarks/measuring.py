"""What a command costs: time, and the memory of all of its processes."""

import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.support.command import ORCH, Project


@dataclass
class Cost:
    """`cpu` includes the processes that were waited for. Memory is in MB, at its peak, summed over the processes.

    `shared` counts a page that several processes share once, and `resident` once for each.
    """

    wall: float = 0
    cpu: float = 0
    shared: float = 0
    resident: float = 0
    processes: int = 0


def _sample(pid: int, cost: Cost, over: threading.Event) -> None:
    while not over.wait(0.25):
        with suppress(psutil.Error):
            first = psutil.Process(pid)
            memory = [each.memory_full_info() for each in (first, *first.children(recursive=True))]
            cost.shared = max(cost.shared, sum(each.pss for each in memory) / 1e6)
            cost.resident = max(cost.resident, sum(each.rss for each in memory) / 1e6)
            cost.processes = max(cost.processes, len(memory))


def measured(project: Project, command: Sequence[str | Path], memory: bool = False, also_good: int = 0) -> Cost:
    """The command must exit with 0 or `also_good`."""
    cost, over, began = Cost(), threading.Event(), time.monotonic()
    with tempfile.TemporaryFile() as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        process = subprocess.Popen([*project.prefix, *command], cwd=project.folder, env=project.env, **streams)
        if memory:
            threading.Thread(target=_sample, args=(process.pid, cost, over)).start()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        over.set()
        cost.wall, cost.cpu = time.monotonic() - began, usage.ru_utime + usage.ru_stime
        if process.returncode not in (0, also_good):
            output.seek(0)
            raise SystemExit(f"exit {process.returncode} from {command}:\n{output.read(3000).decode(errors='replace')}")
    cost.resident = max(cost.resident, usage.ru_maxrss / 1000)
    return cost


def orch(project: Project, *words: str, memory: bool = False) -> Cost:
    return measured(project, [*ORCH, *words], memory)
