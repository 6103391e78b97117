"""Runs the orch command as a user would, with a home and a history of its own."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from textwrap import dedent

ROOT = Path(__file__).resolve().parents[2]
ORCH = [sys.executable, "-m", "orchestrator"]


@dataclass
class Ran:
    code: int
    stdout: str
    stderr: str

    @cached_property
    def report(self):
        assert self.stdout.startswith("{"), f"no JSON report; exit {self.code}: {self.stdout}{self.stderr}"
        return json.loads(self.stdout)

    @property
    def hosts(self):
        return self.report["hosts"]

    @property
    def host(self):
        """The report's only host."""
        (host,) = self.hosts.values()
        return host

    @property
    def states(self):
        """By ID."""
        assert self.host["status"] in ("ok", "changed", "failed"), self.host["error"]
        return {state["id"]: state for state in self.host["states"]}

    @property
    def outcomes(self):
        """For each ID, in run order: `ok`, `changed`, `would change` or `failed`."""
        words = {True: "ok", None: "would change", False: "failed"}
        return {
            id_: "changed" if s["result"] and s["changes"] else words[s["result"]] for id_, s in self.states.items()
        }


class Project:
    """A working folder. `hosts` are the options that choose hosts; `prefix` goes before each command."""

    def __init__(self, folder, hosts=(), prefix=()):
        self.folder = Path(folder)
        self.hosts = list(hosts)
        self.prefix = list(prefix)
        self.home = self.folder / "home"
        self.home.mkdir(exist_ok=True)
        unset = ("SSH_AUTH_SOCK", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME")
        self.env = {name: value for name, value in os.environ.items() if name not in unset}
        self.env.update(HOME=str(self.home), PYTHONPATH=str(ROOT))

    def write(self, files):
        for name, content in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())

    def start(self, *words, **options):
        """Start `orch WORDS...` and give the process."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [*self.prefix, *ORCH, *map(str, words)]
        return subprocess.Popen(command, cwd=self.folder, env=self.env, **{**pipes, **options})

    @staticmethod
    def finish(process, input=None):
        try:
            stdout, stderr = process.communicate(input, timeout=280)
        finally:
            process.kill()
        return Ran(process.returncode, stdout.decode(errors="replace"), stderr.decode(errors="replace"))

    def orch(self, *words, input=None):
        """`orch WORDS...`, exactly."""
        return self.finish(self.start(*words, stdin=subprocess.DEVNULL if input is None else subprocess.PIPE), input)

    def on_hosts(self, verb, *words):
        return self.orch(verb, *self.hosts, "--out", "json", *words)

    def apply(self, sls=None, *words):
        """Apply the text `sls`, or again the last one given, as the SLS `case`."""
        if sls is not None:
            self.write({"states/case.sls": sls})
        return self.on_hosts("apply", "case", *words)

    def converge(self, sls, *words):
        """A dry, a real and a second run: the first must predict the real one, and the last change nothing."""
        dry, real, again = self.apply(sls, "--test", *words), self.apply(None, *words), self.apply(None, *words)
        assert real.code == 0, real.host
        assert dry.outcomes == {id_: word.replace("changed", "would change") for id_, word in real.outcomes.items()}
        assert set(again.outcomes.values()) == {"ok"}, again.host
        return real

    def call(self, function, *words):
        """What the function returns on the only host."""
        host = self.on_hosts("call", function, *words).host
        assert "return" in host, host["error"]
        return host["return"]
