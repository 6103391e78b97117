"""The host's grains. This runs on every host of every run, so it starts no process and imports nothing heavy."""

import os
import sys

from thin_runtime.common.lazy_grains import LazyGrains
from thin_runtime.grains import machine
from thin_runtime.grains.release import package_architecture, release_grains
from thin_runtime.host.static_grains import read_static_grains

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from thin_runtime.host.access import Reader


def collect(host: "Reader") -> LazyGrains:
    """From weakest to strongest: the system's own, the tree's `_grains`, /etc/salt/grains, the inventory's."""

    def look_up(groups: "list[str]") -> "dict[str, Any]":
        from thin_runtime.grains.slow import LOOKUPS

        return {name: value for group in groups for name, value in LOOKUPS[group](host).items()}

    given = host.context.given_grains
    grains = LazyGrains({**_core(host), **given}, look_up)
    tree_entry = host.context.tree_entry
    custom = tree_entry and tree_entry("grains", "")
    if custom:
        custom.call(host, grains)
    grains.update(read_static_grains(host))
    grains.update(given)
    return grains


def _core(host: "Reader") -> "dict[str, Any]":
    system, files, environment = os.uname(), host.files, host.context.environment
    release = release_grains(files, system.sysname)
    triplet = getattr(sys.implementation, "_multiarch", "")
    return {
        **release,
        **machine.memory_grains(files),
        **machine.virtual_grains(files),
        **machine.selinux_grains(host),
        "osarch": package_architecture(release["os_family"], system.machine, triplet),
        "init": machine.init_system(files),
        "kernel": system.sysname,
        "kernelrelease": system.release,
        "kernelversion": system.version,
        "cpuarch": system.machine,
        "num_cpus": os.cpu_count() or 0,
        "nodename": system.nodename,
        "localhost": system.nodename,
        "machine_id": machine.peek(files, "/etc/machine-id"),
        "uid": os.geteuid(),
        "gid": os.getegid(),
        "pid": os.getpid(),
        "shell": environment.get("SHELL", "/bin/sh"),
        "path": environment["PATH"],
        "systempath": environment["PATH"].split(":"),
        "ps": "ps -efHww",
        "pythonexecutable": sys.executable,
        "pythonpath": list(sys.path),
        "pythonversion": list(sys.version_info),
        "saltversion": "3008.0",
        "saltversioninfo": [3008, 0],
        "transactional": False,
    }
