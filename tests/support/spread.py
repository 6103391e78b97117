"""Runs whose visits are made in other processes. Each host is this machine, with a state folder of its own."""

import json

import psutil

from tests.support.waiting import eventually

# Notes its start in `log`, with the process that visits it, and then waits for the file `go`.
HELD = """
    first: test.succeed_with_changes
    held:
      cmd.run:
        - name: cd {{ pillar.scratch }}; echo {{ grains.id }} $$ >> log; until [ -e go ]; do sleep 0.05; done
"""
# Each host that is asked notes it in `asked`.
MINE = """
    seen: {test.configurable_test_state: [comment: "{{ salt['mine.get']('*', 'word').values() | sort | join(' ') }}"]}
"""


def write_hosts(project, scratch, sites):
    """`sites` gives each host's site, or None."""
    hosts = {
        name: {
            "state_dir": f"{project.folder}/dirs/{name}",
            "mine_functions": {"word": [{"mine_function": "cmd.shell"}, f"echo {name} | tee -a {scratch}/asked"]},
            **({"site": site} if site else {}),
        }
        for name, site in sites.items()
    }
    defaults = {"via": "local", "pillar": {"scratch": str(scratch)}}
    project.write({"hosts.yml": json.dumps({"defaults": defaults, "hosts": hosts})})
    project.hosts = ["-i", "hosts.yml"]


def started(scratch, count):
    """Waits until HELD holds so many hosts. Gives the process of each one's command."""
    log = scratch / "log"
    eventually(lambda: log.exists() and log.read_text().count("\n") >= count)
    return {name: psutil.Process(int(pid)) for name, pid in map(str.split, log.read_text().splitlines())}


def worker_of(command):
    return next(each for each in command.parents() if "remote.worker" in " ".join(each.cmdline()))


def gone(processes):
    def alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return eventually(lambda: not any(map(alive, processes)))


def statuses(ran):
    return {name: host["status"] for name, host in ran.hosts.items()}


def timeless(ran):
    def without(value):
        if isinstance(value, dict):
            return {key: without(item) for key, item in value.items() if key != "duration_ms"}
        return list(map(without, value)) if isinstance(value, list) else value

    return ran.code, without(ran.hosts)
