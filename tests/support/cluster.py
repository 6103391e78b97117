"""A real Dask scheduler and workers, on loopback, with a home and a working folder of their own."""

import json
import os
import subprocess
import sys

from tests.support.command import ROOT
from tests.support.waiting import eventually

_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    """`prefix` goes before each command, and `options` after it."""

    def __init__(self, folder, prefix=(), options=()):
        self.folder, self._prefix, self._options, self._processes = folder, prefix, options, []
        folder.mkdir(exist_ok=True)
        card = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", card)
        eventually(lambda: card.exists() and card.read_text().endswith("}"))
        self.address = json.loads(card.read_text())["address"]

    def _start(self, *words, **env):
        command = [*self._prefix, sys.executable, "-m", "dask", *words, *_LOOPBACK, *self._options]
        env = {"PATH": os.environ["PATH"], "HOME": self.folder, "PYTHONPATH": ROOT, **env}
        with open(self.folder / f"log{len(self._processes)}", "w") as log:
            self._processes.append(subprocess.Popen(command, cwd=self.folder, env=env, stdout=log, stderr=log))
        return self._processes[-1]

    def worker(self, site, threads=8):
        """Commands on its `via: local` hosts see its site in $WHERE."""
        words = ["--no-nanny", "--nthreads", str(threads), "--resources", f"site:{site}=1", "--local-directory", "."]
        return self._start("worker", self.address, *words, WHERE=site)

    def wait_for_workers(self):
        log = self.folder / "log0"
        eventually(lambda: log.read_text().count("Starting worker compute stream") == len(self._processes) - 1)

    def close(self):
        for process in self._processes:
            process.kill()
            process.wait()
